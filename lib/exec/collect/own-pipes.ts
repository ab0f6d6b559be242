// The plain case: the addon reads and writes the pipes, and there is no stream unless somebody touches `job.child`.
import type { Readable, Writable } from 'node:stream';
import type { Launch } from '../../backends/backend';
import { Descriptor } from '../../backends/descriptor';
import { PIPE_CLOSE_MS, type DrainOptions } from '../../backends/pipes';
import type { Mirror } from '../../facade';
import { facadeCode, type PipeReader, type Run } from '../../job/run';
import type { Output, OutputName } from '../../output/output';
import { settlesWithin } from '../../support/timer';
import type { Feed, Wiring } from './wiring';

/** Whether all that there is are the addon's descriptors for stdin, stdout and stderr, and bytes to write. */
export function canOwnPipes({ pipes, root, pty, carrier }: Launch, input: Feed['input']): boolean {
  if (pty || carrier || (input && !ArrayBuffer.isView(input))) return false;
  return pipes?.every((end, slot) => end === null || (slot < 3 && typeof end === 'number')) ?? !root;
}

export class OwnPipes implements Wiring, PipeReader {
  readonly outputs: [OutputName, Output][] = [];
  readonly mirrors: Mirror[] = [];
  readonly #feed: Feed;
  readonly #stdin: Descriptor | undefined;
  /** By the root's descriptor. */
  readonly #readers = new Map<number, Descriptor>();
  /** The first is being written. */
  readonly #unwritten: (Uint8Array | null)[] = [];
  #onClosed: (() => void) | undefined;

  constructor(run: Run, feed: Feed) {
    this.#feed = feed;
    run.reader = this;
    const [stdin, ...ends] = (run.launch.pipes ?? []) as (number | null)[];
    for (const [index, name] of (['stdout', 'stderr'] as const).entries()) {
      const fd = ends[index];
      if (typeof fd !== 'number') continue;
      this.outputs.push([name, feed[name]]);
      const reader = new Descriptor(fd, (chunk) => {
        feed.see(feed[name], chunk);
        if (chunk !== null || !this.#closed) return;
        run.outputClosed();
        this.#onClosed?.();
      });
      this.#readers.set(index + 1, reader);
    }
    if (this.#closed) run.outputClosed();
    if (typeof stdin !== 'number') return;
    this.#stdin = new Descriptor(stdin);
    if (feed.input) this.write(feed.input as Uint8Array);
    if (!feed.interactive) this.write(null);
  }

  write(bytes: Uint8Array | null): void {
    if (this.#unwritten.push(bytes) === 1) this.#writeFirst();
  }

  #writeFirst(): void {
    const [bytes] = this.#unwritten;
    if (bytes === null) this.endInput();
    if (!bytes || !this.#stdin) return;
    const next = (): void => {
      this.#unwritten.shift();
      this.#writeFirst();
    };
    this.#stdin.write(bytes, next, this.#feed.wrote);
  }

  get feeding(): boolean {
    return this.#stdin?.open === true;
  }

  get #closed(): boolean {
    for (const reader of this.#readers.values()) if (reader.open) return false;
    return true;
  }

  standIn(slot: number): Readable | Writable {
    const { emptyPipe, Mirror } = facadeCode();
    if (slot === 0) return emptyPipe().end();
    const mirror = new Mirror(slot === 1 ? this.#feed.stdout : this.#feed.stderr, this.#readers.get(slot)!);
    this.mirrors.push(mirror);
    return mirror;
  }

  isHeldUp(): boolean {
    return this.mirrors.some((mirror) => mirror.holdsUp);
  }

  takePending(): void {
    for (const reader of this.#readers.values()) reader.takePending();
  }

  setReferenced(referenced: boolean): void {
    for (const end of [this.#stdin, ...this.#readers.values()]) end?.[referenced ? 'ref' : 'unref']();
  }

  endInput(): void {
    this.#stdin?.close();
  }

  drain(options: DrainOptions): boolean | Promise<boolean> {
    this.takePending();
    return this.#closed || this.#awaitOutsider(options);
  }

  async #awaitOutsider({ waitMs = PIPE_CLOSE_MS, keepOpen }: DrainOptions): Promise<boolean> {
    await settlesWithin(new Promise<void>((resolve) => (this.#onClosed = resolve)), waitMs);
    this.takePending();
    if (this.#closed) return true;
    if (keepOpen) this.setReferenced(false);
    else for (const reader of this.#readers.values()) reader.cutOff();
    return false;
  }
}
