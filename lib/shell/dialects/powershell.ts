// @part powershell
import { windowsPowerShellVariables } from '../../framing/powershell';
import type { FileDialect } from './dialect';
import { environmentOf, snapshotOf, VARIABLES } from './environment';

const literal = (text: string): string => `'${text.replace(/['‘’‚‛]/g, '$&$&')}'`;

/** The line is in a file, past the quoting of a Windows command line. It runs as under `pwsh -Command`. */
export function powerShellDialect(file: string, firstEnv: NodeJS.ProcessEnv): FileDialect {
  const variables = windowsPowerShellVariables(file, firstEnv);
  return {
    ...VARIABLES,
    name: 'powershell',
    transport: 'files',
    terminator: '\0\0',
    parse: (record) => snapshotOf(record.split('\0')),
    invoke({ line, changes, recordsStart }, files, hasInput) {
      const changed = environmentOf(changes);
      const path = Object.entries(changed).find(([name]) => /^PATH$/i.test(name));
      const script = [
        '$__job_save = { $rows = @($ExecutionContext.SessionState.Path.CurrentFileSystemLocation.ProviderPath)',
        "foreach ($row in [Environment]::GetEnvironmentVariables().GetEnumerator()) { $rows += $row.Key + '=' + $row.Value }",
        `[IO.File]::AppendAllText(${literal(files.state)}, ($rows -join [char]0) + [char]0 + [char]0) }`,
        '[Console]::OutputEncoding = $OutputEncoding = [Text.UTF8Encoding]::new($false)',
        "$ProgressPreference = 'SilentlyContinue'",
        // PowerShell puts its own folder before PATH at each start.
        ...(path?.[1] ? [`\${env:${path[0]}} = $env:__job_path; $env:__job_path = $null`] : []),
        ...(recordsStart ? ['& $__job_save'] : []),
        // For `exit` and `throw`. Inside a `try`, an error such as an unknown command would end the whole line.
        'Register-EngineEvent PowerShell.Exiting -SupportEvent -Action $__job_save',
        `$__job_line = [IO.File]::ReadAllText(${literal(files.add('.line', line))})`,
        // The line is parsed alone first, since what is put after it could complete it.
        '$__job_errors = $null; $null = [Management.Automation.Language.Parser]::ParseInput($__job_line, [ref]$null, [ref]$__job_errors)',
        'if ($__job_errors) { throw [Management.Automation.ParseException]::new($__job_errors) }',
        '$__job_ok = $true',
        // Without Out-Default, `exit` would drop a table that is still being laid out.
        ". ([ScriptBlock]::Create($__job_line + [char]10 + [char]10 + '$__job_ok = $?')) | Out-Default",
        '& $__job_save',
        'if ($__job_ok) { exit 0 } elseif ($LASTEXITCODE) { exit $LASTEXITCODE } else { exit 1 }',
      ].join('; ');
      return {
        file,
        args: ['-NoLogo', '-NoProfile', ...(hasInput ? [] : ['-NonInteractive']), '-Command', script],
        env: { ...variables, ...changed, __job_path: path?.[1] },
      };
    },
  };
}
