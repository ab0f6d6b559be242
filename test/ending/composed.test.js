// Lines composed at random from the parts that make a helper hard to tell from background work.
const { execFile } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { setTimeout: delay } = require('node:timers/promises');
const { promisify } = require('node:util');
const fc = require('fast-check');
const { execInJob } = require('spawn-in-job');
const { SEES_HELPERS, describeIf } = require('../support/platform');
const { scratchFolder } = require('../support/scratch');

const SEED = Number(process.env.SEED ?? 7);
const AT_ONCE = 12;
const SERVER = `"${process.execPath}" -e 'net.createServer().listen(0, "127.0.0.1"); setTimeout(process.exit, 1500)'`;

const producer = fc.constantFrom(
  'seq 12',
  'echo y',
  'true',
  'cat <<END\none\ntwo\nEND\n:',
  'sort -r <<<$(seq 3)',
  'seq 3; sleep 0.15; seq 3',
  'cat < <(sleep 0.05; seq 4)',
  'seq 30000 | tr -d "\\n"; echo',
);
const filter = fc.constantFrom(
  'cat',
  'sort -r',
  'tee /dev/null',
  'sleep 0.3; cat',
  'while read -r l; do sleep 0.02; echo "$l"; done',
  'all=$(cat); sleep 0.25; echo "$all"',
  'all=$(cat); sleep 0.15; cat <<END\n$all\nEND\n:',
);
const filters = fc
  .array(filter, { minLength: 1, maxLength: 2 })
  .map((some) => some.map((one) => `{ ${one}; }`).join(' | '));

/** A command whose output goes to `sink` alone, so that its order is fixed. */
const command = (sink) =>
  fc.tuple(producer, filters, filter, fc.nat(5)).map(([from, through, last, form]) => {
    const into = `{ ${through}; } ${sink}`;
    return [
      `{ ${from}; } | ${into}`,
      `{ ${from}; } > >(${into})`,
      `{ ${from}; } | tee >(${into}) >/dev/null`,
      `{ ${from}; } > >({ ${last}; } > >(${into}))`,
      `exec 4> >(${into}); { ${from}; } >&4`,
      `exec 5>&1 > >(${into}); ${from}; exec >&5`,
    ][form];
  });
const commands = fc.tuple(command('>a'), command('>b'), command(''));
const background = fc.constantFrom(
  'sleep 1.5',
  SERVER,
  `echo y | ${SERVER}`,
  'echo y | sleep 1',
  'sleep 1 | cat',
);

const read = (cwd, name) =>
  fs.existsSync(path.join(cwd, name)) ? fs.readFileSync(path.join(cwd, name), 'utf8') : '';
const outcome = (cwd, stdout) => ({ stdout, a: read(cwd, 'a'), b: read(cwd, 'b') });

async function plainly(line) {
  const cwd = scratchFolder();
  const { stdout } = await promisify(execFile)('bash', ['-c', line], { cwd });
  return outcome(cwd, stdout);
}

async function forSamples(arbitrary, numRuns, check) {
  const samples = fc.sample(arbitrary, { seed: SEED, numRuns }).values();
  const work = async () => {
    for (const sample of samples) await check(sample);
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
}

describeIf(SEES_HELPERS)('composed lines', () => {
  test("without &, output and files are child_process's, or the result is a failure", async () => {
    let successes = 0;
    await forSamples(
      fc.tuple(commands, fc.constantFrom(undefined, undefined, 300)),
      24,
      async ([parts, lingerMs]) => {
        const line = parts.join('\n');
        const cwd = scratchFolder();
        const [result, theirs] = await Promise.all([
          execInJob('bash', ['-c', line], { cwd, lingerMs, reject: false }),
          plainly(line),
        ]);
        if (lingerMs !== undefined && result.exceeded === 'lingerMs') return;
        expect({ line, failed: result.failed, ...outcome(cwd, result.stdout) }).toEqual({
          line,
          failed: false,
          ...theirs,
        });
        successes++;
      },
    );
    expect(successes).toBeGreaterThan(10);
  });

  test("under 'keep', nothing gets a signal", async () => {
    const bounds = fc.constantFrom({}, { lingerMs: 0 }, { lingerMs: 100 });
    const ampersands = fc.tuple(fc.boolean(), fc.boolean(), fc.boolean());
    await forSamples(
      fc.tuple(commands, ampersands, background, bounds),
      12,
      async ([parts, apart, work, bound]) => {
        // A signal would show as a file that is short, or as a status other than 0.
        const watched = `{ ${work}; echo $? >status; } &`;
        const line = [...parts.map((part, index) => (apart[index] ? `{ ${part}; } &` : part)), watched].join(
          '\n',
        );
        const cwd = scratchFolder();
        const execution = execInJob('bash', ['-c', line], {
          cwd,
          leftovers: 'keep',
          reject: false,
          ...bound,
        });
        const [theirs] = await Promise.all([plainly(line), execution]);
        // Kept work does not hold the event loop.
        while (execution.job.isAlive()) await delay(50);
        const { reason, leftovers } = await execution.job.ended;
        expect({
          line,
          reason,
          leftovers,
          status: read(cwd, 'status'),
          ...outcome(cwd, theirs.stdout),
        }).toEqual({
          line,
          reason: 'exit',
          leftovers: [],
          status: '0\n',
          ...theirs,
        });
      },
    );
  });
});
