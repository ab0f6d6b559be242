const { AsyncLocalStorage } = require('node:async_hooks');
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const { setTimeout: delay } = require('node:timers/promises');
const { capabilities, spawnInJob } = require('spawn-in-job');
const { blockUntil } = require('../conformance/harness');
const { watchOutput } = require('../support/output');
const { HUGE_MS, WINDOWS, describeIf } = require('../support/platform');
const { isRunning, killFixture, waitUntil } = require('../support/processes');
const { IDLE, NODE, PROBE, WINE, pidsOf, run, sorted, startTree, testWithProbe } = require('./support');

// Wine creates a process and its first thread in two steps. A creator that is killed between them leaves a husk, which
// never runs, passes for exited, and never leaves the job's count.
const HUSK_REPORT = {
  cleanup: 'unconfirmed',
  unconfirmedBecause: expect.stringContaining('the tree was not gone'),
  survivors: [],
};

describeIf(WINDOWS)('a job in a Job Object', () => {
  test('is what Windows gets by default', () => {
    expect(capabilities()).toEqual({
      mechanism: 'job-object',
      containsDaemons: true,
      endsOnHostKill: true,
      containsTerminalJobs: true,
      limits: 'enforced',
    });
  });

  test.each([0, HUGE_MS])(
    'ends its orphaned and detached descendants with a grace of %i',
    async (graceMs) => {
      const bystander = spawn(NODE, IDLE);
      const { job, pids } = await startTree(['detached', 'daemon'], { graceMs });
      expect(pidsOf(job.members())).toEqual(sorted(pids));
      const report = await job.terminate();
      expect(pids.filter(isRunning)).toEqual([]);
      expect(report).toMatchObject({
        reason: 'terminate',
        cleanup: 'proven',
        escalated: false,
        leftovers: [],
      });
      expect(report).toMatchObject({ exitCode: null, signalCode: 'SIGTERM' });
      expect(bystander.kill()).toBe(true);
    },
  );

  test('has no survivor in 200 rounds of a kill right after the spawn', async () => {
    let husks = 0;
    for (let round = 0; round < 200; round++) {
      const job = spawnInJob(`"${NODE}" -e "${IDLE[1]}"`, { shell: true });
      // Some kills come while cmd.exe is creating its child.
      if (round % 4 === 0) await delay(round / 2);
      const report = await job.kill();
      const husk = WINE && report.cleanup !== 'proven';
      if (husk) husks++;
      expect(report).toMatchObject(husk ? HUSK_REPORT : { cleanup: 'proven', survivors: [] });
      expect([report.signalCode, isRunning(job.pid)]).toEqual(['SIGKILL', false]);
      // A survivor would hold the pipes open.
      await job.closed;
    }
    // About one kill in 500 of those that come during a start falls between Wine's two steps.
    expect(husks).toBeLessThan(10);
  }, 180_000);

  (WINE ? testWithProbe : test.skip)('claims no proof, and closes, if Wine counts a husk', async () => {
    const job = spawnInJob(PROBE, ['husk']);
    await watchOutput(job.child.stdout).pids(1);
    expect(await job.kill()).toMatchObject(HUSK_REPORT);
    expect(isRunning(job.pid)).toBe(false);
    expect(await job.closed).toMatchObject(HUSK_REPORT);
  });

  test('is ended by killSync with no turn of the event loop', async () => {
    const { job, pids } = await startTree(['daemon']);
    job.killSync();
    expect(pids.filter(isRunning)).toEqual([]);
    expect(await job.ended).toMatchObject({ reason: 'kill', cleanup: 'proven' });
  });

  test('takes ending signals and no others', async () => {
    const { job, pids } = await startTree(['daemon'], { leftovers: 'release' });
    expect([job.signal('SIGWINCH'), job.child.kill('SIGWINCH'), job.child.kill(0)]).toEqual([
      false,
      false,
      true,
    ]);
    expect(job.signal('SIGINT')).toBe(true);
    expect(await job.ended).toMatchObject({ signalCode: 'SIGINT', cleanup: 'proven' });
    expect(pids.filter(isRunning)).toEqual([]);
  });

  test.each(['stop', 'kill'])(
    "ends and names what the root leaves with leftovers: '%s'",
    async (leftovers) => {
      const { job, pids } = await startTree(['--exit', 'daemon'], { leftovers, graceMs: HUGE_MS });
      const report = await job.ended;
      expect(isRunning(pids[1])).toBe(false);
      expect(report).toMatchObject({ exitCode: 0, reason: 'exit', cleanup: 'proven', escalated: false });
      expect(report.leftovers).toMatchObject([{ pid: pids[1], name: 'node.exe' }]);
    },
  );

  test("waits for the last member with leftovers: 'wait'", async () => {
    const { job, pids } = await startTree(['daemon'], { leftovers: 'wait' });
    job.child.kill();
    expect(await job.exited).toEqual({ exitCode: null, signalCode: 'SIGTERM' });
    expect(pidsOf(job.members())).toEqual([pids[1]]);
    killFixture(pids[1]);
    expect(await job.ended).toMatchObject({ reason: 'exit', cleanup: 'proven', leftovers: [] });
  });

  test("lets the others go with leftovers: 'release'", async () => {
    const { job, pids } = await startTree(['--exit', 'daemon'], { leftovers: 'release' });
    expect(await job.closed).toMatchObject({ cleanup: 'released', survivors: [{ pid: pids[1] }] });
    await run(NODE, ['-v']);
    expect(isRunning(pids[1])).toBe(true);
    killFixture(pids[1]);
  });

  test('ends its leftovers while the event loop is blocked', async () => {
    const { job, pids } = await startTree(['daemon']);
    killFixture(job.pid);
    blockUntil(() => !isRunning(pids[1]));
    expect(isRunning(pids[1])).toBe(false);
    expect(await job.ended).toMatchObject({ reason: 'exit', leftovers: [{ pid: pids[1] }] });
  });

  test('does not take a console host for a member while it loads', async () => {
    const names = new Set();
    for (let round = 0; round < 25; round++) {
      const job = spawnInJob(NODE, IDLE, { stdio: 'ignore' });
      for (const end = Date.now() + 150; Date.now() < end;) {
        for (const { name } of job.members()) names.add(name);
      }
      await job.kill();
    }
    expect([...names].filter(Boolean)).toEqual(['node.exe']);
  });

  test('shows the memory and time of its members, and keeps the total', async () => {
    const code = `while (process.cpuUsage().user < 2e5); console.log('ready'); ${IDLE[1]}`;
    const job = spawnInJob(NODE, ['-e', code]);
    await watchOutput(job.child.stdout).match(/ready/);
    const [root] = job.members();
    expect(root).toMatchObject({ pid: job.pid, ppid: process.pid, name: 'node.exe' });
    // Wine gives the caller's own time for every process.
    if (!WINE) expect(root.cpuMs).toBeGreaterThanOrEqual(150);
    expect(root.residentBytes).toBeGreaterThan(5e6);
    expect(job.usage().residentBytes).toBeGreaterThan(5e6);
    const { usage } = await job.kill();
    expect(usage.cpuMs).toBeGreaterThanOrEqual(root.cpuMs);
    expect(usage.peakResidentBytes).toBeGreaterThanOrEqual(root.residentBytes);
    expect(usage.residentBytes).toBe(0);
  });

  testWithProbe('refuses a breakaway unless it is allowed', async () => {
    expect((await run(PROBE, ['breakaway'])).stdout).toMatch(/^refused/);
    const { stdout, cleanup } = await run(PROBE, ['breakaway'], { allowBreakaway: true });
    const pid = Number(stdout.match(/pid (\d+)/)[1]);
    expect([cleanup, isRunning(pid)]).toEqual(['observed', true]);
    killFixture(pid);
  });

  testWithProbe('lists and ends more members than fit its first buffer', async () => {
    const job = spawnInJob(PROBE, ['tree', '70']);
    const pids = await watchOutput(job.child.stdout).pids(70);
    expect(pidsOf(job.members())).toEqual(sorted(pids));
    await job.kill();
    expect(pids.filter(isRunning)).toEqual([]);
  });

  test("keeps the spawner's async context in its events", async () => {
    const storage = new AsyncLocalStorage();
    const { child } = storage.run('mine', () => spawnInJob(NODE, ['-v']));
    expect(await new Promise((resolve) => child.on('exit', () => resolve(storage.getStore())))).toBe('mine');
  });

  test('has no use for a uid', async () => {
    expect((await spawnInJob(NODE, ['-v'], { uid: 0 }).ended).error.code).toBe('ENOTSUP');
  });

  test('outlives a garbage collection', async () => {
    const { pid } = spawnInJob(NODE, IDLE, { stdio: 'ignore' });
    require('node:v8').setFlagsFromString('--expose-gc');
    require('node:vm').runInNewContext('gc')();
    await once(spawnInJob(NODE, ['-v']).child, 'exit');
    expect(isRunning(pid)).toBe(true);
    killFixture(pid);
    await waitUntil(() => !isRunning(pid));
  });
});
