// Collects through the child's streams: without the addon, on a pty, or with stdio that only streams can serve.
import type { ChildProcess } from 'node:child_process';
import { finished, type Readable, type Writable } from 'node:stream';
import type { DrainOptions } from '../../backends/pipes';
import { drainPipes } from '../../facade/drain';
import { isUnread, tapOf } from '../../facade/tap';
import type { Run } from '../../job/run';
import { writeInPieces, type Feed, type Wiring } from './wiring';

export class Streams implements Wiring {
  readonly endInput: () => void = () => {};
  readonly #child: ChildProcess;
  readonly #stdin: Writable | undefined;
  readonly #outputs: Readable[] = [];

  constructor({ facade }: Run, feed: Feed) {
    this.#child = facade.child;
    for (const [name, stream] of facade.outputs()) {
      // The tap has the bytes as they came, even if another reader sets an encoding.
      const tap = tapOf(stream, feed[name].encoding);
      tap.watchers.add((chunk) => chunk && feed.see(feed[name], chunk));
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
  wrote: () => void,
  broke: (error: Error) => void,
): () => void {
  const write = (chunk: unknown): void => {
    try {
      if (!stdin.write(chunk, wrote)) input.pause();
    } catch (error) {
      // A stream of objects.
      input.destroy(error as Error);
    }
  };
  let over = false;
  // Its listener for 'error' stays, since a file's stream can still fail to open after the job has ended.
  finished(input, { writable: false }, (error) => {
    if (over) return;
    if (error) broke(error);
    else stdin.end();
  });
  stdin.on('drain', () => over || input.resume());
  input.on('data', write).resume();
  return () => {
    over = true;
    input.off('data', write);
    // The host's own stdin may have more to give to others.
    if ((input as { fd?: unknown }).fd === 0) input.pause();
    else input.destroy();
  };
}
