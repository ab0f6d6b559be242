import { delimiter, dirname, join, resolve } from 'node:path';
import type { Command } from '../backends/command';
import { variable } from '../backends/windows/environment';
import { WINDOWS } from '../support/runtime';

/** Where a command is looked for when there is no PATH. */
const POSIX_DEFAULT = '/usr/bin:/bin';

/** The command's environment, with `node_modules/.bin` of its folder and of each one above it first on PATH. */
export function withLocalPath({ cwd, env }: Command): Record<string, string> {
  const folders = [resolve(cwd ?? '')];
  for (const folder of folders) if (dirname(folder) !== folder) folders.push(dirname(folder));
  const entries = folders.flatMap((folder) => toEntry(join(folder, 'node_modules', '.bin')));
  const rest = WINDOWS ? (variable(env, 'PATH') ?? process.env.PATH) : (env.PATH ?? POSIX_DEFAULT);
  // On Windows this spelling wins over any other. An empty entry would stand for the working directory.
  return { ...env, PATH: [...entries, ...(rest ? [rest] : [])].join(delimiter) };
}

/** A POSIX PATH cannot name a folder with a colon in it: the pieces would name others. */
function toEntry(folder: string): string[] {
  if (!folder.includes(delimiter)) return [folder];
  return WINDOWS ? [`"${folder}"`] : [];
}
