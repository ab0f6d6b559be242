import { Poll } from '../../support/poll';
import { findListeners, hiddenText } from '../inspect';
import type { Job } from '../types';
import type { Condition } from './condition';

/** A look is slow among very many sockets. */
const PACE = { firstMs: 5, longestMs: 100, perCost: 10 };

/** No system tells of a new listener, so this polls. It never connects: a server may take only one client. */
export function watchPort(
  job: Job,
  wanted: number | 'any',
  found: (port: number) => void,
  failed: (error: unknown) => void,
): Condition {
  let seen = findListeners(job);

  const judge = (): boolean => {
    const listener = seen.found.find(({ port }) => wanted === 'any' || port === wanted);
    if (listener) found(listener.port);
    return listener !== undefined;
  };
  /** Returns whether the wait is over. */
  const look = (): boolean => {
    try {
      seen = findListeners(job);
    } catch (error) {
      failed(error);
      return true;
    }
    return judge();
  };
  const poll = judge() ? undefined : new Poll(PACE, look);

  return {
    checkOnceMore: look,
    remarks() {
      const ports = [...new Set(seen.found.map(({ port }) => port))];
      return [
        ...(ports.length > 0 ? [`It listens on ${ports.join(', ')}`] : []),
        ...(seen.hidden.length > 0 ? [hiddenText(seen.hidden)] : []),
      ];
    },
    stop: () => poll?.cancel(),
  };
}
