import { ChildProcess } from 'node:child_process';
import { EventEmitter } from 'node:events';
import type { Duplex } from 'node:stream';
import type { RootExit } from '../support/facts';
import { nextTick } from '../support/timer';
import { numberOfSignal, signalName } from '../support/validate';
import { Closing } from './closing';
import type { Command } from '../backends/command';
import { relayMessages } from './messages';

/** How a `RootChild` reaches its process. */
export interface RootControl {
  /** Signals the root alone; 0 only asks whether it is there. */
  signalRoot(signal: number): boolean;
  setReferenced(referenced: boolean): void;
}

/**
 * A `ChildProcess` for a root that libuv did not start. It inherits from `ChildProcess` without running its
 * constructor, so it rests on none of Node's internals.
 */
export class RootChild extends EventEmitter {
  pid: number | undefined;
  exitCode: number | null = null;
  signalCode: NodeJS.Signals | null = null;
  killed = false;
  connected = false;
  readonly spawnfile: string;
  readonly spawnargs: string[];
  readonly stdin: Duplex | null;
  readonly stdout: Duplex | null;
  readonly stderr: Duplex | null;
  readonly stdio: (Duplex | null)[];
  readonly #closing: Closing;
  #control: RootControl | undefined;
  #over = false;

  constructor(command: Command, stdio: (Duplex | null)[]) {
    super();
    this.spawnfile = command.file;
    this.spawnargs = [command.argv0, ...command.args];
    this.stdio = stdio;
    [this.stdin = null, this.stdout = null, this.stderr = null] = stdio;
    this.#closing = new Closing(stdio, () => this.emit('close', this.exitCode, this.signalCode));
  }

  asChildProcess(): ChildProcess {
    return this as unknown as ChildProcess;
  }

  kill(signal: NodeJS.Signals | number = 'SIGTERM'): boolean {
    const number = signal === 0 ? 0 : numberOfSignal(signalName('signal', signal));
    const sent = !this.#over && this.#control?.signalRoot(number) === true;
    this.killed ||= sent;
    return sent;
  }

  ref(): void {
    if (!this.#over) this.#control?.setReferenced(true);
  }

  unref(): void {
    if (!this.#over) this.#control?.setReferenced(false);
  }

  /** Takes over the ipc channel of `carrier`, a real child whose end of it was handed on to the root. */
  adoptChannel(carrier: ChildProcess): void {
    Object.defineProperties(this, {
      connected: { get: () => carrier.connected, enumerable: true },
      channel: { get: () => carrier.channel, enumerable: true },
      send: { value: carrier.send.bind(carrier), writable: true },
      disconnect: { value: carrier.disconnect.bind(carrier), writable: true },
    });
    const closed = this.#closing.hold();
    relayMessages(carrier, this);
    carrier.on('error', (error) => this.emit('error', error));
    carrier.once('disconnect', () => {
      try {
        this.emit('disconnect');
      } finally {
        closed();
      }
    });
  }

  /** The root runs. */
  started(pid: number, control: RootControl): void {
    this.pid = pid;
    this.#control = control;
    nextTick(() => this.emit('spawn'));
  }

  /** The root has exited. Like every event here it is emitted later, never from within a call on the job. */
  exited({ exitCode, signalCode }: RootExit): void {
    if (this.#over) return;
    this.exitCode = exitCode;
    this.signalCode = signalCode;
    this.#conclude(() => this.emit('exit', exitCode, signalCode));
  }

  /** The root did not start, or its exit will never be seen. */
  failed(error: NodeJS.ErrnoException): void {
    this.#conclude(() => {
      this.exitCode = error.errno ?? null;
      this.emit('error', error);
    });
  }

  #conclude(announce: () => void): void {
    if (this.#over) return;
    this.#over = true;
    nextTick(() => {
      this.stdin?.destroy();
      try {
        announce();
      } finally {
        this.#closing.rootEnded();
      }
    });
  }
}
Object.setPrototypeOf(RootChild.prototype, ChildProcess.prototype);
