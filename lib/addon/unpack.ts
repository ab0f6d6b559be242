// @part shipped
// Writes embedded binaries to PARENT/spawn-in-job-UID/DIGEST. No other user can change anything along that path, so
// what has been compared is what runs.
import {
  existsSync,
  lstatSync,
  readFileSync,
  readdirSync,
  renameSync,
  writeFileSync,
} from '../node-internals/fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { discard, guarded, isOwn, ownFolder } from '../files/private-folder';
import { unlessThrown } from '../support/errors';
import { WINDOWS } from '../support/runtime';

/** Several programs of one user may each embed another release. */
const MOST_VERSIONS = 4;

/** Where to try, best first. On Windows only the profile is known to be the user's alone. */
export function cacheFolders(): string[] {
  const { HOME, LOCALAPPDATA, TMPDIR, USERPROFILE, XDG_CACHE_HOME, XDG_RUNTIME_DIR } = process.env;
  const inHome = HOME && join(HOME, process.platform === 'darwin' ? 'Library/Caches' : '.cache');
  const folders = WINDOWS
    ? [LOCALAPPDATA, USERPROFILE]
    : [XDG_CACHE_HOME, inHome, XDG_RUNTIME_DIR, TMPDIR, '/tmp', '/var/tmp', '/dev/shm'];
  return [...new Set(folders)].filter((folder): folder is string => isAbsolute(folder ?? ''));
}

/** Returns a folder below `parent` that holds exactly these bytes under these names. Throws if there can be none. */
export function unpack(parent: string, digest: string, files: ReadonlyMap<string, Buffer>): string {
  const safe = existsSync(parent) ? guarded(parent) : ownFolder(guarded(dirname(parent)), basename(parent));
  const versions = ownFolder(safe, WINDOWS ? 'spawn-in-job' : `spawn-in-job-${process.geteuid?.()}`);
  const folder = ownFolder(versions, digest);
  const missing = [...files].filter(([name, bytes]) => !holds(join(folder, name), bytes));
  if (missing.length === 0) return folder;
  for (const [name, bytes] of missing) put(join(folder, name), bytes);
  // A crash has left these, or a program that is writing now, and will find its work done.
  for (const name of readdirSync(folder)) if (!files.has(name)) discard(join(folder, name));
  // A program that is still using one has its addon in memory, and writes its keeper again.
  for (const old of newestFirst(versions, digest).slice(MOST_VERSIONS - 1)) discard(old);
  return folder;
}

/** Comparing is stricter than hashing, and spares loading `node:crypto`. */
function holds(path: string, bytes: Buffer): boolean {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile() || !isOwn(stats) || stats.size !== bytes.length) return false;
  return unlessThrown(() => readFileSync(path).equals(bytes)) ?? false;
}

/** A file has its name only once it is whole. */
function put(path: string, bytes: Buffer): void {
  const draft = `${path}.${process.pid}-${Math.random().toString(36).slice(2)}`;
  try {
    writeFileSync(draft, bytes, { flag: 'wx', mode: 0o700 });
    if (!holds(path, bytes)) renameSync(draft, path);
  } catch (error) {
    if (!holds(path, bytes)) throw error;
  } finally {
    discard(draft);
  }
}

function newestFirst(versions: string, except: string): string[] {
  const paths = readdirSync(versions).flatMap((name) => (name === except ? [] : join(versions, name)));
  const written = (path: string): number => lstatSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return paths.sort((a, b) => written(b) - written(a));
}
