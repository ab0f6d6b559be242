import { nextTurn, now, Timer, type Cancel } from '../../support/timer';
import type { Wiring } from './wiring';

/** A timer that is later than this has waited for a host that was blocked. */
const LATE_MS = 50;

/** Calls `onIdle` once `reset` has not been called for `idleMs`. */
export function watchIdle(
  wiring: Wiring,
  idleMs: number,
  onIdle: () => void,
): { reset: () => void; cancel: Cancel } {
  let heardAt = now();
  let cancel: Cancel;
  const reset = (): void => void (heardAt = now());

  const wait = (ms: number): void => {
    const dueAt = now() + ms;
    const timer = new Timer(ms, () => {
      const firedAt = now();
      // The command may have been waiting for input that the host did not get to.
      if (wiring.feeding && firedAt - dueAt > LATE_MS) reset();
      // The host may have been blocked while the job printed, so the verdict is on this moment, and comes after the
      // pipes have been read. Windows needs one poll to begin a read and one to finish it.
      cancel = nextTurn(() => (cancel = nextTurn(() => judge(firedAt))));
    }).setReferenced(false);
    cancel = () => timer.cancel();
  };
  const judge = (firedAt: number): void => {
    if (wiring.isHeldUp()) reset();
    if (firedAt - heardAt >= idleMs) onIdle();
    else wait(heardAt + idleMs - now());
  };

  wait(idleMs);
  return { reset, cancel: () => cancel() };
}
