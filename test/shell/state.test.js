const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const fc = require('fast-check');
const { findTool, needsTools } = require('../support/needs');
const { describeIf, testIf } = require('../support/platform');
const { PATIENT, openShell, quote } = require('./support');

const ENDINGS = [
  'true',
  'exit 3',
  'set -e; false; echo not reached',
  'trap "echo bye \\$?" EXIT; exit 4',
  'trap "echo bye \\$?" EXIT; false',
  'trap - EXIT',
  'trap "echo bye \\$?" EXIT; set -e; f() { false; }; f',
  'exec >/dev/null 2>&1 <&- 3>&- 4>&- 9>&-',
  'set -Cu; IFS=x; PATH=/nowhere; pwd() { :; }; printf() { :; }',
  '(cd /; export KEPT=no; exit 1); echo "$# $?" # a comment',
];
const BASH_ENDINGS = [
  'f() { builtin trap "echo bye" EXIT; builtin exit 5; }; f',
  'trap "" EXIT; exit',
  'trap - EXIT DEBUG; exit 2',
  'true && exec echo replaced',
  'f() { trap "echo returned" RETURN; g; echo last; }; g() { :; }; f',
  'trap : INT; echo a b; echo $_; false | true; echo ${PIPESTATUS[@]}',
  'for fd in {3..255}; do eval "exec $fd>&-"; done',
  'set -o posix',
  'echo a\nno-such-program\necho $LINENO',
];

for (const [name, endings] of [
  ['bash', [...ENDINGS, ...BASH_ENDINGS]],
  ['zsh', ENDINGS],
  ['dash', ENDINGS.filter((ending) => !/trap.*(exit 4|set -e)/.test(ending))],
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
      expect((await shell.run('echo "$KEPT,$GONE,$LOCAL,$PWD"')).output).toBe(`yes,,,${folder}\n`);
    });

    test.each(['C', 'C.UTF-8'])('any value carries over as it is, with LC_ALL=%s', async (LC_ALL) => {
      const shell = openShell({ shell: name, env: { ...process.env, LC_ALL } });
      const unit = fc.constantFrom(...Array.from('a é😀\n\r\t\x01\x1b\'"\\$`=(!#'), '\nexport B=');
      const values = fc.sample(fc.string({ unit, minLength: 1 }), { seed: 1, numRuns: 60 });
      await shell.run(values.map((value, index) => `export V${index}=${quote(value)}`).join('\n'));
      await shell.run(`printf '%s\\0' ${values.map((_, index) => `"$V${index}"`).join(' ')} >seen`);
      expect(fs.readFileSync(path.join(shell.cwd, 'seen'), 'utf8').split('\0')).toEqual([...values, '']);
    });

    test('a line too long for an argument arrives whole', async () => {
      const { output } = await openShell({ shell: name }).run(`wc -c <<'END'\n${'$x'.repeat(200_000)}\nEND`);
      expect(output.trim()).toBe('400001');
    });

    test('on a pty the state carries over, and background work lives', async () => {
      const shell = openShell({ shell: name });
      const line = 'export A=1; (until [ -e go ]; do sleep 0.02; done; echo alive) & exit 3';
      expect(await shell.run(line, { pty: true })).toMatchObject({ exitCode: 3, output: '' });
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

test('a syntax error and `set -x` show nothing but the line', async () => {
  const shell = openShell();
  expect(await shell.run('echo (')).toMatchObject({
    exitCode: 2,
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

testIf(findTool('zsh'))('a line whose state is lost says so', async () => {
  const shell = openShell({ shell: 'zsh' });
  for (const line of ['cd /; exec true', 'exec true'])
    expect((await shell.run(line)).output).toMatch('do not carry over');
});
