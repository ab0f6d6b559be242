import { closeSync, ftruncateSync, openSync, rmSync, writeSync } from '../node-internals/fs';
import { errorCode, unlessThrown } from '../support/errors';

const LARGEST_LOG = 64 * 1024 * 1024;
/** Most tasks print less, are never cut, and so never touch the disk. */
const HELD_BYTES = 256 * 1024;

/** All of one task's output, for when a reply has to leave some out. No failure of the disk gets past it. */
export class Log {
  /** Set once a reply has needed the file. */
  path: string | undefined;
  readonly #choosePath: () => string;
  #file: string | undefined;
  #held: Buffer[] = [];
  #bytes = 0;
  #written = 0;
  #failure: string | undefined;

  constructor(choosePath: () => string) {
    this.#choosePath = choosePath;
  }

  append(data: string | Buffer): void {
    if (this.#failure || this.#bytes > LARGEST_LOG) return;
    const bytes = Buffer.from(data);
    this.#held.push(bytes);
    this.#bytes += bytes.length;
    if (this.#bytes - this.#written > HELD_BYTES) this.#write('');
  }

  /** Brings the file up to date, with `live` text that later output replaces. Returns where the output is, in words. */
  publish(live: string): string {
    this.#write(live);
    this.path = this.#file;
    if (this.#failure) return `the log could not be written (${this.#failure})`;
    return `${this.#bytes > LARGEST_LOG ? 'the first 64 MiB are' : 'all output is'} in ${this.path}`;
  }

  /** No more output will come. A file that no reply has named is removed. */
  close(): void {
    if (this.path !== undefined) this.#write('');
    else this.#discard();
    this.#failure ??= 'closed';
    this.#held = [];
  }

  /** The file is open only meanwhile, so that kept tasks hold no descriptors for it. */
  #write(live: string): void {
    if (this.#failure) return;
    const bytes = Buffer.concat([...this.#held, Buffer.from(live)]).subarray(0, LARGEST_LOG - this.#written);
    this.#held = [];
    try {
      const path = this.#file ?? this.#choosePath();
      const fd = openSync(path, this.#file ? 'r+' : 'wx', 0o600);
      this.#file = path;
      try {
        ftruncateSync(fd, this.#written);
        for (let done = 0; done < bytes.length;)
          done += writeSync(fd, bytes, done, bytes.length - done, this.#written + done);
      } finally {
        closeSync(fd);
      }
      this.#written = Math.min(this.#bytes, LARGEST_LOG);
    } catch (error) {
      this.#failure = errorCode(error) ?? 'unknown';
      // The space is better spent on the task's own files.
      this.#discard();
    }
  }

  #discard(): void {
    const file = this.#file;
    if (file !== undefined) unlessThrown(() => rmSync(file));
    this.#file = this.path = undefined;
  }
}
