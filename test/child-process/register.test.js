const fs = require('node:fs');
const path = require('node:path');
const { spawnSync } = require('node:child_process');
const { ROOT, inHost } = require('../support/host');
const { LINUX, WINDOWS, testIf } = require('../support/platform');
const { waitUntilGone } = require('../support/processes');
const { scratchFolder } = require('../support/scratch');
const { MECHANISMS, TREES, startRegistered, withNodeOptions } = require('./support');

const FLAG = 'spawn-in-job/register';

function node(args, env) {
  const options = { cwd: ROOT, encoding: 'utf8', env: { ...process.env, ...env }, timeout: 50_000 };
  const { error, stdout, stderr } = spawnSync(process.execPath, args, options);
  if (error) throw error;
  return stdout + stderr;
}

describe('the flag', () => {
  const program = `
    import { exec } from 'node:child_process';
    import whole, { jobOf, spawn } from 'spawn-in-job/child_process';
    console.log(jobOf(exec('exit 0'))?.mechanism, whole.spawn === spawn);`;

  test.each([
    ['--import', ['--import', FLAG], {}],
    ['--require, and warns of nothing', ['--pending-deprecation', '--require', FLAG], {}],
    ['NODE_OPTIONS', [], withNodeOptions(`--import ${FLAG}`)],
  ])('reaches a named import through %s', (_, flags, env) => {
    expect(node([...flags, '--input-type=module', '-e', program], env)).toBe(`${MECHANISMS[0]} true\n`);
  });

  test('is not implied by spawn-in-job/child_process', () => {
    const both = `${program.replace('exec(', "(spawn('exit 0', { shell: true }), exec)(")}`;
    expect(node(['--input-type=module', '-e', both])).toBe('undefined true\n');
  });

  test('loads nothing that a spawn needs before there is one', () => {
    const main = () => {
      const files = Object.keys(require.cache)
        .map((file) => require('node:path').basename(file))
        .filter((name) => name !== 'each.js' && name !== 'as-darwin.js');
      console.log(files, process.moduleLoadList.includes('NativeModule child_process'));
    };
    const script = path.join(scratchFolder(), 'main.js');
    fs.writeFileSync(script, `(${main})()`);
    expect(node(['--require', FLAG, script])).toBe("[ 'register.js', 'intercept.js', 'main.js' ] false\n");
  });

  test('holds in a worker, whose trees end with it', () => {
    const work = (leaves) => {
      const { execFile, execFileSync } = require('node:child_process');
      const first = execFileSync(...leaves);
      execFile(...leaves, (_, second) =>
        require('node:worker_threads').parentPort.postMessage(first + second),
      );
    };
    const main = (source) => {
      new (require('node:worker_threads').Worker)(source, { eval: true }).on('message', async (text) => {
        await require('./test/support/processes').waitUntilGone(text.match(/\d+/g).map(Number));
        console.log('gone');
      });
    };
    const source = JSON.stringify(`(${work})(${JSON.stringify(TREES.leaves)})`);
    expect(node(['--require', FLAG, '-e', `(${main})(${source})`])).toBe('gone\n');
  });

  test('warns, and lets Node spawn, if the package has gone by the first spawn', () => {
    const copy = path.join(scratchFolder(), 'dist');
    for (const file of ['child-process/register.js', 'parts/intercept.js', 'parts/each.js']) {
      if (!fs.existsSync(path.join(ROOT, 'dist', file))) continue;
      fs.cpSync(path.join(ROOT, 'dist', file), path.join(copy, file));
    }
    const flag = ['--require', path.join(copy, 'child-process', 'register.js')];
    const output = node([...flag, '-e', "console.log(`${child_process.execSync('echo ran')}`)"]);
    expect(output).toMatch(/^ran\s[^]*SPAWN_IN_JOB_UNCONTAINED.*did not load/);
  });

  test.each(['exec', 'execSync'])('warns once if %s has to do without the binaries', (name) => {
    const twice = `for (const _ of [1, 2]) child_process.${name}('exit 0')`;
    const output = node(['--require', FLAG, '-e', twice], { SPAWN_IN_JOB_BINARIES: 'none' });
    expect(output.match(/SPAWN_IN_JOB_\w+(?=\])/g)).toEqual(['SPAWN_IN_JOB_DEGRADED']);
  });

  test('gives the permission model its say', () => {
    const model = process.allowedNodeEnvironmentFlags.has('--permission') ? '' : 'experimental-';
    const flags = [`--${model}permission`, '--allow-fs-read=*', '--allow-addons', '--no-warnings'];
    const main = () => {
      for (const name of ['exec', 'execSync']) {
        try {
          require('node:child_process')[name]('exit 0');
        } catch (error) {
          console.log(error.code);
        }
      }
    };
    expect(node([...flags, '--require', FLAG, '-e', `(${main})()`])).toBe('ERR_ACCESS_DENIED\n'.repeat(2));
  });
});

describe.each(MECHANISMS)('with %s, and a second copy of the package under the flag too', (mechanism) => {
  test("a child is one job, and the library's own children are none", async () => {
    const host = startRegistered(async ({ waits }) => {
      const first = require('spawn-in-job');
      for (const file of Object.keys(require.cache)) delete require.cache[file];
      require('spawn-in-job/register');
      const { once } = require('node:events');
      const counts = [];
      let jobs = 0;
      require('node:diagnostics_channel').subscribe('spawn-in-job:spawn', () => jobs++);
      const starts = [
        () => require('spawn-in-job/child_process').spawn(...waits),
        () => first.spawnInJob(...waits, { stdio: ['ignore', 'pipe', 'ignore', 'ipc'] }),
      ];
      for (const start of starts) {
        const started = start();
        const job = started.child ? started : require('spawn-in-job/child_process').jobOf(started);
        await once(job.child.stdout, 'data');
        counts.push([job.mechanism, (await job.terminate()).reason, jobs]);
      }
      console.log(JSON.stringify(counts));
    }, mechanism);
    await host.closed;
    expect(host.stdout.text + host.stderr.text).toBe(
      `${JSON.stringify([1, 2].map((jobs) => [mechanism, 'terminate', jobs]))}\n`,
    );
  });
});

// The Windows suite has no sources.
testIf(!WINDOWS)('the library spawns through one file, which the flag lets pass', () => {
  const lib = path.join(ROOT, 'lib');
  const spawning = fs.readdirSync(lib, { recursive: true }).filter((file) => {
    const source = file.endsWith('.ts') ? fs.readFileSync(path.join(lib, file), 'utf8') : '';
    return /import \{[^}]*\b(spawn|exec|execFile|fork)(Sync)?\b[^}]*\} from 'node:child_process'/.test(
      source,
    );
  });
  expect(spawning).toEqual([path.join('backends', 'uncontained.ts')]);
});

testIf(!WINDOWS)("a host lives to hear of a terminate() that outlasts the child's own exit", async () => {
  const host = startRegistered(async () => {
    const { jobOf, spawn } = require('spawn-in-job/child_process');
    const slow = `trap 'sleep 0.3; exit' TERM; echo; exec >&-; sleep 50 & wait`;
    const child = spawn('sh', ['-c', 'sh -c "$0" & exec sleep 50', slow], {
      stdio: ['ignore', 'pipe', 'ignore'],
    });
    await require('node:events').once(child.stdout, 'data');
    console.log((await jobOf(child).terminate()).reason);
  });
  await host.closed;
  expect(host.stdout.text).toBe('terminate\n');
});

test("jobOf gives a job whose child and output are the caller's", async () => {
  const main = async ({ waits }) => {
    const { jobOf, spawn } = require('spawn-in-job/child_process');
    const child = spawn(...waits);
    const job = jobOf(child);
    const pids = `${(await require('node:events').once(child.stdout, 'data'))[0]}`.match(/\d+/g).map(Number);
    const listed = pids.every((pid) => job.members().some((member) => member.pid === pid));
    let closed = false;
    child.on('close', () => (closed = true));
    child.kill();
    const { cleanup } = await job.closed;
    return { seen: [job.child === child, job.pid === pids[0], listed, closed, cleanup], pids };
  };
  const { seen, pids } = await inHost(main, TREES);
  expect(seen).toEqual([true, true, true, true, LINUX || WINDOWS ? 'proven' : 'observed']);
  await waitUntilGone(pids);
});

testIf(LINUX)('a host that is out of descriptors gets EMFILE, and keeps none for it', async () => {
  const main = async () => {
    const fs = require('node:fs');
    const { spawn, spawnSync } = require('spawn-in-job/child_process');
    const ending = (child) => new Promise((resolve) => child.on('error', resolve).on('close', resolve));
    await ending(spawn('true'));
    spawnSync('true');
    const before = fs.readdirSync('/proc/self/fd').length;
    const taken = [];
    try {
      for (;;) taken.push(fs.openSync('/dev/null'));
    } catch {}
    const results = new Set();
    for (let free = 0; free < 14; free++, fs.closeSync(taken.pop())) {
      const { error, status } = spawnSync('true');
      const ended = await ending(spawn('true'));
      results.add(error?.code ?? status).add(ended.code ?? ended);
    }
    for (const fd of taken) fs.closeSync(fd);
    await require('./test/support/processes').waitUntil(
      () => fs.readdirSync('/proc/self/fd').length <= before,
    );
    return [...results];
  };
  const wrapper = ['sh', '-c', 'ulimit -n 64; exec "$@"', 'sh'];
  expect(await inHost(main, null, { wrapper })).toEqual(['EMFILE', 0]);
});

testIf(LINUX)('a script that only ever blocks piles up no descriptors and no zombies', async () => {
  const main = () => {
    const fs = require('node:fs');
    const { execSync } = require('spawn-in-job/child_process');
    const { isRunning } = require('./test/support/processes');
    const children = () =>
      fs.readFileSync(`/proc/self/task/${process.pid}/children`, 'utf8').match(/\d+/g) ?? [];
    execSync('true');
    const before = fs.readdirSync('/proc/self/fd').length;
    for (let round = 0; round < 20; round++) execSync(round % 2 ? 'true' : 'sleep 0.05 >&- 2>&- &');
    while (children().map(Number).some(isRunning));
    execSync('true');
    // The last call's keeper may still be on its way out.
    return [fs.readdirSync('/proc/self/fd').length - before, children().slice(0, -1)];
  };
  expect(await inHost(main)).toEqual([0, []]);
});
