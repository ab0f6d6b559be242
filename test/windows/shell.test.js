const fs = require('node:fs');
const path = require('node:path');
const { openShell } = require('../shell/support');
const { WINDOWS, describeIf } = require('../support/platform');
const { isRunning } = require('../support/processes');

describeIf(WINDOWS)('the shell, with cmd', () => {
  test('the folder and variables carry over, with the exit code', async () => {
    const shell = openShell({ shell: 'cmd' });
    const folder = path.join(shell.cwd, 'a b');
    fs.mkdirSync(folder);
    const reply = await shell.run('cd "a b"\nset KEPT=yes\necho said\nexit /b 3');
    expect(reply).toMatchObject({ state: 'exited', exitCode: 3, output: 'said\n' });
    expect([shell.cwd, (await shell.run('echo %KEPT%')).output]).toEqual([folder, 'yes\n']);
  });

  test('the rows after a batch file run, and a program gets its arguments as written', async () => {
    const shell = openShell({ shell: 'cmd' });
    fs.mkdirSync(path.join(shell.cwd, 'app'));
    fs.writeFileSync(path.join(shell.cwd, 'app', 'tool.cmd'), '@echo tool %1\r\n@exit /b %2\r\n');
    const rows = [
      'cd app',
      'tool one 0',
      'if exist tool.cmd tool two 0',
      'for %%i in (three) do tool %%i 0',
      'node -p process.argv[1] "a%%20b^c"',
      'tool "50%%20" 0',
      'tool four 5 || exit /b 7',
      'echo never',
    ];
    expect(await shell.run(rows.join('\n'))).toMatchObject({
      exitCode: 7,
      output: 'tool one\ntool two\ntool three\na%20b^c\ntool "50%20"\ntool four\n',
    });
  });

  test('a slow line runs on until it is stopped', async () => {
    const shell = openShell({ shell: 'cmd' });
    const line = `"${process.execPath}" -e "console.log(process.pid); setTimeout(() => {}, 50000)"`;
    const { id, state, output } = await shell.run(line, { until: '\n' });
    expect([state, isRunning(Number(output))]).toEqual(['running', true]);
    await shell.stop(id);
    expect(isRunning(Number(output))).toBe(false);
  });
});
