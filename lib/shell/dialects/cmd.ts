// @part cmd
import { basename } from 'node:path';
import { findProgram } from '../../backends/windows/look-up';
import { childEnvironment } from '../../framing/layered-environment';
import { toText } from '../bytes';
import { withCalls } from './batch';
import type { FileDialect } from './dialect';
import { environmentOf, snapshotOf, VARIABLES } from './environment';

/** The line is a batch file. A plain `exit` ends cmd at once, so only `exit /b` lets its state carry over. */
export function cmdDialect(file: string, firstEnv: NodeJS.ProcessEnv): FileDialect {
  const end = '--spawn-in-job--';
  const save = `(cd& set& echo ${end})>>"%~dpn0"`;
  return {
    ...VARIABLES,
    name: 'cmd',
    transport: 'files',
    terminator: `${end}\r\n`,
    parse: (record) => snapshotOf(record.split('\r\n')),
    invoke({ line, cwd, changes, recordsStart }, files) {
      const env = environmentOf(changes);
      const place = { cwd: toText(cwd), env: childEnvironment(firstEnv, env, []) };
      const isProgram = (name: string): boolean =>
        /\.(?:exe|com)$/i.test(findProgram({ ...place, file: name }) ?? '');
      let count = 0;
      const setApart = (rows: string): string => {
        const ending = `.${count++}.cmd`;
        files.add(ending, `${rows.replaceAll('\n', '\r\n')}\r\n`);
        return `"%~dp0${basename(files.state)}${ending}"`;
      };
      const wrapper = [
        '@echo off',
        'chcp 65001 >nul',
        recordsStart ? save : '',
        `call ${setApart(withCalls(line.replaceAll('\r\n', '\n'), { isProgram, setApart }))}`,
        `${save}& exit %errorlevel%`,
        '',
      ];
      return {
        file,
        args: ['/D', '/S', '/C', `""${files.add('.cmd', wrapper.join('\r\n'))}""`],
        verbatim: true,
        env,
      };
    },
  };
}
