import { EventEmitter } from 'node:events';
import { PassThrough } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import { requireAddon } from '../addon/load';
import { AFTER_RELEASE } from '../backends/pipes';
import { drainPipes } from '../facade/drain';
import type { PtyStream } from '../facade/pty/stream';
import type { Run } from '../job/run';
import type { Job } from '../job/types';
import { hasEnded } from '../node-internals/streams';
import { escapeLine } from '../output/escapes';
import { nextTick } from '../support/timer';
import { integer, numberOfExitSignal, signalName } from '../support/validate';
import { toEncoding, wholeCells } from './options';
import type { IDisposable, IPty } from './types';
import { WINDOWS } from '../support/runtime';

/** The signals that a terminal has keys for. */
const TYPED: readonly string[] = ['SIGINT', 'SIGQUIT', 'SIGTSTP'];

export interface Settings {
  /** What `process` is when nothing better is known. */
  readonly title: string;
  readonly encoding: BufferEncoding | undefined;
  readonly handleFlowControl: boolean;
  readonly flowControlPause: string;
  readonly flowControlResume: string;
}

/** Programs for node-pty also use what its types leave out: the events, `destroy`, and the members of a stream. */
export class Terminal extends EventEmitter implements IPty {
  readonly job: Job;
  readonly pid: number;
  /** The master, or -1. It is this object's to read and to close. */
  readonly fd: number;
  readonly ptsName: string | undefined;
  handleFlowControl: boolean;
  readonly #pty: PtyStream;
  readonly #run: Run;
  readonly #settings: Settings;
  #decoder: StringDecoder | undefined;
  #encoding: BufferEncoding | undefined;
  #exited = false;

  constructor(run: Run, settings: Settings) {
    super();
    const { job } = run;
    const pty = run.facade.pty!;
    this.#run = run;
    this.job = job;
    // `process.kill` refuses NaN. It would take 0 or -1 to mean many processes.
    this.pid = job.pid ?? NaN;
    this.handleFlowControl = settings.handleFlowControl;
    const ends = run.launch.pty;
    this.fd = ends && 'master' in ends ? ends.master : -1;
    this.ptsName = this.fd < 0 ? undefined : requireAddon('pty').nameOfPty(this.fd);
    this.#pty = pty;
    this.#settings = settings;
    this.setMaxListeners(0);
    this.setEncoding(settings.encoding ?? null);
    pty.on('data', (bytes: Buffer) => this.#exited || this.#show(bytes));
    void this.#conclude();
  }

  // Properties, since they are often handed on without their object.
  readonly onData: IPty['onData'] = (listener) => this.#listen('data', listener);
  readonly onExit: IPty['onExit'] = (listener) =>
    this.#listen('exit', (exitCode: number, signal: number) => listener({ exitCode, signal }));

  get cols(): number {
    return this.#pty.columns;
  }

  get rows(): number {
    return this.#pty.rows;
  }

  get process(): string {
    const pid = this.#pty.foregroundPid();
    const argv = process.platform === 'linux';
    const leader = pid === undefined ? undefined : this.job.members({ argv }).find((one) => one.pid === pid);
    return leader?.argv?.[0] || leader?.name || this.#settings.title;
  }

  write(data: string | Buffer): void {
    const { encoding = 'utf8', flowControlPause, flowControlResume } = this.#settings;
    if (this.handleFlowControl && data === flowControlPause) return this.pause();
    if (this.handleFlowControl && data === flowControlResume) return this.resume();
    // A copy, since the caller may use its Buffer again while this waits.
    if (this.#pty.writable) this.#pty.write(typeof data === 'string' ? data : Buffer.from(data), encoding);
  }

  /** Writes `data`, and then types end-of-file. */
  end(data?: string | Buffer): void {
    if (data !== undefined) this.write(data);
    this.#pty.end();
  }

  setEncoding(encoding: string | null): void {
    const name = toEncoding(encoding);
    if (name === this.#encoding) return;
    this.#encoding = name;
    this.#decoder = name && new StringDecoder(name);
  }

  /** Not the pty's own, which ends only with the last of the background work. */
  pipe<Destination extends NodeJS.WritableStream>(
    destination: Destination,
    options?: { end?: boolean },
  ): Destination {
    const output = new PassThrough({ encoding: this.#encoding });
    const pass = (data: string | Buffer): unknown =>
      output.write(data, this.#encoding ?? 'utf8') || this.pause();
    output.on('drain', () => this.resume());
    destination.on('unpipe', (source) => source === output && this.off('data', pass).resume());
    if (this.#exited) output.end();
    else this.on('data', pass).once('end', () => output.end());
    return output.pipe(destination, options);
  }

  resize(columns: number, rows: number, pixelSize?: { width: number; height: number }): void {
    const pixels = (name: 'width' | 'height'): number =>
      integer(name, wholeCells(pixelSize?.[name] ?? 0), 0, 65_535);
    const [width, height] = [pixels('width'), pixels('height')];
    this.#pty.resize(wholeCells(columns), wholeCells(rows));
    if (pixelSize && this.fd >= 0 && !this.#exited && !this.#pty.destroyed && !hasEnded(this.#pty))
      requireAddon('pty').setPtyPixels(this.fd, width, height);
  }

  clear(): void {}

  pause(): void {
    // What is left after the exit is little, and `onExit` waits for it.
    if (!this.#run.exit) this.#pty.pause();
  }

  resume(): void {
    this.#pty.resume();
  }

  kill(signal?: string): void {
    const name = signalName('signal', signal || 'SIGHUP');
    if (name === 'SIGKILL') return void this.job.kill();
    if (WINDOWS) return void this.job.terminate();
    if (TYPED.includes(name)) return this.#pty.interrupt(name);
    const { leftovers, graceMs } = this.#run.plan;
    // As in node-pty the root alone is told, so that what has left its terminal, such as a tmux server, lives.
    if (leftovers === 'release' && name === 'SIGHUP') return void this.job.child.kill(name);
    if (!this.job.signal(name) || signal) return;
    this.job.signal('SIGCONT');
    void this.#run.endBy({ type: 'stop-later', timeoutMs: graceMs });
  }

  /** Programs call it after the exit, to free the terminal. That is not meant for the background work. */
  destroy(): void {
    if (!this.#run.exit) this.kill();
  }

  #listen<Args extends unknown[]>(event: string, listener: (...args: Args) => unknown): IDisposable {
    const own = (...args: unknown[]): void => void listener(...(args as Args));
    this.on(event, own);
    return { dispose: () => void this.off(event, own) };
  }

  async #conclude(): Promise<void> {
    await this.#run.exited;
    this.#pty.resume();
    const { cleanup, reason, error, exitCode, signalCode } = await this.#run.answer();
    if (cleanup !== 'kept') await drainPipes(this.job.child, cleanup === 'released' ? AFTER_RELEASE : {});
    this.#exited = true;
    const signal = signalCode ? numberOfExitSignal(signalCode) : 0;
    // Outside the promise, so that what a listener throws is an uncaught exception, as from any event.
    nextTick(() => {
      if (reason === 'spawn-error') this.#show(Buffer.from(`${escapeLine(error?.message ?? '')}\r\n`));
      const rest = this.#decoder?.end();
      if (rest) this.emit('data', rest);
      this.emit('end');
      this.emit('close');
      if (WINDOWS) this.emit('exit', exitCode ?? 1);
      else this.emit('exit', exitCode ?? (signal === 0 ? 1 : 0), signal);
    });
  }

  #show(bytes: Buffer): void {
    const data = this.#decoder?.write(bytes) ?? bytes;
    if (data.length > 0) this.emit('data', data);
  }
}
