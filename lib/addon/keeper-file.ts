// A package's folder can be removed or upgraded while its host runs. The addon is in memory by then, but every job
// starts the keeper from a file.
import {
  accessSync,
  chmodSync,
  constants,
  readFileSync,
  statSync,
  writeFileSync,
} from '../node-internals/fs';
import { basename, join } from 'node:path';
import { discard, inNewFolder } from '../files/private-folder';
import { codedError, errorCode, errorMessage, unlessThrown } from '../support/errors';
import type { PosixAddon } from './posix-addon';

const MOST_TRIES = 3;

/** The POSIX addon does these faster than `fs`, above all the first time. */
export type Files = Pick<PosixAddon, 'bytesOf' | 'identityOf'>;

export const THROUGH_FS: Files = {
  bytesOf: (path) => unlessThrown(() => readFileSync(path)),
  // Package managers give every file the same modification time, and a new file can get a freed inode's number.
  identityOf(path) {
    const stats = unlessThrown(() => statSync(path));
    return stats && `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.birthtimeMs}`;
  },
};

/** Returns a function that gives a path of the program which is at `path` now, whatever becomes of that file. */
export function pinProgram(path: string, files: Files): () => string {
  const bytes = files.bytesOf(path);
  // Starting it tells what is wrong, if anything is.
  if (!bytes) return () => path;
  return keptAlive(path, files, () =>
    inNewFolder('.spawn-in-job-', (folder) => writeCopy(folder, path, bytes)),
  );
}

/**
 * Has `start` run the keeper. Its file can go between the check and the start, and reading `keeperPath` writes it
 * again, so a start that `isMissed` is repeated.
 */
export function withKeeper<Result>(
  binaries: { readonly keeperPath: string },
  start: (path: string) => Result,
  isMissed: (result: Result) => boolean = () => false,
): Result {
  for (let tries = 1; tries < MOST_TRIES; tries++) {
    const { keeperPath } = binaries;
    try {
      const result = start(keeperPath);
      if (!isMissed(result)) return result;
    } catch (error) {
      if (errorCode(error) !== 'ENOENT') throw error;
    }
  }
  return start(binaries.keeperPath);
}

/** Returns a function that gives `path` while that is the same file, and afterwards what `writeAgain` gives. */
export function keptAlive(path: string, { identityOf }: Files, writeAgain: () => string): () => string {
  let identity = identityOf(path);
  return () => {
    // Once the folder has been cleared away, anybody may put a file at that path.
    if (identity !== undefined && identityOf(path) === identity) return path;
    try {
      path = writeAgain();
    } catch (cause) {
      // A shortage of descriptors may pass, and is told as what it is.
      if (errorCode(cause) === 'EMFILE' || errorCode(cause) === 'ENFILE') throw cause;
      throw codedError(
        'ERR_KEEPER_GONE',
        `${path} has gone, and could not be written again: ${errorMessage(cause)}`,
        { cause },
      );
    }
    identity = identityOf(path);
    return path;
  };
}

function writeCopy(folder: string, original: string, bytes: Buffer): string {
  const path = join(folder, basename(original));
  writeFileSync(path, bytes, { mode: 0o700 });
  // The host may yet become another user.
  for (const made of [path, folder]) chmodSync(made, 0o755);
  // A temporary folder may forbid programs.
  accessSync(path, constants.X_OK);
  process.once('exit', () => discard(folder));
  return path;
}
