import { now, Timer } from '../../support/timer';
import { findListeners, hiddenText } from '../inspect';
import type { Job } from '../types';
import type { Condition } from './condition';

const FIRST_PAUSE_MS = 5;
const LONGEST_PAUSE_MS = 100;
/** Where a look is slow, as among very many sockets, the pause is this many times as long. */
const PAUSE_PER_COST = 10;

/** No system tells of a new listener, so this polls. It never connects: a server may take only one client. */
export function watchPort(
  job: Job,
  wanted: number | 'any',
  found: (port: number) => void,
  failed: (error: unknown) => void,
): Condition {
  let seen = findListeners(job);
  let timer: Timer | undefined;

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
  const poll = (pauseMs: number, costMs: number): void => {
    timer = new Timer(Math.max(pauseMs, costMs * PAUSE_PER_COST), () => {
      const start = now();
      if (!look()) poll(Math.min(pauseMs * 1.5, LONGEST_PAUSE_MS), now() - start);
    });
  };
  if (!judge()) poll(FIRST_PAUSE_MS, 0);

  return {
    checkOnceMore: look,
    remarks() {
      const ports = [...new Set(seen.found.map(({ port }) => port))];
      return [
        ...(ports.length > 0 ? [`It listens on ${ports.join(', ')}`] : []),
        ...(seen.hidden.length > 0 ? [hiddenText(seen.hidden)] : []),
      ];
    },
    stop: () => timer?.cancel(),
  };
}
