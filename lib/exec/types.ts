import type { Readable } from 'node:stream';
import type { Job, JobOptions, JobReport } from '../job/types';

/** What an output is under an `encoding`. */
export type Decoded<Encoding> = Encoding extends 'buffer' ? Buffer : string;

export interface ExecOptions<
  Encoding extends BufferEncoding | 'buffer' = BufferEncoding | 'buffer',
> extends JobOptions {
  /** Written to stdin, a string as UTF-8. Without it stdin is empty. A stream is destroyed when the job has ended. */
  input?: string | Uint8Array | Readable | undefined;
  /** Of the output. Default `'utf8'`. */
  encoding?: Encoding | undefined;
  /** Bytes kept of each stream. Default 64 MiB. */
  maxBuffer?: number | undefined;
  /** What happens past `maxBuffer`. Default `'stop'`, which is a failure; with the others the job runs on. */
  overflow?: 'stop' | 'keep-head' | 'keep-tail' | 'keep-ends' | undefined;
  /** Gives the command one descriptor for both outputs, so `stdout` has them in the exact order. */
  mergeStderr?: boolean | undefined;
  /** Keeps the output as a screen would show it: no colours, the last frame of a redraw, a name for binary data. */
  clean?: boolean | undefined;
  /** Ends a job that has printed nothing for this long. 0 or absent: never. */
  idleTimeoutMs?: number | undefined;
  /** Puts `node_modules/.bin` of the working directory, and of those above it, first on `PATH`. */
  preferLocal?: boolean | undefined;
  /** Default `true`: a failure rejects with an `ExecError`. */
  reject?: boolean | undefined;
}

/** What was dropped from one stream. */
export interface Gap {
  /** Where in the kept output it belongs. */
  index: number;
  bytes: number;
}

export interface ExecOutput<Output extends string | Buffer = string> {
  stdout: Output;
  stderr: Output;
  /** Of both streams together. */
  droppedBytes: number;
  /** Present if bytes were dropped. */
  gaps?: { stdout?: Gap; stderr?: Gap };
}

export interface ExecResult<Output extends string | Buffer = string> extends JobReport, ExecOutput<Output> {
  /** False only if the root exited with 0 by itself, and the clean-up is not unconfirmed. */
  failed: boolean;
}

/** A command that runs. It settles when its whole tree has ended, or is kept, and all of its output has arrived. */
export interface Execution<Output extends string | Buffer = string> extends Promise<ExecResult<Output>> {
  readonly job: Job;
  /** The output so far. */
  output(): ExecOutput<Output>;
}
