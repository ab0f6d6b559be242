// What can be shown of Windows' shells on any system. test/windows runs cmd, and test/sessions compares PowerShell.
const fs = require('node:fs');
const path = require('node:path');
const { withCalls } = require('../../dist/shell/dialects/batch');
const { findTool } = require('../support/needs');
const { scratchFolder } = require('../support/scratch');
const { openShell } = require('./support');

function standIn(name, script) {
  const file = path.join(scratchFolder(), name);
  fs.writeFileSync(file, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return file;
}

// » is where `call` goes, and «…› is a command that is called in a file of its own.
test.each([
  '»npm ci && »npm test || exit /b 1',
  '@»npm ci >log 2>&1 & git status | »prettier',
  '  »"C:\\my tools\\x.cmd" a & «%DIR%\\y.bat › & %TOOL% b & other.exe c',
  'if not exist "a b" »npm ci',
  'if /i "%A%"=="b" (»npm ci) else (»yarn)',
  'if errorlevel 1 (\n  »npm ci\n) else »yarn',
  'if %N% GEQ 2 if defined A »npm ci',
  'for /f "tokens=*" %%i in (\'dir /b\') do »npx tool %%i',
  '>log 2>&1 »npm ci',
  'if exist a («npm i "react@^18"› ) else «npm view a%%20b› ',
  'for /f "tokens=1,2" %%a in (list) do »npm i %%~nb',
  ':sub\n»npm i %~1',
  'echo "a & npm" ^& npm (not one)',
  'git commit ^\n  amend',
  'rem a & npm\n:: b & npm\n:label\ncall npm ci\necho.\ncd..\nD:',
  'echo "open & npm',
])('cmd calls what may be a batch file: %s', (marked) => {
  const around = { isProgram: (name) => name === 'git', setApart: (command) => `<${command}>` };
  const line = `${marked.replace(/[»«]|› /g, '')}\necho end`;
  expect(withCalls(line, around)).toBe(
    `${marked.replaceAll('»', 'call ').replaceAll('«', 'call <').replaceAll('›', '>')}\necho end`,
  );
});

test("Windows PowerShell may run scripts, and does not get PowerShell 7's modules", async () => {
  const store = scratchFolder();
  fs.writeFileSync(path.join(store, 'pwsh.dll'), '');
  const own = 'C:\\Program Files\\WindowsPowerShell\\Modules';
  const PSModulePath = `C:\\Program Files\\PowerShell\\Modules;${store}/Modules;${own}`;
  const shell = standIn('powershell', 'printf "%s\\n" "$PSExecutionPolicyPreference $PSModulePath"');
  const firstRow = async (env) => (await openShell({ shell, env }).run('npm')).output.split('\n')[0];
  expect(await firstRow({ PSModulePath })).toBe(`RemoteSigned ${own}`);
  expect(await firstRow({ PSExecutionPolicyPreference: 'AllSigned' })).toBe('AllSigned ');
});

test("a bash that puts folders before PATH at each start, as Git's does, neither shadows nor grows a carried PATH", async () => {
  const bash = standIn('bash', `PATH=/mingw64/bin:$PATH exec ${findTool('bash')} "$@"`);
  const shell = openShell({ shell: bash, env: { PATH: '/usr/bin:/bin' } });
  await shell.run('PATH=/venv:$PATH');
  await shell.run('PATH=/nvm:$PATH');
  expect((await shell.run('echo $PATH')).output).toBe('/nvm:/venv:/mingw64/bin:/usr/bin:/bin\n');
});
