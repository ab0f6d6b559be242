import { nextTurn, now, Timer, type Cancel } from '../../support/timer';
import type { Wiring } from './wiring';

/** A timer that is later than this has waited for a host that was blocked. */
const LATE_MS = 50;
/** No event tells that input was read from the pipe, so it is looked at this often within the idle time. */
const LOOKS = 8;

/** Calls `onIdle` once `reset` has not been called for `idleMs`, and no input has been read meanwhile. */
export function watchIdle(
  wiring: Wiring,
  input: () => { written: number; unread: number },
  idleMs: number,
  onIdle: () => void,
): { reset: () => void; noteInput: () => void; cancel: Cancel } {
  let heardAt = now();
  let read = 0;
  let cancel: Cancel;
  const reset = (): void => void (heardAt = now());

  /** A write alone says nothing: the pipe takes it whether or not anybody reads. */
  const noteInput = (): void => {
    const { written, unread } = input();
    if (written - unread > read) reset();
    read = Math.max(read, written - unread);
  };

  const wait = (leftMs: number): void => {
    const ms = wiring.feeding || input().unread > 0 ? Math.min(leftMs, idleMs / LOOKS) : leftMs;
    const dueAt = now() + ms;
    const timer = new Timer(ms, () => {
      const firedAt = now();
      // The command may have been waiting for input that the host did not get to.
      if (wiring.feeding && firedAt - dueAt > LATE_MS && firedAt - heardAt >= idleMs) reset();
      // The host may have been blocked while the job printed, so the verdict is on this moment, and comes after the
      // pipes have been read. Windows needs one poll to begin a read and one to finish it.
      cancel = nextTurn(() => (cancel = nextTurn(() => judge(firedAt))));
    }).setReferenced(false);
    cancel = () => timer.cancel();
  };
  const judge = (firedAt: number): void => {
    noteInput();
    if (wiring.isHeldUp()) reset();
    if (firedAt - heardAt >= idleMs) onIdle();
    else wait(heardAt + idleMs - now());
  };

  wait(idleMs);
  return { reset, noteInput, cancel: () => cancel() };
}
