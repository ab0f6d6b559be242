import { codedError, errorCode, errorMessage, isSystemError } from '../../support/errors';
import { spawnError, type Command } from '../command';

/** Failures to start a keeper that the command would have met as well, and that may pass. */
export const SHORTAGES: readonly unknown[] = ['EAGAIN', 'ENOMEM', 'EMFILE', 'ENFILE'];

/** A missing keeper or /dev/ptmx must not read as a missing command. */
export function keeperFailure(command: Command, cause: unknown, noPty = false): NodeJS.ErrnoException {
  const commandsToo =
    SHORTAGES.includes(errorCode(cause)) || ['EBADF', 'E2BIG'].includes(errorCode(cause) ?? '');
  if (commandsToo && isSystemError(cause)) return spawnError(command, cause.errno);
  if (noPty) return codedError('ERR_PTY_FAILED', `No pty could be opened: ${errorMessage(cause)}`, { cause });
  return codedError('ERR_KEEPER_FAILED', `The job's keeper did not start: ${errorMessage(cause)}`, { cause });
}
