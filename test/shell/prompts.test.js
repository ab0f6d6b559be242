const { createTerminalHandlers } = require('spawn-in-job/acp');
const { needsTools } = require('../support/needs');
const { HUGE_MS, LINUX, describeIf, testIf } = require('../support/platform');
const { OLD_BASH, PATIENT, node, openShell } = require('./support');

const ASKING =
  'readline.createInterface(process.stdin, process.stdout).question("name? ", (a) => { console.log("got", a); process.exit() })';
const python = (source) =>
  `python3 -c 'import select; print("name? ", end="", flush=True); ${source}; print("got", input())'`;

describeIf(LINUX && needsTools('python3')).each(['interactive', 'pty'])('with %s', (how) => {
  test.each([
    ['read', 'printf "name? "; read a; echo got $a'],
    ['read with a timeout', 'printf "name? "; read -t 50 a; echo got $a'],
    ['rm -i', ': >name; rm -i name; [ -e name ] || echo got y'],
    ["Python's poll", python('p = select.poll(); p.register(0, select.POLLIN); p.poll()')],
    ["Node's readline", node(ASKING)],
  ])('a prompt of %s is noticed and answered', async (_, line) => {
    const shell = openShell();
    const asked = await shell.run(line, { [how]: true, ...PATIENT });
    expect(asked).toMatchObject({ state: 'input', output: expect.stringMatching(/name.?\? $/) });
    expect(shell.tasks()).toMatchObject([{ state: 'input' }]);
    const answered = await shell.write(asked.id, 'y\n', PATIENT);
    expect(answered).toMatchObject({ state: 'exited', output: expect.stringMatching(/got y\n$/) });
  });

  test.each([
    ['only looks like one', 'printf "Continue? [y/N] "; sleep 50 | cat'],
    ['has a busy neighbour', 'timeout 50 sh -c "while :; do :; done" & printf "Continue? "; read a'],
  ])('what %s stays running', async (_, line) => {
    const shell = openShell({ job: { graceMs: 100 } });
    await shell.run(line, { [how]: true, until: 'Continue' });
    expect((await shell.read(1, { waitMs: 400 })).state).toBe('running');
  });

  test('Ctrl-C interrupts', async () => {
    const shell = openShell();
    await shell.run('cat', { [how]: true, ...PATIENT });
    const { state, exitCode, signalCode } = await shell.write(1, '\x03', PATIENT);
    expect([state, signalCode === 'SIGINT' || exitCode === 130]).toEqual(['exited', true]);
  });
});

testIf(LINUX)('a password prompt on /dev/tty is noticed, and the answer is not shown', async () => {
  const shell = openShell();
  const line = 'read -sp "Password: " a </dev/tty; echo ${#a}';
  expect(await shell.run(line, { pty: true, ...PATIENT })).toMatchObject({
    state: 'input',
    output: 'Password: ',
  });
  expect((await shell.write(1, 'secret\n', PATIENT)).output).toBe('6\n');
});

// Under the shim for macOS the system does not say who reads.
describe.each(['interactive', 'pty'])('on any system, with %s', (how) => {
  test('a question ends the wait, and its answer arrives', async () => {
    const shell = openShell();
    const asked = await shell.run('printf "Overwrite? [y/N] "; read a; echo got $a', {
      [how]: true,
      waitMs: HUGE_MS,
    });
    expect([asked.state, (await shell.read(1, { waitMs: 100 })).state]).toEqual(['input', 'input']);
    expect((await shell.write(1, 'y\n', PATIENT)).output).toMatch(/got y\n$/);
  });

  test('a pause after other output is no prompt', async () => {
    const reply = await openShell().run('printf "Building... "; sleep 1; echo done', { [how]: true });
    expect(reply).toMatchObject({ state: 'exited', output: 'Building... done\n' });
  });
});

const QUERY = `stty raw -echo; printf 'ab\\033[6n'; until [[ $all = *R ]]; do read -rn1 c; all+=$c; done; stty sane; echo " at \${all##*[}"`;

test("a query for the cursor's place is answered, also in an ACP terminal", async () => {
  expect((await openShell().run(QUERY, { pty: true })).output).toBe('ab at 1;3R\n');
  const handlers = createTerminalHandlers({ pty: true });
  const terminal = { sessionId: 'a', ...(await handlers.createTerminal({ sessionId: 'a', command: QUERY })) };
  await handlers.waitForTerminalExit(terminal);
  expect((await handlers.terminalOutput(terminal)).output).toMatch(/ at 1;\d+R\n$/);
  await handlers.close();
});

testIf(needsTools('less'))("a full-screen program's display is given while it runs", async () => {
  const shell = openShell({ env: { ...process.env, TERM: 'xterm', LESS: '' } });
  const { output } = await shell.run('seq 100 >n; less n; echo left', { pty: true, until: /39\s+n/ });
  expect(output).toMatch(/^1\n2\n[^]*\n39\nn$/);
  expect((await shell.write(1, 'q', { until: 'left', ...PATIENT })).output).toBe('left\n');
});

describeIf(LINUX && needsTools('timeout', 'zsh')).each(['bash', 'zsh', 'dash'])('%s on a pty', (name) => {
  test('dies of a stop, and of Ctrl-C, with the rest of its line', async () => {
    const shell = openShell({ shell: name, job: { pty: true, graceMs: HUGE_MS } });
    await shell.run('echo up; while :; do :; done', { until: 'up' });
    const { exitCode, signalCode } = await shell.stop(1);
    expect(signalCode ?? exitCode).toBe('SIGTERM');
    await shell.run('cat; echo after', PATIENT);
    expect(await shell.write(2, '\x03', PATIENT)).toMatchObject({
      state: 'exited',
      output: expect.not.stringMatching('after'),
    });
  });

  test('shows nothing of its state at Ctrl-C', async () => {
    const shell = openShell({ shell: name, job: { pty: true } });
    await shell.run('A=1; cat', PATIENT);
    expect((await shell.write(1, '\x03', PATIENT)).output.trim()).toMatch(/^(\^C)?$/);
  });

  testIf(name !== 'bash' || !OLD_BASH)('gives a program under `timeout` its answer', async () => {
    const shell = openShell({ shell: name });
    const line = `timeout 50 sh -c 'printf "name? "; read a; echo got $a'; echo after`;
    expect((await shell.run(line, { pty: true, ...PATIENT })).state).toBe('input');
    expect((await shell.write(1, 'Ada\n', PATIENT)).output).toBe('Ada\ngot Ada\nafter\n');
  });
});

describeIf(LINUX)('a wait for a result', () => {
  const WATCHER = node(
    'process.stdin.setRawMode(true).on("data", () => setTimeout(process.exit, 150, console.log("bye"))); console.log("press q"); setTimeout(console.log, 900, "passed")',
  );

  test('is not ended by a program that only listens for keys, nor is one that is exiting at a prompt', async () => {
    const shell = openShell();
    expect((await shell.run(WATCHER, { pty: true, until: 'passed' })).output).toBe('press q\npassed\n');
    expect((await shell.write(1, '', PATIENT)).state).toBe('input');
    expect(await shell.write(1, 'q', PATIENT)).toMatchObject({ state: 'exited', output: 'bye\n' });
  });

  test('is ended by a question', async () => {
    const reply = await openShell().run('read -p "Ok to proceed? (y) "', {
      pty: true,
      until: 'never',
      waitMs: 600_000,
    });
    expect(reply.state).toBe('input');
  });

  test.each([
    ['the terminal', 'while read -r a; do eval "$a"; done'],
    ['a line editor', 'while read -er a; do eval "$a"; done'],
  ])('does not match the echo of %s', async (_, line) => {
    const shell = openShell();
    await shell.run(`echo ready; ${line}`, { pty: true, until: 'ready' });
    await shell.write(1, '', PATIENT);
    const { output } = await shell.write(1, 'sleep 0.2; echo DONE\n', { until: 'DONE', ...PATIENT });
    expect(output).toMatch(/echo DONE\nDONE/);
  });
});
