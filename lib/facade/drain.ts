// The end of a job's output. Time alone never closes a pipe: it is cut off only once it has been read empty, and what
// was read stays in its stream, for a reader of any pace.
import type { ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import { SOURCE, type Sourced } from '../backends/descriptor';
import { PIPE_CAPACITY, PIPE_CLOSE_MS, type DrainOptions } from '../backends/pipes';
import { hasEnded } from '../node-internals/streams';
import { isLent } from '../node-internals/lent-streams';
import { observe } from '../support/observe';
import { Timer, nextTick, settlesWithin, turn } from '../support/timer';
import { filterPushes } from './pushes';

/** One read takes this much from a pipe that has it. A turn of the loop that brings less has emptied the pipe. */
const FULL_READ = 64 * 1024;

const drains = new WeakMap<Socket, Promise<boolean>>();

/**
 * For a job that has ended: takes all that it wrote out of its pipes, whether or not anybody reads. By then a flowing
 * reader has had it all, and any other finds it in the stream, followed by `'end'`. Resolves with false if a process
 * outside the job holds a pipe open. Never rejects, and the options of the first call count.
 */
export async function drainPipes(child: ChildProcess, options: DrainOptions = {}): Promise<boolean> {
  const closed = await Promise.all(outputPipes(child).map(async (pipe) => drainOnce(pipe, options)));
  child.stdin?.destroy();
  return !closed.includes(false);
}

/** For a job that goes on: takes what it has written so far out of its pipes, as `drainPipes` does, and closes none. */
export async function takePending(child: ChildProcess): Promise<void> {
  const open = outputPipes(child).filter((pipe) => !pipe.destroyed && !pipe.readableEnded && !isLent(pipe));
  await Promise.all(
    open.map(async (pipe) => {
      let bytes = 0;
      const stopTaking = filterPushes(pipe, (chunk, pass) => {
        bytes += chunk?.length ?? 0;
        return pass() || bytes < PIPE_CAPACITY;
      });
      readOn(pipe);
      await untilEmpty(pipe, () => Math.min(bytes, PIPE_CAPACITY));
      stopTaking();
    }),
  );
}

function outputPipes(child: ChildProcess): Socket[] {
  return (child.stdio ?? []).slice(1).filter(Boolean) as Socket[];
}

/** `read(0)` asks for more only while the buffer is below its mark. */
export function readOn(stream: Readable): void {
  if (stream.readableLength >= stream.readableHighWaterMark) stream._read(FULL_READ);
  else stream.read(0);
}

async function untilEmpty(pipe: Readable & Sourced, bytesRead: () => number): Promise<void> {
  let before: number;
  do {
    before = bytesRead();
    pipe[SOURCE]?.takePending();
    // The first turn can end before the next poll, and Windows needs one poll to begin a read and one to finish it.
    for (let polls = 0; polls < 3; polls++) await turn();
  } while (bytesRead() - before >= FULL_READ);
}

/** For a job that has ended with no proof: a daemon that was lost would hold its pipes, and so the host, for ever. */
export function cutOffLostWriters(child: ChildProcess, closed: Promise<unknown>): void {
  const timer = new Timer(PIPE_CLOSE_MS, () => void drainPipes(child, { waitMs: 0 })).setReferenced(false);
  void closed.then(() => timer.cancel());
}

function drainOnce(pipe: Socket, options: DrainOptions): Promise<boolean> | boolean {
  if (drains.has(pipe)) return drains.get(pipe)!;
  // The process that reads a lent pipe has its own descriptor.
  if (isLent(pipe)) pipe.destroy();
  if (pipe.destroyed || pipe.readableEnded) return true;
  drains.set(pipe, drain(pipe, options));
  return drains.get(pipe)!;
}

async function drain(
  pipe: Socket,
  { waitMs = PIPE_CLOSE_MS, keepOpen = false }: DrainOptions,
): Promise<boolean> {
  const intake = new Intake(pipe, keepOpen);
  if (!(await settlesWithin(intake.over, waitMs))) {
    // The loop may have been blocked for the whole wait, and timers run before I/O.
    await untilEmpty(pipe, () => intake.bytes);
    intake.cutOff();
  }
  // A stream hands on what it has buffered, and its 'end', in later ticks.
  if (!pipe.readableEnded && !pipe.destroyed) await turn();
  return intake.outcome === 'closed';
}

/** Reads a pipe to its end, whatever its stream's reader does, or cuts it off and keeps what was read. */
class Intake {
  bytes = 0;
  outcome: 'closed' | 'cut-off' | undefined;
  readonly over: Promise<void>;
  readonly #pipe: Socket;
  readonly #keepOpen: boolean;
  #resolveOver!: () => void;

  constructor(pipe: Socket, keepOpen: boolean) {
    this.#pipe = pipe;
    this.#keepOpen = keepOpen;
    this.over = new Promise((resolve) => (this.#resolveOver = resolve));
    if (hasEnded(pipe)) {
      this.#conclude('closed');
      return;
    }
    filterPushes(pipe, (chunk, pass) => this.#take(chunk, pass));
    observe(pipe, 'close', () => this.#conclude('closed'));
    readOn(pipe);
  }

  cutOff(): void {
    if (this.outcome) return;
    this.#conclude('cut-off');
    if (this.#keepOpen) return void this.#pipe.unref();
    observe(this.#pipe, 'end', () => nextTick(() => this.#pipe.destroy()));
    this.#pipe.push(null);
    // With an empty buffer this is what brings 'end' about.
    this.#pipe.read(0);
  }

  /** Returns whether to read on. */
  #take(chunk: Buffer | null, pass: () => boolean): boolean {
    if (chunk === null) {
      this.#conclude('closed');
      return pass();
    }
    if (this.bytes > PIPE_CAPACITY) this.cutOff();
    if (this.outcome) return this.#keepOpen;
    this.bytes += chunk.length;
    pass();
    return true;
  }

  #conclude(outcome: 'closed' | 'cut-off'): void {
    this.outcome ??= outcome;
    this.#resolveOver();
  }
}
