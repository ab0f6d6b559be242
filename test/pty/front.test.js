// Where spawn-in-job/pty does more than node-pty. test/programs/node-pty.test.js has all that is the same.
const { setTimeout: delay } = require('node:timers/promises');
const { spawn } = require('spawn-in-job/pty');
const { cleanUpLater, expectGone } = require('../conformance/harness');
const { LINUX, WINDOWS, testIf } = require('../support/platform');
const { isRunning, waitUntil, waitUntilGone } = require('../support/processes');

function sh(script, options) {
  const terminal = spawn('/bin/sh', ['-c', script], options);
  const seen = { terminal, text: '', exit: new Promise((resolve) => terminal.onExit(resolve)) };
  terminal.onData((data) => (seen.text += data));
  const pids = () => [...seen.text.matchAll(/pid (\d+)\r/g)].map(([, pid]) => Number(pid));
  seen.pids = async (count) => cleanUpLater(await waitUntil(() => pids().length === count && pids()));
  return seen;
}

testIf(LINUX).each([undefined, 'SIGTERM', 'SIGKILL'])('kill(%s) reaches a daemon', async (signal) => {
  const { terminal, pids, exit } = sh(
    `(setsid nohup sh -c 'echo pid $$ >&3; exec sleep 50' 3>&1 >/dev/null &); sleep 50`,
  );
  const daemon = await pids(1);
  terminal.kill(signal);
  expect(await exit).toEqual({ exitCode: 0, signal: { SIGTERM: 15, SIGKILL: 9 }[signal] ?? 1 });
  // TERM is only sent, so the exit does not wait for what it does to the others.
  if (signal === 'SIGTERM') await waitUntilGone(daemon);
  expectGone(daemon);
});

testIf(!WINDOWS)('background work outlives the exit and destroy(), and ends with kill()', async () => {
  const { terminal, pids, exit } = sh(`trap '' HUP; sleep 50 & echo pid $!`, { job: { graceMs: 100 } });
  const [pid] = await pids(1);
  expect(await exit).toEqual({ exitCode: 0, signal: 0 });
  terminal.destroy();
  await delay(300);
  expect(isRunning(pid)).toBe(true);
  terminal.kill();
  await terminal.job.ended;
  expectGone([pid]);
});

testIf(!WINDOWS)('kill() with INT reaches the foreground group alone', async () => {
  const { terminal, pids, exit } = sh(
    `set -m; trap '' HUP; trap : INT; sleep 50 & sh -c "echo pid $!; exec sleep 50"; exit 7`,
  );
  const [background] = await pids(1);
  terminal.kill('SIGINT');
  expect(await exit).toMatchObject({ exitCode: 7 });
  expect(isRunning(background)).toBe(true);
  await terminal.job.kill();
});

testIf(LINUX)("under 'release' kill() only hangs up, so that a daemon lives", async () => {
  const script = `(setsid sh -c 'echo pid $$; exec sleep 50' &); exec sleep 50`;
  const { terminal, pids, exit } = sh(script, { job: { leftovers: 'release', graceMs: 0 } });
  const [daemon] = await pids(1);
  terminal.kill();
  expect(await exit).toMatchObject({ signal: 1 });
  expect(isRunning(daemon)).toBe(true);
});

test('kill() ends a root that ignores the hang-up, after the grace', async () => {
  const { terminal, pids, exit } = sh(`trap '' HUP; echo pid $$; exec sleep 50`, { job: { graceMs: 100 } });
  await pids(1);
  terminal.kill();
  expect(await exit).toMatchObject({ exitCode: 0 });
  expect(await terminal.job.ended).toMatchObject({ reason: 'terminate' });
});

test('nothing is lost to a reader that keeps pausing, or that is paused at the exit', async () => {
  const seen = sh('head -c 300000 /dev/zero');
  let running = true;
  void seen.terminal.job.exited.then(() => (running = false));
  seen.terminal.onData(() => {
    seen.terminal.pause();
    setTimeout(() => running && seen.terminal.resume(), 2);
  });
  await seen.exit;
  expect(seen.text).toHaveLength(300000);
});

test('after the exit every call is harmless', async () => {
  const { terminal, exit } = sh('exit 2');
  await exit;
  terminal.kill();
  terminal.kill('SIGKILL');
  terminal.write('late');
  terminal.resize(10.9, 10);
  terminal.clear();
  expect(terminal).toMatchObject({ cols: 10, process: '/bin/sh' });
});

test('a root that did not start has no pid that could be signalled, and the terminal says why', async () => {
  const seen = sh('', { cwd: '/no/such/folder' });
  expect(await seen.exit).toEqual({ exitCode: 1, signal: 0 });
  expect(seen.text).toMatch(/'\/no\/such\/folder' does not exist\r\n$/);
  expect(seen.terminal.pid).toBeNaN();
});

test('an unknown signal or encoding is refused', () => {
  expect(() => sh('', { encoding: 'ebcdic' })).toThrow(/^encoding must be/);
  expect(() => sh('').terminal.kill('SIGNOPE')).toThrow(/^signal must be/);
});

testIf(!WINDOWS)("what node-pty's types leave out works too", async () => {
  const { terminal, exit } = sh('tty; cat; printf é', { encoding: null });
  const events = [];
  for (const name of ['end', 'close', 'exit']) terminal.on(name, () => events.push(name));
  expect(require('node:tty').isatty(terminal.fd)).toBe(true);
  terminal.setEncoding('utf8');
  const piped = require('node:stream/consumers').text(
    terminal.pipe(new (require('node:stream').PassThrough)()),
  );
  await new Promise((resolve) => terminal.onData(resolve));
  terminal.end('typed\r');
  await exit;
  expect([await piped, events]).toEqual([
    `${terminal.ptsName}\r\ntyped\r\ntyped\r\né`,
    ['end', 'close', 'exit'],
  ]);
});

testIf(!WINDOWS && require('../support/needs').needsTools('python3'))(
  'resize sets the size in pixels',
  async () => {
    const size =
      "import fcntl, struct, termios; print(struct.unpack('4H', fcntl.ioctl(0, termios.TIOCGWINSZ, bytes(8))))";
    const seen = sh(`read go; python3 -c "${size}"`);
    seen.terminal.resize(100, 30, { width: 800, height: 600 });
    seen.terminal.write('\r');
    await seen.exit;
    expect(seen.text).toContain('(30, 100, 800, 600)');
  },
);
