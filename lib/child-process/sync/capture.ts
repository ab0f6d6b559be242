import { constants } from 'node:os';
import type { RootExit } from '../../support/facts';
import type { SyncRequest, SyncResult } from '../../node-internals/child-process';
import { statusOf } from '../root';
import { WINDOWS } from '../../support/runtime';

const UV_ENOBUFS = WINDOWS ? -4060 : -constants.errno.ENOBUFS;
const UV_ETIMEDOUT = WINDOWS ? -4039 : -constants.errno.ETIMEDOUT;

/** The output and the errors of one synchronous call, by Node's rules. */
export class Capture {
  readonly killSignal: number;
  readonly #chunks: (Buffer[] | null)[];
  /** One limit for all pipes together. */
  #room: number;
  #cutShortBy: number | undefined;
  #pipeError: number | undefined;

  constructor({ stdio, maxBuffer, killSignal }: SyncRequest) {
    this.killSignal = killSignal ?? constants.signals.SIGTERM;
    this.#chunks = stdio.map(({ type }, slot) => (slot > 0 && /pipe|overlapped/.test(type) ? [] : null));
    this.#room = maxBuffer || Infinity;
  }

  /** The call is to close its pipes and kill the root. */
  get cutShort(): boolean {
    return this.#cutShortBy !== undefined;
  }

  push(slot: number, chunk: Buffer): void {
    this.#chunks[slot]?.push(chunk);
    this.#room -= chunk.length;
    if (this.#room < 0) this.#cutShortBy ??= UV_ENOBUFS;
  }

  timeOut(): void {
    this.#cutShortBy ??= UV_ETIMEDOUT;
  }

  pipeFailed(error: unknown): void {
    this.#pipeError ??= (error as NodeJS.ErrnoException).errno;
  }

  result(pid: number, exit: RootExit): SyncResult {
    const error = this.#cutShortBy ?? this.#pipeError;
    const { exitCode: status, signalCode: signal } = statusOf(exit);
    const output = this.#chunks.map((chunks) => chunks && join(chunks));
    return { ...(error !== undefined && { error }), status, signal, output, pid };
  }
}

export function neverStarted(errno: number): SyncResult {
  return { error: errno, status: null, signal: null, output: null, pid: 0 };
}

/** Not `Buffer.concat`: as in Node, the result shares its memory with no other buffer. */
function join(chunks: readonly Buffer[]): Buffer {
  const whole = Buffer.allocUnsafeSlow(chunks.reduce((sum, { length }) => sum + length, 0));
  let offset = 0;
  for (const chunk of chunks) offset += chunk.copy(whole, offset);
  return whole;
}

export function inputOf({ stdio: [stdin] }: SyncRequest): Buffer {
  const input = stdin && 'input' in stdin ? stdin.input : undefined;
  return input ? Buffer.from(input.buffer, input.byteOffset, input.byteLength) : Buffer.alloc(0);
}
