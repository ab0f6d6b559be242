import type { PipeReader } from '../job/run';
import { Output, type OutputName } from '../output/output';
import { turn } from '../support/timer';
import type { Attachment } from './attachment';
import type { LogReader } from './log';

/** Feeds a durable job's log to an `Output`, as the pipes of any other job do. */
export class Tap implements PipeReader {
  readonly output = new Output('utf8');
  readonly outputs: [OutputName, Output][] = [['stdout', this.output]];
  /** Settles once the output has ended. With an error if the log could not be read. */
  readonly done: Promise<Error | undefined>;
  readonly #attachment: Attachment;
  readonly #log: LogReader;
  readonly #onGap: (from: number, to: number) => void;
  #offset: number;
  #failure: Error | undefined;

  /** It closes `log`. Nothing is read before the event loop's next turn, or `takePending`. */
  constructor(attachment: Attachment, log: LogReader, onGap: (from: number, to: number) => void = () => {}) {
    this.#attachment = attachment;
    this.#log = log;
    this.#onGap = onGap;
    this.#offset = log.offset;
    attachment.run.reader = this;
    this.done = turn().then(() => this.#follow());
  }

  /** Of the first byte that the output has not been given. */
  get offset(): number {
    return this.#offset;
  }

  standIn(): undefined {}

  setReferenced(): void {}

  takePending(limit = Infinity): void {
    if (this.output.ended) return;
    this.#guard(() => {
      for (const end = Math.min(this.#log.end, limit); this.#log.offset < end;) this.#step(limit);
    });
  }

  #step(limit?: number): boolean {
    const chunk = this.#log.next(limit);
    if (!chunk) return false;
    if (chunk.offset > this.#offset) this.#onGap(this.#offset, chunk.offset);
    this.#offset = chunk.offset + chunk.bytes.length;
    this.output.see(chunk.bytes);
    return true;
  }

  #guard<T>(read: () => T): T | undefined {
    try {
      return this.#failure ? undefined : read();
    } catch (error) {
      this.#failure = error as Error;
      return undefined;
    }
  }

  async #follow(): Promise<Error | undefined> {
    const { link } = this.#attachment;
    while (!link.isOver && !this.#failure)
      await (this.#guard(() => this.#step()) ? turn() : link.growth(this.#log));
    this.takePending();
    this.#log.close();
    this.output.see(null);
    return this.#failure;
  }
}
