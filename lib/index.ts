// Each function loads its code at its first call, so a program that starts no job pays next to nothing.
import './node-internals/fs'; // Now, before the program can replace functions of `fs`.
import { ExecError } from './exec/error';
import type { Decoded, ExecOptions, Execution } from './exec/types';
import type { Capabilities, Job, JobOptions, PipedJobOptions, PtyJob, PtyJobOptions } from './job/types';

export type {
  Capabilities,
  Job,
  JobOptions,
  JobReport,
  Limits,
  Mechanism,
  Member,
  PipedJobOptions,
  Port,
  Pty,
  PtyJob,
  PtyJobOptions,
  PtyOptions,
  RootExit,
  TerminateOptions,
  Usage,
  WaitOptions,
} from './job/types';
export type { JobMessages } from './job/diagnostics';
export type { ExecOptions, ExecOutput, ExecResult, Execution, Gap } from './exec/types';
export { ExecError };

/**
 * Starts a command as `child_process.spawn` does, in a job that holds everything the command starts.
 * Wrong options throw. A failed spawn does not: it is the child's `'error'`, and is in the job's report.
 */
export function spawnInJob(command: string, options?: PipedJobOptions): Job<true>;
export function spawnInJob(command: string, args?: readonly string[], options?: PipedJobOptions): Job<true>;
export function spawnInJob(command: string, options: PtyJobOptions): PtyJob;
export function spawnInJob(command: string, args: readonly string[], options: PtyJobOptions): PtyJob;
export function spawnInJob(command: string, options?: JobOptions): Job;
export function spawnInJob(command: string, args?: readonly string[], options?: JobOptions): Job;
export function spawnInJob(
  command: string,
  args?: readonly string[] | JobOptions,
  options?: JobOptions,
): Job {
  return (require('./job/start') as typeof import('./job/start')).spawnInJob(command, args, options);
}

/**
 * Runs a command in a job, and resolves with its report and its output once the whole tree has ended.
 * Wrong options throw. A failure, a failed spawn included, rejects with an `ExecError`.
 */
export function execInJob<Encoding extends BufferEncoding | 'buffer' = 'utf8'>(
  command: string,
  options?: ExecOptions<Encoding>,
): Execution<Decoded<Encoding>>;
export function execInJob<Encoding extends BufferEncoding | 'buffer' = 'utf8'>(
  command: string,
  args?: readonly string[],
  options?: ExecOptions<Encoding>,
): Execution<Decoded<Encoding>>;
export function execInJob(
  command: string,
  args?: readonly string[] | ExecOptions,
  options?: ExecOptions,
): Execution<string | Buffer> {
  return (require('./exec/exec') as typeof import('./exec/exec')).execInJob(
    ExecError,
    command,
    args,
    options,
  );
}

/** What jobs can promise on this system, and why, if that is less than it could be. */
export function capabilities(): Capabilities {
  return (require('./backends/select') as typeof import('./backends/select')).capabilities();
}

/**
 * Names a copy of the package's `prebuilds`, or of one of its folders, for a program that is bundled. Call it before the
 * first job, in each thread that starts jobs. The programs that jobs start do not inherit it.
 */
export function useBinaries(folder: string): void {
  (require('./addon/load') as typeof import('./addon/load')).useBinaries(folder);
}
