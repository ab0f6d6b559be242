// Hosts that do unusual things to their jobs' children, to their clocks or to themselves.
const { spawn } = require('node:child_process');
const { ProcessRegistry } = require('spawn-in-job/acp');
const { HookRunner } = require('spawn-in-job/hooks');
const { ROOT, inHost, startHost } = require('../support/host');
const { WINDOWS, testIf } = require('../support/platform');
const { isRunning } = require('../support/processes');
const { eachMechanism } = require('./harness');

const FOREVER = 'setTimeout(() => {}, 50_000)';

/** Resolves with how jobs end when `disturb` has had its way with each, and with what was thrown meanwhile. */
async function endsDespite(mechanism, disturb) {
  const { spawnInJob } = require('spawn-in-job');
  const thrown = new Set();
  process.on('uncaughtException', (error) => thrown.add(error.code ?? error.message));
  const source =
    'process.send(1); console.log(1); process.stdout.write(Buffer.alloc(20_000)); process.exitCode = 3';
  const options = { mechanism, stdio: ['pipe', 'pipe', 'pipe', 'ipc'] };
  const jobs = [
    spawnInJob(process.execPath, ['-e', source], options),
    spawnInJob('no-such-program', options),
  ];
  for (const { child } of jobs) disturb([child, child.stdin, child.stdout, child.stderr]);
  const reports = await Promise.all(jobs.map((job) => job.closed));
  return [...reports.map((report) => report.exitCode ?? report.error.code), ...thrown];
}

const DISTURBANCES = [
  ['all listeners are removed', (all) => all.forEach((emitter) => emitter.removeAllListeners()), ['ENOENT']],
  [
    'they are removed just after the exit',
    (all) => all[0].on('exit', () => process.nextTick(() => all.forEach((one) => one.removeAllListeners()))),
    [],
  ],
  [
    'every listener throws',
    (all) => {
      for (const event of ['spawn', 'error', 'message', 'disconnect', 'exit', 'data', 'end', 'close']) {
        for (const emitter of all) emitter.prependListener(event, () => require('node:assert').fail());
      }
    },
    ['ERR_ASSERTION'],
  ],
];

eachMechanism(({ mechanism, node, start }) => {
  test.each(DISTURBANCES)('a job closes although %s', async (_, disturb, thrown) => {
    const main = `(mechanism) => (${endsDespite})(mechanism, ${disturb})`;
    expect(await inHost(main, mechanism)).toEqual([3, 'ENOENT', ...thrown]);
    if (mechanism === 'process-group') {
      // Without binaries the child is Node's own.
      const env = { ...process.env, SPAWN_IN_JOB_BINARIES: 'none' };
      expect(await inHost(main, mechanism, { env })).toEqual([3, 'ENOENT', ...thrown]);
    }
  });

  test("jobs and hooks keep real time under Jest's fake timers", async () => {
    jest.useFakeTimers();
    try {
      const hook = { command: process.execPath, args: ['-e', FOREVER], timeoutMs: 50 };
      const [ended, timed, missing, result] = await Promise.all([
        node('console.log(1)').job.closed,
        node(FOREVER, { timeoutMs: 50 }).job.closed,
        start('no-such-program', []).job.closed,
        new HookRunner({ mechanism }).run(hook, { event: 'E', cwd: ROOT }),
      ]);
      expect([ended.exitCode, timed.reason, missing.reason, result.outcome]).toEqual([
        0,
        'timeout',
        'spawn-error',
        'timeout',
      ]);
      expect(Math.min(timed.durationMs, result.durationMs)).toBeGreaterThan(40);
      expect(jest.getTimerCount()).toBe(0);
    } finally {
      jest.useRealTimers();
    }
  });

  test.each(['node:test', 'sinon'])('and under those of %s, installed before the library', async (fakes) => {
    const reasons = await inHost(
      async ({ mechanism, fakes, FOREVER }) => {
        // Node's own streams cannot work with a fake nextTick.
        if (fakes === 'sinon') require('@sinonjs/fake-timers').install({ toNotFake: ['nextTick'] });
        else require('node:test').mock.timers.enable();
        const start = (source, timeoutMs) =>
          require('spawn-in-job').spawnInJob(process.execPath, ['-e', source], { mechanism, timeoutMs });
        // Neither this one's deadline, nor the one that is not reached, may keep the host waiting.
        start(FOREVER, 600_000).unref();
        const reports = await Promise.all([start('', 600_000).closed, start(FOREVER, 50).closed]);
        return reports.map(({ reason }) => reason);
      },
      { mechanism, fakes, FOREVER },
    );
    expect(reasons).toEqual(['exit', 'timeout']);
  });

  testIf(!WINDOWS).each([[[2]], [[0, 1, 2]]])('a host that has closed %j runs jobs', async (closed) => {
    const host = startHost(
      async ({ mechanism, closed }) => {
        const { spawnInJob } = require('spawn-in-job');
        for (const fd of closed) require('node:fs').closeSync(fd);
        const job = spawnInJob('cat', { mechanism });
        job.child.stdin.end('x');
        const text = await require('node:stream/consumers').text(job.child.stdout);
        const { exitCode } = await spawnInJob('echo >&2', { shell: true, stdio: 'inherit', mechanism })
          .closed;
        process.exitCode = text === 'x' && exitCode === 0 ? 42 : 3;
      },
      { mechanism, closed },
    );
    expect(await host.closed).toEqual({ code: 42, signal: null });
  });
});

test.each([false, true])(
  'an attached child ends without its listeners, under fake timers (tree: %s)',
  async (ownsProcessTree) => {
    jest.useFakeTimers();
    try {
      const child = spawn(process.execPath, ['-e', FOREVER], { detached: !WINDOWS });
      const tracked = new ProcessRegistry({ acceptStopSignal: true })
        .reserve()
        .attach(child, { ownsProcessTree, eofGraceMs: 20 });
      for (const emitter of [child, child.stdout, child.stderr]) emitter.removeAllListeners();
      await tracked.terminate();
      expect(await tracked.exited).toEqual({ exitCode: null, signalCode: 'SIGTERM' });
      expect(isRunning(child.pid)).toBe(false);
    } finally {
      jest.useRealTimers();
    }
  },
);
