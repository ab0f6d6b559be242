import { endBySignal } from '../support/host-cleanup';
import { numberOfExitSignal } from '../support/validate';
import type { JobReport, RootExit } from '../job/types';

/** The statuses of `timeout(1)` and the shells, and two of our own below them. */
export const EXIT = {
  overLimit: 122,
  leaked: 123,
  timedOut: 124,
  ownError: 125,
  cannotRun: 126,
  notFound: 127,
};

/** Failures of a spawn that are no fault of the command. */
const SHORTAGES = new Set(['EAGAIN', 'EMFILE', 'ENFILE', 'ENOMEM', 'ERR_CGROUP_UNAVAILABLE']);
/** A shell tells death by these from an exit status. Raising others would dump our core, or start the inspector. */
const RAISED_AGAIN = new Set(['SIGHUP', 'SIGINT', 'SIGKILL', 'SIGTERM']);

/** The status to exit with, unless this process dies here as the command did. */
export function exitAs({
  reason,
  exitCode,
  signalCode,
  error,
}: RootExit & Pick<JobReport, 'reason'>): number {
  if (reason === 'timeout') return EXIT.timedOut;
  if (reason === 'limit') return EXIT.overLimit;
  if (reason === 'spawn-error') {
    if (SHORTAGES.has(error?.code ?? '')) return EXIT.ownError;
    return error?.code === 'ENOENT' ? EXIT.notFound : EXIT.cannotRun;
  }
  if (signalCode === null) return exitCode ?? EXIT.ownError;
  if (!RAISED_AGAIN.has(signalCode)) return 128 + numberOfExitSignal(signalCode);
  process.removeAllListeners(signalCode);
  return endBySignal(signalCode);
}

/** For a report, or something that holds reports. Of an error, JSON would show everything but its message. */
export function toJson(value: unknown): string {
  const plain = (key: string, each: NodeJS.ErrnoException | undefined): unknown =>
    key === 'error' && each ? { code: each.code, message: each.message } : each;
  return JSON.stringify(value, plain, 2);
}
