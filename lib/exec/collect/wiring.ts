import type { Readable } from 'node:stream';
import type { DrainOptions } from '../../backends/pipes';
import type { Output } from '../../output/output';

/** What goes into a job's pipes, and where what comes out of them goes. */
export interface Feed {
  readonly input: Uint8Array | Readable | undefined;
  /** Stdin stays open for `write`, in place of `input`. */
  readonly interactive: boolean;
  readonly stdout: Output;
  readonly stderr: Output;
  readonly see: (output: Output, chunk: Buffer | null) => void;
  /** This much more input has gone into the pipe. */
  readonly wrote: (bytes: number) => void;
  readonly fail: (error: Error) => void;
}

/** A job's pipes, as `collect` serves them. */
export interface Wiring {
  /** Some input has yet to be written. */
  readonly feeding: boolean;
  /** What the caller has taken as `job.child.stdout` and `stderr`. */
  readonly mirrors: readonly { flush(): void }[];
  /** Whether a slow reader of the child's streams holds the job up. */
  isHeldUp(): boolean;
  /** For an interactive job. Null ends its stdin, after all that came before. */
  write(bytes: Uint8Array | null): void;
  endInput(): void;
  /** For a job that has ended: reads the pipes to their end. False if somebody outside it holds one open. */
  drain(options: DrainOptions): boolean | Promise<boolean>;
}
