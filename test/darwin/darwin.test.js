// What only the macOS sources do. The conformance suite covers the rest.
const fs = require('node:fs');
const { setTimeout: delay } = require('node:timers/promises');
const { spawnInJob } = require('spawn-in-job');
const { processTable } = require('spawn-in-job/native');
const { eachMechanism, expectGone } = require('../conformance/harness');
const { inHost } = require('../support/host');
const { HUGE_MS } = require('../support/platform');
const { isRunning, statOf, waitUntil } = require('../support/processes');
const { openWitness, shapesProgram } = require('../support/shapes');

const withTrait = (trait) => ({ wrapper: [process.env.XNU_SHIM, '--with', trait] });
const wakeUpsOf = (pid) => fs.readFileSync(`/proc/${pid}/status`, 'utf8').match(/^voluntary_ctxt.*/m)[0];

/** Resolves once the keeper has slept for a while, and so has seen all there is. */
function untilIdle(keeper) {
  return waitUntil(async () => {
    const before = wakeUpsOf(keeper);
    await delay(600);
    return statOf(keeper).state === 'S' && wakeUpsOf(keeper) === before;
  });
}

eachMechanism(
  ({ mechanism, sh, start }) => {
    test('a daemon is followed through a parent that nobody asked about, and the keeper then sleeps', async () => {
      const between = 'setsid sleep 50 & echo pid $!; read go';
      const { job, output, pids } = sh(`sh -c '${between}'; echo orphaned; exec sleep 50`);
      const daemon = await pids(1);
      await untilIdle(statOf(job.pid).ppid);
      job.child.stdin.write('\n');
      await output.match(/orphaned/);
      expect(await job.terminate()).toMatchObject({ cleanup: 'observed', escalated: false });
      expectGone(daemon);
    });

    test("another job's daemon is left alone", async () => {
      const [own, other] = [0, 1].map(() => sh('setsid sleep 50 & echo pid $!', { leftovers: 'wait' }));
      const [[ownDaemon], [otherDaemon]] = await Promise.all([own.pids(1), other.pids(1)]);
      await Promise.all([own.job.exited, other.job.exited]);
      const stranger = sh('exec sleep 50').job;
      await own.job.kill();
      expect([otherDaemon, stranger.pid].map(isRunning)).toEqual([true, true]);
      expect(other.job.members().map(({ pid }) => pid)).not.toContain(ownDaemon);
    });

    test('a line of processes that fork and exit is never taken for gone', async () => {
      const hop = 'hop() { [ $1 = 0 ] && echo last && exit; hop $(($1 - 1)) & }; hop 150';
      for (let run = 0; run < 5; run++) {
        const witness = openWitness();
        const options = { env: witness.env, leftovers: 'wait' };
        const { job, output } = sh(`exec 9>"$SHAPES_WITNESS"; ${hop}`, options);
        const { cleanup } = await job.ended;
        expect([cleanup, witness.isHeld()]).toEqual(['observed', false]);
        await output.match(/last/);
        witness.close();
      }
    });

    test('processor time is counted in the ticks of the kernel, reaped children too', async () => {
      const burn = 'while (process.cpuUsage().user < 200000);';
      const { job, output } = sh(`'${process.execPath}' -e '${burn}'; echo burnt; read end`);
      await output.match(/burnt/);
      expect(job.usage().cpuMs).toBeGreaterThan(150);
      expect(job.usage().cpuMs).toBeLessThan(3000);
    });

    test('a sleeping member is not taken for busy, though its process is SRUN', async () => {
      const { job } = start('sleep', ['50']);
      await waitUntil(() => processTable().find(({ pid }) => pid === job.pid).state === 'S');
      const lingering = sh('sleep 50 &', { lingerMs: HUGE_MS }).job;
      expect(await lingering.ended).toMatchObject({
        reason: 'exit',
        leftovers: [{ pid: expect.any(Number) }],
      });
    });

    test.each(['sandbox', 'sandbox-without-list'])('a job is whole in a %s', async (trait) => {
      const main = async ([mechanism, program]) => {
        const { capabilities, spawnInJob } = require('spawn-in-job');
        const { isRunning } = require('./test/support/processes');
        const job = spawnInJob(program, ['sessions', '2'], { mechanism, confirmMs: 600_000 });
        const pids = await require('./test/support/output').watchOutput(job.child.stdout).pids(3);
        const counted = job.members().filter(({ cpuMs }) => cpuMs > 0).length;
        job.child.stdin.write('x');
        const { cleanup, exitCode } = await job.closed;
        return [capabilities().degradedBecause, counted, cleanup, exitCode, pids.filter(isRunning)];
      };
      const result = await inHost(main, [mechanism, shapesProgram()], withTrait(trait));
      expect(result).toEqual([null, 3, 'observed', 0, []]);
    });
  },
  ({ keeper }) => keeper,
);

test('a sandbox that hides every process is named, and gets the fallback', async () => {
  const main = async () => {
    const { capabilities, spawnInJob } = require('spawn-in-job');
    const job = spawnInJob('true');
    return { ...capabilities(), used: job.mechanism, exitCode: (await job.closed).exitCode };
  };
  expect(await inHost(main, null, withTrait('sandbox-without-rows'))).toMatchObject({
    used: 'process-group',
    exitCode: 0,
    degradedCode: 'NO_PROC',
    degradedBecause: expect.stringContaining('kern.proc.pid'),
  });
});

test('in a sandbox that hides descriptors a helper is background work', async () => {
  const main = async () => {
    const line = 'exec > >(exec sleep 50); echo hello';
    return require('spawn-in-job').execInJob('bash', ['-c', line], { timeoutMs: 20_000 });
  };
  expect(await inHost(main, null, withTrait('sandbox-without-descriptors'))).toMatchObject({
    failed: false,
    leftovers: [{ name: 'sleep' }],
  });
});

describe("the drop-in's keeper, when signals come while it is awake,", () => {
  test("passes a member's on to the host", async () => {
    const main = () =>
      new Promise((resolve) => {
        const line = 'kill -USR2 $PPID; exec sleep 10';
        process.on('SIGUSR2', () => child.kill('SIGKILL'));
        const child = require('spawn-in-job/child_process').spawn('sh', ['-c', line], { stdio: 'ignore' });
        child.on('exit', (_, signal) => resolve(signal));
      });
    expect(await inHost(main, null, withTrait('slow-keeper'))).toBe('SIGKILL');
  });

  test("does not pass a stranger's on, though the root's exit has overwritten its sender", async () => {
    const main = async () => {
      const { statOf, waitUntil } = require('./test/support/processes');
      const heard = [];
      process.on('SIGUSR2', (name) => heard.push(name));
      const child = require('spawn-in-job/child_process').spawn('sleep', ['50'], { stdio: 'ignore' });
      const keeper = statOf(child.pid).ppid;
      process.kill(child.pid, 'SIGKILL');
      while (statOf(child.pid)?.state.match(/[RSDt]/));
      process.kill(keeper, 'SIGUSR2');
      await waitUntil(() => !statOf(keeper) || statOf(keeper).state === 'Z');
      await new Promise((resolve) => setTimeout(resolve, 50));
      return heard;
    };
    expect(await inHost(main, null, withTrait('slow-keeper'))).toEqual([]);
  });

  test("stops its job at an outer keeper's request", async () => {
    const main = async () => {
      const inner = `process.on('SIGTERM', () => {});
        require('spawn-in-job/child_process').spawn('sh', ['-c', 'echo ready; exec sleep 10'], { stdio: 'inherit' })
          .on('exit', (code, signal) => console.log(signal))`;
      const job = require('spawn-in-job').spawnInJob(process.execPath, ['-e', inner], { graceMs: 40_000 });
      const output = require('./test/support/output').watchOutput(job.child.stdout);
      await output.match(/ready/);
      job.terminate();
      await job.closed;
      return output.text;
    };
    expect(await inHost(main, null, withTrait('slow-keeper'))).toBe('ready\nSIGTERM\n');
  });
});

describe('responsibility', () => {
  test('is never chosen unasked', async () => {
    const job = spawnInJob('true');
    expect(await job.ended).toMatchObject({ cleanup: 'observed' });
    expect(job.mechanism).toBe('watched-group');
  });

  test.each(['no-responsibility', 'disclaim-ignored'])(
    'throws under %s, and starts nothing',
    async (trait) => {
      const main = async () => {
        const { spawnInJob } = require('spawn-in-job');
        try {
          return spawnInJob('true', { mechanism: 'responsibility' }).pid;
        } catch ({ code, message }) {
          return [code, message, (await spawnInJob('true').ended).exitCode];
        }
      };
      expect(await inHost(main, null, withTrait(trait))).toEqual([
        'ERR_MECHANISM_UNAVAILABLE',
        expect.stringMatching(
          /^mechanism 'responsibility' is unavailable: macOS's private responsibility calls/,
        ),
        0,
      ]);
    },
  );
});

test('doctor --full keeps every promise', async () => {
  const job = spawnInJob(process.execPath, [require.resolve('../../dist/cli/main'), 'doctor', '--full']);
  const table = await require('node:stream/consumers').text(job.child.stdout);
  expect(table).toMatch(/\| Test +\| watched-group +\| process-group +\| responsibility +\|/);
  expect(table).toMatch(/\| a fast double fork ends +\|[^|]+\| escaped, not promised \| ok +\|/);
  expect(await job.ended).toMatchObject({ exitCode: 0 });
});
