const { createTerminalHandlers } = require('spawn-in-job/acp');
const { needsTools } = require('../support/needs');
const { LINUX, describeIf, testIf } = require('../support/platform');
const { PATIENT, node, openShell } = require('./support');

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

testIf(needsTools('git'))(
  "git waits for no pager, editor or password, unless the caller's env says so",
  async () => {
    const env = {
      PATH: process.env.PATH,
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_AUTHOR_NAME: 'a',
      GIT_COMMITTER_NAME: 'a',
      EMAIL: 'a@example.com',
    };
    const shell = openShell({ env });
    await shell.run(
      'git init -q; git config core.pager "sleep 50"; git config core.editor "sleep 50"; git commit --allow-empty -qm one',
    );
    for (const [line, exitCode] of [
      ['git log', 0],
      ['git commit --allow-empty', 1],
      ['printf "protocol=https\\nhost=example.invalid\\n\\n" | git credential fill', 128],
    ])
      expect(await shell.run(line, { pty: true, ...PATIENT })).toMatchObject({ state: 'exited', exitCode });
    const own = openShell({ env: { ...env, GIT_PAGER: 'sed s/^/paged:/' }, cwd: shell.cwd });
    expect((await own.run('git log --format=%s', { pty: true })).output).toBe('paged:one\n');
  },
);
