import { closeSync, openSync, readSync } from '../../node-internals/fs';
import { extname, resolve } from 'node:path';
import { isProgram } from '../../files/programs';
import type { Command } from '../command';
import { variable, type Environment } from './environment';

/** The rest of PATHEXT (.js, .vbs and so on) names documents, which only a file association can open. */
const RUNNABLE = ['.com', '.exe', '.bat', '.cmd'];

/** The absolute path of the program that a command names, found as cmd.exe finds it. */
export function findProgram(
  { file, cwd = '', env }: Pick<Command, 'file' | 'cwd'> & { env: Environment },
  { anyKind = false } = {},
): string | undefined {
  // Windows drops these from a name, so "tool.cmd. " is a batch file and has to be seen as one.
  const name = file.replace(/(?<![. ])[. ]+$/, '');
  if (name === '') return undefined;
  const find = (endings: string[]): string | undefined => {
    for (const folder of /[\\/:]/.test(name) ? [''] : searchFolders(env)) {
      const found = endings.map((ending) => resolve(cwd, folder, name) + ending).find(isProgram);
      if (found !== undefined) return found;
    }
    return undefined;
  };
  const [own, endings] = [extname(name).toLowerCase(), listedEndings(env, anyKind)];
  const complete = anyKind ? endings.includes(own) : own !== '';
  // The bare name comes last, since npm puts a script for sh beside each of its .cmd files.
  return find(complete ? ['', ...endings] : endings) ?? (anyKind ? find(['']) : undefined);
}

/** The program of a script's `#!` line, by its name alone, and the line's options. Empty if there is none. */
export function interpreterOf(script: string): string[] {
  const head = Buffer.alloc(256);
  let fd: number | undefined;
  try {
    fd = openSync(script, 'r');
    const line = /^\uFEFF?#! *(?:\S*\/)?(?:env +(?:-S *)?)?(.*)/.exec(
      head.toString('utf8', 0, readSync(fd, head)),
    );
    return line?.[1]?.match(/\S+/g) ?? [];
  } catch {
    return [];
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

function listedEndings(env: Environment, anyKind: boolean): string[] {
  const listed = (setting(env, 'PATHEXT') ?? '').toLowerCase().match(/[^;\s]+/g) ?? [];
  const wanted = listed.filter((ending) => anyKind || RUNNABLE.includes(ending));
  // As for child_process, a program is found whatever PATHEXT says.
  return wanted.length === 0 ? RUNNABLE : [...new Set([...wanted, '.com', '.exe'])];
}

function searchFolders(env: Environment): string[] {
  // Quotes let a folder's name hold a semicolon.
  const entries = (setting(env, 'PATH') ?? '').match(/(?:"[^"]*"?|[^;"])+/g) ?? [];
  const folders = entries.map((entry) => entry.replaceAll('"', ''));
  return process.env.NoDefaultCurrentDirectoryInExePath === undefined ? ['', ...folders] : folders;
}

function setting(env: Environment, name: string): string | undefined {
  return variable(env, name) ?? variable(process.env, name);
}
