// @part each
// The one rule for folders that the library writes to: no other user can change anything in one, or along its path.
import type { Stats } from 'node:fs';
import { existsSync, lstatSync, mkdirSync, mkdtempSync, realpathNative, rmSync } from '../node-internals/fs';
import { dirname, join } from 'node:path';
import { errorCode, unlessThrown } from '../support/errors';
import { WINDOWS } from '../support/runtime';

const GROUP_WRITES = 0o020;
const ALL_WRITE = 0o002;
const STICKY = 0o1000;

/** Whether only `owner` can write to a file or folder. Windows shows neither, and the user's profile is relied on. */
export function isOwn(
  stats: Stats,
  owner = process.geteuid?.(),
  isOwnGroup?: (gid: number) => boolean,
): boolean {
  return WINDOWS || (stats.uid === owner && !othersWrite(stats, isOwnGroup));
}

function othersWrite({ mode, gid }: Stats, isOwnGroup?: (gid: number) => boolean): boolean {
  return Boolean(mode & ALL_WRITE || (mode & GROUP_WRITES && !isOwnGroup?.(gid)));
}

/** False for a link, and for a folder that has gone. */
export function isOwnFolder(path: string, owner?: number): boolean {
  const stats = unlessThrown(() => lstatSync(path));
  return stats !== undefined && stats.isDirectory() && isOwn(stats, owner);
}

/** The real path of a folder in which only this user and the system's owner can rename what is this user's. Or throws. */
export function guarded(folder: string, isOwnGroup?: (gid: number) => boolean): string {
  const real = realpathNative(folder);
  if (WINDOWS) return real;
  // In a user namespace, root's files show under another id.
  const trusted = [0, process.geteuid?.(), lstatSync('/').uid];
  for (let path = real; path !== '/'; path = dirname(path)) {
    const stats = lstatSync(path);
    if (!trusted.includes(stats.uid) || (!(stats.mode & STICKY) && othersWrite(stats, isOwnGroup)))
      throw unsafe(path);
  }
  return real;
}

/** Makes the folder `name` in a guarded `parent`, or checks the one that is there. */
export function ownFolder(parent: string, name: string): string {
  const path = join(parent, name);
  try {
    if (!existsSync(path)) mkdirSync(path, 0o700);
  } catch (error) {
    if (errorCode(error) !== 'EEXIST') throw error;
  }
  if (!isOwnFolder(path)) throw unsafe(path);
  return path;
}

/**
 * Makes a private folder with a new name, in the first temporary place that is guarded and in which `fill` does not
 * throw: a place may be full, or forbid programs. If there is none, throws what was wrong with the first.
 */
export function inNewFolder<Result>(prefix: string, fill: (folder: string) => Result): Result {
  const { homedir, tmpdir } = require('node:os') as typeof import('node:os');
  const places = [tmpdir(), ...(WINDOWS ? [] : ['/tmp', '/var/tmp', '/dev/shm']), unlessThrown(homedir)];
  let firstError: unknown;
  for (const place of new Set(places)) {
    let folder: string | undefined;
    try {
      if (place) return fill((folder = mkdtempSync(join(guarded(place), prefix))));
    } catch (error) {
      firstError ??= error;
      if (folder !== undefined) discard(folder);
    }
  }
  throw firstError;
}

/** Removes what it can. Windows keeps a file that is in use. */
export function discard(path: string): void {
  unlessThrown(() => rmSync(path, { recursive: true, force: true }));
}

function unsafe(path: string): Error {
  return new Error(`another user could write to ${path}`);
}
