const fs = require('node:fs');
const path = require('node:path');
const { inHost } = require('../support/host');
const { LINUX, WINDOWS, testIf } = require('../support/platform');
const { scratchFolder } = require('../support/scratch');
const { eachMechanism } = require('./harness');

/** The error of a job that must not have started, once every promise has settled. */
async function expectFailure({ job }, reason = 'spawn-error') {
  const errors = [];
  job.child.on('error', (error) => errors.push(error));
  expect([job.pid, job.isAlive(), job.signal('SIGTERM')]).toEqual([undefined, false, false]);
  const report = await job.closed;
  expect(report).toMatchObject({ reason, exitCode: null, signalCode: null, survivors: [] });
  expect(errors).toEqual([report.error]);
  expect((await job.exited).error).toBe(report.error);
  expect(await job.terminate()).toBe(report);
  return report.error;
}

eachMechanism(({ mechanism, start, node }) => {
  test('a missing command is named', async () => {
    const error = await expectFailure(start('no-such-command', ['x']));
    expect(error).toMatchObject({
      code: 'ENOENT',
      syscall: 'spawn no-such-command',
      path: 'no-such-command',
    });
  });

  test('a missing directory is named as such', async () => {
    const cwd = path.join(scratchFolder(), 'gone');
    const error = await expectFailure(node('', { cwd }));
    expect(error).toMatchObject({ code: 'ENOENT', cwd });
    expect(error.message).toContain(`working directory (cwd) '${cwd}' does not exist`);
  });

  test('a file given as the directory is named as such', async () => {
    expect((await expectFailure(node('', { cwd: __filename }))).message).toMatch(/cwd.*is not a directory/);
  });

  testIf(!WINDOWS)('a file that may not be run gives EACCES', async () => {
    expect((await expectFailure(start(__filename, []))).code).toBe('EACCES');
  });

  test.each([3, 70])('%d MiB of arguments are refused', async (size) => {
    const error = await expectFailure(start(process.execPath, Array(size).fill('x'.repeat(2 ** 20))));
    expect(error.code).toMatch(/^(E2BIG|ENAMETOOLONG)$/);
  });

  test('an aborted signal starts nothing', async () => {
    const cwd = scratchFolder();
    const started = node('require("fs").writeFileSync("ran", "")', {
      cwd,
      signal: AbortSignal.abort('early'),
    });
    expect(await expectFailure(started, 'abort')).toMatchObject({ name: 'AbortError', cause: 'early' });
    expect(fs.readdirSync(cwd)).toEqual([]);
  });

  for (const warm of [true, false]) {
    testIf(LINUX)(
      `with few descriptors left a spawn fails whole or works whole (${warm ? 'later' : 'first'} job)`,
      async () => {
        const { outcomes, leaked } = await inHost(
          async ({ mechanism, warm }) => {
            const fs = require('node:fs');
            const { spawnInJob } = require('spawn-in-job');
            // Node opens some descriptors of its own with its first stream.
            await new Promise((resolve) => require('node:child_process').exec('true', resolve));
            if (warm) await spawnInJob('true', { mechanism }).closed;
            const before = fs.readdirSync('/proc/self/fd').length;
            const hoard = [];
            try {
              for (;;) hoard.push(fs.openSync('/dev/null'));
            } catch {}
            const outcomes = [];
            for (let free = 0; free < 14; free++, fs.closeSync(hoard.pop())) {
              const run = async () => spawnInJob('true', { mechanism }).closed;
              // The very first call loads the library's code, and throws if it cannot.
              const report = await (warm ? run() : run().catch((error) => ({ error })));
              outcomes.push(report.error?.code ?? report.exitCode);
            }
            hoard.forEach((fd) => fs.closeSync(fd));
            return { outcomes, leaked: fs.readdirSync('/proc/self/fd').length - before };
          },
          { mechanism, warm },
          { wrapper: ['prlimit', '--nofile=64'] },
        );
        // With none free, Node 26's loader fails on looking for a package.json.
        const looksForManifest = !warm && Number.parseInt(process.versions.node, 10) >= 26;
        if (looksForManifest && outcomes[0] === 'ERR_INVALID_PACKAGE_CONFIG') outcomes.shift();
        expect(outcomes.join()).toMatch(/^(EMFILE,)+(0,)+0$/);
        expect(leaked).toBe(0);
      },
    );
  }

  testIf(LINUX)('with no processes left a spawn fails with EAGAIN', async () => {
    const error = await inHost(
      async (options) => {
        const { spawnInJob } = require('spawn-in-job');
        await spawnInJob('true', options).closed;
        require('node:child_process').execFileSync('prlimit', [`--pid=${process.pid}`, '--nproc=1']);
        // The limit does not bind root.
        if (process.getuid() === 0) process.setuid(65534);
        return (await spawnInJob('true', options).closed).error;
      },
      { mechanism },
    );
    expect(error).toMatchObject({ code: 'EAGAIN', syscall: 'spawn true' });
  });
});
