const { createHash } = require('node:crypto');
const { once } = require('node:events');
const fs = require('node:fs');
const { setTimeout: delay } = require('node:timers/promises');
const { execInJob, spawnInJob } = require('spawn-in-job');
const { blockUntil } = require('../conformance/harness');
const { inHost } = require('../support/host');
const { watchOutput } = require('../support/output');
const { LINUX, testIf } = require('../support/platform');
const { isRunning, waitUntil } = require('../support/processes');
const { scratchFolder } = require('../support/scratch');

const jobs = [];
afterEach(() => Promise.all(jobs.splice(0).map((job) => job.kill())));

function sh(script, options) {
  jobs.push(spawnInJob('/bin/sh', ['-c', script], { pty: true, ...options }));
  return jobs.at(-1);
}

const textOf = async (script, options) =>
  (await execInJob('/bin/sh', ['-c', script], { pty: true, ...options })).stdout;

describe('the terminal', () => {
  test('has the size that was asked for, and a resize brings SIGWINCH', async () => {
    expect(await textOf('stty size')).toBe('24 80\r\n');
    const job = sh(`trap 'stty size; exit' WINCH; stty size; sleep 50 & wait`, { pty: { columns: 100 } });
    const output = watchOutput(job.pty);
    await output.match('24 100');
    job.pty.resize(132, 43);
    await job.closed;
    expect(output.text).toBe('24 100\r\n43 132\r\n');
    expect(job.pty).toMatchObject({ columns: 132, rows: 43 });
    expect(() => job.pty.resize(10, 10)).not.toThrow();
  });

  test('erases a whole character of UTF-8', async () => {
    const text = await textOf('read line; printf "[%s]" "$line"', { input: 'añ€\x7f\x7fb\r' });
    expect(text).toMatch(/\[ab\]$/);
  });

  test('has a TERM, and not the size of the host, unless the caller says so', async () => {
    const script = 'echo "$TERM/$COLUMNS"';
    expect(await textOf(script, { env: {} })).toBe('xterm-256color/\r\n');
    expect(await textOf(script, { env: { TERM: 'vt100', COLUMNS: '7' } })).toBe('vt100/7\r\n');
    const main = (line) => require('spawn-in-job').execInJob(line, { shell: true, pty: true });
    const { stdout } = await inHost(main, script, { env: { TERM: 'screen', COLUMNS: '7' } });
    expect(stdout).toBe('screen/\r\n');
  });

  test('stays open for a root that has closed its descriptors', async () => {
    expect(await textOf('exec </dev/null >/dev/null 2>&1; sleep 0.1; echo back > /dev/tty')).toBe('back\r\n');
  });

  test('goes with further pipes and an ipc channel', async () => {
    const source = `require('fs').writeSync(3, 'three'); process.send(process.stdout.isTTY, () => process.exit())`;
    const stdio = ['pipe', 'pipe', 'pipe', 'pipe', 'ipc'];
    const job = spawnInJob(process.execPath, ['-e', source], { pty: true, stdio });
    const third = watchOutput(job.child.stdio[3]);
    expect(await once(job.child, 'message')).toContain(true);
    await job.closed;
    expect(third.text).toBe('three');
  });

  testIf(process.getuid() === 0)('belongs to the user that the root runs as', async () => {
    expect(await textOf('echo mine > "$(tty)"', { uid: 65534, gid: 65534, cwd: '/' })).toBe('mine\r\n');
  });
});

describe('output', () => {
  test("arrives to its last byte, then 'end' comes, and then closed", async () => {
    const one = async (bytes) => {
      const job = sh(`head -c ${bytes} /dev/zero`);
      const seen = { bytes: 0, events: [] };
      job.pty.on('data', (chunk) => (seen.bytes += chunk.length));
      for (const event of ['end', 'error', 'close']) job.pty.on(event, () => seen.events.push(event));
      await job.closed;
      expect(seen).toEqual({ bytes, events: ['end', 'close'] });
    };
    for (const bytes of [1, 4095, 4096, 4097, 65536, 70001, 1_000_000])
      await Promise.all([bytes, bytes + 1, bytes + 2].map(one));
  });

  test('waits for a host that was blocked until after the exit', async () => {
    const job = sh('head -c 900 /dev/zero');
    const output = watchOutput(job.pty);
    for (const deadline = Date.now() + 5000; LINUX && isRunning(job.pid) && Date.now() < deadline;);
    await job.closed;
    expect(output.text).toHaveLength(900);
  });

  test('holds its writer up while nobody reads, and loses nothing to a slow reader', async () => {
    const job = sh('head -c 3000000 /dev/zero');
    await waitUntil(() => job.pty.readableLength >= job.pty.readableHighWaterMark);
    await delay(100);
    expect(job.pty.readableLength).toBeLessThan(400_000);
    expect(job.isAlive()).toBe(true);
    let bytes = 0;
    for await (const chunk of job.pty) bytes += (await delay(0, chunk)).length;
    expect(bytes).toBe(3_000_000);
  });
});

describe('input', () => {
  test("a program's own ^D and backspaces are not taken for an echo", async () => {
    const job = sh(`printf '^D\\b\\b'`);
    const output = watchOutput(job.pty);
    await job.closed;
    expect(output.text).toBe('^D\b\b');
  });

  test("node-pty's kill('SIGINT') loses no output", async () => {
    const cwd = scratchFolder();
    const script = 'echo unread; : >printed; exec sleep 50';
    const terminal = require('spawn-in-job/pty').spawn('sh', ['-c', script], { cwd });
    jobs.push(terminal.job);
    let text = '';
    terminal.onData((data) => (text += data));
    blockUntil(() => fs.existsSync(`${cwd}/printed`));
    terminal.kill('SIGINT');
    await new Promise((resolve) => terminal.onExit(resolve));
    expect(text).toBe('unread\r\n');
  });

  test('a megabyte reaches a slow reader whole, and the host sleeps while it waits', async () => {
    const cwd = scratchFolder();
    const pasted = Buffer.from(Array.from({ length: 1 << 20 }, (_, at) => (at * 7919) % 251));
    fs.writeFileSync(`${cwd}/pasted`, pasted);
    const main = async (folder) => {
      const { readFileSync, writeFileSync } = require('node:fs');
      const script = 'stty raw -echo; echo ready; until [ -e go ]; do sleep 0.05; done; head -c 1048576 >got';
      const job = require('spawn-in-job').spawnInJob('sh', ['-c', script], { pty: true, cwd: folder });
      await job.waitFor({ output: 'ready' });
      let written = false;
      const roomLeft = job.pty.write(readFileSync(`${folder}/pasted`), () => (written = true));
      const before = performance.nodeTiming.uvMetricsInfo?.loopCount;
      await require('node:timers/promises').setTimeout(300);
      const turns = (performance.nodeTiming.uvMetricsInfo?.loopCount ?? 0) - (before ?? 0);
      const early = written;
      writeFileSync(`${folder}/go`, '');
      await job.closed;
      return { roomLeft, early, written, turns };
    };
    const seen = await inHost(main, cwd);
    expect(seen).toMatchObject({ roomLeft: false, early: false, written: true });
    expect(seen.turns).toBeLessThan(100);
    const digest = (bytes) => createHash('sha1').update(bytes).digest('hex');
    expect(digest(fs.readFileSync(`${cwd}/got`))).toBe(digest(pasted));
  });

  test('so do a megabyte of lines, in the usual modes', async () => {
    const job = sh('stty -echo; echo ready; sleep 0.1; wc -c');
    await job.waitFor({ output: 'ready' });
    job.pty.end(`${'x'.repeat(99)}\n`.repeat(10_000));
    expect((await job.waitFor({ output: /(\d+)\r/ }))[1]).toBe('1000000');
  });

  test('that nobody read, or that comes too late, holds nothing up and is no error', async () => {
    const job = sh('stty raw -echo; echo ready; exec sleep 50');
    await job.waitFor({ output: 'ready' });
    const written = new Promise((resolve) => job.pty.write(Buffer.alloc(1 << 20), resolve));
    await job.kill();
    job.pty.write('late');
    await job.closed;
    job.pty.write('later');
    expect(await written).toBeFalsy();
  });

  test('ends for every reader, also after half a line, and for a line editor', async () => {
    expect(await textOf('cat >/dev/null; cat; cat; echo " over"', { input: 'half' })).toBe('half over\r\n');
    expect(await textOf('cat; echo over')).toBe('over\r\n');
    expect(await textOf('HISTFILE= exec bash --norc -i', { input: 'echo $((6 * 7))\n' })).toContain('42\r\n');
  });
});

describe('descriptors', () => {
  testIf(LINUX)('no root and no other child gets a master, and none is left', async () => {
    const seen = await inHost(async () => {
      const { readdirSync } = require('node:fs');
      const { Worker } = require('node:worker_threads');
      const { execInJob: exec, spawnInJob: spawn } = require('spawn-in-job');
      const count = () => readdirSync('/proc/self/fd').length;
      const round = async () => {
        const open = spawn('sleep', ['50'], { pty: true });
        const list = 'ls -l /proc/$$/fd';
        const lists = [
          (await exec(list, { shell: true, pty: true })).stdout,
          (await exec(list, { shell: true })).stdout,
          require('node:child_process').execSync(list, { encoding: 'utf8' }),
        ];
        await open.kill();
        await open.closed;
        await spawn('/no/such/program', { pty: true }).closed;
        const destroyed = spawn('sleep', ['50'], { pty: true });
        destroyed.pty.destroy();
        await destroyed.closed;
        const source = `require('spawn-in-job').spawnInJob('yes', { pty: true }).pty.on('data', () => process.exit())`;
        await require('node:events').once(new Worker(source, { eval: true }), 'exit');
        return lists;
      };
      const settled = async (most) => {
        // A worker's keeper is reaped in the background.
        for (let tries = 0; tries < 500 && count() > most; tries++)
          await new Promise((go) => setTimeout(go, 20));
        return count();
      };
      await round();
      const before = count();
      const lists = await round();
      await round();
      return { lists, grown: (await settled(before)) - before };
    });
    expect(seen.grown).toBeLessThanOrEqual(0);
    expect(seen.lists.join()).not.toContain('ptmx');
    expect(seen.lists.map((list) => list.match(/\/dev\/pts\/\d/g)?.length)).toEqual([
      3,
      undefined,
      undefined,
    ]);
  });

  test('an unreferenced pty lets the host exit', async () => {
    const main = () => {
      const job = require('spawn-in-job').spawnInJob('sleep', ['50'], { pty: true, graceMs: 0 });
      job.pty.end().resume();
      job.unref();
      return job.pid;
    };
    const pid = await inHost(main);
    expect(await waitUntil(() => !isRunning(pid))).toBe(true);
  });
});

describe('execInJob and waitFor', () => {
  test('both outputs are stdout, and a failure tells its end', async () => {
    const run = execInJob('/bin/sh', ['-c', 'echo out; echo wrong >&2; exit 2'], { pty: true });
    await expect(run).rejects.toMatchObject({
      message: expect.stringMatching(/code 2\nout\nwrong$/),
      result: { stdout: 'out\r\nwrong\r\n', stderr: '' },
    });
    expect(await textOf('echo one >&2', { mergeStderr: true })).toBe('one\r\n');
  });

  test('maxBuffer and idleTimeoutMs hold', async () => {
    const options = { pty: true, reject: false };
    expect(await execInJob('yes', { ...options, maxBuffer: 1000 })).toMatchObject({ exceeded: 'maxBuffer' });
    const idle = await execInJob('sleep', ['50'], { ...options, idleTimeoutMs: 50 });
    expect(idle).toMatchObject({ exceeded: 'idleTimeoutMs' });
  });

  test('a prompt on /dev/tty can be waited for and answered', async () => {
    const job = sh(`stty -echo; printf '\\033[1mPass\\033[0mword: ' >/dev/tty; read it; echo "got $it"`);
    await job.waitFor({ output: 'Password: ' });
    job.pty.write('sesame\r');
    expect((await job.waitFor({ output: /got (.*)\r/ }))[1]).toBe('sesame');
    await expect(job.waitFor({ output: 'never' })).rejects.toMatchObject({ code: 'ERR_JOB_ENDED' });
  });
});

describe('what goes wrong', () => {
  test.each([
    [{ pty: 'yes' }, /^pty must be true, false or/],
    [{ pty: { columns: 0 } }, /^pty.columns must be an integer from 1 to 32767/],
    [{ pty: { rows: 1.5 } }, /^pty.rows must be/],
    [{ pty: true, terminal: true }, /^terminal must be left out with pty/],
    [{ pty: true, stdio: 'inherit' }, /^stdio must be left out or 'pipe'/],
  ])('%j is refused', (options, message) => {
    expect(() => spawnInJob('true', options)).toThrow(message);
  });

  test('a wrong size leaves the old one', () => {
    const { pty } = sh('exec sleep 50');
    expect(() => pty.resize(80, NaN)).toThrow(/^rows must be/);
    expect(pty.rows).toBe(24);
  });

  test.each([
    ['ENOENT', '/no/such/program', {}],
    ['ABORT_ERR', 'true', { signal: AbortSignal.abort() }],
  ])('a spawn that fails with %s has a pty that ends', async (code, file, options) => {
    const job = spawnInJob(file, { pty: true, ...options });
    const ended = once(job.pty.resume(), 'end');
    job.pty.write('unheard');
    job.pty.resize(10, 10);
    expect(await job.closed).toMatchObject({ error: { code } });
    await ended;
  });

  test('without the binaries it throws, and says why', async () => {
    const main = () => {
      try {
        return require('spawn-in-job').spawnInJob('true', { pty: true }).pid;
      } catch ({ code, message }) {
        return { code, message };
      }
    };
    const env = { ...process.env, SPAWN_IN_JOB_BINARIES: 'none' };
    expect(await inHost(main, null, { env })).toEqual({
      code: 'ENOTSUP',
      message: expect.stringMatching(/^pty is unavailable.*the native addon did not load/),
    });
  });

  test('a job without the option has no pty', async () => {
    const job = sh('true', { pty: false });
    expect(job.pty).toBeUndefined();
    await job.closed;
  });
});
