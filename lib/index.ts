export { capabilities } from './backends/select';
export { spawnInJob } from './job/spawn';
export type {
  Capabilities,
  Job,
  JobOptions,
  JobReport,
  Mechanism,
  Member,
  RootExit,
  TerminateOptions,
  Usage,
} from './job/types';
export type { JobMessages } from './job/diagnostics';
