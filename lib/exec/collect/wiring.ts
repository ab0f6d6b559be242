import type { Readable } from 'node:stream';
import type { DrainOptions } from '../../backends/pipes';
import type { Output } from '../../output/output';

/** In pieces, so that a command that is reading is seen to be. */
const PIECE_BYTES = 64 * 1024;

/** What goes into a job's pipes, and where what comes out of them goes. */
export interface Feed {
  readonly input: Uint8Array | Readable | undefined;
  /** Stdin stays open for `write`, in place of `input`. */
  readonly interactive: boolean;
  readonly stdout: Output;
  readonly stderr: Output;
  readonly see: (output: Output, chunk: Buffer | null) => void;
  /** The command has taken some input. */
  readonly wrote: () => void;
  readonly fail: (error: Error) => void;
}

/** A job's pipes, as `collect` serves them. */
export interface Wiring {
  /** Some input has yet to be written. */
  readonly feeding: boolean;
  /** Whether a slow reader of the child's streams holds the job up. */
  isHeldUp(): boolean;
  /** For an interactive job. Null ends its stdin, after all that came before. */
  write(bytes: Uint8Array | null): void;
  endInput(): void;
  /** For a job that has ended: reads the pipes to their end. False if somebody outside it holds one open. */
  drain(options: DrainOptions): boolean | Promise<boolean>;
}

/** Writes all of `bytes`, and then calls `end`. */
export function writeInPieces(
  sink: { write(bytes: Uint8Array, done: () => void): unknown },
  bytes: Uint8Array,
  wrote: () => void,
  end: () => void,
): void {
  let offset = 0;
  const writeOn = (): void => {
    // A loop, since a write can be done before it returns.
    for (let done = true; done;) {
      if (offset >= bytes.length) return end();
      let returned = false;
      done = false;
      sink.write(bytes.subarray(offset, (offset += PIECE_BYTES)), () => {
        wrote();
        if (returned) writeOn();
        else done = true;
      });
      returned = true;
    }
  };
  writeOn();
}
