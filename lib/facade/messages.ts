import type { ChildProcess } from 'node:child_process';
import type { EventEmitter } from 'node:events';
import { nextTick } from '../support/timer';
import { afterListenersRemoved } from '../support/observe';

/** Emits the ipc messages of `carrier` on `child`. Those that come while nobody listens wait, in order. */
export function relayMessages(carrier: ChildProcess, child: EventEmitter): void {
  const waiting: unknown[][] = [];
  let next = 0;

  function deliver(): void {
    try {
      while (next < waiting.length && child.listenerCount('message') > 0) {
        child.emit('message', ...(waiting[next++] as unknown[]));
      }
    } finally {
      if (next * 2 >= waiting.length) {
        waiting.splice(0, next);
        next = 0;
      }
      // Only after a listener has thrown.
      if (next < waiting.length && child.listenerCount('message') > 0) nextTick(deliver);
    }
  }

  function onNewListener(event: string | symbol): void {
    if (event === 'message' && next < waiting.length) nextTick(deliver);
  }

  child.on('newListener', onNewListener);
  afterListenersRemoved(child, () =>
    child.off('newListener', onNewListener).on('newListener', onNewListener),
  );
  carrier.on('message', (...message) => {
    waiting.push(message);
    deliver();
  });
  // What `cluster` speaks.
  carrier.on('internalMessage', (...message: unknown[]) => child.emit('internalMessage', ...message));
}
