const { AsyncLocalStorage } = require('node:async_hooks');
const { subscribe, unsubscribe } = require('node:diagnostics_channel');
const { getEventListeners } = require('node:events');
const { setTimeout: delay } = require('node:timers/promises');
const { WINDOWS } = require('../support/platform');
const { isRunning } = require('../support/processes');
const { UNTIL_GO, nodeHook, setUp } = require('./support');

/** Runs until the test writes the file "go". */
const held = (more) =>
  WINDOWS ? nodeHook(['pid', 'until=go'], more) : { command: `echo $$ >>pids; ${UNTIL_GO}`, ...more };
const outcomes = (results) => results.map(({ outcome, started }) => [outcome, started]);

describe('slots', () => {
  test('of six hooks four run at once, and all complete', async () => {
    const { runner, call, pids, write, lines } = setUp();
    let spawned = 0;
    const count = () => spawned++;
    subscribe('spawn-in-job:spawn', count);
    const running = runner.runAll(Array(6).fill(held()), call());
    await pids(4);
    unsubscribe('spawn-in-job:spawn', count);
    expect([spawned, lines('pids').length]).toEqual([4, 4]);
    write('go');
    expect(outcomes(await running)).toEqual(Array(6).fill(['success', true]));
  });

  test("a hook that waits, or that another caller cancels, is logged in its own caller's context", async () => {
    const storage = new AsyncLocalStorage();
    const logged = [];
    const { runner, call } = setUp({ maxConcurrent: 1, log: () => logged.push(storage.getStore()) });
    const as = (name, hook) => storage.run(name, () => runner.run(hook, call()));
    const [first, ...later] = [as('a', { command: 'exit 1' }), as('b', held()), as('c', held())];
    await first;
    await Promise.all([storage.run('other', () => runner.shutdown()), ...later]);
    expect(logged).toEqual(['a', 'c', 'b']);
  });

  test('waiters are served in the order in which they came', async () => {
    const { run, lines } = setUp({ maxConcurrent: 1 });
    await Promise.all(Array.from('abcde').map((name) => run(`echo ${name}>>notes`)));
    expect(lines('notes')).toEqual(Array.from('abcde'));
  });

  test('a waiter that times out or is cancelled never spawns, says so, and holds no slot', async () => {
    const { run, write, has, log } = setUp({ maxConcurrent: 1 });
    const controller = new AbortController();
    const first = run(held());
    const cancelled = run('echo x>ran', { signal: controller.signal });
    const late = await run({ command: 'echo x>ran', timeoutMs: 30 });
    controller.abort();
    expect(outcomes([late, await cancelled])).toEqual([
      ['timeout', false],
      ['cancelled', false],
    ]);
    expect(log).toEqual([
      expect.stringContaining('did not start: timed out while waiting for one of the 1 hook slots'),
      expect.stringContaining('did not start: cancelled while waiting for one of the 1 hook slots'),
    ]);
    write('go');
    expect(outcomes([await first, await run('exit 0')])).toEqual(Array(2).fill(['success', true]));
    expect(has('ran')).toBe(false);
  });

  test('a hook that waited runs with what is left of its deadline', async () => {
    const { run } = setUp({ maxConcurrent: 1 });
    const afterWaiting = async (timeoutMs) => {
      const controller = new AbortController();
      run(held(), { signal: controller.signal });
      const waiting = run(held({ timeoutMs }));
      await delay(timeoutMs * 0.6);
      controller.abort();
      return { timeoutMs, ...(await waiting) };
    };
    // On a stalled machine the deadline passes in the queue, so a longer one is tried once.
    const first = await afterWaiting(2000);
    const { outcome, started, report, timeoutMs } = first.started ? first : await afterWaiting(10_000);
    expect([outcome, started]).toEqual(['timeout', true]);
    expect(report.durationMs).toBeLessThan(timeoutMs);
  });

  test('thousands of waiters share one abort listener, and those that cannot start drain the queue', async () => {
    const { runner, call, write } = setUp({ maxConcurrent: 1, log: undefined });
    const { signal } = new AbortController();
    const hooks = [held(), ...Array(5000).fill({ command: 'x', args: ['\0'] })];
    const running = runner.runAll(hooks, call({ signal }));
    expect(getEventListeners(signal, 'abort')).toHaveLength(1);
    write('go');
    expect((await running).filter(({ error }) => error?.code === 'ERR_INVALID_ARG_VALUE')).toHaveLength(5000);
    expect(getEventListeners(signal, 'abort')).toHaveLength(0);
  });
});

describe('runAll', () => {
  test('in parallel, results keep the order of the hooks and a denial stops nothing', async () => {
    const { runner, call } = setUp();
    const results = await runner.runAll([nodeHook(['until=go']), { command: 'echo x>go&& exit 2' }], call());
    expect(results.map(({ exitCode }) => exitCode)).toEqual([0, 2]);
  });

  test('in sequence, an error goes on and the first denial stops', async () => {
    const { runner, call, has } = setUp();
    const hooks = [{ command: 'exit 1' }, nodeHook(['out={"continue":false}']), { command: 'echo x>ran' }];
    const results = await runner.runAll(hooks, call(), 'sequential');
    expect(results.map(({ decision }) => decision)).toEqual([undefined, 'deny']);
    expect(has('ran')).toBe(false);
  });

  test('wrong arguments reject before anything starts', async () => {
    const { runner, call, log } = setUp();
    await expect(runner.runAll([{ command: 'exit 0' }, null], call())).rejects.toThrow(/^hooks\[1\] must be/);
    await expect(runner.runAll([], call(), 'serial')).rejects.toThrow(/^mode must be/);
    await expect(runner.run({ command: 'exit 0' })).rejects.toThrow(/^call must be/);
    await runner.shutdown();
    expect(log).toEqual([]);
  });
});

describe('async hooks', () => {
  test('one returns at once, takes no slot, and hands its result to the registry', async () => {
    const { runner, run, write, log } = setUp({ maxConcurrent: 1 });
    const hook = nodeHook(['until=go', 'out={"a":1}'], { async: true });
    const { outcome, completion } = await run(hook);
    expect(outcome).toBe('background');
    expect(runner.background.running()).toEqual([{ id: 1, hook, event: 'PreToolUse' }]);
    expect((await run('exit 0')).outcome).toBe('success');
    write('go');
    const result = await completion;
    expect(result).toMatchObject({ outcome: 'success', output: { a: 1 } });
    expect(runner.background.running()).toEqual([]);
    expect([runner.background.takeFinished(), runner.background.takeFinished()]).toEqual([[result], []]);
    expect(log).toHaveLength(2);
  });

  test('an eleventh is refused until one is cancelled', async () => {
    const { runner, run, call, pids } = setUp();
    const hook = held({ async: true });
    await run(hook);
    const [first] = await pids(1);
    const results = await runner.runAll(Array(10).fill(hook), call());
    expect(outcomes(results)).toEqual([...Array(9).fill(['background', true]), ['spawn_failed', false]]);
    expect(results[9].error).toMatchObject({
      code: 'ERR_HOOK_LIMIT',
      message: expect.stringContaining('10 async'),
    });
    await runner.background.cancel(runner.background.running()[0].id);
    expect(isRunning(first)).toBe(false);
    expect(outcomes(runner.background.takeFinished())).toEqual([['cancelled', true]]);
    expect((await run(hook)).outcome).toBe('background');
  });

  test('one that cannot start says so at once', async () => {
    const { runner, run } = setUp();
    const result = await run({ command: './no-such-program', args: [], async: true });
    expect([result.outcome, runner.background.running()]).toEqual(['spawn_failed', []]);
  });

  test('only the newest 100 results wait to be taken', async () => {
    const { runner, run } = setUp();
    for (let binding = 0; binding < 102; binding++) {
      await (
        await run({ command: 'exit 0', async: true, binding })
      ).completion;
    }
    const kept = runner.background.takeFinished().map(({ hook }) => hook.binding);
    expect([kept.length, kept[0], kept.at(-1)]).toEqual([100, 2, 101]);
  });
});

test('shutdown ends running and async hooks, and cancels waiting and later ones', async () => {
  const { runner, run, pids } = setUp({ maxConcurrent: 1 });
  const { completion } = await run(held({ async: true }));
  const results = [completion, run(held()), run(held())];
  const running = await pids(2);
  expect(runner.shutdown()).toBe(runner.shutdown());
  await runner.shutdown();
  expect(running.filter(isRunning)).toEqual([]);
  const expected = [true, true, false, false].map((started) => ['cancelled', started]);
  expect(outcomes(await Promise.all([...results, run(held())]))).toEqual(expected);
});
