// Only root can make another user's process.
const { inHost } = require('../support/host');
const { linuxGives } = require('../support/namespaces');
const { describeIf, testIf } = require('../support/platform');
const { isRunning } = require('../support/processes');
const { cleanUpLater, eachMechanism } = require('./harness');

const NOBODY = 65534;
// Root without this capability may signal only its own processes.
const WITHOUT_KILL = ['setpriv', '--bounding-set=-kill'];
const ROOT = process.getuid?.() === 0;
const canDropKill = ROOT && linuxGives('setpriv', [...WITHOUT_KILL, 'true']);
const WITHOUT_PTRACE = ['setpriv', '--bounding-set=-sys_ptrace'];

describeIf(ROOT)('as root', () => {
  eachMechanism(({ mechanism, promises, sh }) => {
    test('uid and gid apply to the root, which is still contained', async () => {
      const { job, output } = sh('sleep 50 & echo $(id -u) $(id -G)', {
        uid: NOBODY,
        gid: NOBODY,
        cwd: '/',
        graceMs: 50,
      });
      expect((await job.closed).cleanup).toBe(promises.gone);
      expect(output.text).toBe(`${NOBODY} ${NOBODY}\n`);
    });

    testIf(canDropKill)(
      "without CAP_SYS_PTRACE, as in Docker, another user's helpers and ports are seen",
      async () => {
        const main = async (given) => {
          const { execInJob, spawnInJob } = require('spawn-in-job');
          const options = { ...given, cwd: '/' };
          const { stdout } = await execInJob('bash', ['-c', 'exec > >(sleep 0.4; cat); echo hello'], options);
          const job = spawnInJob(
            process.execPath,
            ['-e', 'net.createServer().listen(0, "127.0.0.1")'],
            options,
          );
          await job.waitFor({ port: 'any' }, { timeoutMs: 20_000 }).finally(() => job.kill());
          return [
            stdout,
            require('node:fs')
              .readFileSync('/proc/thread-self/status', 'utf8')
              .match(/^[UG]id.*/gm),
          ];
        };
        expect(
          await inHost(main, { mechanism, uid: NOBODY, gid: NOBODY }, { wrapper: WITHOUT_PTRACE }),
        ).toEqual(['hello\n', ['Uid:\t0\t0\t0\t0', 'Gid:\t0\t0\t0\t0']]);
      },
    );

    testIf(canDropKill)('a member that may not be signalled is reported, and shields no child', async () => {
      const untouchable = `exec setpriv --reuid=${NOBODY} sh -c 'echo pid $$; exec sleep 50'`;
      const script = `(sh -c 'echo pid $$; exec setsid sleep 50' & sleep 0.1; ${untouchable}) & wait`;
      const { pids, report, running } = await inHost(
        async ({ script, mechanism }) => {
          const job = require('spawn-in-job').spawnInJob(script, {
            shell: true,
            mechanism,
            cwd: '/',
            confirmMs: 1000,
          });
          const pids = await require('./test/support/output').watchOutput(job.child.stdout).pids(2);
          job.kill();
          const report = await job.closed;
          return { pids, report, running: pids.filter(require('./test/support/processes').isRunning) };
        },
        { script, mechanism },
        { wrapper: WITHOUT_KILL },
      );
      cleanUpLater(pids);
      expect(running).toHaveLength(1);
      expect(report).toMatchObject({
        reason: 'kill',
        cleanup: 'unconfirmed',
        survivors: [{ pid: running[0] }],
      });
      expect(isRunning(running[0])).toBe(true);
    });

    testIf(canDropKill)(
      'a root that may not be signalled settles every promise, with its exit unseen',
      async () => {
        const { pid, exit, report } = await inHost(
          async ({ uid, mechanism }) => {
            const job = require('spawn-in-job').spawnInJob('sleep', ['50'], { mechanism, uid, cwd: '/' });
            job.terminate({ graceMs: 20, confirmMs: 100 });
            return { pid: job.pid, exit: await job.exited, report: await job.closed };
          },
          { uid: NOBODY, mechanism },
          { wrapper: WITHOUT_KILL },
        );
        cleanUpLater([pid]);
        expect(exit).toEqual({ exitCode: null, signalCode: null, error: { code: 'ERR_EXIT_UNSEEN' } });
        expect(report).toMatchObject({ cleanup: 'unconfirmed', escalated: true, survivors: [{ pid }] });
      },
    );
  });
});

testIf(canDropKill)(
  'a member whose sockets are hidden makes ports() throw, and is named by a wait',
  async () => {
    const main = async (uid) => {
      const { spawnInJob } = require('spawn-in-job');
      const serve = 'net.createServer().listen(0, "127.0.0.1")';
      const script = `setpriv --ruid=${uid} sh -pc 'echo up; exec sleep 50' & exec "$0" -e '${serve}'`;
      const job = spawnInJob('sh', ['-c', script, process.execPath], { cwd: '/' });
      await Promise.all([job.waitFor({ output: 'up' }), job.waitFor({ port: 'any' })]);
      const calls = [() => job.ports(), () => job.waitFor({ port: 1 }, { timeoutMs: 1 })];
      const errors = calls.map((call) =>
        Promise.resolve()
          .then(call)
          .catch(({ code, message }) => `${code} ${message}`),
      );
      return Promise.all(errors).finally(() => job.kill());
    };
    expect(await inHost(main, NOBODY, { wrapper: WITHOUT_PTRACE })).toEqual([
      expect.stringMatching(/^EACCES .* hides the sockets of (sh|sleep) \(\d+\)$/),
      expect.stringMatching(/^ERR_WAIT_TIMEOUT .* hides the sockets of (sh|sleep) /),
    ]);
  },
);

testIf(canDropKill)('a command that exits with 0 has failed if its clean-up is unconfirmed', async () => {
  const main = (uid) => {
    const script = `echo $(setpriv --reuid=${uid} sh -c 'echo $$; exec sleep 50 >&- 2>&-' &)`;
    const options = { shell: true, cwd: '/', lingerMs: 0, graceMs: 0, confirmMs: 50 };
    return require('spawn-in-job')
      .execInJob(script, options)
      .catch(({ code, result }) => ({ code, ...result }));
  };
  const seen = await inHost(main, NOBODY, { wrapper: WITHOUT_KILL });
  cleanUpLater([Number(seen.stdout)]);
  expect(seen).toMatchObject({ code: 'ERR_CLEANUP_UNCONFIRMED', exitCode: 0, failed: true });
});
