import { types } from 'node:util';
import { ptySize } from '../backends/command';
import { isEndingSignal } from '../backends/windows/signals';
import type { Job, JobReport, Member, Port, TerminateOptions, Usage, WaitOptions } from '../job/types';
import { RECENT_BYTES } from '../output/output';
import { onAbort } from '../support/abort';
import { codedError, invalid, unlessThrown } from '../support/errors';
import { WINDOWS } from '../support/runtime';
import { nextTurn, turn, type Cancel } from '../support/timer';
import { integer, signalName } from '../support/validate';
import type { Attachment } from './attachment';
import { Tap } from './tap';
import type { DurableJob, OutputChunk } from './types';

/** The `DurableJob` that users hold. */
export class DurableHandle implements DurableJob {
  readonly name: string;
  readonly startedAt: number;
  readonly pid: number | undefined;
  readonly atRisk: string | undefined;
  readonly #attachment: Attachment;
  /** Each is called at `detach`. */
  readonly #pending = new Set<Cancel>();
  #tap: Tap | undefined;
  /** In this turn of the event loop, the job was given something that it may have answered already. */
  #hasPrompted = false;
  #isDetached = false;

  constructor(attachment: Attachment, atRisk?: string, signal?: AbortSignal) {
    const { run, record } = attachment;
    this.name = record.name;
    this.startedAt = record.startedAt;
    this.pid = run.pid;
    this.atRisk = atRisk;
    this.#attachment = attachment;
    if (!signal) return;
    if (signal.aborted) run.stop('abort');
    const forget = onAbort(signal, () => run.stop('abort'));
    this.#pending.add(forget);
    void run.ended.then(forget);
  }

  get ended(): Promise<JobReport> {
    return this.#isLetGo ? Promise.reject(this.#detached()) : this.#job.ended;
  }

  get logError(): NodeJS.ErrnoException | undefined {
    return this.#attachment.link.logError;
  }

  terminate(options?: TerminateOptions): Promise<JobReport> {
    return this.#whileAttached(() => this.#job.terminate(options));
  }

  kill(...unexpected: []): Promise<JobReport> {
    return this.#whileAttached(() => this.#job.kill(...unexpected));
  }

  signal(name: NodeJS.Signals): boolean {
    const job = this.#job;
    if (WINDOWS && !isEndingSignal(signalName('signal', name))) return false;
    this.#beforePrompt();
    return job.signal(name);
  }

  members(options?: { argv?: boolean | undefined }): Member[] {
    return this.#job.members(options);
  }

  ports(): Port[] {
    return this.#job.ports();
  }

  usage(): Usage {
    return this.#job.usage();
  }

  waitFor(what: { output: string | RegExp }, options?: WaitOptions): Promise<RegExpMatchArray>;
  waitFor(what: { port: number | 'any' } | { url: string | URL }, options?: WaitOptions): Promise<number>;
  async waitFor(what: object, options?: WaitOptions): Promise<RegExpMatchArray | number> {
    const [job, over] = [this.#job, new AbortController()];
    if (!this.#hasPrompted || !this.#tap) this.#takeOutput();
    const signal = options?.signal;
    const forget =
      signal instanceof AbortSignal ? onAbort(signal, () => over.abort(signal.reason)) : undefined;
    const usable = signal === undefined || (forget && !signal.aborted);
    try {
      const all = { ...options, signal: usable ? over.signal : signal };
      return await this.#whileAttached(() => job.waitFor(what as { port: number }, all));
    } finally {
      forget?.();
      over.abort();
    }
  }

  output(from = 0): AsyncIterable<OutputChunk> {
    integer('from', from, 0, Number.MAX_SAFE_INTEGER);
    if (this.#isLetGo) throw this.#detached();
    return { [Symbol.asyncIterator]: () => this.#read(from) };
  }

  write(bytes: string | Uint8Array | null, callback?: () => void): void {
    if (bytes !== null && typeof bytes !== 'string' && !types.isUint8Array(bytes))
      throw invalid('bytes', 'a string, a Uint8Array or null', bytes);
    if (callback !== undefined && typeof callback !== 'function')
      throw invalid('callback', 'a function', callback);
    if (this.#isLetGo) throw this.#detached();
    this.#beforePrompt();
    this.#attachment.write(typeof bytes === 'string' ? Buffer.from(bytes) : bytes);
    if (callback) this.#attachment.whenWritten(callback);
  }

  resize(columns: number, rows: number): void {
    const size = ptySize(columns, rows);
    if (this.#isLetGo) throw this.#detached();
    if (!this.#attachment.record.pty) throw codedError('ERR_INVALID_STATE', 'The job has no pty to resize');
    this.#beforePrompt();
    this.#attachment.resize(size);
  }

  ref(): void {
    this.#attachment.run.holdEventLoop(true);
  }

  unref(): void {
    this.#attachment.run.holdEventLoop(false);
  }

  detach(): void {
    this.#attachment.run.liveTree();
    this.#isDetached = true;
    this.#attachment.detach();
    for (const cancel of this.#pending) cancel();
  }

  /** A job that had ended by then has nothing more to tell, and stays readable. */
  get #isLetGo(): boolean {
    return this.#isDetached && !this.#attachment.run.report;
  }

  get #job(): Job {
    if (this.#isLetGo) throw this.#detached();
    return this.#attachment.run.job;
  }

  #detached(): Error {
    return codedError('ERR_DETACHED', `This host has detached from the job ${JSON.stringify(this.name)}`);
  }

  #whileAttached<T>(begin: () => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const cancel = (): void => (this.#isLetGo ? reject(this.#detached()) : undefined);
      const outcome = begin().then(resolve, reject);
      this.#pending.add(cancel);
      void outcome.then(() => this.#pending.delete(cancel));
    });
  }

  /** All output so far becomes earlier output, for `waitFor`. */
  #takeOutput(): void {
    const attachment = this.#attachment;
    this.#tap ??= new Tap(attachment, attachment.openLog(Math.max(0, attachment.logEnd() - RECENT_BYTES)));
    this.#tap.takePending();
  }

  /** As with a pipe, the job's answer is new to a `waitFor` that follows at once. */
  #beforePrompt(): void {
    if (this.#hasPrompted) return;
    this.#hasPrompted = true;
    nextTurn(() => (this.#hasPrompted = false));
    // The job is still in hand if its folder has been deleted.
    unlessThrown(() => this.#takeOutput());
  }

  async *#read(from: number): AsyncGenerator<OutputChunk> {
    const { link } = this.#attachment;
    const log = this.#attachment.openLog(from);
    try {
      while (!this.#isLetGo) {
        const chunk = log.next();
        if (!chunk && link.isOver && log.offset >= log.end) return;
        if (chunk) yield chunk;
        // A flood must not keep the event loop from turning.
        await (chunk ? turn() : link.growth(log));
      }
    } finally {
      log.close();
    }
  }
}
