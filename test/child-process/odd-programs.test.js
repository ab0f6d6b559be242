// Programs that do something unusual to Node, or ask something unusual of it.
const { execFile } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { promisify } = require('node:util');
const { ROOT } = require('../support/host');
const { WINDOWS, describeIf } = require('../support/platform');
const { scratchFolder } = require('../support/scratch');
const { withNodeOptions } = require('./support');

const NAME = 'spawn-in-job/register';

/** What `main` prints, as a file that Node runs with these options. */
async function output(flags, main, env) {
  const script = path.join(scratchFolder(), 'main.js');
  fs.writeFileSync(script, `(${main})(${JSON.stringify(ROOT)})`);
  const options = { cwd: ROOT, env: { ...process.env, ...env }, timeout: 55_000 };
  const { stdout, stderr } = await promisify(execFile)(process.execPath, [...flags, script], options);
  return stdout + stderr;
}

async function expectAsInNode(main, expected, flags = []) {
  const both = await Promise.all([output(flags, main), output([...flags, '--require', NAME], main)]);
  expect(both).toEqual([expected, expected]);
}

describeIf(!WINDOWS)('under the flag', () => {
  test('a wrapper that copies and changes the request is obeyed, and the command runs once', async () => {
    const main = (root) => {
      const { ChildProcess, execFile } = require('node:child_process');
      const { spawn } = ChildProcess.prototype;
      ChildProcess.prototype.spawn = function (request) {
        return spawn.call(this, { ...request, envPairs: [...request.envPairs, 'WRAPPED=yes'] });
      };
      execFile('sh', ['-c', 'echo $WRAPPED; echo ran >>"$0"', `${__filename}.runs`], (_, stdout) => {
        console.log(stdout + require('node:fs').readFileSync(`${__filename}.runs`, 'utf8').trim());
        const { child } = require(root).spawnInJob('echo', ['ipc'], {
          stdio: ['ignore', 'pipe', 'ignore', 'ipc'],
        });
        child.stdout.pipe(process.stdout);
      });
    };
    await expectAsInNode(main, 'yes\nran\nipc\n');
  });

  test.each(['', 'none'])(
    'nothing on Object.prototype reaches a spawn, with the binaries %j',
    async (binaries) => {
      const main = (root) => {
        const { execFile, execFileSync } = require('node:child_process');
        Object.assign(Object.prototype, { cwd: '/no/such/folder', uid: 65534, gid: 65534, detached: true });
        const script = ['-c', `[ . -ef "$0" ] && [ "$(id -u) $(id -g)" = "$1" ] && echo same`, root];
        script.push(`${process.getuid()} ${process.getgid()}`);
        execFile('sh', script, (_, stdout) => console.log(stdout + execFileSync('sh', script)));
      };
      const env = { SPAWN_IN_JOB_BINARIES: binaries, NODE_NO_WARNINGS: '1' };
      const both = await Promise.all([output([], main), output(['--require', NAME], main, env)]);
      expect(both).toEqual(Array(2).fill('same\nsame\n\n'));
    },
  );

  test('a handle says whether it holds the event loop', async () => {
    const main = () => {
      const child = require('node:child_process').spawn('true');
      const held = () => child._handle.hasRef();
      console.log(held(), (child.unref(), held()), (child.ref(), held()));
    };
    await expectAsInNode(main, 'true false true\n');
  });

  test('functions of fs that throw are not called', async () => {
    const main = () => {
      const fs = require('node:fs');
      const { exec, execSync } = require('node:child_process');
      const { stdout } = process;
      for (const name of Object.keys(fs)) if (name.endsWith('Sync')) fs[name] = () => process.exit(9);
      const first = execSync('cat', { input: 'in ' });
      exec('echo out', (_, second) => stdout.write(first + second));
    };
    await expectAsInNode(main, 'in out\n');
  });

  test('an entry of PATH that is too long is skipped', async () => {
    const main = () => {
      const long = `/${'x'.repeat(5000)}`;
      for (const PATH of [`${long}:/bin:/usr/bin`, `/nowhere:${long}`]) {
        const { error, status } = require('node:child_process').spawnSync('true', { env: { PATH } });
        console.log(error?.code ?? status);
      }
    };
    await expectAsInNode(main, '0\nENOENT\n');
  });

  test('synchronous calls keep nothing of their arguments, and children are collected', async () => {
    const main = async () => {
      const { execFileSync, spawn } = require('node:child_process');
      const pause = () => new Promise((resolve) => setTimeout(resolve, 20));
      const used = () => (gc(), process.memoryUsage().heapUsed);
      execFileSync('true');
      const before = used();
      for (let call = 0; call < 60; call++)
        execFileSync('true', [Buffer.alloc(100_000, `${call}`).toString()]);
      console.log(used() - before < 2_000_000);
      const children = ['true', 'no-such-program'].map(
        (file) => new WeakRef(spawn(file).on('error', () => {})),
      );
      do {
        await pause();
        gc();
        await pause();
      } while (children.some((child) => child.deref()));
    };
    await expectAsInNode(main, 'true\n', ['--expose-gc']);
  });

  test('no handle claims to hold the event loop for what a root has left', async () => {
    const main = () => {
      const resources = [];
      const init = (_, type, __, resource) => /KEEPER|PROCESS/.test(type) && resources.push(resource);
      require('node:async_hooks').createHook({ init }).enable();
      require('node:child_process').exec('sleep 1 >&- 2>&- &');
      process.on('exit', () =>
        console.log(resources.some((resource) => resource.hasRef?.() ?? !resource.hasRef)),
      );
    };
    await expectAsInNode(main, 'false\n');
  });

  test.each([
    ['--import', ['--max-old-space-size=500', '--import', NAME], {}],
    ['--require=', [`--require=${NAME}`], {}],
    ['NODE_OPTIONS', [], withNodeOptions(`--import "${NAME}"`)],
  ])('a fork and a worker in another directory have the flag of %s', async (_, flags, env) => {
    const main = () => {
      const { execSync, fork } = require('node:child_process');
      const { Worker, isMainThread } = require('node:worker_threads');
      if (process.send || !isMainThread) return console.log(Number(execSync('echo $PPID')) !== process.pid);
      fork(__filename, { cwd: '/' }).on('exit', () => (process.chdir('/'), new Worker(__filename)));
    };
    expect(await output(flags, main, env)).toBe('true\ntrue\n');
  });

  test('a Node that calls libuv in another way runs its own functions, with one warning', async () => {
    const main = async () => {
      const { ChildProcess, exec } = require('node:child_process');
      const { spawn } = ChildProcess.prototype;
      ChildProcess.prototype.spawn = function (request) {
        const handle = this._handle;
        const { spawn: next } = handle;
        handle.spawn = (...parameters) => next.call(handle, ...parameters, 'one more');
        return spawn.call(this, request);
      };
      for (const _ of [1, 2]) {
        const { stdout } = await require('node:util').promisify(exec)('echo $PPID');
        console.log(Number(stdout) === process.pid);
      }
    };
    const text = await output(['--require', NAME], main);
    expect(text.match(/^true$|SPAWN_IN_JOB_\w+/gm)).toEqual(['true', 'true', 'SPAWN_IN_JOB_UNCONTAINED']);
  });
});
