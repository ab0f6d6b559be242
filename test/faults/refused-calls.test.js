const { inHost, startHost } = require('../support/host');
const { waitUntilGone } = require('../support/processes');
const { shapesProgram } = require('../support/shapes');
const { describeWhere, refusing } = require('./support');
const { UNHARMED } = require('./trial');

const describeSandbox = describeWhere('seccomp filter', [...refusing('close_range'), 'true']);

describeSandbox('a sandbox that refuses newer calls', () => {
  test.each([
    ['pidfd_open,pidfd_send_signal,close_range', 'ENOSYS'],
    ['pidfd_open,pidfd_send_signal,close_range', 'EPERM'],
    ['pidfd_send_signal', 'EPERM'],
  ])('costs a job nothing when %s fail with %s', async (calls, error) => {
    const main = () => require('./test/faults/trial').trials();
    expect(await inHost(main, null, { wrapper: refusing(calls, error) })).toEqual(UNHARMED);
  });

  test("keeps the host's inheritable descriptors from the root without close_range", async () => {
    const main = async () => {
      const { text } = require('node:stream/consumers');
      const { spawnInJob } = require('spawn-in-job');
      const listing = await text(spawnInJob('sh', ['-c', 'ls /proc/$$/fd; :']).child.stdout);
      return { listing, info: require('node:fs').readFileSync('/proc/self/fdinfo/99', 'latin1') };
    };
    // Node marks the low descriptors that it inherits as close-on-exec, but not one this high.
    const wrapper = [...refusing('close_range'), 'bash', '-c', 'exec "$@" 99</dev/null', 'bash'];
    const { listing, info } = await inHost(main, null, { wrapper });
    const O_CLOEXEC = 0o2000000;
    expect(parseInt(info.match(/flags:\s*(\d+)/)[1], 8) & O_CLOEXEC).toBe(0);
    expect(listing).toBe('0\n1\n2\n');
  });
});

describeSandbox('a sandbox that refuses the subreaper call', () => {
  const wrapper = refusing('subreaper', 'EPERM');

  test('gets watched-group, one warning, the reason, and no claim of proof', async () => {
    const main = async () => {
      const { capabilities, spawnInJob } = require('spawn-in-job');
      const { trial } = require('./test/faults/trial');
      const warnings = [];
      process.on('warning', ({ code }) => warnings.push(code));
      const ends = [await trial(['chain', '5'], 'terminate'), await trial(['sessions', '5'], 'kill')];
      try {
        spawnInJob('true', { mechanism: 'subreaper' });
      } catch ({ code }) {
        return { capabilities: capabilities(), warnings, ends, code };
      }
    };
    const end = { mechanism: 'watched-group', members: 6, cleanup: 'observed', survived: false };
    expect(await inHost(main, null, { wrapper })).toMatchObject({
      capabilities: {
        mechanism: 'watched-group',
        containsDaemons: false,
        endsOnHostKill: true,
        degradedBecause: expect.stringMatching(/PR_SET_CHILD_SUBREAPER.*EPERM/),
      },
      warnings: ['SPAWN_IN_JOB_DEGRADED'],
      ends: [end, end],
      code: 'ERR_MECHANISM_UNAVAILABLE',
    });
  });

  test('still has the tree end when the host is killed', async () => {
    const main = (shapes) =>
      require('spawn-in-job').spawnInJob(shapes, ['stubborn', '3'], { stdio: 'inherit', graceMs: 20 });
    const host = startHost(main, shapesProgram(), { wrapper });
    const pids = await host.stdout.pids(4);
    host.child.kill('SIGKILL');
    await expect(waitUntilGone(pids)).resolves.toBe(true);
  });
});
