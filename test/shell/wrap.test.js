// With a wrapper that is no sandbox. test/programs/sandboxes.test.js has the real ones.
const fs = require('node:fs');
const { HUGE_MS } = require('../support/platform');
const { isRunning, waitUntil } = require('../support/processes');
const { OLD_BASH, PATIENT, openShell } = require('./support');

/** It has a process of its own beside the shell, as a sandbox has a proxy. */
const wrapper = ({ file, args }) => ({
  file: 'sh',
  args: ['-c', 'sleep 50 3>&- & INSIDE=yes "$@"; exit', 'sh', file, ...args],
});

test('a line that exits by itself is not called killed when its leftovers are', async () => {
  const shell = openShell({ wrap: wrapper, job: { leftovers: 'kill' } });
  const { exitCode, output } = await shell.run('sleep 50 & exit 3', PATIENT);
  expect([exitCode, output.trim()]).toEqual([3, '[The background work was killed]']);
});

test("a stopped line has its own status, and not its wrapper's", async () => {
  const shell = openShell({ wrap: wrapper });
  const line = 'trap "exit 7" TERM; echo up; for _ in $(seq 999); do sleep 0.05; done';
  for (let round = 0; round < 4; round++) {
    const { id } = await shell.run(line, { until: 'up', ...PATIENT });
    const stopped = shell.stop(id);
    // The host is too busy to dismiss the leader before the wrapper's turn has come.
    if (round % 2) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 400);
    expect(await stopped).toMatchObject({ exitCode: 7, signalCode: null });
  }
});

describe.each(['bash', 'zsh', 'sh'])('%s', (name) => {
  test.each([false, true])(
    'the end of a pipeline and a stop add nothing to the output (pty: %s)',
    async (pty) => {
      const shell = openShell({ shell: name, wrap: (command) => command, job: { pty } });
      const said = [await shell.run('sleep 0.3 | cat &'), await shell.read(1, PATIENT)];
      said.push(await shell.run('sleep 50 &'), await shell.stop(2));
      expect(said.flatMap(({ output }) => output.match(/^[^[\n].*/gm) ?? [])).toEqual([]);
    },
  );

  test.each([false, true])(
    "state carries over, and only the user's work is listed (pty: %s)",
    async (pty) => {
      const shell = openShell({ shell: name, wrap: wrapper });
      expect(await shell.run('cd /usr; A=$INSIDE; exit 3', { pty })).toMatchObject({
        exitCode: 3,
        output: '',
        background: [],
      });
      expect(shell.tasks()).toEqual([]);
      const { id, output, background } = await shell.run('echo $A $PWD; sleep 49 &', {
        pty,
        timeoutMs: 30_000,
      });
      expect([output.split('\n')[0], background.map((member) => member.name)]).toEqual([
        'yes /usr',
        ['sleep'],
      ]);
      await shell.run(`kill ${background[0].pid}`);
      const { finished } = await shell.read(id, PATIENT);
      expect([finished, shell.tasks()]).toMatchObject([[{ name: 'sleep', signalCode: 'SIGTERM' }], []]);
    },
  );
});

test('the wrapper learns nothing of what lines have set, and cleans up once after the end', async () => {
  const calls = [];
  let cleanups = 0;
  const wrap = async (command) => ({ ...calls[calls.push(command) - 1], cleanup: () => cleanups++ });
  const shell = openShell({ wrap });
  await shell.run('cd /; export LD_PRELOAD= PATH=/usr/bin:/bin');
  const { id, background } = await shell.run('sleep 50 &', { env: { OWN: '1', 'odd.name': '1' } });
  expect([calls[1], cleanups]).toEqual([{ ...calls[0], line: 'sleep 50 &' }, 1]);
  await shell.stop(id);
  expect([isRunning(background[0].pid), cleanups]).toEqual([false, 2]);
});

test.each([false, (command) => command])(
  'a line with another wrap shares only the folder: %s',
  async (wrap) => {
    const shell = openShell({ wrap: wrapper });
    await shell.run('cd /usr; ls() { echo planted; }; export A=1');
    expect((await shell.run('echo "$PWD,$A,$INSIDE"; ls -d /; cd /; B=2', { wrap })).output).toBe(
      '/usr,,\n/\n',
    );
    expect((await shell.run('echo $PWD $A $B; ls')).output).toBe('/usr 1\nplanted\n');
  },
);

test.each([
  ['throws', () => JSON.parse('{'), /JSON/],
  ['returns nothing', () => {}, /wrap's result must/],
  ['names no program', () => ({ file: '/no/such', args: [] }), /ENOENT/],
  [
    'does not run the shell',
    () => ({ file: 'sh', args: ['-c', 'echo refused'] }),
    /^refused\n.*exited with code 0 before/,
  ],
])('nothing runs if the wrapper %s', async (_, wrap, said) => {
  const shell = openShell({ wrap });
  const { exitCode, output } = await shell.run(': >made');
  expect([exitCode, fs.readdirSync(shell.cwd)]).toEqual([null, []]);
  expect(output).toMatch(/\[The line did not run/);
  expect(output).toMatch(said);
});

test('a line that is stopped while its wrapper is asked never runs, and is cleaned up', async () => {
  let [answer, cleaned] = [];
  const wrap = (command) =>
    new Promise((resolve) => (answer = () => resolve({ ...command, cleanup: () => (cleaned = true) })));
  const shell = openShell({ wrap });
  const { id } = await shell.run(': >made', { waitMs: 10 });
  expect((await shell.stop(id)).output).toMatch('did not run');
  answer();
  await waitUntil(() => cleaned);
  expect(fs.readdirSync(shell.cwd)).toEqual([]);
});

test('a sandbox that was still starting at a stop runs no line, and takes no grace', async () => {
  const late = 'trap "" TERM; : >up; until [ -e go ]; do sleep 0.02; done; exec "$@"';
  const wrap = ({ file, args }) => ({ file: 'sh', args: ['-c', late, 'sh', file, ...args] });
  const shell = openShell({ wrap, job: { graceMs: HUGE_MS } });
  const { id } = await shell.run(': >made', { waitMs: 0 });
  await waitUntil(() => fs.existsSync(`${shell.cwd}/up`));
  const stopped = shell.stop(id);
  fs.writeFileSync(`${shell.cwd}/go`, '');
  await stopped;
  expect(fs.readdirSync(shell.cwd)).toEqual(['go', 'up']);
});

test.each([
  'read -p "a? "',
  ...(OLD_BASH ? [] : ['sleep 50 & read -p "a? "']),
  'printf "a? "; cat; echo after',
])('Ctrl-C on a pty gives 130: %s', async (line) => {
  const shell = openShell({ wrap: wrapper });
  await shell.run(line, { pty: true, ...PATIENT });
  expect(await shell.write(1, '\x03', PATIENT)).toMatchObject({
    exitCode: 130,
    output: expect.not.stringMatching('after'),
  });
});

test('a folder that has gone runs no line', async () => {
  const shell = openShell({ wrap: wrapper });
  const top = shell.cwd;
  await shell.run('mkdir -p a/b; cd a/b; rm -r ../../a');
  expect(await shell.run(': >made')).toMatchObject({
    exitCode: null,
    output: expect.stringMatching('no longer exists'),
  });
  expect((await shell.run('pwd; ls')).output).toBe(`${top}\n`);
});

test('the timeout covers a wrapper that never answers', async () => {
  const { exitCode, output } = await openShell({ wrap: () => new Promise(() => {}) }).run('true', {
    timeoutMs: 50,
  });
  expect([exitCode, output]).toEqual([
    null,
    expect.stringMatching('had not answered at the timeout of 50 ms'),
  ]);
});
