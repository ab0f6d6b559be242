const { getEventListeners } = require('node:events');
const fs = require('node:fs');
const { LINUX, MECHANISMS, WINDOWS, describeIf, testIf } = require('../support/platform');
const { isRunning, waitUntil, waitUntilGone } = require('../support/processes');
const { UNTIL_GO, nodeHook, readyInTime, setUp } = require('./support');

const STUBBORN = `sh -c 'trap "echo term >>notes" TERM; echo $$ >>pids; ${UNTIL_GO}' 2>/dev/null &`;
const UNTIL_READY = 'until [ -s pids ]; do sleep 0.01; done';

describe.each(MECHANISMS)('under %s', (mechanism) => {
  test('cancelling ends the tree before the result, without spending the grace', async () => {
    const { run, pids } = setUp({ mechanism });
    const controller = new AbortController();
    const running = run(nodeHook(['out=early', 'child', 'pid', 'until=go']), { signal: controller.signal });
    const tree = await pids(2);
    controller.abort('enough');
    const result = await running;
    expect(tree.filter(isRunning)).toEqual([]);
    expect(result).toMatchObject({
      outcome: 'cancelled',
      started: true,
      stdout: '',
      error: { cause: 'enough' },
    });
    expect(getEventListeners(controller.signal, 'abort')).toEqual([]);
  });

  test('a timeout ends the tree before the result, without spending the grace', async () => {
    const { run, lines } = setUp({ mechanism, stdoutLimit: 1 });
    const result = await run(nodeHook(['out=early', 'child', 'pid', 'until=go'], { timeoutMs: 1000 }));
    expect(lines('pids').map(Number).filter(isRunning)).toEqual([]);
    expect(result).toMatchObject({ outcome: 'timeout', started: true, stdout: '', stdoutTruncated: false });
    expect(result.durationMs).toBeGreaterThan(990);
  });

  // taskkill cannot find the descendants of a root that has exited.
  describeIf(mechanism !== 'taskkill')('when the root exits before a child that holds the pipes', () => {
    test('the child is ended, and the exit status and output decide', async () => {
      const { run, pids } = setUp({ mechanism });
      const result = await run(nodeHook(['child', 'out=kept', 'err=no', 'exit=2']));
      expect((await pids(1)).filter(isRunning)).toEqual([]);
      expect(result).toMatchObject({ outcome: 'blocking', reason: 'no', stdout: 'kept' });
    });

    test("with leftovers: 'wait' the child finishes first", async () => {
      const { run, pids, write, lines } = setUp({ mechanism });
      const running = run(nodeHook(['pid', 'child'], { leftovers: 'wait' }));
      await waitUntilGone((await pids(2)).slice(0, 1));
      write('go');
      expect((await running).outcome).toBe('success');
      expect(lines('notes')).toEqual(['child done']);
    });
  });

  test("with leftovers: 'release' the result has all the root's output, and the daemon lives on", async () => {
    const { run, pids, write, lines } = setUp({ mechanism });
    const result = await run(nodeHook(['child', 'floodOut=300000'], { leftovers: 'release' }));
    const [daemon] = await pids(1);
    expect([result.outcome, result.stdout.length, isRunning(daemon)]).toEqual(['success', 300_000, true]);
    write('go');
    await waitUntilGone([daemon]);
    expect(lines('notes')).toEqual(['child done']);
  });

  describeIf(!WINDOWS)('in sh', () => {
    test('a released daemon may go on writing to its pipes', async () => {
      const { run, write, appears } = setUp({ mechanism });
      const command = `(${UNTIL_GO}; head -c 300000 /dev/zero && echo x >&2 && : >wrote) &`;
      const result = await run({ command, leftovers: 'release' });
      write('go');
      await appears('wrote');
      expect(result).toMatchObject({ stdout: '', report: { cleanup: 'released' } });
    });

    test('a descendant that gets TERM and ignores it is killed, though the root has gone', async () => {
      const { run, pids, lines } = setUp({ mechanism, graceMs: 1000 });
      const controller = new AbortController();
      const running = run(`${STUBBORN} wait`, { signal: controller.signal });
      const tree = await pids(1);
      controller.abort();
      expect(await running).toMatchObject({ outcome: 'cancelled', report: { escalated: true } });
      expect(tree.filter(isRunning)).toEqual([]);
      expect(lines('notes')).toEqual(['term']);
    });

    test('what a cancelled hook prints is drained and discarded, but its stderr tail is kept', async () => {
      const { run, pids } = setUp({ mechanism });
      const controller = new AbortController();
      const onTerm = 'head -c 2000000 /dev/zero; echo bye >&2; exit 0';
      const running = run(`trap '${onTerm}' TERM; echo $$ >>pids; ${UNTIL_GO}`, {
        signal: controller.signal,
      });
      await pids(1);
      controller.abort();
      const result = await running;
      expect(result).toMatchObject({ outcome: 'cancelled', exitCode: 0, stdout: '', stdoutTruncated: false });
      expect(result.stderrTail).toMatch(/bye\n$/);
    });

    test('an abort during the grace of a timeout shares its termination, and is the outcome', async () => {
      const controller = new AbortController();
      const { running, lines, write } = await readyInTime(1, (timeoutMs) => {
        const place = setUp({ mechanism });
        const hook = { command: `${STUBBORN} wait`, timeoutMs };
        return { ...place, running: place.run(hook, { signal: controller.signal }) };
      });
      await waitUntil(() => lines('notes').length > 0);
      controller.abort();
      write('go');
      expect(await running).toMatchObject({ outcome: 'cancelled', report: { reason: 'timeout' } });
      expect(lines('notes')).toEqual(['term']);
    });

    test('a hook that had exited when the abort came is reported by its exit status', async () => {
      const { run, lines, write } = setUp({ mechanism });
      const controller = new AbortController();
      const running = run(`${STUBBORN} ${UNTIL_READY}; echo kept`, { signal: controller.signal });
      await waitUntil(() => lines('notes').length > 0);
      controller.abort();
      write('go');
      expect(await running).toMatchObject({ outcome: 'success', stdout: 'kept\n' });
    });

    const holders = mechanism === 'subreaper' ? ['nohup', 'setsid'] : ['nohup'];
    test.each(holders)(
      'a %s child that holds the pipes neither delays the result nor survives',
      async (how) => {
        const { run, pids } = setUp({ mechanism });
        const result = await run(`${how} sh -c 'echo $$ >>pids; exec sleep 60' & ${UNTIL_READY}; echo done`);
        expect((await pids(1)).filter(isRunning)).toEqual([]);
        expect(result).toMatchObject({ outcome: 'success', stdout: 'done\n', report: { escalated: false } });
      },
    );

    testIf(LINUX)('a writer outside the job that holds the pipes cannot hold the result back', async () => {
      const { run, pids, write } = setUp({ mechanism });
      const running = run(`echo kept; echo $$ >>pids; ${UNTIL_GO}`);
      const [root] = await pids(1);
      const held = fs.openSync(`/proc/${root}/fd/1`, 'w');
      write('go');
      try {
        expect(await running).toMatchObject({ outcome: 'success', stdout: 'kept\n' });
        expect(() => fs.writeSync(held, 'late')).toThrow(/EPIPE/);
      } finally {
        fs.closeSync(held);
      }
    });
  });
});

test('a signal that is already aborted spawns nothing', async () => {
  const { run, has } = setUp();
  const result = await run('echo x>ran', { signal: AbortSignal.abort() });
  expect(result).toMatchObject({ outcome: 'cancelled', started: false });
  expect([result.report, has('ran')]).toEqual([undefined, false]);
});

test('the timeout is 60 s by default, and never more than 600 s', () => {
  const { toRequest } = require('../../dist/hooks/options/request');
  const { toSettings } = require('../../dist/hooks/options/settings');
  const timeoutOf = (timeoutMs) =>
    toRequest({ command: 'x', timeoutMs }, { event: 'E', cwd: '.' }, toSettings({})).timeoutMs;
  expect([undefined, 5, 600_001, Infinity].map(timeoutOf)).toEqual([60_000, 5, 600_000, 600_000]);
});
