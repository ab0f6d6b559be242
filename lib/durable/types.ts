import type { Job, JobOptions, JobReport } from '../job/types';

export interface DurableOptions extends Omit<JobOptions, 'stdio' | 'terminal' | 'onHostExit'> {
  /** How long the job runs on while no host is attached. Default 10 minutes. */
  leaseMs?: number | undefined;
  /** How much of the newest output is kept. Default 64 MiB. */
  maxLogBytes?: number | undefined;
  /** Keeps stdin open for `write`. A pty is always open. */
  interactive?: boolean | undefined;
}

export interface OutputChunk {
  /** Of the first byte, in all that the job has written. It jumps where output is no longer kept. */
  offset: number;
  bytes: Buffer;
}

/** A host's hold on a durable job. The lease does not run while there is one. */
export interface DurableJob extends Pick<
  Job,
  | 'pid'
  | 'ended'
  | 'terminate'
  | 'kill'
  | 'signal'
  | 'members'
  | 'ports'
  | 'usage'
  | 'waitFor'
  | 'ref'
  | 'unref'
> {
  readonly name: string;
  /** As `Date.now()` gives it. It tells this job from others that had the name. */
  readonly startedAt: number;
  /** Only from `start`: why the job may end with its host after all. */
  readonly atRisk: string | undefined;
  /** Set once the log could not be written, as on a full disk. Less than `maxLogBytes` may then be kept. */
  readonly logError: NodeJS.ErrnoException | undefined;
  /** Stdout and stderr in the order of their writing, from an offset until the job's end or `detach`. */
  output(from?: number): AsyncIterable<OutputChunk>;
  /** Null ends the input. After `callback`, the input so far arrives even if this host dies. */
  write(bytes: string | Uint8Array | null, callback?: () => void): void;
  resize(columns: number, rows: number): void;
  /** Lets go of the job, which runs on for its lease. */
  detach(): void;
}

export interface JobEntry {
  name: string;
  /** Without its arguments, which are not stored. */
  command: string;
  /** As `Date.now()` gives it. */
  startedAt: number;
  /** `'lost'`: its keeper was killed, or the machine has restarted. */
  state: 'running' | 'ended' | 'lost';
  /** Unless it is running. */
  report?: JobReport;
}

/** The durable jobs of one folder. */
export interface Jobs {
  /** Rejects with `ERR_JOB_EXISTS` while a job of that name runs. One that does not run is replaced. */
  start(
    name: string,
    command: string,
    args?: readonly string[],
    options?: DurableOptions,
  ): Promise<DurableJob>;
  /** Also to a job that has ended. Rejects with `ERR_NO_SUCH_JOB`. */
  attach(name: string): Promise<DurableJob>;
  /** Oldest first. It renews no lease. */
  list(): Promise<JobEntry[]>;
  /** Removes the log and the report of a job that does not run. */
  remove(name: string): Promise<void>;
}
