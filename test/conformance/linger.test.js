// What the others may still do once the root has exited by itself.
const fs = require('node:fs');
const path = require('node:path');
const { setTimeout: delay } = require('node:timers/promises');
const { text } = require('node:stream/consumers');
const { spawnInJob } = require('spawn-in-job');
const { inHost } = require('../support/host');
const { HUGE_MS, WINDOWS, describeIf, testIf } = require('../support/platform');
const { scratchFolder } = require('../support/scratch');
const { eachMechanism, expectGone } = require('./harness');

/** A root that exits once its child, which runs `source`, is at work. */
const leaving = (source) => `
  const stdio = ['ignore', 'inherit', 'inherit', 'pipe'];
  const args = ['-e', ${JSON.stringify(`console.log('pid', String(process.pid)); fs.writeSync(3, 'x'); ${source}`)}];
  child_process.spawn(process.execPath, args, { stdio, detached: ${WINDOWS} }).stdio[3].on('data', () => process.exit());`;
const spin = (ms) => `for (const end = Date.now() + ${ms}; Date.now() < end; );`;

eachMechanism(
  ({ mechanism, promises, node, start, sh }) => {
    const patient = { lingerMs: HUGE_MS };

    test('a member that is still at work finishes, and is no leftover', async () => {
      const { job, output } = node(leaving(`${spin(300)} console.log('finished')`), patient);
      expect(await job.closed).toMatchObject({ reason: 'exit', leftovers: [], cleanup: promises.gone });
      expect(output.text).toMatch(/finished/);
    });

    test.each([0, 150])('one that never finishes is stopped after a lingerMs of %d', async (lingerMs) => {
      const { job, pids } = node(leaving(spin(50_000)), { lingerMs });
      const [pid] = await pids(1);
      expect(await job.ended).toMatchObject({ reason: 'exit', exitCode: 0, leftovers: [{ pid }] });
      expectGone([pid]);
    });

    test.each([
      ['terminate()', (job) => job.terminate()],
      ['kill()', (job) => job.kill()],
      ['an abort', (_, controller) => controller.abort()],
      ['a timeout', (job) => job.setTimeout(1)],
    ])("%s cuts it short, and the reason stays 'exit'", async (_, cut) => {
      const controller = new AbortController();
      const { job, pids } = node(leaving(spin(50_000)), { ...patient, signal: controller.signal });
      const [pid] = await pids(1);
      await job.exited;
      cut(job, controller);
      expect(await job.ended).toMatchObject({ reason: 'exit', exitCode: 0, leftovers: [{ pid }] });
    });

    describeIf(!WINDOWS)('in a shell', () => {
      test('output that goes through tee arrives, and so does its file', async () => {
        const cwd = scratchFolder();
        for (let round = 0; round < 20; round++) {
          const { job, output } = start('bash', ['-c', `exec > >(tee log); echo hello ${round}`], {
            cwd,
            ...patient,
          });
          expect(await job.closed).toMatchObject({ exitCode: 0, leftovers: [] });
          expect([output.text, fs.readFileSync(path.join(cwd, 'log'), 'utf8')]).toEqual(
            Array(2).fill(`hello ${round}\n`),
          );
        }
      });

      test('an idle leftover does not use up lingerMs, though it holds the pipes', async () => {
        const { job, pids } = sh('sleep 50 & echo pid $!', patient);
        const [pid] = await pids(1);
        expect(await job.closed).toMatchObject({ leftovers: [{ pid }], escalated: false });
      });

      test('light work with short pauses is not idleness', async () => {
        const script = '(i=0; while [ $((i+=1)) -le 25 ]; do sleep 0.01; done; echo finished) &';
        const { job, output } = sh(script, patient);
        await job.closed;
        expect(output.text).toBe('finished\n');
      });

      testIf(promises.keeper).each([false, true])(
        'a member that waits for a slow reader is not idle (realPipes: %s)',
        async (realPipes) => {
          const job = spawnInJob('head -c 4000000 /dev/zero &', {
            shell: true,
            mechanism,
            realPipes,
            ...patient,
          });
          job.child.stdout.on('readable', () => {});
          await job.exited;
          await delay(300);
          expect(await text(job.child.stdout)).toHaveLength(4e6);
          expect((await job.ended).leftovers).toEqual([]);
        },
      );
    });
  },
  // taskkill cannot see past a root that has exited.
  (_, mechanism) => mechanism !== 'taskkill',
);

testIf(!WINDOWS)('where idleness cannot be seen, the pipes are waited for', async () => {
  const main = async (lingerMs) => {
    const options = { shell: true, mechanism: 'process-group', lingerMs };
    const job = require('spawn-in-job').spawnInJob('(sleep 0.4; echo late) & sleep 50 >&- 2>&- &', options);
    const output = await require('node:stream/consumers').text(job.child.stdout);
    return [output, (await job.ended).leftovers.map(({ name }) => name)];
  };
  const env = { ...process.env, SPAWN_IN_JOB_BINARIES: 'none' };
  expect(await inHost(main, HUGE_MS, { env })).toEqual(['late\n', ['sleep']]);
});
