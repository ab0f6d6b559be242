// Real pipes for stdout and stderr without the addon: FIFOs, whose names are gone before the root starts.
import { closeSync, constants, openSync, readSync } from '../../../node-internals/fs';
import { Socket } from 'node:net';
import { join } from 'node:path';
import { Readable, type Duplex } from 'node:stream';
import { discard, inNewFolder } from '../../../files/private-folder';
import { errorCode, unlessThrown } from '../../../support/errors';
import { Poll } from '../../../support/poll';
import { HAS_LIBUV } from '../../../support/runtime';
import type { Launch } from '../../backend';
import { isPipe, withDistinctPipes, type Command } from '../../command';
import { spawnSync } from '../../uncontained';

type Fifo = [reading: number, writing: number];

const CHUNK_BYTES = 64 * 1024;
const PACE = { firstMs: 1, longestMs: 16 };

/** Where no FIFO can be made, the root gets the runtime's own pipes. */
export function launchOnFifos(command: Command, start: (stdio: Command['stdio']) => Launch): Launch {
  const slots = [1, 2].filter((slot) => isPipe(withDistinctPipes(command).stdio[slot]));
  const open = (folder: string): Fifo[] => openFifos(folder, slots.length);
  const fifos = slots.length > 0 ? unlessThrown(() => inNewFolder('spawn-in-job-', open)) : undefined;
  if (!fifos) return start(command.stdio);

  const fifoOf = (slot: number): Fifo | undefined => fifos[slots.indexOf(slot)];
  const stdio = command.stdio.map(
    (entry, slot) => fifoOf(slot === 2 && command.mergeStderr ? 1 : slot)?.[1] ?? entry,
  );
  let launched: Launch;
  try {
    launched = start(stdio);
  } catch (error) {
    for (const [reading] of fifos) closeSync(reading);
    throw error;
  } finally {
    for (const [, writing] of fifos) closeSync(writing);
  }
  const { root, pid } = launched;
  const pipes = stdio.map((_, slot) => {
    const fd = fifoOf(slot)?.[0];
    if (fd === undefined) return (root?.stdio?.[slot] as Duplex | undefined) ?? null;
    return HAS_LIBUV
      ? new Socket({ fd, readable: true, writable: false })
      : (new PolledFifo(fd) as Readable as Duplex);
  });
  return { ...launched, pipes, carrier: pid !== undefined && stdio.includes('ipc') ? root : undefined };
}

function openFifos(folder: string, count: number): Fifo[] {
  const opened: number[] = [];
  const open = (path: string, flags: number): number => opened[opened.push(openSync(path, flags)) - 1]!;
  try {
    const paths = Array.from({ length: count }, (_, index) => join(folder, `${index}`));
    // Node has no call for it. If this fails, so does the opening.
    const env = { PATH: `/usr/bin:/bin:${process.env.PATH}` };
    spawnSync('mkfifo', ['-m', '600', ...paths], { env, stdio: 'ignore', timeout: 10_000 });
    return paths.map((path) => [
      open(path, constants.O_RDONLY | constants.O_NONBLOCK),
      open(path, constants.O_WRONLY),
    ]);
  } catch (error) {
    for (const fd of opened) closeSync(fd);
    throw error;
  } finally {
    discard(folder);
  }
}

/** For Bun and Deno, whose sockets adopt no descriptor. */
class PolledFifo extends Readable {
  readonly #fd: number;
  readonly #buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  /** There while the stream wants more than the FIFO has. */
  #poll: Poll | undefined;
  #referenced = true;

  constructor(fd: number) {
    super();
    this.#fd = fd;
  }

  /** Whoever drains the job's output reads, and must not have to wait for the timer. */
  override read(size?: number): unknown {
    if (this.#poll) this._read();
    return super.read(size);
  }

  override _read(): void {
    if (!this.#take()) this.#poll ??= new Poll(PACE, () => this.#take()).setReferenced(this.#referenced);
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.#stopPolling();
    closeSync(this.#fd);
    done(error);
  }

  ref(): void {
    this.#referenced = true;
    this.#poll?.setReferenced(true);
  }

  unref(): void {
    this.#referenced = false;
    this.#poll?.setReferenced(false);
  }

  #stopPolling(): void {
    this.#poll?.cancel();
    this.#poll = undefined;
  }

  /** False if the FIFO has nothing yet. */
  #take(): boolean {
    let count: number;
    try {
      count = readSync(this.#fd, this.#buffer);
    } catch (error) {
      if (errorCode(error) === 'EAGAIN') return false;
      this.destroy(error as Error);
      return true;
    }
    this.#stopPolling();
    this.push(count === 0 ? null : Buffer.from(this.#buffer.subarray(0, count)));
    return true;
  }
}
