import { channel } from 'node:diagnostics_channel';
import type { Job, JobReport } from './types';

/** The `node:diagnostics_channel` channels, and the message of each. */
export interface JobMessages {
  'spawn-in-job:spawn': { job: Job };
  'spawn-in-job:stop': { job: Job; reason: JobReport['reason']; signal: NodeJS.Signals };
  'spawn-in-job:escalate': { job: Job };
  'spawn-in-job:end': { job: Job; report: JobReport };
}

export const channels = {
  spawn: channel('spawn-in-job:spawn'),
  stop: channel('spawn-in-job:stop'),
  escalate: channel('spawn-in-job:escalate'),
  end: channel('spawn-in-job:end'),
};
