// `job.child.stdout` of a job whose output is being collected.
import { Readable } from 'node:stream';
import type { Output } from '../output/output';
import { nextTick } from '../support/timer';
import { isUnread, tapOf } from './tap';

/** The pipe that an output comes from. */
export interface Source {
  /** It reads ahead by itself, and its end brings the child's `'close'` about. So it waits whenever the mirror is behind. */
  readonly buffers?: true;
  setReading(reading: boolean): void;
  ref(): void;
  unref(): void;
}

/**
 * Shows an output from its first byte, however late the reading begins. Until then it costs nothing. A slow reader
 * holds the job up, and no reader takes anything away from the result, whether it leaves or destroys the stream.
 */
export class Mirror extends Readable {
  readonly #output: Output;
  readonly #source: Source;
  readonly #watcher = (chunk: Buffer | null): void => this.#show(chunk);
  readonly #onLeftUnread: (() => void)[] = [];
  /** `'discarding'`: the stream was resumed with no listener. */
  #state: 'unread' | 'discarding' | 'following' = 'unread';

  constructor(output: Output, source: Source) {
    // So `_read` says that the reader has caught up.
    super({ highWaterMark: 0 });
    this.#output = output;
    this.#source = source;
    output.watchers.add(this.#watcher);
  }

  /** It has ended without having been read. */
  get missed(): boolean {
    return this.#state === 'discarding' && this.#output.ended;
  }

  /** Nobody has begun to read. */
  get isUntouched(): boolean {
    return this.#state === 'unread' && !this.readableFlowing && isUnread(this);
  }

  /** Whether a slow reader holds the job up. */
  get holdsUp(): boolean {
    return this.readableLength > 0 && !isUnread(this);
  }

  /** Calls `then` if the output ends before anybody reads. The stream then waits for a reader, and does not close. */
  whenLeftUnread(then: () => void): void {
    if (this.#output.ended) nextTick(() => this.#leave([then]));
    else this.#onLeftUnread.push(then);
  }

  /** Hands a `'data'` listener all that is held, though it has paused the stream, as a pipe to a slow destination does. */
  flush(): void {
    if (this.listenerCount('data') > 0 && this.listenerCount('readable') === 0) while (this.read() !== null);
  }

  ref(): void {
    this.#source.ref();
  }

  unref(): void {
    this.#source.unref();
  }

  override on(event: string | symbol, listener: Parameters<Readable['on']>[1]): this {
    if ((event === 'end' || event === 'close') && this.#output.ended) nextTick(() => this.#leave([]));
    return super.on(event, listener);
  }

  override addListener(event: string | symbol, listener: Parameters<Readable['on']>[1]): this {
    return this.on(event, listener);
  }

  override _read(): void {
    if (this.#state === 'following') return this.#source.setReading(true);
    this.#begin();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.#output.watchers.delete(this.#watcher);
    if (this.#state === 'following') this.#source.setReading(true);
    done(error);
  }

  #begin(): void {
    const output = this.#output;
    this.#state = this.readableFlowing && isUnread(this) ? 'discarding' : 'following';
    if (this.#state === 'following') {
      const { bytes, lost } = output.past();
      if (lost > 0) warnOfLoss(lost);
      if (bytes.length > 0) this.#hand(bytes);
      // A reader that leaves, as a pipe's destination does when it closes, pauses the stream for good.
      tapOf(this).readAhead();
    }
    if (output.ended && !this.destroyed) this.push(null);
  }

  #show(chunk: Buffer | null): void {
    if (this.#state === 'following') this.#hand(chunk && Buffer.from(chunk));
    // The output's past includes this chunk.
    else if (this.#state === 'discarding') this.#begin();
    else if (chunk === null) nextTick(() => this.#leave(this.#onLeftUnread));
  }

  #leave(listeners: (() => void)[]): void {
    if (!this.isUntouched) return;
    // Somebody waits for the end without reading, which Node's own streams allow.
    if (!this.isPaused() && this.listenerCount('end') + this.listenerCount('close') > 0) this.resume();
    else for (const listener of listeners) listener();
  }

  #hand(chunk: Buffer | null): void {
    const full = !this.push(chunk) || (this.#source.buffers && this.holdsUp);
    if (full && chunk && !this.destroyed) this.#source.setReading(false);
  }
}

function warnOfLoss(bytes: number): void {
  const message = `The first ${bytes} bytes of a job's output were no longer held when its stream was first read. Read it right after the call`;
  process.emitWarning(message, { code: 'SPAWN_IN_JOB_OUTPUT_MISSED' });
}

/** One of the child's own streams as a source. It has a listener only while it is held up, so that it loses nothing. */
export function sourceOf(stream: Readable & Partial<Source>): Source {
  // The root's exit resumes the stream, which must not end before its mirror has been read.
  const stayPaused = (): void => void stream.pause();
  return {
    buffers: true,
    setReading(reading) {
      stream.off('data', stayPaused).off('resume', stayPaused);
      if (reading) stream.resume();
      else stream.on('data', stayPaused).on('resume', stayPaused).pause();
    },
    ref: () => stream.ref?.(),
    unref: () => stream.unref?.(),
  };
}
