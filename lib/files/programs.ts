// @part each
import { accessSync, constants, lstatSync, statSync } from '../node-internals/fs';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import { WINDOWS } from '../support/runtime';

/** Whether `path` can be run: it is no folder, and has the permission. */
export function isProgram(path: string): boolean {
  try {
    // The Store's aliases, such as its python.exe, are links that run but cannot be followed.
    if (WINDOWS) return lstatSync(path, { throwIfNoEntry: false })?.isDirectory() === false;
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** Relative ones are left out. */
export const foldersOf = (path: string): string[] =>
  path.split(delimiter).filter((folder) => isAbsolute(folder));

/** The first bash on `path`, or in the system's own folders. Agents write for it, and `sh` misreads some of that. */
export function findBash(path = ''): string | undefined {
  const folders = [...foldersOf(path), '/bin', '/usr/bin'];
  return folders.map((folder) => join(folder, 'bash')).find(isProgram);
}

/** The bash.exe on Windows' own PATH starts WSL, whose processes no job can hold. */
export function findGitBash(path = ''): string | undefined {
  const { ProgramFiles, LOCALAPPDATA } = process.env;
  const withGit = foldersOf(path).find((folder) => isProgram(join(folder, 'git.exe')));
  const homes = [
    withGit && dirname(withGit),
    ProgramFiles && join(ProgramFiles, 'Git'),
    LOCALAPPDATA && join(LOCALAPPDATA, 'Programs', 'Git'),
  ];
  return homes.map((home) => home && join(home, 'bin', 'bash.exe')).find((file) => file && isProgram(file));
}
