import { errorCode } from '../support/errors';

/** Whether a process can never run again. A state that we do not know counts as alive. */
export function isDead({ state, threads }: { state: string; threads: number }): boolean {
  // On Linux a leader that has exited shows as a zombie while its other threads go on.
  return (state === 'Z' || state === 'X') && threads <= 1;
}

/** Whether a pid, or minus a group id, is in use. Only ESRCH says no: EPERM is somebody who is there. */
export function exists(target: number): boolean {
  try {
    return process.kill(target, 0);
  } catch (error) {
    return errorCode(error) !== 'ESRCH';
  }
}
