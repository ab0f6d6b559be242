import type { Job } from '../job/types';
import { invalid } from '../support/errors';

/** What a front that runs commands needs of the `ProcessRegistry` of `spawn-in-job/acp`. */
export interface CommandRegistry {
  reserve(): { attach(job: Job, options: { role: 'command' }): unknown; cancel(): void };
}

/** Checks by shape, so that a registry from another copy of the library passes. */
export function checkRegistry<Registry extends CommandRegistry>(name: string, value: Registry): Registry {
  if (typeof value?.reserve === 'function') return value;
  throw invalid(name, 'a ProcessRegistry', value);
}
