const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const fc = require('fast-check');
const { findTool, needsTools } = require('../support/needs');
const { HAS_PROC, describeIf, testIf } = require('../support/platform');
const { OLD_BASH, PATIENT, openShell, quote } = require('./support');

const ENDINGS = [
  'true',
  'exit 3',
  'set -e; false; echo not reached',
  'trap "echo bye \\$?" EXIT; false',
  'trap - EXIT',
  'ulimit -f 0; echo done',
  'exec >/dev/null 2>&1 <&- 3>&- 4>&- 9>&-',
  'set -Cu; IFS=x; PATH=/nowhere; pwd() { :; }; printf() { :; }',
  '(cd /; export KEPT=no; exit 1); echo "$# $?" # a comment',
];
const BASH_ENDINGS = [
  'f() { trap "echo returned" RETURN; g; echo last; }; g() { :; }; f',
  'trap : INT; echo a b; echo $_; false | true; echo ${PIPESTATUS[@]}',
  'set -o posix',
  ...(OLD_BASH ? [] : ['echo a\nno-such-program\necho $LINENO']),
  'trap -p DEBUG; exec 3>own; echo mine >&3; cat own',
];
/** They leave the shell without running its EXIT trap, and would end a real one. */
const ESCAPES = ['exec true', 'trap "" EXIT; exit'];

for (const [name, endings] of [
  ['bash', [...ENDINGS, ...BASH_ENDINGS]],
  ['zsh', ENDINGS],
  ['dash', ENDINGS],
]) {
  describeIf(needsTools(name))(`in ${name}`, () => {
    test.each(endings)('the state carries over, and the line acts as under -c: %s', async (ending) => {
      const shell = openShell({ shell: name, env: { ...process.env, GONE: '1' } });
      const folder = path.join(shell.cwd, 'a b');
      fs.mkdirSync(folder);
      const line = `cd 'a b'; export KEPT=yes; unset GONE; LOCAL=1; ${ending}`;
      const real = spawnSync('sh', ['-c', `exec ${name} -c "$0" 2>&1`, line], {
        cwd: shell.cwd,
        encoding: 'utf8',
      });
      expect(await shell.run(line)).toMatchObject({ exitCode: real.status, output: real.stdout });
      expect(shell.cwd).toBe(folder);
      expect((await shell.run('echo "$KEPT,$GONE,$LOCAL,$PWD"')).output).toBe(`yes,,1,${folder}\n`);
    });

    test.each(['C', 'C.UTF-8'])('any value carries over as it is, with LC_ALL=%s', async (LC_ALL) => {
      const shell = openShell({ shell: name, env: { ...process.env, LC_ALL } });
      const unit = fc.constantFrom(...Array.from('a é😀\n\r\t\x01\x1b\'"\\$`=(!#'), '\nexport B=');
      const values = fc.sample(fc.string({ unit, minLength: 1 }), { seed: 1, numRuns: 60 });
      await shell.run(values.map((value, index) => `export V${index}=${quote(value)}`).join('\n'));
      await shell.run(`printf '%s\\0' ${values.map((_, index) => `"$V${index}"`).join(' ')} >seen`);
      expect(fs.readFileSync(path.join(shell.cwd, 'seen'), 'utf8').split('\0')).toEqual([...values, '']);
    });

    test.each([false, true])('`%1` and `%2` are the first jobs of the line (pty: %s)', async (pty) => {
      const line = 'sleep 50 & sleep 50 & sleep 0.1; kill -9 %1 %2; wait; echo after';
      // Without job control, dash cannot signal a job by its number.
      const reply = await openShell({ shell: name }).run(line, { pty: pty || name === 'dash' });
      expect(reply).toMatchObject({ exitCode: 0, output: expect.stringMatching('after'), background: [] });
    });

    test('a line too long for an argument arrives whole', async () => {
      const { output } = await openShell({ shell: name }).run(`wc -c <<'END'\n${'$x'.repeat(200_000)}\nEND`);
      expect(output.trim()).toBe('400001');
    });

    test('on a pty the state carries over, and background work lives', async () => {
      const shell = openShell({ shell: name });
      const line = 'export A=1; (until [ -e go ]; do sleep 0.02; done; echo alive) & exit 3';
      const notice = name === 'zsh' ? expect.stringMatching(/^\[\d\] \d+\n$/) : '';
      expect(await shell.run(line, { pty: true })).toMatchObject({ exitCode: 3, output: notice });
      expect((await shell.run('echo $A; : >go')).output).toBe('1\n');
      expect((await shell.read(1, PATIENT)).output).toBe('alive\n');
    });
  });
}

testIf(findTool('pwsh'))('in PowerShell the state carries over, with the exit code', async () => {
  const shell = openShell({ shell: 'pwsh' });
  expect(await shell.run('cd /; $env:A = "é\'`n"; "said"; exit 3')).toMatchObject({
    exitCode: 3,
    output: 'said\n',
  });
  expect(await shell.run('"$env:A$PWD"; sh -c "exit 4"')).toMatchObject({ exitCode: 4, output: "é'\n/\n" });
});

describeIf(needsTools('zsh')).each(['bash', 'zsh'])('in %s, a line that is cut short', (name) => {
  test('within a function leaves its folder, and no local variable', async () => {
    const shell = openShell({ shell: name });
    await shell.run(`A=outer; f() { local A=inner; ${name === 'zsh' ? ': ${1:?usage}' : 'exit 2'}; }`);
    expect((await shell.run('cd /; MODE=x f')).output).toMatch(
      OLD_BASH && name === 'bash' ? /^$/ : 'within a function',
    );
    expect((await shell.run('echo $A $MODE $PWD')).output).toBe('outer /\n');
  });

  test('by Ctrl-C leaves its state, but for the IFS of `read`', async () => {
    const shell = openShell({ shell: name });
    await shell.run('cd /; A=1; printf "a? "; IFS= read a', { interactive: true, ...PATIENT });
    await shell.write(1, '\x03', PATIENT);
    expect((await shell.run('printf "<%s>" $(echo $A $PWD)')).output).toBe('<1></>');
  });
});

test('a syntax error and `set -x` show nothing but the line', async () => {
  const shell = openShell();
  expect(await shell.run('echo (')).toMatchObject({
    exitCode: OLD_BASH ? 1 : 2,
    output: expect.stringMatching(/`echo \('\n$/),
  });
  expect((await shell.run('set -x; trap : INT; echo a')).output).toMatch(/^\++ trap : INT\n\++ echo a\na\n$/);
});

test('of lines in parallel each brings only its own changes, and the one started later wins', async () => {
  const shell = openShell();
  const go = path.join(shell.cwd, 'go');
  const slow = shell.run(`export A=slow B=slow; cd /usr; until [ -e ${quote(go)} ]; do sleep 0.02; done`);
  await shell.run('export B=quick C=quick; cd /');
  fs.writeFileSync(go, '');
  await slow;
  expect((await shell.run('echo $A $B $C $PWD')).output).toBe('slow quick quick /\n');
});

test('a folder that has gone runs no line, and the shell goes on above it', async () => {
  const shell = openShell();
  const top = shell.cwd;
  await shell.run('mkdir -p a/b; cd a/b; rm -r ../../a');
  const { state, exitCode, output } = await shell.run(': >made');
  expect([state, exitCode, output]).toEqual([
    'exited',
    null,
    expect.stringContaining(`${top}/a/b no longer exists`),
  ]);
  expect((await shell.run('pwd; ls')).output).toBe(`${top}\n`);
});

test('a linked folder keeps its name, and `cd -` goes back', async () => {
  const shell = openShell();
  const top = shell.cwd;
  await shell.run('mkdir real; ln -s real link; cd link');
  expect((await shell.run('pwd; cd -')).output).toBe(`${top}/link\n${top}\n`);
});

test('no export can wedge the next line', async () => {
  const shell = openShell();
  const { output } = await shell.run('set -e; export SHELLOPTS PATH=/nowhere BIG=$(printf %0200000d 0)');
  expect(output).toMatch('BIG is too large');
  expect((await shell.run('false; echo "$PATH$BIG"')).output).toBe('/nowhere\n');
});

test.each(ESCAPES)('a line whose state is lost says so: %s', async (line) => {
  expect((await openShell().run(`cd /; ${line}`)).output).toMatch('do not carry over');
});

test('megabytes in a variable cost that variable alone, if it is exported', async () => {
  const shell = openShell();
  fs.writeFileSync(path.join(shell.cwd, 'big.json'), '{"a":"b"},'.repeat(300_000));
  const { output } = await shell.run('export DATA="$(cat big.json)" SMALL=1; cd /');
  expect(output).toMatch('DATA is too large');
  expect((await shell.run('echo ${#DATA} $SMALL $PWD')).output).toBe('0 1 /\n');
  await shell.run('PLAIN=$(printf %0300000d 0)');
  expect((await shell.run('echo ${#PLAIN}')).output).toBe('300000\n');
});

test('functions, aliases, arrays, the umask and `$?` carry over, and `set -e` and traps do not', async () => {
  const shell = openShell();
  await shell.run(
    'f() { echo "$1"; }; alias a=f; list=(x "y z"); umask 027; trap "echo trapped" ERR; set -eu; (exit 3) && :',
  );
  expect((await shell.run('a "$? ${list[1]}$none"; false; umask')).output).toBe('3 y z\n0027\n');
});

test('`set -o posix` lasts for one line, and so wedges no function', async () => {
  const shell = openShell();
  await shell.run('my-tool() { echo works; }; set -o posix');
  for (let line = 0; line < 3; line++) expect((await shell.run('my-tool')).output).toBe('works\n');
});

test('a line that was answered as running changes nothing once a later one has started', async () => {
  const shell = openShell();
  const top = shell.cwd;
  const line = 'cd /; read';
  await shell.run(line, { interactive: true, waitMs: 0 });
  await shell.run('true');
  expect((await shell.write(1, '\n', PATIENT)).output).toMatch('since a later line has started');
  expect(shell.cwd).toBe(top);
  await shell.run(line, { interactive: true, waitMs: 0 });
  expect([(await shell.write(3, '\n', PATIENT)).output, shell.cwd]).toEqual(['', '/']);
});

test("a line's own cwd and env last for that line", async () => {
  const shell = openShell({ env: { PATH: process.env.PATH, GONE: '1' } });
  const top = shell.cwd;
  await shell.run('mkdir sub; export A=shell');
  const own = { cwd: 'sub', env: { A: "it's $own", GONE: undefined, 'odd.name': 'é', UID: '77' } };
  const { output } = await shell.run('pwd; printenv A odd.name UID GONE; cd /; B=kept', own);
  expect(output).toBe(`${top}/sub\nit's $own\né\n77\n`);
  expect((await shell.run('echo $PWD $A $GONE $B')).output).toBe(`${top} shell 1 kept\n`);
  expect(await shell.run(': >made', { cwd: 'absent' })).toMatchObject({
    exitCode: null,
    output: expect.stringMatching('absent no longer'),
  });
});

test('`env` has what a program would get', async () => {
  const shell = openShell({ env: { PATH: process.env.PATH, GONE: '1', HIDDEN: '1' } });
  await shell.run(String.raw`export A=$'é\n"\\$\t' LIST=(a); PLAIN=1; unset GONE; export -n HIDDEN`);
  expect(shell.env).toMatchObject({ A: 'é\n"\\$\t', PATH: process.env.PATH, PWD: shell.cwd });
  expect(['GONE', 'HIDDEN', 'PLAIN', 'LIST'].filter((name) => name in shell.env)).toEqual([]);
});

testIf(HAS_PROC)('neither the line nor the state is in any arguments, and no file holds them', async () => {
  const shell = openShell();
  await shell.run('export TOKEN=hush-hush');
  for (const pty of [false, true]) {
    const { output } = await shell.run(
      'cat /proc/$$/cmdline /proc/$PPID/cmdline | tr "\\0" " "; ls -l /proc/$$/fd/ # hush',
      { pty },
    );
    expect(output).toMatch('bash');
    expect(output).not.toMatch(/hush|cmdline|spawn-in-job-shell/);
  }
});

describe('save and restore', () => {
  test('a new shell goes on with the state and the ids', async () => {
    const first = openShell();
    await first.run(
      String.raw`mkdir a; cd a; f() { printf %s "$RAW" | od -An -tx1; }; RAW=$'\xff'; export B=1`,
    );
    await first.run('false');
    const second = openShell({ restore: JSON.parse(JSON.stringify(first.save())) });
    expect([second.cwd, second.env.B]).toEqual([first.cwd, '1']);
    expect(await second.run('echo $? $(f)')).toMatchObject({ id: 3, output: '1 ff\n' });
    await expect(second.read(2)).rejects.toMatchObject({ code: 'ERR_NO_SUCH_TASK' });
  });

  test('a recorded state of version 1 opens', async () => {
    const shell = openShell({ restore: require('./saved-1.json') });
    expect(await shell.run('echo $PWD $A; greet; hi; cd -')).toMatchObject({
      id: 2,
      output: '/usr é\nhello\nhello\n/\n',
    });
  });

  test('a function that the shell cannot read back costs one remark, and no other function', async () => {
    const changes = [
      ['fbad', 'bad () {\n | x\n}\n'],
      ['fgood', 'good () { echo good; }\n'],
    ];
    const shell = openShell({ restore: { ...openShell().save(), changes } });
    expect((await shell.run('good')).output).toMatch(/^good\n\[The function bad was lost.*\n$/);
    expect((await shell.run('good')).output).toBe('good\n');
  });

  test('a state that is damaged, newer, or from another shell or a sandbox is refused', () => {
    const saved = openShell().save();
    for (const [restore, message] of [
      ['text', /^restore must be an object from save/],
      [{ ...saved, version: 2 }, /^restore.version must be 1/],
      [{ ...saved, changes: [['vA', 1]] }, /a damaged one/],
      [{ ...saved, shell: 'zsh' }, /^restore must be the state of bash/],
      [openShell({ wrap: (command) => command }).save(), /^wrap must be given/],
    ])
      expect(() => openShell({ restore })).toThrow(message);
  });
});
