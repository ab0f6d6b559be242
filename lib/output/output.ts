import { Collector, Tail } from './collector';

/** How much of its past an output always knows. */
export const RECENT_BYTES = 1024 * 1024;
const MESSAGE_BYTES = 2048;

export type OutputName = 'stdout' | 'stderr';

/** One output of a job, as it comes: for those who collect it, wait for it or quote its end. */
export class Output {
  /** Of its text, for messages and searches. */
  readonly encoding: BufferEncoding;
  /** Each is told of every chunk, which it must copy to keep, and then of the end with null. */
  readonly watchers = new Set<(chunk: Buffer | null) => void>();
  ended = false;
  /** Memory ran out, and nothing has been kept since. */
  failure: Error | undefined;
  /** Gives the whole output from wherever it went, after its collector has been freed. */
  recall: (() => Buffer | undefined) | undefined;
  #seen = 0;
  #collector: Collector | undefined;
  #collecting: boolean;
  /** Made only once the collector no longer has the whole stream. */
  #recent: Collector | undefined;

  constructor(encoding: BufferEncoding, collector?: Collector) {
    this.encoding = encoding;
    this.#collector = collector;
    this.#collecting = collector !== undefined;
  }

  see(chunk: Buffer | null): void {
    this.#seen += chunk?.length ?? 0;
    if (chunk === null) this.ended = true;
    else this.#keep(chunk);
    for (const watcher of this.watchers) watcher(chunk);
  }

  /** Nothing more goes to the collector, and a large one can be freed. */
  stopCollecting(): void {
    this.#collecting = false;
    if (this.#collector && this.#collector.seen > RECENT_BYTES) this.#keep(Buffer.alloc(0));
  }

  /** The last bytes that arrived, from the start of a character. */
  recent(): Buffer {
    return (this.#recent ?? this.#tailOfCollector()).bytes();
  }

  /** A copy of all that has arrived. If that is no longer held: its last bytes, and how many came before them. */
  past(): { bytes: Buffer; lost: number } {
    const held = this.#collector?.truncated === false ? this.#collector.bytes() : this.recall?.();
    const bytes = held?.length === this.#seen ? held : this.recent();
    return { bytes, lost: this.#seen - bytes.length };
  }

  /** The last lines, safe to put in an error's message. `clean` is applied to their text first. */
  message(clean = (text: string): string => text): string {
    const last = new Collector(4 * MESSAGE_BYTES, 'tail', this.encoding);
    last.push(this.recent());
    const tail = new Tail(MESSAGE_BYTES);
    tail.push(Buffer.from(clean(last.text())));
    return tail.message();
  }

  /** From now on output that nobody reads does not block its writer. Collected output never does. */
  readAhead(): void {}

  #keep(chunk: Buffer): void {
    if (this.failure) return;
    const collector = this.#collecting ? this.#collector : undefined;
    try {
      if (!collector || collector.seen + chunk.length > collector.limit) {
        (this.#recent ??= this.#tailOfCollector()).push(chunk);
      }
      collector?.push(chunk);
      this.#collector = collector;
    } catch (error) {
      this.failure = error as Error;
      this.#collector = this.#recent = undefined;
    }
  }

  #tailOfCollector(): Collector {
    const tail = new Collector(RECENT_BYTES, 'tail', this.encoding);
    if (this.#collector) tail.push(this.#collector.pieces()[0]);
    return tail;
  }
}
