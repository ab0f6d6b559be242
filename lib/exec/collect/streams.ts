// Collects through the child's streams: without the addon, on a pty, or with stdio that only streams can serve.
import type { ChildProcess } from 'node:child_process';
import { finished, type Readable, type Writable } from 'node:stream';
import { isUint8Array } from 'node:util/types';
import type { DrainOptions } from '../../backends/pipes';
import { drainPipes } from '../../facade/drain';
import { Mirror, sourceOf } from '../../facade/mirror';
import { isUnread, tapOf } from '../../facade/tap';
import type { Run } from '../../job/run';
import type { Feed, Wiring } from './wiring';

/** In pieces, so that a command that is reading is seen to be. */
const PIECE_BYTES = 64 * 1024;

export class Streams implements Wiring {
  readonly endInput: () => void = () => {};
  readonly mirrors: Mirror[] = [];
  readonly #child: ChildProcess;
  readonly #stdin: Writable | undefined;
  readonly #outputs: Readable[] = [];

  constructor({ facade }: Run, feed: Feed) {
    this.#child = facade.child;
    for (const [name, stream] of facade.outputs()) {
      // The tap has the bytes as they came, even if another reader sets an encoding.
      const tap = tapOf(stream, feed[name].encoding);
      tap.watchers.add((chunk) => {
        // Under mergeStderr two streams can feed one output, which ends with the later.
        const isOver = (): boolean =>
          feed.stdout !== feed.stderr || this.#outputs.every((each) => tapOf(each).ended);
        if (chunk || (!feed[name].ended && isOver())) feed.see(feed[name], chunk);
      });
      if (name === 'stdout' || feed.stderr !== feed.stdout)
        facade.show(
          name,
          () => this.mirrors[this.mirrors.push(new Mirror(feed[name], sourceOf(stream))) - 1]!,
        );
      this.#outputs.push(stream.on('error', () => {}).resume());
      // A reader that leaves, as a pipe's destination does when it closes, pauses the stream for good.
      tap.readAhead();
    }
    const stdin = (this.#stdin = facade.child.stdin ?? facade.pty);
    const { input = new Uint8Array(0) } = feed;
    if (!stdin || feed.interactive) return;
    if (ArrayBuffer.isView(input)) writeInPieces(stdin, input, feed.wrote, () => stdin.end());
    else this.endInput = pipeInput(stdin, input, feed.wrote, feed.fail);
  }

  write(bytes: Uint8Array | null): void {
    if (!this.#stdin?.writable) return;
    if (bytes) this.#stdin.write(bytes);
    else this.#stdin.end();
  }

  get feeding(): boolean {
    return this.#stdin?.writable === true;
  }

  isHeldUp(): boolean {
    return this.#outputs.some((stream) => stream.readableLength > 0 && !isUnread(stream));
  }

  async drain(options: DrainOptions): Promise<boolean> {
    const closed = await drainPipes(this.#child, options);
    // No descriptor outlasts the result, unless somebody else has yet to read what it brought.
    for (const stream of this.#outputs) if (closed && isUnread(stream)) stream.destroy();
    return closed;
  }
}

/**
 * Writes `input` and ends `stdin`. If a stream breaks off, stdin stays open and `broke` is told: the command must not
 * take a part for the whole. Returns what to call once the job has ended.
 */
function pipeInput(
  stdin: Writable,
  input: Readable,
  wrote: Feed['wrote'],
  broke: (error: Error) => void,
): () => void {
  let over = false;
  let inPieces = false;
  let hasEnded = false;
  const goOn = (): void => {
    if (over || inPieces) return;
    if (hasEnded) stdin.end();
    else input.resume();
  };
  const write = (chunk: unknown): void => {
    const isLarge = (typeof chunk === 'string' || isUint8Array(chunk)) && chunk.length > PIECE_BYTES;
    if (isLarge) {
      inPieces = true;
      input.pause();
      return writeInPieces(stdin, typeof chunk === 'string' ? Buffer.from(chunk) : chunk, wrote, () => {
        inPieces = false;
        goOn();
      });
    }
    try {
      if (!stdin.write(chunk, () => wrote(Buffer.byteLength(chunk as string)))) input.pause();
    } catch (error) {
      // A stream of objects.
      input.destroy(error as Error);
    }
  };
  // Its listener for 'error' stays, since a file's stream can still fail to open after the job has ended.
  finished(input, { writable: false }, (error) => {
    if (over) return;
    if (error) return broke(error);
    hasEnded = true;
    goOn();
  });
  stdin.on('drain', goOn);
  input.on('data', write).resume();
  return () => {
    over = true;
    input.off('data', write);
    // The host's own stdin may have more to give to others.
    if ((input as { fd?: unknown }).fd === 0) input.pause();
    else input.destroy();
  };
}

/** Writes all of `bytes`, and then calls `done`. */
function writeInPieces(stdin: Writable, bytes: Uint8Array, wrote: Feed['wrote'], done: () => void): void {
  if (bytes.length === 0) return done();
  stdin.write(bytes.subarray(0, PIECE_BYTES), () => {
    wrote(Math.min(bytes.length, PIECE_BYTES));
    writeInPieces(stdin, bytes.subarray(PIECE_BYTES), wrote, done);
  });
}
