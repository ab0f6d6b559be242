const { inHost, startHost } = require('../support/host');
const { MECHANISMS, WINDOWS, describeIf, testIf } = require('../support/platform');
const { isRunning, waitUntilGone } = require('../support/processes');
const { UNTIL_GO, nodeHook, workplace } = require('./support');

const SIGNALS = ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM'];
/** Two processes. Where a stop request can be ignored, they ignore it. */
const TREE = WINDOWS
  ? nodeHook(['child', 'pid', 'until=go'])
  : { command: `trap '' TERM; sleep 60 & echo $! >>pids; echo $$ >>pids; ${UNTIL_GO}` };

/** Runs the hook twice on one slot, prints the outcomes, and exits when anything comes on stdin. */
async function hostMain({ options, hook, cwd, handles }) {
  const { HookRunner } = require('spawn-in-job/hooks');
  if (handles) process.once(handles, () => console.log('handled'));
  process.stdin.on('data', () => process.exit());
  const runner = new HookRunner({ graceMs: 600_000, maxConcurrent: 1, ...options });
  const results = await runner.runAll([hook, hook], { event: 'E', cwd });
  console.log(results.map(({ outcome, started }) => `${outcome}:${started}`).join());
}

async function hostWithTree({ hook = TREE, count = 2, ...data }) {
  const place = workplace();
  // Death by QUIT would leave a core file.
  const wrapper = WINDOWS ? [] : ['sh', '-c', 'ulimit -c 0; exec "$@"', 'sh'];
  const host = startHost(hostMain, { ...data, hook, cwd: place.cwd }, { wrapper });
  return { ...place, host, tree: await place.pids(count) };
}

describe.each(MECHANISMS)('under %s', (mechanism) => {
  test.each([
    ['an awaited', TREE, 2],
    ['an async', { ...TREE, async: true }, 4],
  ])("%s hook is killed, with no grace, by the host's exit", async (_, hook, count) => {
    const { host, tree } = await hostWithTree({ options: { mechanism }, hook, count });
    host.child.stdin.write('exit\n');
    expect(await host.exited).toEqual({ code: 0, signal: null });
    await waitUntilGone(tree);
  });

  testIf(!['process-group', 'taskkill'].includes(mechanism))(
    'a hook dies with a host that is killed',
    async () => {
      const { host, tree } = await hostWithTree({ options: { mechanism } });
      expect(tree.filter(isRunning)).toEqual(tree);
      host.child.kill('SIGKILL');
      await waitUntilGone(tree);
    },
  );

  describeIf(!WINDOWS)('with hostSignals', () => {
    const options = { mechanism, hostSignals: true };

    test.each(SIGNALS)('an unhandled %s reclaims the hooks and still ends the host', async (signal) => {
      const { host, tree } = await hostWithTree({ options });
      host.child.kill(signal);
      expect(await host.exited).toEqual({ code: null, signal });
      await waitUntilGone(tree);
    });

    test("a handled signal reclaims the hooks, and leaves the host to the application's handler", async () => {
      const { host, tree } = await hostWithTree({ options, handles: 'SIGINT' });
      host.child.kill('SIGINT');
      await host.stdout.match(/^handled\ncancelled:true,cancelled:false\n/);
      expect(tree.filter(isRunning)).toEqual([]);
      host.child.kill('SIGINT');
      expect(await host.exited).toEqual({ code: null, signal: 'SIGINT' });
    });

    test('a signal that comes as the last hook ends still ends the host', async () => {
      const host = startHost((options) => {
        require('node:diagnostics_channel').subscribe('spawn-in-job:spawn', ({ job }) => {
          job.closed.then(() => process.kill(process.pid, 'SIGTERM'));
        });
        const runner = new (require('spawn-in-job/hooks').HookRunner)(options);
        runner.run({ command: 'exit 0' }, { event: 'E', cwd: '.' }).then(() => process.exit(0));
      }, options);
      expect(await host.exited).toEqual({ code: null, signal: 'SIGTERM' });
    });

    test('each signal has one listener while hooks run, and none before or after', async () => {
      const counts = await inHost(
        async ({ options, events }) => {
          const count = () => events.map((event) => process.listenerCount(event)).join('');
          const runner = new (require('spawn-in-job/hooks').HookRunner)(options);
          const before = count();
          const running = runner.runAll(Array(3).fill({ command: 'exit 0' }), { event: 'E', cwd: '.' });
          const during = count();
          await running;
          return [before, during, count()];
        },
        { options, events: SIGNALS },
      );
      expect(counts).toEqual(['0000', '1111', '0000']);
    });
  });

  testIf(!WINDOWS)('without hostSignals, a handled signal leaves the hooks running', async () => {
    const { host, write } = await hostWithTree({ options: { mechanism, graceMs: 0 }, handles: 'SIGTERM' });
    host.child.kill('SIGTERM');
    await host.stdout.match(/handled/);
    write('go');
    expect((await host.stdout.match(/^(.*),.*\n/m))[1]).toBe('success:true');
    host.child.stdin.end();
    await host.closed;
  });
});
