// What goes on after the verdict, and hooks that the host runs itself.
const { capabilities } = require('spawn-in-job');
const { UNTIL_GO } = require('../hooks/support');
const { startHost } = require('../support/host');
const { WINDOWS, describeIf, testIf } = require('../support/platform');
const { isRunning, waitUntil } = require('../support/processes');
const { FILES, gist, says, setUp, settings } = require('./support');

const DAEMON = 'nohup sleep 50 >/dev/null 2>&1 & echo $! >pid';

describeIf(!WINDOWS)('background work', () => {
  /** A host that has had its verdict, and ends with its stdin. */
  async function hostAfter(hook) {
    const place = setUp();
    place.write(place.home, FILES.claude, settings('claude', 'Stop', [hook]));
    const main = async (options) => {
      const { HookRunner, loadHooks } = require('spawn-in-job/hooks');
      const runner = new HookRunner();
      const { results } = await runner.dispatch(await loadHooks(options), {
        event: 'Stop',
        cwd: options.projectDir,
      });
      process.stdin.resume().on('end', () => runner.shutdown());
      console.log(results[0].report.cleanup);
    };
    const host = startHost(main, { homeDir: place.home, projectDir: place.project });
    await waitUntil(() => host.stdout.text, 'the verdict');
    expect(host.stdout.text).toBe('kept\n');
    const end = (signal) => (signal ? host.child.kill(signal) : host.child.stdin.end()) && host.closed;
    return { ...place, end };
  }
  const outlives = testIf(capabilities().endsOnHostKill);

  outlives.each([undefined, 'SIGKILL'])('finishes after a host that ended by %s', async (signal) => {
    const { project, write, has, end } = await hostAfter(
      `nohup sh -c '${UNTIL_GO}; touch done' >/dev/null 2>&1 &`,
    );
    await end(signal);
    write(project, 'go', '');
    await waitUntil(() => has('done'), 'the work');
    expect(has('done')).toBe(true);
  });

  outlives("is stopped at the hook's deadline once the host has gone", async () => {
    const { read, end } = await hostAfter({ command: DAEMON, timeout: 2 });
    await end();
    await waitUntil(() => !isRunning(Number(read('pid'))), 'the stop');
  });

  test('passes the deadline while the host lives, and then ends with it', async () => {
    const { has, read, end } = await hostAfter({
      command: `${DAEMON}; (sleep 3.5; touch late) >/dev/null 2>&1 &`,
      timeout: 1.5,
    });
    await waitUntil(() => has('late'), 'the work');
    expect(isRunning(Number(read('pid')))).toBe(true);
    await end();
    await waitUntil(() => !isRunning(Number(read('pid'))), 'the stop');
  });

  test("is stopped before the verdict under leftovers: 'stop'", async () => {
    const { fire, read } = setUp();
    await fire('claude', 'Stop', [DAEMON], { leftovers: 'stop' });
    expect(isRunning(Number(read('pid')))).toBe(false);
  });
});

describeIf(!WINDOWS)('async hooks', () => {
  const tells = (text) => says({ hookSpecificOutput: { additionalContext: text } });

  test('twelve all run, and their answers come later', async () => {
    const { fire, write, project } = setUp();
    const texts = Array.from({ length: 12 }, (_, n) => String(n));
    const { pending } = await fire(
      'claude',
      'PostToolUse',
      texts.map((text) => ({ command: `${UNTIL_GO}; ${tells(text)}`, async: true })),
    );
    write(project, 'go', '');
    expect((await Promise.all(pending)).flatMap(({ context }) => context)).toEqual(texts);
  });

  test('a first line of {"async":true} gives up the wait and the slot', async () => {
    const { fire, write, project, runner } = setUp({ maxConcurrent: 1 });
    const hooks = [`${says({ async: true })}; ${UNTIL_GO}; ${tells('late')}`, tells('now')];
    const { context, pending } = await fire('claude', 'PreToolUse', hooks);
    expect([context, runner.background.running().length]).toEqual([['now'], 1]);
    write(project, 'go', '');
    expect(await pending[0]).toMatchObject({ context: ['late'], wake: false });
  });

  test('exit 2 under asyncRewake wakes the model', async () => {
    const { pending } = await setUp().fire('claude', 'Stop', [
      { command: 'echo failed >&2; exit 2', asyncRewake: true },
    ]);
    expect(await pending[0]).toMatchObject({ context: ['failed'], wake: true });
  });
});

describe("a host's executor", () => {
  async function execute(http, more, call) {
    const { project: cwd, write, load, runner } = setUp();
    write(cwd, FILES.claude, settings('claude', 'PreToolUse', [{ type: 'http', url: 'here', ...more }]));
    return runner.dispatch(await load({ executors: { http } }), {
      event: 'PreToolUse',
      input: { a: 'b' },
      cwd,
      ...call,
    });
  }

  test('gets the entry and the input, and answers as a command would', async () => {
    const verdict = await execute(({ url }, { input }) => ({
      decision: 'block',
      reason: `${url} ${input.a}`,
    }));
    expect(gist(verdict)).toEqual({ decision: 'deny', reason: 'here b' });
  });

  test("that throws is a hook's failure", async () => {
    const { messages } = await execute(() => Promise.reject(new Error('down')));
    expect(messages).toEqual([expect.stringMatching('executor failed: down')]);
  });

  test('that never answers is aborted at the timeout', async () => {
    const http = jest.fn(() => new Promise(() => {}));
    const verdict = await execute(http, { timeout: 0.05, onFailure: 'block' });
    expect(verdict).toMatchObject({ decision: 'deny', results: [{ outcome: 'timeout' }] });
    expect(http.mock.calls[0][1].signal.aborted).toBe(true);
  });
});
