import { isSystemError } from '../../support/errors';
import { isKnown, type SyncRequest, type SyncResult } from '../../node-internals/child-process';
import { withRealFs } from '../../node-internals/fs';
import { UNKNOWN_NODE, warnUncontained } from '../warning';
import { isExempt } from '../settings';
import { startsByKeeper } from '../start';
import { runBlocking } from './blocking';
import { neverStarted } from './capture';

/** What Node's binding for `spawnSync` does, in a job. Undefined if that cannot be had here. */
export function runSync(request: SyncRequest): SyncResult | undefined {
  if (!isKnown(request)) {
    warnUncontained(UNKNOWN_NODE);
    return undefined;
  }
  if (isExempt(request)) return undefined;
  try {
    return startsByKeeper(request)
      ? runBlocking(request)
      : withRealFs(() => (require('./thread') as typeof import('./thread')).runInThread(request));
  } catch (error) {
    if (isSystemError(error)) return neverStarted(error.errno);
    throw error;
  }
}
