import { win32 } from 'node:path';

export type Environment = Readonly<NodeJS.ProcessEnv>;

/** Parts of Windows fail without these, so `child_process` hands them on whatever `env` says. */
const ALWAYS_INHERITED = [
  'HOMEDRIVE',
  'HOMEPATH',
  'LOGONSERVER',
  'PATH',
  'SYSTEMDRIVE',
  'SYSTEMROOT',
  'TEMP',
  'USERDOMAIN',
  'USERNAME',
  'USERPROFILE',
  'WINDIR',
];

/** Names ignore case. Of several spellings the first in code-point order counts, as it does for `child_process`. */
export function variable(env: Environment, upperCaseName: string): string | undefined {
  return env[upperCaseName] ?? env[spellings(env).get(upperCaseName) ?? upperCaseName];
}

/** The environment as `CreateProcessW` takes it: one entry per name, sorted without regard to case. */
export function environmentBlock(env: Environment): string {
  const entries = new Map([...spellings(env)].map(([key, name]) => [key, `${name}=${env[name]}\0`]));
  for (const name of ALWAYS_INHERITED) {
    const value = entries.has(name) ? undefined : variable(process.env, name);
    if (value !== undefined) entries.set(name, `${name}=${value}\0`);
  }
  return [...entries.keys()]
    .sort()
    .map((key) => entries.get(key))
    .join('');
}

/** A bare name would be looked up in the working directory and on PATH, where anybody's program may lie. */
export function systemProgram(name: string): string {
  const root = variable(process.env, 'SYSTEMROOT') ?? '';
  return win32.join(/^[a-z]:[\\/]/i.test(root) ? root : 'C:\\Windows', 'System32', name);
}

function spellings(env: Environment): Map<string, string> {
  const names = Object.keys(env).sort().reverse();
  return new Map(names.map((name) => [name.toUpperCase(), name]));
}
