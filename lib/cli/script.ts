// The system says "not found" of a script that is there, when it is the interpreter that it cannot find.
import { closeSync, existsSync, openSync, readSync, statSync } from '../node-internals/fs';
import { delimiter, join } from 'node:path';

/** More of a first line than any system reads. */
const LINE_BYTES = 512;

/** What is wrong with the `#!` line of the script that `command` names, if it is one and anything is. */
export function scriptFault(command: string): string | undefined {
  const line = process.platform === 'win32' ? undefined : /^#!([^\n]*)\n/.exec(startOf(command))?.[1];
  if (line === undefined) return undefined;
  if (line.endsWith('\r')) {
    return 'its #! line ends in CRLF, and the system takes the CR for part of it; save the script with LF line endings';
  }
  const [interpreter = ''] = line.trim().split(/[ \t]/);
  return existsSync(interpreter) ? undefined : `its interpreter ${interpreter} was not found`;
}

function startOf(command: string): string {
  const folders = command.includes('/') ? [''] : (process.env.PATH ?? '').split(delimiter);
  for (const path of folders.map((folder) => join(folder, command))) {
    try {
      const stats = statSync(path);
      if (stats.isFile() && stats.mode & 0o111) return readStart(path);
    } catch {
      // The system looks further too.
    }
  }
  return '';
}

function readStart(path: string): string {
  const bytes = Buffer.alloc(LINE_BYTES);
  const fd = openSync(path, 'r');
  try {
    return bytes.toString('utf8', 0, readSync(fd, bytes));
  } finally {
    closeSync(fd);
  }
}
