import { channel } from 'node:diagnostics_channel';
import type { Job, JobReport } from './types';

/** The `node:diagnostics_channel` channels, and the message of each. */
export interface JobMessages {
  'spawn-in-job:spawn': { job: Job };
  'spawn-in-job:stop': { job: Job; reason: JobReport['reason']; signal: NodeJS.Signals };
  'spawn-in-job:escalate': { job: Job };
  'spawn-in-job:end': { job: Job; report: JobReport };
}

function publisher<Name extends keyof JobMessages>(name: Name): (message: JobMessages[Name]) => void {
  const named = channel(name);
  return (message) => named.publish(message);
}

/** Publishing is an empty call while nobody subscribes. */
export const publish = {
  spawn: publisher('spawn-in-job:spawn'),
  stop: publisher('spawn-in-job:stop'),
  escalate: publisher('spawn-in-job:escalate'),
  end: publisher('spawn-in-job:end'),
};
