// What Node takes from the command's own process, and must reach the program all the same.
const { fork } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const { needsTools } = require('../support/needs');
const { LINUX, MECHANISMS, WINDOWS, describeIf, testIf } = require('../support/platform');
const { isRunning, waitUntil, waitUntilGone } = require('../support/processes');
const { inShell } = require('../terminal/support');
const { MAIN, start } = require('./support');

testIf(LINUX).each([
  ['--', `sh -c 'printf "%s|%s|%s" "$0" "$1" "$V"' $'\\xff é' é`],
  ['--shell', `$'printf "%s|%s|%s" "\\xff é"' é '"$V"'`],
])('bytes that are not UTF-8 pass as they are, after %s', async (flag, words) => {
  const bash = `V=$'a=\\xe9' "$@" ${words} | od -An -tx1`;
  const { stdout } = await start([flag], { bash }).done;
  expect(stdout.trim()).toBe('ff 20 c3 a9 7c c3 a9 7c 61 3d e9');
});

describeIf(!WINDOWS).each(MECHANISMS)('under %s', (mechanism) => {
  test.each(['json', 'advanced'])("the parent's %s channel reaches the command", async (serialization) => {
    const echo =
      "process.once('message', (got) => process.send(got, () => process.disconnect())); process.stdin.resume()";
    const args = ['--mechanism', mechanism, process.execPath, '-e', echo];
    const child = fork(MAIN, args, { serialization, execArgv: [], silent: true, timeout: 55_000 });
    const disconnected = once(child, 'disconnect');
    child.send({ early: [1, 2] });
    expect((await once(child, 'message'))[0]).toEqual({ early: [1, 2] });
    await disconnected;
    child.stdin.end();
    expect(await once(child, 'exit')).toEqual([0, null]);
  });
});

describeIf(LINUX && needsTools('python3'))('after Ctrl-C has killed the root', () => {
  async function interrupted() {
    const saver = () => {
      const { appendFileSync, existsSync } = require('node:fs');
      process.on('SIGINT', () => appendFileSync('notes', 'INT\n'));
      setInterval(() => (existsSync('go') || process.uptime() > 50) && process.exit(), 50);
      console.log(`\npid ${process.ppid}\npid ${process.pid}`);
    };
    const root = `child_process.spawn(process.execPath, ['-e', ${JSON.stringify(`(${saver})()`)}], { stdio: 'inherit' })`;
    const terminal = inShell([process.execPath, MAIN, '--grace', '50s', process.execPath, '-e', root]);
    const [parent, pid] = await terminal.screen.pids(2);
    terminal.type('\x03');
    await waitUntil(() => !fs.existsSync(`/proc/${parent}`));
    // A signal that is still pending for the command would merge with the next one.
    const field = (of, name) => fs.readFileSync(`/proc/${of}/status`, 'utf8').match(`${name}:\\s*(\\w+)`)[1];
    await waitUntil(() => /^0+$/.test(field(field(field(pid, 'PPid'), 'PPid'), 'ShdPnd')));
    await waitUntil(() => terminal.has('notes'));
    return { terminal, pid };
  }

  test('a grandchild that got it too has the grace to finish', async () => {
    const { terminal, pid } = await interrupted();
    // Longer than any background work lingers.
    await new Promise((resolve) => setTimeout(resolve, 1200));
    expect(isRunning(pid)).toBe(true);
    terminal.write('go');
    await waitUntilGone([pid]);
    expect(await terminal.status()).toBe(130);
  });

  test('a second Ctrl-C ends that', async () => {
    const { terminal, pid } = await interrupted();
    terminal.type('\x03');
    await waitUntilGone([pid]);
    expect(await terminal.status()).toBe(130);
  });
});
