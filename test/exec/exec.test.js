const fs = require('node:fs');
const path = require('node:path');
const { PassThrough, Readable } = require('node:stream');
const { pathToFileURL } = require('node:url');
const { ExecError, execInJob } = require('spawn-in-job');
const { blockUntil } = require('../conformance/harness');
const { inHost } = require('../support/host');
const { HUGE_MS, WINDOWS, describeIf } = require('../support/platform');
const { isRunning, killFixture, noteFixtures, waitUntil } = require('../support/processes');
const { exec, failureOf, workplace } = require('./support');

const sh = (script, options) => exec('/bin/sh', ['-c', script], options);
const describePosix = describeIf(!WINDOWS);

describePosix('a result', () => {
  test('has the report and both outputs, untrimmed', async () => {
    const run = sh('printf " é\\r\\n\\n"; echo warning >&2');
    const result = await run;
    const output = { stdout: ' é\r\n\n', stderr: 'warning\n', droppedBytes: 0 };
    expect(result).toEqual({ ...(await run.job.ended), ...output, failed: false });
    expect(run.output()).toEqual(output);
  });

  test.each(['buffer', 'latin1', 'hex', 'base64', 'utf16le'])('is in the encoding %s', async (encoding) => {
    const input = Buffer.from([0xff, 0, 0x3d, 0xd8, 0, 0xde, 0x0a, 0]);
    const { stdout, stderr } = await exec('cat', { input, encoding });
    const as = (bytes) => (encoding === 'buffer' ? bytes : bytes.toString(encoding));
    expect([stdout, stderr]).toEqual([as(input), as(Buffer.alloc(0))]);
  });

  test('can be seen so far, without the half of a character', async () => {
    const input = new PassThrough();
    const run = exec('cat', { input });
    input.write(Buffer.from('a€').subarray(0, 3));
    expect(await waitUntil(() => run.output().stdout)).toBe('a');
    input.end(Buffer.from('€').subarray(2));
    expect((await run).stdout).toBe('a€');
  });

  test('is whole although another reader decodes the stream and is slow', async () => {
    const run = sh('head -c 300000 /dev/zero');
    let seen = 0;
    const { stdout } = run.job.child;
    stdout.setEncoding('hex').on('data', (text) => {
      seen += text.length;
      stdout.pause();
      setTimeout(() => stdout.resume(), 5);
    });
    expect((await run).stdout).toBe('\0'.repeat(300_000));
    expect(await waitUntil(() => seen === 600_000)).toBe(true);
  });

  test('is whole although another reader has left', async () => {
    const run = sh('head -c 3000000 /dev/zero');
    const reader = run.job.child.stdout.pipe(new PassThrough());
    await waitUntil(() => reader.writableNeedDrain);
    reader.destroy();
    expect((await run).stdout).toHaveLength(3_000_000);
  });

  test('does not wait for a process that was released with the pipes', async () => {
    const result = await sh('sleep 50 & echo $!', { leftovers: 'release' });
    const pid = Number(result.stdout);
    noteFixtures([pid]);
    expect([result.failed, result.cleanup, isRunning(pid)]).toEqual([false, 'released', true]);
    killFixture(pid);
  });

  test('is empty for an output that is not piped', async () => {
    expect(await sh('echo a; echo b >&2', { stdio: ['pipe', 'ignore', 'pipe'] })).toMatchObject({
      stdout: '',
      stderr: 'b\n',
    });
  });
});

describePosix('a failure', () => {
  test('names the command, the cause and the end of stderr, with control characters escaped', async () => {
    const script = 'echo out; printf "\\033[31mno\\r\\n\\007" >&2\nexit 3';
    const error = await failureOf(sh(script));
    expect(error).toBeInstanceOf(ExecError);
    expect(error).toMatchObject({
      name: 'ExecError',
      code: 'ERR_COMMAND_FAILED',
      result: { exitCode: 3, stdout: 'out\n', failed: true },
    });
    expect(error.message).toBe(
      `/bin/sh -c '${script.replace('\n', '\\x0a')}' exited with code 3\n\\x1b[31mno\n\\x07`,
    );
    expect(error.stack).toMatch(/^ExecError: /);
  });

  test('has a short message with the real end of stderr, whatever the result keeps', async () => {
    const script = `seq 100000 >&2; exit 1 # ${'x'.repeat(50_000)}`;
    const { message } = await failureOf(sh(script, { maxBuffer: 10, overflow: 'keep-head' }));
    expect(message).toMatch(/x… exited with code 1\n[\d\n]+\n100000$/);
    expect(message.length).toBeLessThan(3000);
  });

  test('under mergeStderr quotes the merged output', async () => {
    await expect(sh('echo a; echo b >&2; kill -HUP $$', { mergeStderr: true })).rejects.toThrow(
      /was ended by SIGHUP\na\nb$/,
    );
  });

  test.each([
    ['timeout', (job) => job.setTimeout(1), /timed out/],
    ['terminate', (job) => job.terminate(), /was terminated/],
    ['kill', (job) => job.kill(), /was killed/],
    ['abort', (_, controller) => controller.abort('enough'), /was aborted/],
  ])(
    'by %s keeps the output, and is one even if the root then exits with 0',
    async (reason, act, message) => {
      const controller = new AbortController();
      const run = sh('trap "exit 0" TERM; echo so far; while :; do sleep 0.05; done', {
        signal: controller.signal,
        graceMs: HUGE_MS,
      });
      await run.job.waitFor({ output: 'so far\n' });
      act(run.job, controller);
      const error = await failureOf(run);
      expect(error.message).toMatch(message);
      expect(error.result).toMatchObject({
        reason,
        exitCode: reason === 'kill' ? null : 0,
        stdout: 'so far\n',
        failed: true,
      });
      expect([error.code, error.cause]).toEqual(
        reason === 'abort' ? ['ABORT_ERR', 'enough'] : ['ERR_COMMAND_FAILED', undefined],
      );
    },
  );

  test("to start has the spawn's code and cause", async () => {
    const error = await failureOf(exec('./no-such-program', { input: Readable.from(['a']) }));
    expect(error).toMatchObject({
      code: 'ENOENT',
      cause: { code: 'ENOENT' },
      result: { reason: 'spawn-error', stdout: '' },
    });
    expect(error.message).toMatch(/^\.\/no-such-program failed to start \(.*ENOENT\)$/);
  });

  test('to start a whole line names the option for it, unless something else is at fault', async () => {
    const messageOf = async (...call) => (await failureOf(exec(...call))).message;
    expect(await messageOf('echo one')).toMatch(/ENOENT\)\. A whole command line needs shell: true$/);
    expect(await messageOf('my program', ['one'])).not.toContain('shell: true');
    expect(await messageOf('echo one', { cwd: '/no-such-folder' })).not.toContain('shell: true');
    expect(await messageOf('echo one', { shell: '/no-such-shell' })).not.toContain('shell: true');
  });

  test('is a result under reject: false', async () => {
    expect(await sh('exit 2', { reject: false })).toMatchObject({ failed: true, exitCode: 2 });
    expect(await exec('./no-such-program', { reject: false })).toMatchObject({
      failed: true,
      error: { code: 'ENOENT' },
    });
  });
});

describePosix('input', () => {
  test('is empty by default, and no pipe', async () => {
    expect((await sh('cat; test -c /dev/stdin && echo device')).stdout).toBe('device\n');
    expect((await exec('cat', { stdio: 'pipe' })).stdout).toBe('');
  });

  test.each([
    ['a string', () => 'é'.repeat(400_000)],
    ['a part of a Uint8Array', () => new TextEncoder().encode(`x${'é'.repeat(400_000)}`).subarray(1)],
    ['a paused stream', () => Readable.from(Array(400).fill('é'.repeat(1000))).pause()],
  ])('can be %s', async (_, make) => {
    expect((await exec('cat', { input: make() })).stdout).toBe('é'.repeat(400_000));
  });

  test('that the command does not want is no failure, and its stream is closed', async () => {
    const input = fs.createReadStream('/dev/zero');
    expect((await exec('head', ['-c', '3'], { input })).stdout).toBe('\0\0\0');
    expect(input.destroyed).toBe(true);
    expect((await exec('true', { input: Buffer.alloc(5_000_000) })).failed).toBe(false);
  });

  test.each([
    ['fails', (input) => input.destroy(new Error('disk gone')), /disk gone/],
    ['closes early', (input) => input.destroy(), /Premature close/],
    ['gives an object', (input) => input.write({}), /"chunk" argument/],
  ])('that %s stops the command before it takes a part for the whole', async (_, breakOff, message) => {
    const input = new PassThrough({ objectMode: true });
    const run = sh('read line; echo $line; read line; echo committed', { input });
    input.write('part\n');
    await run.job.waitFor({ output: 'part' });
    breakOff(input);
    const error = await failureOf(run);
    expect(error.message).toMatch(/did not get all of its input/);
    expect([error.cause.message, error.result.stdout]).toEqual([expect.stringMatching(message), 'part\n']);
  });
});

describePosix('past maxBuffer', () => {
  test('the job is stopped, and the head is kept', async () => {
    const { message, result } = await failureOf(sh('yes é >&2', { maxBuffer: 7, graceMs: HUGE_MS }));
    expect(message).toMatch(/printed more than 7 bytes on stderr \(maxBuffer\)/);
    expect(result).toMatchObject({ reason: 'limit', exceeded: 'maxBuffer', stderr: 'é\né\n' });
  });

  test('a command that had already exited fails likewise, and one that just fits does not', async () => {
    const run = sh('printf abcd', { maxBuffer: 3, reject: false });
    blockUntil(() => !run.job.isAlive());
    expect(await run).toMatchObject({
      failed: true,
      exceeded: 'maxBuffer',
      exitCode: 0,
      stdout: 'abc',
      droppedBytes: 1,
    });
    expect((await sh('printf abc; printf def >&2', { maxBuffer: 3 })).droppedBytes).toBe(0);
  });

  test.each([
    ['keep-head', 'é€é€', 4],
    ['keep-tail', 'é€é€', 0],
    ['keep-ends', 'é€é€', 2],
  ])('%s lets the job finish, and says what is missing where', async (overflow, stdout, index) => {
    const result = await exec('cat', { input: 'é€'.repeat(100_000), maxBuffer: 11, overflow });
    expect(result).toMatchObject({ failed: false, stdout, droppedBytes: 499_990 });
    expect(result.gaps).toEqual({ stdout: { index, bytes: 499_990 } });
  });

  test('Infinity is accepted', async () => {
    expect((await sh('echo a', { maxBuffer: Infinity })).stdout).toBe('a\n');
  });
});

describePosix('idleTimeoutMs', () => {
  const TALKER = 'i=0; until [ -e go ]; do echo $((i+=1)) >&2; [ $i = 100 ] && : >talked; sleep 0.01; done';

  test('stops a job that has gone silent', async () => {
    const { cwd, has } = workplace();
    const run = sh('echo hello; : >said; sleep 50', { cwd, idleTimeoutMs: 100, graceMs: HUGE_MS });
    blockUntil(() => has('said'));
    const { message, result } = await failureOf(run);
    expect(message).toMatch(/printed nothing for 100 ms \(idleTimeoutMs\)$/);
    expect(result).toMatchObject({ reason: 'limit', exceeded: 'idleTimeoutMs', stdout: 'hello\n' });
  });

  test('does not take a blocked host for a silent job', async () => {
    const { cwd, has } = workplace();
    const run = sh(TALKER, { cwd, idleTimeoutMs: 900 });
    blockUntil(() => has('talked'));
    await run.job.waitFor({ output: '\n110\n' });
    fs.writeFileSync(path.join(cwd, 'go'), '');
    expect((await run).reason).toBe('exit');
  });

  test('does not take a job that a reader holds up for a silent one', async () => {
    const { cwd, has } = workplace();
    const run = sh('printf a; : >said; exec head -c 2999999 /dev/zero', { cwd, idleTimeoutMs: 900 });
    blockUntil(() => has('said'));
    const { stdout } = run.job.child;
    stdout.on('data', () => {}).pause();
    const since = performance.now();
    await waitUntil(() => performance.now() - since > 1200);
    stdout.resume();
    expect((await run).stdout).toHaveLength(3_000_000);
  });
});

describePosix('preferLocal', () => {
  test('finds the nearest node_modules/.bin, for the command and for what it starts', async () => {
    const { cwd: top } = workplace();
    const cwd = path.join(top, 'app', 'src');
    fs.mkdirSync(cwd, { recursive: true });
    for (const [folder, name] of [
      ['.', 'cat'],
      ['app', 'cat'],
      ['.', 'hoisted'],
    ]) {
      const bin = path.join(top, folder, 'node_modules', '.bin');
      fs.mkdirSync(bin, { recursive: true });
      fs.writeFileSync(path.join(bin, name), `#!/bin/sh\necho ${name} in ${folder}`, { mode: 0o755 });
    }
    expect((await exec('cat', { cwd: pathToFileURL(cwd), preferLocal: true })).stdout).toBe('cat in app\n');
    expect((await sh('hoisted; ls -d .', { cwd, env: {}, preferLocal: true })).stdout).toBe(
      'hoisted in .\n.\n',
    );
    expect((await exec('cat', { cwd })).stdout).toBe('');
  });
});

test.each([
  [{ input: 5 }, /^input must be/],
  [{ input: 'a', stdio: 'inherit' }, /^stdio must be 'pipe' for stdin/],
  [{ encoding: 'klingon' }, /^encoding must be/],
  [{ encoding: null }, /^encoding must be/],
  [{ maxBuffer: -1 }, /^maxBuffer must be/],
  [{ maxBuffer: '1mb' }, /^maxBuffer must be/],
  [{ overflow: 'tail' }, /^overflow must be one of/],
  [{ mergeStderr: 1 }, /^mergeStderr must be/],
  [{ idleTimeoutMs: NaN }, /^idleTimeoutMs must be/],
  [{ idleTimeoutMs: 5, stdio: 'ignore' }, /^stdio must be 'pipe' for stdout or stderr/],
  [{ preferLocal: 'yes' }, /^preferLocal must be/],
  [{ reject: 0 }, /^reject must be/],
  [{ graceMs: -1 }, /^graceMs must be/],
  [{ signal: {} }, /^signal must be/],
  [{ mechanism: 'magic' }, /^mechanism must be/],
  [{ detached: true }, /^detached must be/],
])('the option %j throws before anything is started', (options, message) => {
  expect(() => execInJob('./no-such-program', options)).toThrow(message);
});

test('importing the package loads the error and nothing that runs a job', async () => {
  const loaded = await inHost(() => {
    require('spawn-in-job');
    return Object.keys(require.cache).map((file) => require('node:path').basename(file));
  });
  expect(loaded).toEqual(['index.js']);
});

test('options are not read from Object.prototype, a misspelt one is warned of, and import has the class', async () => {
  const seen = await inHost(async () => {
    const { ExecError, execInJob } = await import('spawn-in-job');
    const warnings = [];
    process.on('warning', ({ message }) => warnings.push(message));
    Object.assign(Object.prototype, { reject: false, input: 'planted', mergeStderr: true });
    const script = 'console.error(fs.readFileSync(0).length); process.exitCode = 1';
    const error = await execInJob(process.execPath, ['-e', script], { idleTimeout: 1 }).catch(
      (thrown) => thrown,
    );
    return [error instanceof ExecError, error.result.stderr, warnings];
  });
  expect(seen).toEqual([true, '0\n', [expect.stringContaining("did you mean 'idleTimeoutMs'")]]);
});
