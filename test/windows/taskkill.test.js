const { inHost, startHost } = require('../support/host');
const { HUGE_MS, WINDOWS, describeIf } = require('../support/platform');
const { isRunning, killFixture, noteFixtures, waitUntilGone } = require('../support/processes');
const { scratchFolder } = require('../support/scratch');
const { TREE, pidsOf, sorted, startTree } = require('./support');

const mechanism = 'taskkill';

/** In a host of its own: ends a tree by `method`, and tells which programs that took. */
async function endTree({ tree, method, systemRoot, words = ['detached'] }) {
  const childProcess = require('node:child_process');
  const job = require('spawn-in-job').spawnInJob(process.execPath, [tree, ...words], {
    mechanism: 'taskkill',
  });
  const pids = await require('./test/support/output').watchOutput(job.child.stdout).pids(2);
  if (words.includes('--exit')) await job.exited;
  const calls = [];
  for (const name of ['spawn', 'spawnSync']) {
    const real = childProcess[name];
    childProcess[name] = (...call) => (calls.push([name, call[0], ...call[1]]), real(...call));
  }
  const warnings = [];
  process.on('warning', ({ code }) => warnings.push(code));
  if (systemRoot) process.env.SystemRoot = systemRoot;
  job[method]();
  return { report: await job.closed, pids, calls, warnings };
}

describeIf(WINDOWS)('taskkill', () => {
  const METHODS = [
    ['terminate', 'spawn'],
    ['killSync', 'spawnSync'],
  ];

  test.each([0, HUGE_MS])('ends the descendants that it can see, with a grace of %i', async (graceMs) => {
    const { job, pids } = await startTree(['detached'], { mechanism, graceMs, confirmMs: 10_000 });
    expect(pidsOf(job.members())).toEqual(sorted(pids));
    expect(await job.terminate()).toMatchObject({
      cleanup: 'observed',
      escalated: false,
      signalCode: 'SIGTERM',
    });
    await waitUntilGone(pids);
  });

  test.each(METHODS)('is run once for %s, by its System32 path, with /F /T /PID', async (method, call) => {
    const { calls, pids, warnings } = await inHost(endTree, { tree: TREE, method });
    const program = `${process.env.SystemRoot}\\System32\\taskkill.exe`;
    expect(calls).toEqual([[call, program, '/F', '/T', '/PID', String(pids[0])]]);
    expect(warnings).toEqual([]);
    await waitUntilGone(pids);
  });

  test.each(METHODS)('that fails in %s leaves the root ended, a warning, and no claim', async (method) => {
    const { report, pids, warnings } = await inHost(endTree, {
      tree: TREE,
      method,
      systemRoot: scratchFolder(),
    });
    expect(report).toMatchObject({
      cleanup: 'unconfirmed',
      unconfirmedBecause: expect.stringMatching(/taskkill/),
    });
    expect(warnings).toEqual(['SPAWN_IN_JOB_TASKKILL_FAILED']);
    expect(pids.map(isRunning)).toEqual([false, true]);
    killFixture(noteFixtures(pids)[1]);
  });

  test("is never run once the root has exited, when its pid may be another process's", async () => {
    const { calls, pids } = await inHost(endTree, {
      tree: TREE,
      method: 'killSync',
      words: ['--exit', 'detached'],
    });
    expect(calls).toEqual([]);
    killFixture(noteFixtures(pids)[1]);
  });

  test('listens for Ctrl-C before the root starts', async () => {
    const listeners = await inHost(async () => {
      const childProcess = require('node:child_process');
      const { spawn } = childProcess;
      const counts = [];
      childProcess.spawn = (...call) => (counts.push(process.listenerCount('SIGINT')), spawn(...call));
      await require('spawn-in-job').spawnInJob(process.execPath, ['-e', ''], { mechanism: 'taskkill' })
        .closed;
      return counts;
    });
    expect(listeners).toEqual([1]);
  });

  test('is what a host without the binaries falls back to, and ends the tree when that host exits', async () => {
    const main = (tree) => {
      const job = require('spawn-in-job').spawnInJob(process.execPath, [tree, 'detached']);
      job.child.stdout.pipe(process.stdout);
      process.stdin.once('data', () => process.exit());
    };
    const host = startHost(main, TREE, { env: { ...process.env, SPAWN_IN_JOB_BINARIES: 'none' } });
    const pids = await host.stdout.pids(2);
    host.child.stdin.write('exit');
    await host.closed;
    expect(host.stderr.text).toMatch(/degraded and uses 'taskkill'/);
    await waitUntilGone(pids);
  });
});
