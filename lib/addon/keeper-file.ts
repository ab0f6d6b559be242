// A package's folder can be removed or upgraded while its host runs. The addon is in memory by then, but every job
// starts the keeper from a file.
import {
  accessSync,
  chmodSync,
  constants,
  mkdtempSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from '../node-internals/fs';
import { basename, join } from 'node:path';
import { unlessThrown } from '../support/errors';

/** Returns a function that gives a path of the program which is at `path` now, whatever becomes of that file. */
export function pinProgram(path: string): () => string {
  let current = { path, identity: identityOf(path) };
  const bytes = unlessThrown(() => readFileSync(path));
  // Starting it tells what is wrong, if anything is.
  if (!bytes) return () => path;
  return () => {
    if (identityOf(current.path) === current.identity) return current.path;
    const { homedir, tmpdir } = require('node:os') as typeof import('node:os');
    // A temporary folder may forbid programs.
    const copy = writeCopy(tmpdir, basename(path), bytes) ?? writeCopy(homedir, basename(path), bytes);
    if (copy !== undefined) current = { path: copy, identity: identityOf(copy) };
    return current.path;
  };
}

/** Package managers give every file the same modification time, and a new file can get a freed inode's number. */
export function identityOf(path: string): string | undefined {
  const stats = unlessThrown(() => statSync(path));
  return stats && `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.birthtimeMs}`;
}

function writeCopy(parent: () => string, name: string, bytes: Buffer): string | undefined {
  let folder: string | undefined;
  try {
    folder = mkdtempSync(join(parent(), '.spawn-in-job-'));
    const path = join(folder, name);
    writeFileSync(path, bytes, { mode: 0o700 });
    // The host may yet become another user.
    for (const made of [path, folder]) chmodSync(made, 0o755);
    accessSync(path, constants.X_OK);
    process.once('exit', () => remove(folder));
    return path;
  } catch {
    remove(folder);
    return undefined;
  }
}

function remove(folder: string | undefined): void {
  try {
    if (folder !== undefined) rmSync(folder, { recursive: true });
  } catch {
    // Windows keeps the file of a keeper that outlives the host.
  }
}
