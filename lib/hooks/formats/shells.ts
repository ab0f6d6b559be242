import { findGitBash, isProgram } from '../../files/programs';
import { WINDOWS } from '../../support/runtime';
import type { Json } from '../config/json';

export const POWERSHELL = WINDOWS ? 'powershell.exe' : 'pwsh';

export function onThisSystem(linux: string, macOS: string, windows: string): string {
  return WINDOWS ? windows : process.platform === 'darwin' ? macOS : linux;
}

export function gitBash(): string | undefined {
  const { CLAUDE_CODE_GIT_BASH_PATH: named, PATH } = process.env;
  return named && isProgram(named) ? named : findGitBash(PATH);
}

/** The program that a hook's `shell` field asks for. */
export function namedShell(entry: Json): string | undefined {
  const name = entry.get('shell')?.oneOf(['bash', 'powershell']);
  if (name === 'powershell') return POWERSHELL;
  return name && ((WINDOWS && gitBash()) || name);
}
