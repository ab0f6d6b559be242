import { userInfo } from 'node:os';
import { basename, delimiter, resolve } from 'node:path';
import { findBash, findGitBash, foldersOf, isProgram } from '../../files/programs';
import { invalid, unlessThrown } from '../../support/errors';
import { WINDOWS } from '../../support/runtime';
import type { Settings } from '../options';
import type { Dialect } from './dialect';
import { posixDialect } from './posix';

/** The shell is found once, so that no line can lose it by changing PATH. */
export function chooseDialect({ shell, env, profile }: Settings): Dialect {
  const wanted = shell ?? (profile ? loginShell(env) : undefined);
  const path = [env.PATH, process.env.PATH].filter(Boolean).join(delimiter);
  const file = wanted === undefined ? usualShell(path) : findShell(wanted, path);
  if (file === undefined) throw invalid('shell', 'a program that exists', wanted);
  const name = basename(file)
    .toLowerCase()
    .replace(/\.exe$/, '');
  if (/^(bash|zsh)\b/.test(name)) return posixDialect(file, name.startsWith('bash') ? 'bash' : 'zsh');
  if (/^(da|a)?sh$/.test(name)) return posixDialect(file, 'sh');
  if (name === 'pwsh' || name === 'powershell')
    return (require('./powershell') as typeof import('./powershell')).powerShellDialect(file, env);
  if (name === 'cmd') return (require('./cmd') as typeof import('./cmd')).cmdDialect(file, env);
  throw invalid('shell', 'bash, zsh, sh, dash, ash, pwsh, powershell or cmd', wanted);
}

/** Another login shell, such as fish, can give its variables but cannot run an agent's lines. */
function loginShell(env: NodeJS.ProcessEnv): string | undefined {
  const file = env.SHELL ?? unlessThrown(() => userInfo().shell) ?? '';
  return /\/(bash|zsh)[^/]*$/.test(file) && isProgram(file) ? file : undefined;
}

function usualShell(path: string): string | undefined {
  if (!WINDOWS) return findBash(path) ?? '/bin/sh';
  return (
    findGitBash(path) ?? findShell('pwsh', path) ?? findShell('powershell', path) ?? findShell('cmd', path)
  );
}

function findShell(name: string, path: string): string | undefined {
  if (WINDOWS && /^bash(\.exe)?$/i.test(name)) return findGitBash(path);
  const file = WINDOWS && !/\.exe$/i.test(name) ? `${name}.exe` : name;
  const folders = basename(file) === file ? foldersOf(path) : [''];
  return folders.map((folder) => resolve(folder, file)).find(isProgram);
}
