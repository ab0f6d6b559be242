// What a call did does not depend on what its caller does next, nor on its being the process's first.
const fs = require('node:fs');
const path = require('node:path');
const { inHost, startHost } = require('../support/host');
const { needsTools } = require('../support/needs');
const { LINUX, WINDOWS, describeIf, testIf } = require('../support/platform');
const { waitUntil } = require('../support/processes');
const { exec, workplace } = require('./support');

const ROUNDS = 10;

describeIf(!WINDOWS)('a later call', () => {
  beforeAll(() => exec('true'));

  test('runs although its cwd is removed right afterwards', async () => {
    for (let round = 0; round < ROUNDS; round++) {
      const { cwd } = workplace();
      const run = exec('echo', ['ran'], { cwd });
      fs.rmdirSync(cwd);
      expect((await run).stdout).toBe('ran\n');
    }
  });

  testIf(LINUX).each(['by its path', 'on PATH'])(
    'runs a program %s that is removed right afterwards',
    async (how) => {
      for (let round = 0; round < ROUNDS; round++) {
        const file = path.join(workplace().cwd, 'echo');
        fs.symlinkSync('/bin/echo', file);
        const run = exec(how === 'on PATH' ? 'echo' : file, ['ran'], { env: { PATH: path.dirname(file) } });
        fs.unlinkSync(file);
        expect((await run).stdout).toBe('ran\n');
      }
    },
  );

  test("runs under onHostExit: 'continue' although the host is killed right afterwards", async () => {
    const { cwd, has } = workplace();
    const main = async (cwd) => {
      const { execInJob } = require('spawn-in-job');
      await execInJob('true');
      for (const name of 'abc') execInJob('touch', [`${cwd}/${name}`], { onHostExit: 'continue' });
      process.kill(process.pid, 'SIGKILL');
    };
    await startHost(main, cwd).exited;
    expect(await waitUntil(() => ['a', 'b', 'c'].every(has))).toBe(true);
  });
});

describeIf(!WINDOWS)("a keeper's file that goes", () => {
  /** A host that runs on a copy of the binaries, and has had its first job. */
  const onCopy = (main) => {
    const { cwd: folder } = workplace();
    const built = path.dirname(require('../../dist/addon/load').loadBinaries().keeperPath);
    for (const name of fs.readdirSync(built).filter((name) => /^job-keeper$|\.node$/.test(name)))
      fs.copyFileSync(path.join(built, name), path.join(folder, name));
    return inHost(main, path.join(folder, 'job-keeper'), {
      env: { ...process.env, SPAWN_IN_JOB_BINARIES: folder },
    });
  };

  test('between the check and the start is written again', async () => {
    const stdout = await onCopy(async (keeper) => {
      const { execInJob } = require('spawn-in-job');
      await execInJob('true');
      const { addon } = require('./dist/addon/load').loadBinaries();
      const { spawnKeeper } = addon;
      addon.spawnKeeper = (...parameters) => {
        addon.spawnKeeper = spawnKeeper;
        require('node:fs').unlinkSync(keeper);
        return spawnKeeper(...parameters);
      };
      return (await execInJob('echo', ['ran'])).stdout;
    });
    expect(stdout).toBe('ran\n');
  });

  test.each([
    ['the drop-in', 'spawn-in-job/child_process'],
    ['a runtime that must start it, for its ipc', 'spawn-in-job'],
  ])('just before it is started by %s is written again', async (_, entry) => {
    const main = `async (keeper) => {
      if ('${entry}' === 'spawn-in-job') process.versions.deno = '2';
      await require('spawn-in-job').execInJob('true');
      const { Process } = process.binding('process_wrap');
      const { spawn } = Process.prototype;
      Process.prototype.spawn = function (...parameters) {
        Process.prototype.spawn = spawn;
        require('node:fs').unlinkSync(keeper);
        return spawn.apply(this, parameters);
      };
      const library = require('${entry}');
      const args = ['-e', 'process.once("message", (said) => (console.log(said), process.stdin.pipe(process.stderr)))'];
      const options = { stdio: ['pipe', 'pipe', 'pipe', 'ipc'] };
      const child = library.spawn?.(process.execPath, args, options) ?? library.spawnInJob(process.execPath, args, options).child;
      child.send('sent');
      child.stdin.end('typed');
      const texts = [child.stdout, child.stderr].map(require('node:stream/consumers').text);
      return [require('node:fs').existsSync(keeper), ...(await Promise.all(texts))];
    }`;
    expect(await onCopy(main)).toEqual([false, 'sent\n', 'typed']);
  });

  testIf(LINUX && needsTools('prlimit'))(
    'with no room for a copy is named in the error, with the cause',
    async () => {
      const error = await onCopy(async (keeper) => {
        const { execInJob } = require('spawn-in-job');
        await execInJob('true');
        require('node:fs').unlinkSync(keeper);
        // No file of this process may grow from now on.
        process.on('SIGXFSZ', () => {});
        const limit = require('node:child_process').spawnSync('prlimit', [
          '--fsize=0',
          `--pid=${process.pid}`,
        ]);
        if (limit.status !== 0) throw new Error('prlimit failed');
        return execInJob('true').catch(({ code, message }) => ({ code, message }));
      });
      expect(error).toEqual({
        code: 'ERR_KEEPER_FAILED',
        message: expect.stringMatching(/job-keeper has gone, and could not be written again: EFBIG/),
      });
    },
  );
});
