// leftovers: 'keep' and job.drained.
const { setTimeout: delay } = require('node:timers/promises');
const { execInJob } = require('spawn-in-job');
const { createTerminalHandlers } = require('spawn-in-job/acp');
const { HookRunner } = require('spawn-in-job/hooks');
const { startHost } = require('../support/host');
const { WINDOWS, testIf } = require('../support/platform');
const { isRunning, waitUntilGone } = require('../support/processes');
const { cleanUpLater, eachMechanism, expectGone } = require('./harness');

/** A start script: it exits once its server, which then runs `source`, is up. */
const starting = (source = '') => `
  const stdio = ['ignore', 'inherit', 'inherit', 'pipe'];
  const args = ['-e', ${JSON.stringify(`setTimeout(() => process.exit(), 50000); fs.writeSync(3, 'x'); ${source}`)}];
  const server = child_process.spawn(process.execPath, args, { stdio, detached: ${WINDOWS} });
  server.stdio[3].on('data', () => process.stdout.write('pid ' + server.pid + '\\n', () => process.exit()));`;
const pidIn = (text) => cleanUpLater([Number(/pid (\d+)/.exec(text)[1])])[0];

eachMechanism(
  ({ mechanism, promises, node }) => {
    const keep = (source, options) =>
      execInJob(process.execPath, ['-e', source], { mechanism, leftovers: 'keep', ...options });

    test('the result comes at drained, and the background work stays a member until terminate()', async () => {
      const execution = keep(starting());
      const result = await execution;
      const pid = pidIn(result.stdout);
      expect(result).toMatchObject({ cleanup: 'kept', failed: false, leftovers: [], survivors: [{ pid }] });
      expect(await execution.job.drained).toEqual({ exitCode: 0, signalCode: null });
      expect(execution.job.members()).toMatchObject([{ pid }]);
      expect(await execution.job.terminate()).toMatchObject({ reason: 'terminate', cleanup: promises.gone });
      expectGone([pid]);
    });

    test('a tree that ends with its root is reported as usual', async () => {
      expect(await keep("console.log('hi')")).toMatchObject({ stdout: 'hi\n', cleanup: promises.gone });
    });

    test('the timeout, the idle timeout and the abort signal lapse at drained', async () => {
      const controller = new AbortController();
      const execution = keep(starting(), { timeoutMs: 4000, idleTimeoutMs: 3900, signal: controller.signal });
      const due = delay(4300);
      const pid = pidIn((await execution).stdout);
      controller.abort();
      await due;
      expect(isRunning(pid)).toBe(true);
      await execution.job.kill();
    });

    test('all that the root wrote has arrived at drained', async () => {
      const { job, output } = node(`fs.writeSync(1, 'x'.repeat(30000)); ${starting()}`, {
        leftovers: 'keep',
      });
      await job.drained;
      expect(output.text).toMatch(/^x{30000}pid \d+\n$/);
      pidIn(output.text);
    });

    test('kept work is never blocked by its output, and can be waited for', async () => {
      const flood = "process.stdout.write('x'.repeat(5e6) + '\\nall written\\n')";
      const execution = keep(starting(`setTimeout(() => ${flood}, 1500)`));
      pidIn((await execution).stdout);
      expect((await execution.job.waitFor({ output: 'all written' }))[0]).toBe('all written');
      await execution.job.kill();
    });

    test.each(['execInJob', 'spawnInJob'])(
      'it holds no event loop under %s, and ends with the host',
      async (call) => {
        const main = async ({ call, source, mechanism }) => {
          const started = require('spawn-in-job')[call](process.execPath, ['-e', source], {
            mechanism,
            leftovers: 'keep',
          });
          const job = started.job ?? started;
          await job.drained;
          console.log('pid', job.members()[0].pid.toString());
        };
        const host = startHost(main, { call, source: starting(), mechanism });
        expect(await host.exited).toEqual({ code: 0, signal: null });
        await waitUntilGone(cleanUpLater(await host.stdout.pids(1)));
      },
    );

    test("a hook can keep its work, which the runner's shutdown ends", async () => {
      const runner = new HookRunner({ mechanism });
      const hook = { command: process.execPath, args: ['-e', starting()], leftovers: 'keep' };
      const pid = pidIn((await runner.run(hook, { event: 'Start', cwd: '.' })).stdout);
      expect(isRunning(pid)).toBe(true);
      await runner.shutdown();
      expectGone([pid]);
    });

    test.each([
      [undefined, false],
      ['keep', true],
    ])(
      "with job.leftovers %s, an ACP terminal's work outlives its release: %s",
      async (leftovers, outlives) => {
        const handlers = createTerminalHandlers({ job: { mechanism, leftovers } });
        const params = { sessionId: 'a', command: process.execPath, args: ['-e', starting()] };
        const terminal = { sessionId: 'a', ...(await handlers.createTerminal(params)) };
        expect(await handlers.waitForTerminalExit(terminal)).toEqual({ exitCode: 0, signal: null });
        const pid = pidIn((await handlers.terminalOutput(terminal)).output);
        expect(isRunning(pid)).toBe(true);
        await handlers.releaseTerminal(terminal);
        expect(isRunning(pid)).toBe(outlives);
        await handlers.releaseSession('a');
        expectGone([pid]);
      },
    );

    test("a wait that fails because a start script's server was stopped names it, and 'keep'", async () => {
      const { job, pids } = node(starting());
      const [pid] = await pids(1);
      await expect(job.waitFor({ output: 'listening' })).rejects.toThrow(
        new RegExp(`\\(${pid}\\).*leftovers: 'keep'`),
      );
    });

    testIf(!WINDOWS)('an ACP terminal runs a line in bash, where &> is no background job', async () => {
      const handlers = createTerminalHandlers({ job: { mechanism } });
      const params = { sessionId: 'a', command: "sh -c 'sleep 0.3; exit 3' &> /dev/null" };
      const terminal = { sessionId: 'a', ...(await handlers.createTerminal(params)) };
      expect(await handlers.waitForTerminalExit(terminal)).toMatchObject({ exitCode: 3 });
    });
  },
  // taskkill cannot see past a root that has exited.
  (_, mechanism) => mechanism !== 'taskkill',
);
