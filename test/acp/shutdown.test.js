const { ProcessRegistry, installShutdownHandlers } = require('spawn-in-job/acp');
const { startHost } = require('../support/host');
const { HUGE_MS, WINDOWS, describeIf } = require('../support/platform');
const { isRunning, killFixture, waitUntilGone } = require('../support/processes');

const started = [];
afterEach(() => started.splice(0).forEach(killFixture));

/** A host with one plain child in its registry, which nothing but the handlers would end, and one job outside it. */
async function hostWith({ onTerm = 'exit 0', before = 'resolves' } = {}) {
  const main = ({ onTerm, before, graceMs }) => {
    const { ProcessRegistry, installShutdownHandlers } = require('spawn-in-job/acp');
    const registry = new ProcessRegistry({ graceMs });
    const script = `trap 'echo term; ${onTerm}' TERM; echo pid $$; for i in $(seq 500); do sleep 0.1; done`;
    registry
      .reserve()
      .attach(require('node:child_process').spawn('sh', ['-c', script], { stdio: 'inherit' }));
    const beforeShutdown = async () => {
      console.log('before');
      if (before === 'throws') throw new Error('it threw');
      if (before === 'hangs') await new Promise(() => {});
    };
    installShutdownHandlers(registry, { beforeShutdown, beforeShutdownMs: 100 });
    const other = require('spawn-in-job').spawnInJob('sleep', ['50'], { mechanism: 'process-group' });
    console.log(`pid ${other.pid}`);
  };
  const host = startHost(main, { onTerm, before, graceMs: HUGE_MS });
  const pids = await host.stdout.pids(2);
  started.push(...pids);
  return { ...host, pids };
}

describeIf(!WINDOWS)('on a signal', () => {
  test.each(['SIGHUP', 'SIGINT', 'SIGTERM'])(
    '%s drains the registry, and then ends the host',
    async (signal) => {
      const host = await hostWith();
      host.child.kill(signal);
      expect(await host.closed).toEqual({ code: null, signal });
      expect([host.stdout.text, host.stderr.text]).toEqual([expect.stringMatching(/before\nterm\n$/), '']);
      expect(host.pids.filter(isRunning)).toEqual([]);
    },
  );

  test('a second one kills everything and exits', async () => {
    const host = await hostWith({ onTerm: ':' });
    host.child.kill('SIGHUP');
    await host.stdout.match(/term/);
    host.child.kill('SIGINT');
    expect(await host.exited).toEqual({ code: 130, signal: null });
    await waitUntilGone(host.pids);
  });

  test.each([
    [{ before: 'throws' }, 'it threw'],
    [{ before: 'hangs' }, 'beforeShutdown took more than 100 ms'],
    [{ onTerm: 'exit 5' }, 'exited with code 5'],
  ])('the host still ends, and says what went wrong, with %j', async (options, complaint) => {
    const host = await hostWith(options);
    host.child.kill('SIGTERM');
    expect((await host.closed).signal).toBe('SIGTERM');
    expect(host.stderr.text).toMatch(complaint);
    expect(host.pids.filter(isRunning)).toEqual([]);
  });
});

test('the returned function removes the listeners', () => {
  const count = () => ['SIGHUP', 'SIGINT', 'SIGTERM'].map((signal) => process.listenerCount(signal));
  const before = count();
  const uninstall = installShutdownHandlers(new ProcessRegistry());
  expect(count()).toEqual(before.map((number) => number + 1));
  uninstall();
  expect(count()).toEqual(before);
});

test('wrong arguments are refused', () => {
  expect(() => installShutdownHandlers()).toThrow(/^registry must be/);
  expect(() => installShutdownHandlers(new ProcessRegistry(), { beforeShutdown: 1 })).toThrow(
    /^beforeShutdown/,
  );
});
