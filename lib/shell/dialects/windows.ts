// PowerShell and cmd. Each gets the line in a file, past the quoting of a Windows command line.
import type { Dialect, Snapshot } from './dialect';

export function powerShellDialect(file: string): Dialect {
  return {
    terminator: '\0\0',
    parse: (record) => snapshotOf(record.split('\0')),
    invoke(line, files, onPty) {
      const literal = (text: string): string => `'${text.replace(/['‘’‚‛]/g, '$&$&')}'`;
      const outcome = '\n$__job_ok = $?';
      const script = [
        '$__job_save = { $__job_rows = @($ExecutionContext.SessionState.Path.CurrentFileSystemLocation.ProviderPath)',
        "$__job_rows += [Environment]::GetEnvironmentVariables().GetEnumerator() | ForEach-Object { $_.Key + '=' + $_.Value }",
        `[IO.File]::AppendAllText(${literal(files.state)}, ($__job_rows -join [char]0) + [char]0 + [char]0) }`,
        '[Console]::OutputEncoding = $OutputEncoding = [Text.UTF8Encoding]::new($false)',
        "$ProgressPreference = 'SilentlyContinue'",
        '$__job_ok = $true',
        ...(files.recordsStart ? ['& $__job_save'] : []),
        // `finally` also runs at `exit`. Without Out-Default, `exit` would drop a table that is still being laid out.
        `try { . ([ScriptBlock]::Create([IO.File]::ReadAllText(${literal(files.add('.line', line + outcome))}))) | Out-Default } finally { & $__job_save }`,
        'if ($__job_ok) { exit 0 } elseif ($LASTEXITCODE) { exit $LASTEXITCODE } else { exit 1 }',
      ].join('; ');
      return {
        file,
        args: ['-NoLogo', '-NoProfile', ...(onPty ? [] : ['-NonInteractive']), '-Command', script],
      };
    },
  };
}

/** The line is a batch file. A plain `exit` ends cmd at once, so only `exit /b` lets its state carry over. */
export function cmdDialect(file: string): Dialect {
  const end = '--spawn-in-job--';
  const save = `(cd& set& echo ${end})>>"%~dpn0"`;
  return {
    terminator: `${end}\r\n`,
    parse: (record) => snapshotOf(record.split('\r\n')),
    invoke(line, files) {
      const wrapper = [
        '@echo off',
        'chcp 65001 >nul',
        files.recordsStart ? save : '',
        'call "%~dpn0.line.cmd"',
        `${save}& exit %errorlevel%`,
        '',
      ];
      files.add('.line.cmd', `${line.replace(/\r?\n/g, '\r\n')}\r\n`);
      return {
        file,
        args: ['/D', '/S', '/C', `""${files.add('.cmd', wrapper.join('\r\n'))}""`],
        verbatim: true,
      };
    },
  };
}

function snapshotOf([cwd = '', ...rows]: string[]): Snapshot {
  const pairs = rows.map((row) => /^([^=]+)=(.*)$/s.exec(row)).filter((found) => found !== null);
  return { cwd, env: new Map(pairs.map(([, name, value]) => [name!, value!])) };
}
