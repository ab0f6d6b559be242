const { getEventListeners } = require('node:events');
const { createInterface } = require('node:readline');
const { text } = require('node:stream/consumers');
const fc = require('fast-check');
const { Search } = require('../../dist/output/search');
const { blockUntil } = require('../conformance/harness');
const { inHost } = require('../support/host');
const { WINDOWS, describeIf } = require('../support/platform');
const { waitUntil } = require('../support/processes');
const { exec, failureOf, spawn, workplace } = require('./support');

const sh = (script, options) => spawn('/bin/sh', ['-c', script], options);
const describePosix = describeIf(!WINDOWS);

describe('the search', () => {
  const ESCAPES = [
    '\x1b[1m',
    '\x1b[38;2;1;2;3m',
    '\x1b[?25l',
    '\x1b(B',
    '\x1b]0;title\x07',
    '\x1b]8;;http://a/\x1b\\',
  ];
  const lastMatch = (search, bytes, size) => {
    let match;
    for (let at = 0; at < bytes.length; at += size) match = search.feed(bytes.subarray(at, at + size));
    return match;
  };

  test('sees the same text wherever escapes stand and chunks are cut', () => {
    const pieces = fc.array(fc.constantFrom(...Array.from('a1 [m]é😀\n\\'), ...ESCAPES), { maxLength: 30 });
    const property = fc.property(pieces, fc.integer({ min: 1, max: 12 }), (list, size) => {
      const plain = list.filter((piece) => !ESCAPES.includes(piece)).join('');
      const bytes = Buffer.from(`<${list.join('')}>`);
      expect(lastMatch(new Search(/<([^]*)>/, 'utf8'), bytes, size)[1]).toBe(plain);
      expect(lastMatch(new Search(`<${plain}>`, 'utf8'), bytes, size)[0]).toBe(`<${plain}>`);
    });
    fc.assert(property, { seed: 13, numRuns: 400 });
  });

  test('keeps a bounded window, whose start is neither the start of a line nor of a word', () => {
    const bytes = Buffer.from(`x${'a'.repeat(500_000)}!`);
    for (const pattern of [/^a/, /^a/m, /\ba/])
      expect(lastMatch(new Search(pattern, 'utf8'), bytes, 1000)).toBe(null);
    expect(lastMatch(new Search(/!/, 'utf8'), bytes, 1000).input.length).toBeLessThan(20_000);
  });

  test('is not blinded by an escape that never ends', () => {
    expect(lastMatch(new Search('ready', 'utf8'), Buffer.from('\x1b]0;no end\nready'), 3)[0]).toBe('ready');
    const endless = Buffer.from(`\x1b]0;${'x'.repeat(9000)}ready`);
    expect(lastMatch(new Search('ready', 'utf8'), endless, 1000)[0]).toBe('ready');
  });
});

describePosix('waiting for output', () => {
  test('matches on either stream, without colours, and leaves the pattern alone', async () => {
    const job = sh('printf "at :\\033[1m5173\\033[22m/\\n"; echo "a.b (c)" >&2; read _');
    const pattern = Object.assign(/:(?<port>\d+)\//gy, { lastIndex: 99 });
    const [match, literal] = await Promise.all([
      job.waitFor({ output: pattern }),
      job.waitFor({ output: 'a.b (c)' }),
    ]);
    expect([match.groups.port, literal[0], pattern.lastIndex]).toEqual(['5173', 'a.b (c)', 99]);
  });

  test('does not join the two streams', async () => {
    await expect(sh('printf rea; printf dy >&2').waitFor({ output: 'ready' })).rejects.toMatchObject({
      code: 'ERR_JOB_ENDED',
    });
  });

  test("waits for the rest of a number, but not for a prompt's", async () => {
    const { cwd, has } = workplace();
    const job = sh('printf "port 51"; read _; printf "73\\nName: "; : >said; read _', { cwd });
    await job.waitFor({ output: 'port 51' });
    const port = job.waitFor({ output: /port (\d+)/ });
    job.child.stdin.write('\n');
    blockUntil(() => has('said'));
    expect((await port)[1]).toBe('5173');
    expect((await job.waitFor({ output: /\w+: $/ }))[0]).toBe('Name: ');
  });

  test.each([
    ['bytes', (stream) => stream],
    ['text', (stream) => stream.setEncoding('utf8')],
  ])(
    'sees earlier output that waits as %s in a full stream, and takes none from a later reader',
    async (_, prepare) => {
      const job = sh('echo fïrst; head -c 600000 /dev/zero; echo last; read _');
      const stdout = prepare(job.child.stdout);
      await waitUntil(() => stdout.readableLength >= stdout.readableHighWaterMark);
      await job.waitFor({ output: 'last' });
      await job.waitFor({ output: 'fïrst' });
      const all = text(stdout);
      job.child.stdin.end();
      expect(await all).toBe(`fïrst\n${'\0'.repeat(600_000)}last\n`);
    },
  );

  test('takes nothing from a reader that has paused', async () => {
    const job = sh('echo ready; head -c 5000000 /dev/zero; read _');
    const { stdout } = job.child;
    let bytes = 0;
    stdout.on('data', (chunk) => (bytes += chunk.length)).pause();
    await job.waitFor({ output: 'ready' });
    await waitUntil(() => stdout.readableLength > 2 ** 20);
    stdout.resume();
    job.child.stdin.end();
    await job.closed;
    expect(bytes).toBe(5_000_006);
  });

  test('afterwards unread pipes neither block the job nor fill the host', async () => {
    const { cwd, has } = workplace();
    const job = sh('echo ready; for fd in 1 2; do head -c 20000000 /dev/zero >&$fd; done; : >done; read _', {
      cwd,
    });
    await job.waitFor({ output: 'ready' });
    await waitUntil(() => has('done'));
    expect(Math.max(job.child.stdout.readableLength, job.child.stderr.readableLength)).toBe(2 ** 20);
  });

  test('a pipe whose reader has left does not block the job either', async () => {
    const job = sh('head -c 5000000 /dev/zero; echo done; read _');
    const { stdout } = job.child;
    const lines = createInterface(stdout).pause();
    const done = job.waitFor({ output: 'done' });
    await waitUntil(() => stdout.readableLength > 2 ** 20);
    lines.close();
    expect((await done)[0]).toBe('done');
  });

  test('onlyNew passes over what came before the call', async () => {
    const job = sh('echo built 1; read _; echo built 2; read _');
    await job.waitFor({ output: 'built 1\n' });
    const again = job.waitFor({ output: /built (\d)\n/ }, { onlyNew: true });
    job.child.stdin.write('\n');
    expect((await again)[1]).toBe('2');
  });

  test('sees the unread output of a job that has ended, and all that execInJob has read', async () => {
    const job = sh('echo bye; echo why >&2; exit 4');
    await job.closed;
    expect((await job.waitFor({ output: /bye/ }))[0]).toBe('bye');
    await expect(job.waitFor({ port: 'any' })).rejects.toThrow(/\nwhy$/);
    const run = exec('echo', ['hello'], { encoding: 'base64' });
    await run;
    expect((await run.job.waitFor({ output: 'hello' }))[0]).toBe('hello');
  });
});

describePosix('a wait that fails', () => {
  test('because the job ends has its report and its last output, escaped', async () => {
    const job = sh('seq 9999; printf "\\033[31mEADDRINUSE\\033[0m\\001\\n" >&2; exit 1');
    const error = await failureOf(job.waitFor({ output: 'ready' }));
    expect(error).toMatchObject({ code: 'ERR_JOB_ENDED', report: await job.ended });
    expect(error.message).toMatch(
      /^\/bin\/sh exited with code 1 before it printed 'ready'\n\nThe end of stdout:\n[\d\n]{2000,2048}\n\nThe end of stderr:\nEADDRINUSE\\x01$/,
    );
  });

  test('because the job never started says so', async () => {
    await expect(spawn('./no-such-program').waitFor({ port: 80 })).rejects.toThrow(
      /failed to start \(.*ENOENT\) before it listened on port 80$/,
    );
  });

  test('by its timeout or its signal leaves the job running, and no listener', async () => {
    const job = sh('echo starting; read _');
    const controller = new AbortController();
    const { signal } = controller;
    await job.waitFor({ output: 'starting' }, { signal });
    await expect(job.waitFor({ output: /ready/ }, { timeoutMs: 20, signal })).rejects.toMatchObject({
      code: 'ERR_WAIT_TIMEOUT',
      message: '/bin/sh had not printed /ready/ after 20 ms\n\nThe end of stdout:\nstarting',
    });
    expect(getEventListeners(signal, 'abort')).toEqual([]);
    const waiting = job.waitFor({ port: 'any' }, { signal });
    controller.abort('enough');
    await expect(waiting).rejects.toMatchObject({ name: 'AbortError', cause: 'enough' });
    await expect(job.waitFor({ output: 'starting' }, { signal })).rejects.toMatchObject({
      code: 'ABORT_ERR',
    });
    expect(job.isAlive()).toBe(true);
  });

  test('is not one that a blocked host overslept', async () => {
    const { cwd, has } = workplace();
    const job = sh('echo ready; : >said; read _', { cwd });
    const waiting = job.waitFor({ output: 'ready' }, { timeoutMs: 1 });
    const since = performance.now();
    blockUntil(() => has('said') && performance.now() - since > 5);
    expect((await waiting)[0]).toBe('ready');
  });

  test.each([
    ['ready', undefined, /one of \{ output \}, \{ port \} and \{ url \}/],
    [{ output: 'a', port: 1 }, undefined, /one of \{ output \}, \{ port \} and \{ url \}/],
    [{ output: '' }, undefined, /^output must be/],
    [{ port: '3000' }, undefined, /^port.* must be an integer from 1 to 65535/],
    [{ port: 0 }, undefined, /^port/],
    [{ port: 1 }, { timeoutMs: -1 }, /^timeoutMs must be/],
    [{ port: 1 }, { signal: true }, /^signal must be/],
    [{ output: 'a' }, undefined, /neither stdout nor stderr is a 'pipe'/],
  ])('for %j with %j names the mistake', async (what, options, message) => {
    await expect(sh('exit', { stdio: 'ignore' }).waitFor(what, options)).rejects.toThrow(message);
  });

  test('like one that succeeds, holds the host no longer', async () => {
    const codes = await inHost(async () => {
      const job = require('spawn-in-job').spawnInJob('sh', ['-c', 'printf ready; read _']);
      job.unref();
      const forever = { timeoutMs: 0 };
      const [match] = await job.waitFor({ output: /ready/ }, forever);
      return [match, await job.waitFor({ port: 'any' }, { timeoutMs: 30 }).catch(({ code }) => code)];
    });
    expect(codes).toEqual(['ready', 'ERR_WAIT_TIMEOUT']);
  });
});
