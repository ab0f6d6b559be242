const fs = require('node:fs');
const path = require('node:path');
const { text } = require('node:stream/consumers');
const { spawnInJob } = require('spawn-in-job');
const { spawnServer } = require('../../dist/framing/stdio-server');
const { MECHANISMS, WINDOWS, describeIf } = require('../support/platform');
const { scratchFolder } = require('../support/scratch');
const { NODE, run } = require('./support');

const PRINT_ARGUMENTS = 'console.log(JSON.stringify(process.argv.slice(2)))';

/** Writes a batch file beside args.js, in a folder with a space and an accent in its name. */
function batchFile(...lines) {
  const folder = scratchFolder();
  fs.writeFileSync(path.join(folder, 'args.js'), PRINT_ARGUMENTS);
  fs.writeFileSync(path.join(folder, 'tool.cmd'), ['@echo off', ...lines, ''].join('\r\n'));
  return path.join(folder, 'tool.cmd');
}

/** As npm writes them. */
const shim = () => batchFile(`"${NODE}" "%~dp0args.js" %*`);

describeIf(WINDOWS).each(MECHANISMS)('commands under %s', (mechanism) => {
  test.each([0, 2, 7])('a .cmd file gives its output and exit code %i', async (exitCode) => {
    const result = await run(batchFile('echo said', `exit /b ${exitCode}`), [], { mechanism });
    expect(result).toMatchObject({ exitCode, stdout: 'said\r\n', reason: 'exit', leftovers: [] });
  });

  test('an exit code keeps all of its 32 bits', async () => {
    expect((await run('exit -1073741819', [], { mechanism, shell: true })).exitCode).toBe(0xc0000005);
  });

  test('& and | in a shell line work as written', async () => {
    const line = `echo one& echo two| "${NODE}" -p "fs.readFileSync(0, 'utf8').trim().toUpperCase()"`;
    expect((await run(line, [], { mechanism, shell: true })).stdout).toBe('one\r\nTWO\n');
  });

  test('a shell line may start with a quoted path and go on with a quoted argument', async () => {
    const { stdout } = await run(`"${shim()}" "two words" plain`, [], { mechanism, shell: true });
    expect(JSON.parse(stdout)).toEqual(['two words', 'plain']);
  });

  test('Unicode on stdin arrives byte for byte through the shell', async () => {
    const input = Buffer.from('\ufeff{"é":"日本語 😀"}\r\n\n\x1a\0end');
    const line = `"${NODE}" -p "fs.readFileSync(0).toString('hex')"`;
    expect((await run(line, [], { mechanism, shell: true, input })).stdout.trim()).toBe(
      input.toString('hex'),
    );
  });

  test('arguments, variables and the directory reach a program unchanged', async () => {
    const cwd = scratchFolder();
    const args = ['', 'a b', 'q"q', 'end\\', 'a b\\', '\\"', 'line\nbreak', '%PATH%', '日本語 😀'];
    const code =
      'JSON.stringify([process.argv.slice(1), process.env.GRÜSSE, process.cwd(), !!process.env.SystemRoot])';
    const { stdout } = await run(NODE, ['-p', code, ...args], { mechanism, cwd, env: { GRÜSSE: '😀=é' } });
    expect(JSON.parse(stdout)).toEqual([args, '😀=é', cwd, true]);
  });

  test('arguments to a .cmd file stay text', async () => {
    const args = [
      'a b',
      '',
      'a&echo x',
      'a|b',
      '<i>',
      '(^)',
      '!OS!',
      'q"&echo "x',
      'end\\',
      'a,b;c=d',
      '日本語',
    ];
    expect(JSON.parse((await run(shim(), args, { mechanism })).stdout)).toEqual(args);
  });

  test('a .cmd file can compare a plain argument as it is written', async () => {
    const file = batchFile('IF [%1]==[activate] (echo same) ELSE (echo other)');
    expect((await run(file, ['activate'], { mechanism })).stdout.trim()).toBe('same');
  });

  test("a variable's name in an argument to a .cmd file is not expanded", async () => {
    const args = ['%OS%', '100%'];
    expect(JSON.parse((await run(shim(), args, { mechanism })).stdout)).toEqual(args);
  });

  test('an argument that cmd.exe would run as a second line is refused', () => {
    expect(() => spawnInJob(shim(), ['a\necho x'], { mechanism })).toThrow(/line breaks/);
  });

  test('npx is found on PATH by its bare name', async () => {
    const result = await run('npx', ['--version'], { mechanism });
    expect(result).toMatchObject({ exitCode: 0, stdout: expect.stringMatching(/^\d+\.\d+\.\d+\r?$/m) });
  });

  test.each(['script', 'tool'])('a server starts from a #! script and from a shim: %s', async (name) => {
    const cwd = path.dirname(shim());
    fs.writeFileSync(path.join(cwd, 'script'), `#!/usr/bin/env node\r\n${PRINT_ARGUMENTS}`);
    const args = ['a b', 'q"&x', '%OS%'];
    const job = spawnServer(name, args, { mechanism, cwd });
    expect(JSON.parse(await text(job.child.stdout))).toEqual(args);
  });

  test('a missing command and a missing directory are failed spawns that say which', async () => {
    const { error } = await run('no-such-program', [], { mechanism });
    expect(error).toMatchObject({ code: 'ENOENT', path: 'no-such-program' });
    const cwd = path.join(scratchFolder(), 'missing');
    expect((await run(NODE, ['-v'], { mechanism, cwd })).error).toMatchObject({ code: 'ENOENT', cwd });
  });
});
