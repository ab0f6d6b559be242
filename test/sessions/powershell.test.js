// The judge is `pwsh -Command`.
const { spawnSync } = require('node:child_process');
const { stripVTControlCharacters } = require('node:util');
const { PATIENT, openShell } = require('../shell/support');
const { needsTools } = require('../support/needs');
const { describeIf } = require('../support/platform');

const SCRIPT = 'exec pwsh -NoLogo -NoProfile -NonInteractive -Command "$0" 2>&1';
const rowsOf = (text) =>
  stripVTControlCharacters(text)
    .split('\n')
    .map((row) => row.trimEnd())
    .filter(Boolean);

describeIf(needsTools('pwsh'))('PowerShell', () => {
  test.each([
    'no-such-program',
    'no-such-program; "after"',
    '"before"; 1/0; "after"',
    '[int]::Parse("x")',
    'Get-Item nothing',
    'Get-Item nothing -ErrorAction Stop; "after"',
    '$ErrorActionPreference = "Stop"; no-such-program; "after"',
    'try { no-such-program } catch { "caught" }',
    'sh -c "exit 4"; "after" # a remark',
    'sh -c "exit 4" && "no" || "yes"',
    'using namespace System.IO\n[Path]::GetExtension("a.é")',
    '[pscustomobject]@{ a = 1; b = "two" }',
  ])('%s', async (line) => {
    const shell = openShell({ shell: 'pwsh' });
    const ours = await shell.run(line, PATIENT);
    const real = spawnSync('sh', ['-c', SCRIPT, line], {
      cwd: shell.cwd,
      encoding: 'utf8',
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    expect([ours.exitCode, rowsOf(ours.output)]).toEqual([real.status, rowsOf(real.stdout)]);
  });

  test.each(['if (', '"a" |'])('%s is a syntax error', async (line) => {
    const { exitCode, output } = await openShell({ shell: 'pwsh' }).run(line, PATIENT);
    expect([exitCode, output]).toEqual([1, expect.stringContaining(`1 |  ${line}\n`)]);
  });

  test('PATH stays as a line has left it', async () => {
    const shell = openShell({ shell: 'pwsh' });
    const { output } = await shell.run('$env:PATH = "/venv:$env:PATH"; $env:PATH', PATIENT);
    expect((await shell.run('$env:PATH', PATIENT)).output).toBe(output);
  });

  test('an interactive line can ask', async () => {
    const shell = openShell({ shell: 'pwsh' });
    const { id } = await shell.run('"hi " + (Read-Host Name)', {
      ...PATIENT,
      interactive: true,
      until: 'Name:',
    });
    expect((await shell.write(id, 'you\n', { ...PATIENT, until: 'hi' })).output).toContain('hi you');
  });

  test('the state carries over a throw', async () => {
    const shell = openShell({ shell: 'pwsh' });
    expect((await shell.run('cd /usr; $env:A = "kept"; throw "no"', PATIENT)).exitCode).toBe(1);
    expect([shell.cwd, shell.env.A]).toEqual(['/usr', 'kept']);
  });
});
