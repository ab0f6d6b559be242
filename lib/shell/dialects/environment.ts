// For PowerShell and cmd, whose state is the folder and the environment. The host applies it, as it starts the shell.
import { WINDOWS } from '../../support/runtime';
import { toBytes, toText, type Bytes } from '../bytes';
import type { Changes, Snapshot } from './dialect';

const keyOf = (name: string): string => `v${toBytes(WINDOWS ? name.toUpperCase() : name)}`;

function exported(text: Bytes): [Bytes, Bytes] | undefined {
  const at = text.indexOf('=');
  return at > 0 ? [text.slice(0, at), text.slice(at + 1)] : undefined;
}

/** An entry is `NAME=value`. */
export const VARIABLES = {
  keyOf,
  exported,
  exporting: (name: string, value: string): Bytes => toBytes(`${name}=${value}`),
};

export function snapshotOf([cwd = '', ...rows]: Bytes[]): Snapshot {
  const entries = new Map<string, Bytes>();
  for (const row of rows) {
    const name = exported(row)?.[0];
    if (name !== undefined && !/^(_|PWD|SHLVL)$/.test(name)) entries.set(keyOf(toText(name)), row);
  }
  return { cwd, entries };
}

/** The variables that `changes` export, and as undefined those that they remove or no longer export. */
export function environmentOf(changes: Changes, read = exported): NodeJS.ProcessEnv {
  const pairs = [...changes].flatMap(([key, text]) => {
    if (key[0] !== 'v') return [];
    const [name, value] = (text !== null && read(text)) || [key.slice(1), undefined];
    return [[toText(name), value && toText(value)] as const];
  });
  return Object.fromEntries(pairs);
}
