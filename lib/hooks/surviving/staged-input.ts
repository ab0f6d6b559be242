import { closeSync, constants, openSync, unlinkSync, writeSync } from '../../node-internals/fs';
import { join } from 'node:path';
import { codedError, errorCode, errorMessage } from '../../support/errors';

const tmpdir = (): string => (require('node:os') as typeof import('node:os')).tmpdir();

const { O_CREAT, O_DIRECTORY, O_EXCL, O_RDWR } = constants;
// Node passes these flags on, but has no names for them.
/** Linux: a file that never has a name. */
const O_TMPFILE = 0o20000000 | O_DIRECTORY;
/** Windows: the file is deleted with its last handle, however its holders end. */
const O_TEMPORARY = 0x40;

/**
 * A descriptor, which the caller closes, of a private file that holds `content` and vanishes with its last reader.
 * Unlike a pipe it needs no writer, so the host may exit at once.
 */
export function stageInput(content: string | Uint8Array): number {
  const bytes = typeof content === 'string' ? Buffer.from(content) : content;
  let fd: number | undefined;
  try {
    fd = openNameless();
    // Writing by position leaves the offset, which the reader shares, at the start.
    for (let done = 0; done < bytes.length;) done += writeSync(fd, bytes, done, bytes.length - done, done);
    return fd;
  } catch (cause) {
    if (fd !== undefined) closeSync(fd);
    const message = `The hook's input could not be staged in ${tmpdir()}: ${errorMessage(cause)}`;
    throw codedError('ERR_HOOK_STAGING', message, { cause });
  }
}

function openNameless(): number {
  if (process.platform === 'linux') {
    try {
      return openSync(tmpdir(), O_TMPFILE | O_RDWR | O_EXCL, 0o600);
    } catch (error) {
      // These say that the file system, the kernel or Deno has no such files.
      if (!['ENOTSUP', 'EISDIR', 'EINVAL'].includes(errorCode(error) ?? '')) throw error;
    }
  }
  const path = join(tmpdir(), `hook-input-${crypto.randomUUID()}`);
  if (process.platform === 'win32') return openSync(path, O_CREAT | O_EXCL | O_RDWR | O_TEMPORARY, 0o600);
  // The name goes before the first byte is written.
  const fd = openSync(path, O_CREAT | O_EXCL | O_RDWR, 0o600);
  unlinkSync(path);
  return fd;
}
