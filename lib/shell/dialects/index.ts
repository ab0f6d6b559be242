import { existsSync } from '../../node-internals/fs';
import { basename, delimiter, resolve } from 'node:path';
import { findBash, findGitBash, foldersOf } from '../../exec/bash';
import { invalid } from '../../support/errors';
import { WINDOWS } from '../../support/runtime';
import type { Dialect } from './dialect';
import { posixDialect } from './posix';
import { cmdDialect, powerShellDialect } from './windows';

/** The shell is found once, so that no line can lose it by changing PATH. */
export function chooseDialect(wanted: string | undefined, env: NodeJS.ProcessEnv): Dialect {
  const path = [env.PATH, process.env.PATH].filter(Boolean).join(delimiter);
  const file = wanted === undefined ? usualShell(path) : findShell(wanted, path);
  if (file === undefined) throw invalid('shell', 'a program that exists', wanted);
  const name = basename(file)
    .toLowerCase()
    .replace(/\.exe$/, '');
  if (/^(bash|zsh)\b/.test(name)) return posixDialect(file, name.startsWith('bash') ? 'bash' : 'zsh');
  if (/^(da|a)?sh$/.test(name)) return posixDialect(file, 'sh');
  if (name === 'pwsh' || name === 'powershell') return powerShellDialect(file);
  if (name === 'cmd') return cmdDialect(file);
  throw invalid('shell', 'bash, zsh, sh, dash, ash, pwsh, powershell or cmd', wanted);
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
  return folders.map((folder) => resolve(folder, file)).find((each) => existsSync(each));
}
