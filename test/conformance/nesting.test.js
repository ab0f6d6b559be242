const { setTimeout: delay } = require('node:timers/promises');
const { ROOT } = require('../support/host');
const { HUGE_MS, WINDOWS, testIf } = require('../support/platform');
const { isRunning } = require('../support/processes');
const { shapesProgram } = require('../support/shapes');
const { TREE, eachMechanism, expectGone } = require('./harness');

/** The source of a root that runs an inner job, and exits when its stdin says so. */
function innerHost(command, args, options) {
  const data = JSON.stringify([command, args, { stdio: ['pipe', 'inherit', 'inherit'], ...options }]);
  return `require('spawn-in-job').spawnInJob(...${data}); process.stdin.on('data', () => process.exit())`;
}

eachMechanism(
  ({ mechanism, promises, node }) => {
    const nest = (command, args, inner, outer) =>
      node(innerHost(command, args, { mechanism, ...inner }), { cwd: ROOT, graceMs: 50, ...outer });

    test.each([
      ['terminate()', (job) => job.terminate()],
      ['kill()', (job) => job.kill()],
      ['killSync()', (job) => job.killSync()],
      ['an abort', (job, controller) => controller.abort()],
      ...(promises.daemons ? [["the root's own exit", (job) => job.child.stdin.write('x')]] : []),
    ])('%s ends an inner job that was to continue, whatever its grace', async (_, end) => {
      const controller = new AbortController();
      const inner = { onHostExit: 'continue', graceMs: HUGE_MS };
      const { job, pids } = nest(process.execPath, [TREE, 'detached'], inner, { signal: controller.signal });
      const all = await pids(2);
      end(job, controller);
      expect((await job.ended).cleanup).toBe(promises.gone);
      expectGone(all);
    });

    testIf(promises.daemons)('what an inner job released ends with the outer one', async () => {
      const { job, pids } = nest(process.execPath, [TREE, '--exit', 'daemon'], { leftovers: 'release' });
      const [, daemon] = await pids(2);
      await delay(200);
      expect(isRunning(daemon)).toBe(true);
      await job.terminate();
      expectGone([daemon]);
    });

    for (const inner of [{ onHostExit: 'stop' }, { onHostExit: 'kill' }, { terminal: true }]) {
      testIf(!WINDOWS)(
        `an inner job's members get one TERM and their grace (${JSON.stringify(inner)})`,
        async () => {
          const options = { graceMs: HUGE_MS };
          const { job, output, pids } = nest(
            shapesProgram(),
            ['counting', '2'],
            { ...inner, ...options },
            options,
          );
          const all = await pids(3);
          job.terminate();
          await job.exited;
          await output.match(/(term \d+\n){3}/);
          await delay(100);
          expect(all.filter(isRunning)).toEqual(all);
          job.kill();
          await job.closed;
          expect(output.text.match(/term/g)).toHaveLength(3);
        },
      );
    }

    testIf(!WINDOWS)("an inner job's members are left to their own keeper in a large group too", async () => {
      const crowd = `for (let count = 0; count < 60; count++) child_process.spawn('sleep', ['50'], { stdio: 'ignore' });`;
      const inner = innerHost(shapesProgram(), ['counting', '0'], {
        mechanism,
        terminal: true,
        graceMs: HUGE_MS,
      });
      const { job, output, pids } = node(crowd + inner, {
        cwd: ROOT,
        graceMs: HUGE_MS,
        stopSignal: 'SIGUSR2',
      });
      const [member] = await pids(1);
      job.terminate();
      // The outer job's own signal would have killed it.
      await output.match(/term/);
      await job.exited;
      expect(isRunning(member)).toBe(true);
    });

    testIf(!WINDOWS)('an inner job keeps its own, shorter grace', async () => {
      const { job, pids } = nest(shapesProgram(), ['counting'], { graceMs: 50 }, { graceMs: HUGE_MS });
      const all = await pids(2);
      expect((await job.terminate()).escalated).toBe(false);
      expectGone(all);
    });

    testIf(!WINDOWS)("signal() reaches an inner job's members without stopping it", async () => {
      const { job, output, pids } = nest('/bin/sh', [
        '-c',
        `trap 'echo got' WINCH; echo pid $$; while :; do sleep 50 & wait; done`,
      ]);
      const [shell] = await pids(1);
      job.signal('SIGWINCH');
      await output.match(/got/);
      expect(isRunning(shell)).toBe(true);
    });
  },
  (promises) => promises.hostKill,
);
