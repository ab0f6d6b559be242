const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { Terminal } = require('@xterm/headless');
const fc = require('fast-check');
const { execInJob } = require('spawn-in-job');
const { createTerminalHandlers } = require('spawn-in-job/acp');
const { Cleaner } = require('../../dist/output/screen/cleaner');
const { inHost } = require('../support/host');
const { scratchFolder } = require('../support/scratch');
const { PATIENT, node, openShell } = require('./support');

const bar = (name) => `for i in {1..3000}; do printf '\\r\\033[32m${name}\\033[0m %d\\033[K' $i; done; echo`;
const BARS = `${bar('one')}; echo warning >&2; ${bar('two')}`;
const THREE_LINES = 'one 3000\nwarning\ntwo 3000\n';

describe.each([false, true])('with pty: %s', (pty) => {
  test('two progress bars with a warning between them are three lines', async () => {
    expect(await openShell({ maxOutput: 100 }).run(BARS, { pty })).toMatchObject({
      output: THREE_LINES,
      omitted: 0,
    });
  });

  test('they are for execInJob and an ACP terminal too', async () => {
    const options = { shell: 'bash', clean: true, mergeStderr: true, maxBuffer: 100, pty };
    expect((await execInJob(BARS, options)).stdout).toBe(THREE_LINES);
    const handlers = createTerminalHandlers({ pty });
    const terminal = {
      sessionId: 'a',
      ...(await handlers.createTerminal({ sessionId: 'a', command: BARS })),
    };
    await handlers.waitForTerminalExit(terminal);
    expect((await handlers.terminalOutput(terminal)).output).toBe(THREE_LINES);
    await handlers.close();
  });

  test('a line that is redrawn after a reply comes again, whole', async () => {
    const shell = openShell();
    const line = 'printf "done\\nat 10%%"; until [ -e go ]; do sleep 0.02; done; printf "\\rat 99%%\\n"';
    expect((await shell.run(line, { pty, until: '10%' })).output).toBe('done\nat 10%');
    fs.writeFileSync(path.join(shell.cwd, 'go'), '');
    expect((await shell.read(1, PATIENT)).output).toBe('at 99%\n');
  });

  test('both ends are kept, and all is in a private log until close', async () => {
    const shell = openShell({ maxOutput: 1000 });
    const { output, omitted, logFile } = await shell.run('seq 60000; printf %0500d 0', { pty });
    const all = `${spawnSync('seq', ['60000']).stdout}${'0'.repeat(500)}`;
    const [head, tail] = output.split(`\n[${omitted} characters left out; all output is in ${logFile}]\n`);
    expect([all.startsWith(head), all.endsWith(tail), head.length + omitted + tail.length]).toEqual([
      true,
      true,
      all.length,
    ]);
    expect(output.length).toBeLessThanOrEqual(1000);
    expect(fs.readFileSync(logFile, 'utf8') === all).toBe(true);
    expect(fs.statSync(logFile).mode & 0o077).toBe(0);
    await shell.close();
    expect(fs.existsSync(path.dirname(logFile))).toBe(false);
  });

  test('binary output is named, and the text around it stays', async () => {
    const reply = await openShell().run('echo before; head -c 300000 /dev/zero; echo after', { pty });
    expect(reply).toMatchObject({
      output: 'before\n[binary output: 300000 bytes]\nafter\n',
      omitted: 300_000,
    });
  });
});

test("a program's file and an archive are named, and odd text is not", async () => {
  const shell = openShell();
  for (const line of ['cat "$(command -v gzip)"', 'seq 50000 | gzip'])
    expect((await shell.run(line)).output).toMatch(/^\[binary output: \d+ bytes\]\n[^]{0,200}$/);
  const { output } = await shell.run("printf 'caf\\351\\na\\0b\\tc\\r\\n'");
  expect(output).toBe('caf\ufffd\na\\x00b\tc\n');
});

test('the log of a running task has its last lines, stays in logDir, and is capped', async () => {
  const logDir = path.join(scratchFolder(), 'logs');
  const shell = openShell({ logDir, maxOutput: 400 });
  const running = await shell.run('seq 500; printf last; sleep 50', { until: 'last' });
  expect(fs.readFileSync(running.logFile, 'utf8')).toMatch(/^1\n[^]*\n500\nlast$/);
  const huge = await shell.run('yes 123456789 | head -c 70000000; echo end');
  expect(huge.output).toMatch(/the first 64 MiB are in [^]*end\n$/);
  await shell.close();
  expect(fs.statSync(huge.logFile).size).toBe(2 ** 26);
});

test('a disk that takes no more costs the log alone', async () => {
  const main = async () => {
    const shell = require('spawn-in-job/shell').createShell({ maxOutput: 300 });
    return [await shell.run('cd /usr; seq 200000'), shell.cwd];
  };
  const wrapper = ['sh', '-c', 'ulimit -f 200; exec "$@"', 'sh'];
  const [reply, cwd] = await inHost(main, undefined, { wrapper });
  expect(reply.output).toMatch(/^1\n[^]*the log could not be written \(EFBIG\)[^]*\n200000\n$/);
  expect([reply.exitCode, reply.logFile, cwd]).toEqual([0, undefined, '/usr']);
});

test('a cut splits no character', async () => {
  for (const maxOutput of [300, 302]) {
    const { output } = await openShell({ maxOutput }).run(node('console.log("😀".repeat(20000))'));
    expect([output.isWellFormed(), output.includes('\ufffd')]).toEqual([true, false]);
  }
});

test("a pipe's text is what xterm.js shows, wherever the chunks are cut", async () => {
  const moves = [
    '\r',
    '\n',
    '\r\n',
    '\b',
    ...'A 2A C 3D G 4G F K 1K 2K J 1;31m ?25l'.split(' ').map((end) => `\x1b[${end}`),
  ];
  const pieces = fc.array(fc.constantFrom('a', 'bcd', 'é fghij', '\x1b]0;title\x07', ...moves), {
    maxLength: 40,
    size: 'max',
  });
  const trimmed = (text) => text.replace(/ +$/gm, '').trimEnd();
  const agree = async (parts, step) => {
    const bytes = Buffer.from(parts.join(''));
    const judge = new Terminal({ cols: 300, rows: 42, convertEol: true, allowProposedApi: true });
    await new Promise((resolve) => judge.write(bytes, resolve));
    const rows = Array.from({ length: 42 }, (_, row) =>
      judge.buffer.active.getLine(row).translateToString(true),
    );
    let text = '';
    const cleaner = new Cleaner({ commit: (more) => (text += more) });
    for (let at = 0; at < bytes.length; at += step) cleaner.write(bytes.subarray(at, at + step));
    cleaner.end();
    expect(trimmed(text)).toBe(trimmed(rows.join('\n')));
  };
  await fc.assert(fc.asyncProperty(pieces, fc.integer({ min: 1, max: 50 }), agree), {
    seed: 1,
    numRuns: 200,
  });
});

test('with clean, execInJob shows the last frame so far, and keeps to maxBuffer', async () => {
  const running = execInJob('printf "a\\rb"; sleep 50', { shell: true, clean: true, reject: false });
  await running.job.waitFor({ output: 'b' });
  expect(running.output().stdout).toBe('b');
  await running.job.kill();
  expect((await running).stdout).toBe('b');
  const cut = await execInJob('echo', ['abcdef'], { clean: true, maxBuffer: 3, reject: false });
  expect(cut).toMatchObject({ stdout: 'abc', exceeded: 'maxBuffer' });
  expect(() => execInJob('true', { clean: true, encoding: 'buffer' })).toThrow(/^encoding must/);
});

test("a dead host's logs are removed after a day, and a live one's are not", async () => {
  const TMPDIR = scratchFolder();
  const dead = spawnSync('true').pid;
  const names = [`${dead}-oldold`, `${dead}-recent`, `${process.pid}-oldold`].map(
    (end) => `spawn-in-job-shell-${end}`,
  );
  for (const name of names) {
    fs.mkdirSync(path.join(TMPDIR, name));
    if (name.endsWith('old')) fs.utimesSync(path.join(TMPDIR, name), 1, 1);
  }
  await inHost(() => require('spawn-in-job/shell').createShell().run('seq 20000'), undefined, {
    env: { ...process.env, TMPDIR },
  });
  expect(fs.readdirSync(TMPDIR).sort()).toEqual(names.slice(1).sort());
});
