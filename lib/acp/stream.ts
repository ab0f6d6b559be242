import type { Readable, Writable } from 'node:stream';
import type { Stream } from '@agentclientprotocol/sdk' with { 'resolution-mode': 'import' };
import type { Job } from '../job/types';

/** The SDK's framing, over the agent's stdin and stdout. */
export type Framing = (output: WritableStream<Uint8Array>, input: ReadableStream<Uint8Array>) => Stream;

/** More than a pipe holds. That much is taken from a job that has ended, so its pipe can close with nobody reading. */
const LAST_OUTPUT_BYTES = 4 * 1024 * 1024;

/**
 * The agent's messages. The SDK parses whatever it is given, read or not, so stdout flows only while the reader has
 * run out of messages: an agent that floods is held up by its pipe. `onBroken` says that no conversation is possible.
 */
export function messageStream(job: Job, frame: Framing, onBroken: () => void): Stream {
  const { stdin, stdout } = job.child as { stdin: Writable; stdout: Readable };
  const input = new Valve(stdout, onBroken);
  void job.ended.then(() => input.admit(LAST_OUTPUT_BYTES));
  stdin.on('error', onBroken);

  const output = new WritableStream<Uint8Array>({
    write: (chunk) =>
      new Promise((resolve, reject) => stdin.write(chunk, (error) => (error ? reject(error) : resolve()))),
  });
  const { readable, writable } = frame(output, input.bytes);
  const reader = readable.getReader();

  const messages: Stream['readable'] = new ReadableStream(
    {
      async pull(controller) {
        // A message that is already parsed arrives before this runs.
        const starving = setImmediate(() => input.setOpen(true));
        const next = await reader.read().finally(() => clearImmediate(starving));
        input.setOpen(false);
        if (next.done) controller.close();
        else controller.enqueue(next.value);
      },
      cancel: (reason) => reader.cancel(reason),
    },
    { highWaterMark: 0 },
  );
  return { readable: messages, writable };
}

/** A Node stream as a web stream that can be held back. `onClose` tells that either side has closed it. */
class Valve {
  readonly bytes: ReadableStream<Uint8Array>;
  readonly #source: Readable;
  /** Absent once nobody takes any more. */
  #controller: ReadableStreamDefaultController<Uint8Array> | undefined;
  #open = false;
  #admitted = 0;

  constructor(source: Readable, onClose: () => void) {
    this.#source = source;
    this.bytes = new ReadableStream({
      start: (controller) => void (this.#controller = controller),
      pull: () => this.#resumeIfWanted(),
      cancel: () => {
        this.#controller = undefined;
        this.#resumeIfWanted();
        onClose();
      },
    });
    source.on('data', (chunk: Buffer) => {
      this.#controller?.enqueue(chunk);
      this.#admitted -= chunk.length;
      if (!this.#isWanted()) source.pause();
    });
    source.on('error', (error) => {
      this.#controller?.error(error);
      this.#controller = undefined;
    });
    source.once('close', () => {
      this.#controller?.close();
      this.#controller = undefined;
      onClose();
    });
  }

  setOpen(open: boolean): void {
    this.#open = open;
    this.#resumeIfWanted();
  }

  /** Lets this many bytes through, open or not. */
  admit(bytes: number): void {
    this.#admitted = bytes;
    this.#resumeIfWanted();
  }

  /** What nobody takes is drained, so that an agent is not stuck in a write when it is asked to stop. */
  #isWanted(): boolean {
    if (!this.#controller || this.#admitted > 0) return true;
    return this.#open && (this.#controller.desiredSize ?? 0) > 0;
  }

  #resumeIfWanted(): void {
    if (this.#isWanted()) this.#source.resume();
  }
}
