const fs = require('node:fs');
const path = require('node:path');
const { spawnInJob } = require('spawn-in-job');
const { processTable } = require('spawn-in-job/native');
const { ROOT, inHost, startHost } = require('../support/host');
const { watchOutput } = require('../support/output');
const { WINDOWS, describeIf } = require('../support/platform');
const {
  isRunning,
  killFixture,
  noteFixtures,
  signalFixture,
  waitUntilGone,
} = require('../support/processes');
const { scratchFolder } = require('../support/scratch');
const { NODE, PROBE, TREE, run, testWithProbe } = require('./support');

function holdTree({ tree, options, amendment, timeoutMs }) {
  const job = require('spawn-in-job').spawnInJob(process.execPath, [tree, 'daemon'], options);
  if (amendment)
    require('./dist/job/run')
      .runOf(job)
      .order({ type: 'amend', ...amendment });
  if (timeoutMs) job.setTimeout(timeoutMs);
  job.child.stdout.pipe(process.stdout);
  process.stdin.once('data', () => process.exit());
}

/** A host with a root and a daemon in one job. */
async function hostWithTree(options, changes) {
  const host = startHost(holdTree, { tree: TREE, options, ...changes });
  const [root, daemon] = await host.stdout.pids(2);
  const keepers = processTable().filter(
    (row) => row.ppid === host.child.pid && row.name === 'job-keeper.exe',
  );
  return { host, root, daemon, keepers: noteFixtures(keepers.map(({ pid }) => pid)) };
}

async function terminate(host) {
  host.child.kill('SIGKILL');
  await host.closed;
}

describeIf(WINDOWS)('when the host ends', () => {
  test.each(['stop', 'kill'])("by termination, a job with onHostExit: '%s' ends too", async (onHostExit) => {
    const { host, root, daemon, keepers } = await hostWithTree({ onHostExit });
    expect(keepers).toEqual([]);
    await terminate(host);
    await waitUntilGone([root, daemon]);
  });

  test('by process.exit(), its job ends too', async () => {
    const { host, root, daemon } = await hostWithTree({});
    host.child.stdin.write('exit');
    expect((await host.closed).code).toBe(0);
    await waitUntilGone([root, daemon]);
  });

  test('a continued job goes on, and its keeper ends what the root leaves and then itself', async () => {
    const { host, root, daemon, keepers } = await hostWithTree({ onHostExit: 'continue' });
    await terminate(host);
    await run(NODE, ['-v']);
    expect([root, daemon, ...keepers].map(isRunning)).toEqual([true, true, true]);
    killFixture(root);
    await waitUntilGone([daemon, ...keepers]);
  });

  test("a continued job keeps its timeout, also for leftovers: 'wait'", async () => {
    const options = { onHostExit: 'continue', leftovers: 'wait', timeoutMs: 8000 };
    const { host, root, daemon, keepers } = await hostWithTree(options);
    await terminate(host);
    killFixture(root);
    await run(NODE, ['-v']);
    expect(isRunning(daemon)).toBe(true);
    await waitUntilGone([daemon, ...keepers]);
  });

  test("a continued job keeps leftovers: 'release'", async () => {
    const { host, root, daemon, keepers } = await hostWithTree({
      onHostExit: 'continue',
      leftovers: 'release',
    });
    await terminate(host);
    killFixture(root);
    await waitUntilGone(keepers);
    await run(NODE, ['-v']);
    expect(isRunning(daemon)).toBe(true);
    killFixture(daemon);
  });

  test('a job that was amended to continue gets a keeper, which keeps a deadline that was set later', async () => {
    const changes = { amendment: { onHostExit: 'continue', leftovers: 'wait' }, timeoutMs: 8000 };
    const { host, root, daemon, keepers } = await hostWithTree({}, changes);
    expect(keepers).toHaveLength(1);
    await terminate(host);
    killFixture(root);
    await run(NODE, ['-v']);
    expect(isRunning(daemon)).toBe(true);
    await waitUntilGone([daemon, ...keepers]);
  });

  test('a job that was amended not to continue is ended by its keeper', async () => {
    const changes = { amendment: { onHostExit: 'stop' } };
    const { host, root, daemon, keepers } = await hostWithTree({ onHostExit: 'continue' }, changes);
    expect(keepers).toHaveLength(1);
    await terminate(host);
    await waitUntilGone([root, daemon, ...keepers]);
  });

  test('a continued job ends with its keeper', async () => {
    const { host, root, daemon, keepers } = await hostWithTree({ onHostExit: 'continue' });
    await terminate(host);
    expect(keepers).toHaveLength(1);
    killFixture(keepers[0]);
    await waitUntilGone([root, daemon]);
  });

  test('a job around it ends even a continued job', async () => {
    const data = { tree: TREE, options: { onHostExit: 'continue' } };
    const outer = spawnInJob(NODE, ['-e', `(${String(holdTree)})(${JSON.stringify(data)})`], { cwd: ROOT });
    const pids = await watchOutput(outer.child.stdout).pids(2);
    outer.child.stdin.write('exit');
    const { leftovers } = await outer.ended;
    expect(pids.filter(isRunning)).toEqual([]);
    expect(leftovers.map(({ pid }) => pid)).toEqual(expect.arrayContaining(pids));
  });

  test("as a worker thread, its jobs end or go on as they would for a process's", async () => {
    const main = async () => {
      const code = `const { spawnInJob } = require('spawn-in-job');
        const start = (onHostExit) => spawnInJob(process.execPath, ['-e', 'setTimeout(() => {}, 60000)'], { onHostExit });
        require('node:worker_threads').parentPort.postMessage([start('stop').pid, start('continue').pid]);`;
      const worker = new (require('node:worker_threads').Worker)(code, { eval: true });
      const [[stopped, continued]] = await require('node:events').once(worker, 'message');
      await worker.terminate();
      await require('./test/support/processes').waitUntilGone([stopped]);
      return continued;
    };
    const [continued] = noteFixtures([await inHost(main)]);
    expect(signalFixture(continued, 'SIGKILL')).toBe(true);
  });
});

describeIf(WINDOWS)('a host', () => {
  test('need not be named node.exe', async () => {
    const renamed = path.join(scratchFolder(), 'my app.exe');
    fs.copyFileSync(NODE, renamed);
    const code = `require('spawn-in-job').spawnInJob('exit 5', { shell: true, mechanism: 'job-object' })
      .ended.then(({ exitCode }) => process.exit(exitCode))`;
    expect(
      await run(renamed, ['-e', code], { cwd: ROOT, env: { PATH: '', ComSpec: process.env.ComSpec } }),
    ).toMatchObject({ exitCode: 5 });
  });

  testWithProbe('shares its console with a terminal job and with no other', async () => {
    const main = async (probe) => {
      const seesHost = async (terminal) => {
        const { child } = require('spawn-in-job').spawnInJob(probe, ['console'], { terminal });
        return (await require('node:stream/consumers').text(child.stdout))
          .split(/\s/)
          .includes(`${process.pid}`);
      };
      return [await seesHost(true), await seesHost(false)];
    };
    expect(await inHost(main, PROBE, { windowsHide: true })).toEqual([true, false]);
  });

  testWithProbe("lets Ctrl-C run a terminal job's handler, and then ends its daemon", async () => {
    const main = async ({ probe, tree }) => {
      const { spawnInJob } = require('spawn-in-job');
      const { watchOutput } = require('./test/support/output');
      process.on('SIGINT', () => {});
      const root = `process.on('SIGINT', () => process.exit(42)); process.argv[2] = 'daemon'; require(process.argv[1])`;
      const start = (options) => spawnInJob(process.execPath, ['-e', root, tree], options);
      const jobs = [start({ terminal: true }), start({ windowsHide: false })];
      const [[, daemon]] = await Promise.all(jobs.map((job) => watchOutput(job.child.stdout).pids(2)));
      await spawnInJob(probe, ['ctrl-c'], { terminal: true }).ended;
      return { daemon, terminal: await jobs[0].ended, other: await jobs[1].kill() };
    };
    // Hidden, the host has a console of its own, and Ctrl-C reaches nothing else.
    const { daemon, terminal, other } = await inHost(
      main,
      { probe: PROBE, tree: TREE },
      { windowsHide: true },
    );
    expect(terminal).toMatchObject({ exitCode: 42, cleanup: 'proven', leftovers: [{ pid: daemon }] });
    expect(isRunning(daemon)).toBe(false);
    expect(other).toMatchObject({ reason: 'kill', signalCode: 'SIGKILL' });
  });
});
