// @part each
import { onAbort } from './abort';
import { nextTurn, Timer, type Cancel } from './timer';

export interface Wait<Value> {
  readonly resolve: (value: Value) => void;
  readonly reject: (error: unknown) => void;
  /** Has `cancel` called when the wait is over, however it ends. */
  readonly atEnd: (cancel: Cancel) => void;
}

/**
 * A wait with a time limit and an abort signal, which holds the event loop and leaves nothing behind. `begin` sets up
 * what is waited for, and returns what settles the wait when either bound is reached.
 */
export async function boundedWait<Value>(
  timeoutMs: number,
  signal: AbortSignal | undefined,
  begin: (wait: Wait<Value>) => (cause: 'timeout' | 'abort') => void,
): Promise<Value> {
  const cancels: Cancel[] = [];
  const atEnd = (cancel: Cancel): void => void cancels.push(cancel);
  try {
    return await new Promise((resolve, reject) => {
      const giveUp = begin({ resolve, reject, atEnd });
      // Timers run before I/O, so after a stall what arrived in time gets its turn.
      const timer = new Timer(timeoutMs, () => atEnd(nextTurn(() => giveUp('timeout'))));
      atEnd(() => timer.cancel());
      if (signal?.aborted) giveUp('abort');
      else if (signal) atEnd(onAbort(signal, () => giveUp('abort')));
    });
  } finally {
    for (const cancel of cancels) cancel();
  }
}
