import {
  closeSync,
  constants,
  ftruncateSync,
  mkdirSync,
  openSync,
  rmSync,
  writeSync,
} from '../node-internals/fs';
import { join } from 'node:path';
import { TemporaryFolder } from '../job/temporary-folder';
import { errorCode, unlessThrown } from '../support/errors';
import type { Settings } from './options';

const MIB = 1024 * 1024;
/** A log has its task's start and its end, and with the line between them no more than 64 MiB. */
const TAIL_BYTES = MIB;
const HEAD_BYTES = 64 * MIB - TAIL_BYTES - 100;
const ALL_TEMPORARY_BYTES = 256 * MIB;
/** Most tasks print less, are never cut, and so never touch the disk. */
const HELD_BYTES = 256 * 1024;

/** Where a shell's logs are. Temporary ones share one cap. */
export class Logs {
  readonly #logDir: string | undefined;
  readonly #temporary: TemporaryFolder;
  /** The size of each temporary log, the one that was written longest ago first. */
  readonly #sizes = new Map<Log, number>();
  #total = 0;

  constructor({ logDir, job }: Settings) {
    this.#logDir = logDir;
    this.#temporary = new TemporaryFolder('shell', job.mechanism);
  }

  pathFor(id: number): string {
    if (this.#logDir === undefined) return join(this.#temporary.ensure(), `${id}.log`);
    mkdirSync(this.#logDir, { recursive: true, mode: 0o700 });
    // Other shells may share the folder.
    return join(this.#logDir, `${id}-${crypto.randomUUID().slice(0, 8)}.log`);
  }

  /** Removes as many others as it takes to give `log` this size. */
  resize(log: Log, bytes: number): void {
    if (this.#logDir !== undefined) return;
    this.#total += bytes - (this.#sizes.get(log) ?? 0);
    this.#sizes.delete(log);
    if (bytes === 0) return;
    for (const other of this.#sizes.keys()) {
      if (this.#total <= ALL_TEMPORARY_BYTES) break;
      other.remove('the log was removed to make room for newer ones');
    }
    this.#sizes.set(log, bytes);
  }

  close(): Promise<void> {
    return this.#temporary.remove();
  }
}

/** One task's output, for when a reply has to leave some out. No failure of the disk gets past it. */
export class Log {
  /** Set once a reply has needed the file. */
  path: string | undefined;
  readonly #logs: Logs;
  readonly #id: number;
  #file: string | undefined;
  /** What follows the file's lasting part: a little that is not written yet, or the end of a flood. */
  #held: { data: string | Buffer; bytes: number }[] = [];
  #heldBytes = 0;
  #written = 0;
  #dropped = 0;
  #isClosed = false;
  #failure: string | undefined;

  constructor(logs: Logs, id: number) {
    this.#logs = logs;
    this.#id = id;
  }

  append(data: string | Buffer): void {
    if (this.#failure || this.#isClosed) return;
    const bytes = Buffer.byteLength(data);
    this.#held.push({ data, bytes });
    this.#heldBytes += bytes;
    if (this.#written < HEAD_BYTES) return this.#heldBytes > HELD_BYTES ? this.#write('') : undefined;
    if (this.#heldBytes < 2 * TAIL_BYTES) return;
    let count = 0;
    for (; this.#heldBytes - this.#held[count]!.bytes >= TAIL_BYTES; count++) {
      this.#heldBytes -= this.#held[count]!.bytes;
      this.#dropped += this.#held[count]!.bytes;
    }
    this.#held.splice(0, count);
  }

  /** Brings the file up to date, with `live` text that later output replaces. */
  publish(live: string): void {
    if (!this.#isClosed) this.#write(live);
    this.path = this.#file;
  }

  /** Where the output is, in words. */
  where(): string {
    if (this.path === undefined) return this.#failure ?? 'there is no log';
    return `${this.#dropped > 0 ? 'the first 63 MiB and the last one are' : 'all output is'} in ${this.path}`;
  }

  /** No more output will come. A file that was never published is removed. */
  close(): void {
    if (this.path === undefined) this.remove(this.#failure);
    this.#isClosed = true;
    this.#held = [];
  }

  remove(because: string | undefined): void {
    const file = this.#file;
    if (file !== undefined) unlessThrown(() => rmSync(file));
    this.#file = this.path = undefined;
    this.#failure = because;
    this.#held = [];
    this.#logs.resize(this, 0);
  }

  /** The file is open only meanwhile, so that kept tasks hold no descriptors for it. */
  #write(live: string): void {
    if (this.#failure) return;
    const held = Buffer.concat(
      this.#held.map(({ data }) => (typeof data === 'string' ? Buffer.from(data) : data)),
    );
    const head = held.subarray(0, HEAD_BYTES - this.#written);
    const shown = Buffer.from(live).subarray(-TAIL_BYTES);
    const tail = held.subarray(Math.max(head.length, held.length + shown.length - TAIL_BYTES));
    this.#dropped += held.length - head.length - tail.length;
    [this.#held, this.#heldBytes] = [[{ data: Buffer.from(tail), bytes: tail.length }], tail.length];
    const gap = Buffer.from(this.#dropped > 0 ? `\n[${this.#dropped} bytes left out]\n` : '');
    const bytes = Buffer.concat([head, gap, tail, shown]);
    try {
      this.#logs.resize(this, this.#written + bytes.length);
      const path = this.#file ?? this.#logs.pathFor(this.#id);
      // A line may have put a link or a named pipe in the file's place.
      const again = constants.O_WRONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
      const fd = openSync(path, this.#file ? again : 'wx', 0o600);
      this.#file = path;
      try {
        ftruncateSync(fd, this.#written);
        for (let done = 0; done < bytes.length;)
          done += writeSync(fd, bytes, done, bytes.length - done, this.#written + done);
      } finally {
        closeSync(fd);
      }
      this.#written += head.length;
    } catch (error) {
      // The space is better spent on the task's own files.
      this.remove(`the log could not be written (${errorCode(error) ?? 'unknown'})`);
    }
  }
}
