import { isSystemError } from '../../support/errors';
import type { SyncRequest, SyncResult } from '../node';
import { startsByKeeper } from '../start';
import { runBlocking } from './blocking';
import { neverStarted } from './capture';

/** What Node's binding for `spawnSync` does, in a job. Undefined if that cannot be had here. */
export function runSync(request: SyncRequest): SyncResult | undefined {
  try {
    return startsByKeeper(request)
      ? runBlocking(request)
      : (require('./thread') as typeof import('./thread')).runInThread(request);
  } catch (error) {
    if (isSystemError(error)) return neverStarted(error.errno);
    throw error;
  }
}
