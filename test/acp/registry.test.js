const { spawn } = require('node:child_process');
const { once } = require('node:events');
const { spawnInJob } = require('spawn-in-job');
const { ProcessRegistry } = require('spawn-in-job/acp');
const { CAN_UNSHARE, TREE, UNSHARE } = require('../process-group/support');
const { inHost } = require('../support/host');
const { watchOutput } = require('../support/output');
const { HUGE_MS, MECHANISMS, WINDOWS, describeIf, testIf } = require('../support/platform');
const { isRunning, killFixture, waitUntilGone } = require('../support/processes');

const started = [];
afterEach(() => started.splice(0).forEach(killFixture));

const withCode = (code) => expect.objectContaining({ code });
const counts = (registry) => [registry.activeProcessCount, registry.committedProcessCount];
const script = (setUp) => ['-e', `${setUp}; setTimeout(() => {}, 50000); console.log('pid ' + process.pid)`];
const exitsWith = (code) => script(`process.on('SIGTERM', () => process.exit(${code}))`);

/** Starts Node with `args`, as a plain child or in a job, and waits for `count` pids. */
async function start(args, { count = 1, job, detached } = {}) {
  const target = job ? spawnInJob(process.execPath, args, job) : spawn(process.execPath, args, { detached });
  const output = watchOutput((target.child ?? target).stdout);
  const pids = await output.pids(count);
  started.push(...pids);
  return { target, pids, output };
}

async function attach(registry, args, { options, ...how } = {}) {
  const running = await start(args, how);
  return { ...running, tracked: registry.reserve().attach(running.target, options) };
}
const OWNED = { detached: !WINDOWS, options: { ownsProcessTree: true } };

describe('reservations', () => {
  test('count until they are cancelled, and no more than maxProcesses are given', () => {
    const registry = new ProcessRegistry({ maxProcesses: 2 });
    const [first] = [registry.reserve(), registry.reserve()];
    expect(counts(registry)).toEqual([0, 2]);
    expect(() => registry.reserve()).toThrow(withCode('ERR_REGISTRY_FULL'));
    first.cancel();
    first.cancel();
    expect(counts(registry)).toEqual([0, 1]);
    expect(() => first.attach({})).toThrow(withCode('ERR_RESERVATION_USED'));
  });

  test('are used up by attach, but not by a wrong argument', async () => {
    const registry = new ProcessRegistry();
    const reservation = registry.reserve();
    const { target } = await start(exitsWith(0));
    expect(() => reservation.attach(target.pid)).toThrow(/^child must be/);
    expect(() => reservation.attach(target, { ownsProcessTree: 1 })).toThrow(/^ownsProcessTree must be/);
    const tracked = reservation.attach(target);
    reservation.cancel();
    expect(() => reservation.attach(target)).toThrow(withCode('ERR_RESERVATION_USED'));
    expect(counts(registry)).toEqual([1, 1]);
    await tracked.terminate();
    expect(counts(registry)).toEqual([0, 0]);
  });

  test.each([
    [{ graceMs: -1 }, /^graceMs/],
    [{ graceMs: 500, deadlineMs: 500 }, /^deadlineMs must be more than graceMs/],
    [{ maxProcesses: 0 }, /^maxProcesses/],
    [{ acceptStopSignal: 'yes' }, /^acceptStopSignal/],
    [null, /^options/],
  ])('a registry refuses %j', (options, message) => {
    expect(() => new ProcessRegistry(options)).toThrow(message);
  });
});

describe('a plain child', () => {
  test.each(['terminate', 'killSync'])('gets %s alone, even when it leads a group', async (method) => {
    const registry = new ProcessRegistry({ acceptStopSignal: true });
    const { tracked, pids } = await attach(registry, [TREE, 'plain'], { count: 2, detached: true });
    await tracked[method]();
    expect(await tracked.registryReleased).toBeUndefined();
    expect(pids.filter(isRunning)).toEqual([pids[1]]);
  });

  test('is released by its exit, and that exit fails no later terminate()', async () => {
    const registry = new ProcessRegistry();
    const tracked = registry.reserve().attach(spawn(process.execPath, ['-e', 'process.exit(3)']));
    await tracked.registryReleased;
    expect(counts(registry)).toEqual([0, 0]);
    expect(await tracked.exited).toEqual({ exitCode: 3, signalCode: null });
    await tracked.terminate();
  });
});

describe.each([false, true])('with ownsProcessTree: %s', (ownsProcessTree) => {
  test('a child that has exited already is released', async () => {
    const child = spawn(process.execPath, ['-e', 'process.exit(3)'], { detached: true });
    await once(child, 'close');
    const tracked = new ProcessRegistry().reserve().attach(child, { ownsProcessTree });
    await tracked.terminate();
    expect(await tracked.exited).toEqual({ exitCode: 3, signalCode: null });
  });

  test.each(['before', 'after'])(
    "a child that never started, attached %s its 'error', has no exit",
    async (when) => {
      const registry = new ProcessRegistry();
      const child = spawn('no-such-program-anywhere');
      if (when === 'after') await once(child, 'error');
      const tracked = registry.reserve().attach(child, { ownsProcessTree });
      tracked.killSync();
      await registry.shutdown();
      expect([await tracked.exited, ...counts(registry)]).toEqual([undefined, 0, 0]);
    },
  );
});

describe('an owned tree', () => {
  const TREE_OF_THREE = [TREE, 'stubborn', 'detached'];

  test('is gone when terminate() resolves, and all callers share the teardown', async () => {
    const registry = new ProcessRegistry({ graceMs: 500, acceptStopSignal: true });
    const { tracked, pids } = await attach(registry, TREE_OF_THREE, { count: 3, ...OWNED });
    expect(tracked.terminate()).toBe(tracked.terminate());
    await Promise.all([tracked.terminate(), registry.shutdown()]);
    expect([...pids.filter(isRunning), ...counts(registry)]).toEqual([0, 0]);
  });

  test('is killed by killSync()', async () => {
    const { tracked, pids } = await attach(new ProcessRegistry(), TREE_OF_THREE, { count: 3, ...OWNED });
    tracked.killSync();
    await tracked.registryReleased;
    expect(pids.filter(isRunning)).toEqual([]);
  });

  testIf(!WINDOWS)("stays counted after the root's exit, within reach of killAllSync()", async () => {
    const registry = new ProcessRegistry({ graceMs: HUGE_MS, acceptStopSignal: true });
    const { tracked, pids } = await attach(registry, TREE_OF_THREE, { count: 3, ...OWNED });
    const terminated = tracked.terminate();
    expect(await tracked.exited).toEqual({ exitCode: null, signalCode: 'SIGTERM' });
    expect([counts(registry), pids.filter(isRunning)]).toEqual([[1, 1], pids.slice(1)]);
    registry.killAllSync();
    await terminated;
    expect(pids.filter(isRunning)).toEqual([]);
  });

  testIf(!WINDOWS)(
    "loses its root's group at once when the root dies, but not a session never seen",
    async () => {
      const registry = new ProcessRegistry({ graceMs: HUGE_MS });
      const { tracked, target, pids } = await attach(registry, TREE_OF_THREE, { count: 3, ...OWNED });
      target.kill('SIGKILL');
      await tracked.exited;
      await tracked.terminate();
      expect(pids.filter(isRunning)).toEqual([pids[2]]);
    },
  );

  testIf(!WINDOWS).each([
    ['does not lead a group', false, 'does not lead a process group'],
    ['had exited before it was attached', true, 'may have been reused'],
  ])('whose root %s is not taken on trust', async (_, exited, cause) => {
    const { target, pids } = await start([TREE, 'plain'], { count: 2, detached: exited });
    if (exited) {
      target.kill();
      await once(target, 'exit');
    }
    const tracked = new ProcessRegistry().reserve().attach(target, { ownsProcessTree: true });
    const error = await tracked.terminate().catch((thrown) => thrown);
    expect(error).toMatchObject({
      code: 'ERR_CLEANUP_UNCONFIRMED',
      pid: pids[0],
      mechanism: 'process-group',
    });
    expect(error.message).toMatch(cause);
    expect(pids.filter(isRunning)).toEqual([pids[1]]);
  });

  testIf(CAN_UNSHARE && process.getuid() === 0)(
    'that outlasts the deadline is named, and released',
    async () => {
      const main = async () => {
        const { ProcessRegistry } = require('spawn-in-job/acp');
        const registry = new ProcessRegistry({ deadlineMs: 200 });
        const child = require('node:child_process').spawn('sleep', ['50'], { detached: true });
        const tracked = registry.reserve().attach(child, { ownsProcessTree: true });
        require('spawn-in-job/native').processTable();
        process.setuid(65534);
        const { code, message } = await tracked.terminate().catch((error) => error);
        return { code, message, pid: child.pid, count: registry.committedProcessCount };
      };
      const { pid, message, ...rest } = await inHost(main, null, { wrapper: UNSHARE });
      expect(rest).toEqual({ code: 'ERR_CLEANUP_UNCONFIRMED', count: 0 });
      expect(message).toMatch(
        new RegExp(`process ${pid} with 'process-group'.*Survivors: sleep \\(${pid}\\)`),
      );
    },
  );
});

describeIf(!WINDOWS).each(MECHANISMS)('the exit of a job under %s', (mechanism) => {
  const job = { mechanism };

  test.each([
    ['code 0', exitsWith(0), false, undefined],
    ['code 2', exitsWith(2), true, { exitCode: 2 }],
    ['our TERM', script(''), false, { signalCode: 'SIGTERM' }],
    ['our TERM', script(''), true, undefined],
    ['code 143', exitsWith(143), true, undefined],
  ])('by %s is judged (case %#)', async (_, args, acceptStopSignal, unclean) => {
    const { tracked, pids } = await attach(new ProcessRegistry({ acceptStopSignal }), args, { job });
    const error = await tracked.terminate().catch((thrown) => thrown);
    const expected =
      unclean && expect.objectContaining({ code: 'ERR_UNCLEAN_EXIT', pid: pids[0], ...unclean });
    expect(error).toEqual(expected);
  });

  test("keeps the registry's deadline when the job was already stopping with a longer grace", async () => {
    const registry = new ProcessRegistry({ graceMs: 50, acceptStopSignal: true });
    const { tracked, target, pids } = await attach(registry, [TREE, '--stubborn'], { job });
    target.terminate({ graceMs: HUGE_MS });
    await expect(tracked.terminate()).rejects.toMatchObject({
      code: 'ERR_UNCLEAN_EXIT',
      signalCode: 'SIGKILL',
    });
    expect(isRunning(pids[0])).toBe(false);
  });
});

describe('draining', () => {
  testIf(!WINDOWS)('shutdown() tries every child, and gathers the failures', async () => {
    const registry = new ProcessRegistry();
    const children = await Promise.all(
      [1, 0, 2].map((code) => attach(registry, exitsWith(code), { job: {} })),
    );
    expect(registry.shutdown()).toBe(registry.shutdown());
    const error = await registry.shutdown().catch((thrown) => thrown);
    expect(error).toMatchObject({ name: 'AggregateError', code: 'ERR_SHUTDOWN_FAILED' });
    expect(new Set(error.errors.map(({ exitCode }) => exitCode))).toEqual(new Set([1, 2]));
    expect(children.flatMap(({ pids }) => pids).filter(isRunning)).toEqual([]);
  });

  test('a child that is attached during shutdown() is terminated, and waited for', async () => {
    const registry = new ProcessRegistry();
    const reservation = registry.reserve();
    const [, late] = await Promise.all([attach(registry, exitsWith(0)), start(exitsWith(0))]);
    const done = registry.shutdown();
    expect(() => registry.reserve()).toThrow(withCode('ERR_REGISTRY_DRAINING'));
    reservation.attach(late.target);
    await done;
    expect([isRunning(late.pids[0]), ...counts(registry)]).toEqual([false, 0, 0]);
  });

  test('killAllSync() kills children of every kind, and those attached later', async () => {
    const registry = new ProcessRegistry({ graceMs: HUGE_MS });
    const reservation = registry.reserve();
    const stubborn = [TREE, '--stubborn'];
    const all = await Promise.all([
      start(stubborn),
      ...[{}, OWNED, { job: {} }].map((how) => attach(registry, stubborn, how)),
    ]);
    registry.killAllSync();
    expect(() => registry.reserve()).toThrow(withCode('ERR_REGISTRY_DRAINING'));
    reservation.attach(all[0].target);
    await waitUntilGone(all.flatMap(({ pids }) => pids));
    await registry.shutdown();
    expect(counts(registry)).toEqual([0, 0]);
  });
});
