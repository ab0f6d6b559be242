import { existsSync } from '../../node-internals/fs';
import { join } from 'node:path';
import type { Json } from '../config/json';

export const WINDOWS = process.platform === 'win32';
export const POWERSHELL = WINDOWS ? 'powershell.exe' : 'pwsh';

export function onThisSystem(linux: string, macOS: string, windows: string): string {
  return WINDOWS ? windows : process.platform === 'darwin' ? macOS : linux;
}

/** The `bash.exe` on Windows' own PATH starts WSL, so only Git's will do. */
export function gitBash(): string | undefined {
  const { CLAUDE_CODE_GIT_BASH_PATH, ProgramFiles, LOCALAPPDATA } = process.env;
  const roots = [ProgramFiles, LOCALAPPDATA && join(LOCALAPPDATA, 'Programs')];
  const usual = roots.map((root) => root && join(root, 'Git', 'bin', 'bash.exe'));
  return [CLAUDE_CODE_GIT_BASH_PATH, ...usual].find((file) => file && existsSync(file));
}

/** The program that a hook's `shell` field asks for. */
export function namedShell(entry: Json): string | undefined {
  const name = entry.get('shell')?.oneOf(['bash', 'powershell']);
  if (name === 'powershell') return POWERSHELL;
  return name && ((WINDOWS && gitBash()) || name);
}
