export { openJobs } from './jobs';
export type { DurableJob, DurableOptions, JobEntry, Jobs, OutputChunk } from './types';
