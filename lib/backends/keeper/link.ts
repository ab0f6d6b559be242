import type { ChildProcess, SerializationType, StdioOptions } from 'node:child_process';
import { withKeeper } from '../../addon/keeper-file';
import type { Binaries } from '../../addon/load';
import type { PosixAddon } from '../../addon/posix-addon';
import type { Command, StartedKeeper, StdioEntry } from '../command';
import { unlessThrown } from '../../support/errors';
import { toMember, type Member } from '../../support/facts';
import { nextTick, nextTurn, now } from '../../support/timer';
import { decode, type KeeperMessage } from './protocol';

/** How long a command may wait for room in the socket, which only a keeper that is held stopped lets fill up. */
const SEND_MS = 100;

/** How long a start may block. Only a stalled file system, or a system far beyond its load, takes this long. */
const START_SECONDS = 30;

const SIGKILL = 9;

/** One link in each turn of the event loop may block it, however many jobs are ended. */
let hurried = false;

/** What a `KeeperTree` needs of its connection to a keeper, whoever started that. `KeeperLink` explains each member. */
export interface Link {
  readonly ended: boolean;
  send(message: string): boolean;
  receive(deadline?: number): KeeperMessage[];
  awaitAnswers(): KeeperMessage[];
  wake(): void;
  afterOutput?(then: () => void): void;
  hurry?(): void;
  killRootGroup?(pid: number): void;
  findMembers(how: { kill: boolean }): Member[];
  setReferenced(referenced: boolean): void;
  close(): void;
}

/** A keeper process that this host starts, and the socket that controls it. */
export class KeeperLink implements Link {
  /** The keeper's pid; 0 until it runs. */
  pid = 0;
  /** The keeper has closed its socket, and all that it sent has been received. */
  ended = false;
  /** The host's ends of the job's outputs, if it has no others. */
  outputs: number[] | undefined;
  readonly #addon: PosixAddon;
  readonly #binaries: Binaries<PosixAddon>;
  readonly #id: number;
  readonly #responsible: boolean;
  #open = true;
  /** The keeper as the runtime's child, if the runtime started it. */
  #carrier: StartedKeeper | undefined;
  #referenced = true;

  /** A `responsible` keeper makes itself the responsible process of its tree. */
  constructor(binaries: Binaries<PosixAddon>, responsible = false) {
    this.#responsible = responsible;
    this.#addon = binaries.addon;
    this.#binaries = binaries;
    this.#id = binaries.addon.openLink();
  }

  /** Blocks until a keeper that runs has taken all of its first message, since nothing would send the rest later. */
  sendFirst(message: string | Buffer): void {
    let sent = this.#addon.sendToKeeper(this.#id, message, 1000);
    for (let second = 1; second < START_SECONDS && !sent; second++) {
      sent = this.#addon.sendToKeeper(this.#id, undefined, 1000);
    }
  }

  /** Starts the keeper with `posix_spawn`. `stdio` holds descriptors, and -1 for none. */
  spawn(stdio: Int32Array): void {
    this.pid = withKeeper(this.#binaries, (path) =>
      this.#addon.spawnKeeper(this.#id, path, stdio, this.#responsible),
    );
  }

  /** Starts the keeper through `child_process`, for stdio that only the runtime can wire up. */
  spawnCarried(stdio: readonly StdioEntry[], serialization: SerializationType): ChildProcess {
    const all = [...stdio, this.#addon.keeperEnd(this.#id)] as StdioOptions;
    const env = {
      JOB_KEEPER_FD: `${stdio.length}`,
      ...(this.#responsible && { JOB_KEEPER_RESPONSIBLE: '1' }),
    };
    const { spawn } = require('../uncontained') as typeof import('../uncontained');
    const carrier = withKeeper(
      this.#binaries,
      (path) =>
        spawn(path, [], { argv0: 'job-keeper', stdio: all, env, serialization }).on('error', () => {}),
      ({ pid }) => pid === undefined,
    );
    this.#adopt({
      pid: carrier.pid,
      kill: (signal) => carrier.kill(signal),
      // Deno throws once the child has exited.
      setReferenced: (referenced) => unlessThrown(() => carrier[referenced ? 'ref' : 'unref']()),
    });
    return carrier;
  }

  /** Has the caller start the keeper, for a root with this many descriptors. */
  spawnBy(start: NonNullable<Command['startKeeper']>, slots: number): void {
    const socket = this.#addon.keeperEnd(this.#id);
    this.#adopt(withKeeper(this.#binaries, (path) => start(path, [`JOB_KEEPER_FD=${slots}`], socket)));
  }

  /** Calls back from the event loop whenever there may be something to receive. */
  watch(onNews: () => void): void {
    // The callback is the async resource, which tools such as Jest's --detectOpenHandles ask this.
    const hasRef = (): boolean => this.#open && this.#referenced;
    const onReadable = (): void => this.afterOutput(onNews);
    this.#addon.watchLink(this.#id, Object.assign(onReadable, { hasRef }));
  }

  /** Lets the event loop read waiting output first. libuv tells of an exit only after that, and programs rely on it. */
  afterOutput(then: () => void): void {
    if (this.outputs?.some((fd) => this.#addon.unreadBytes(fd) > 0)) nextTurn(then);
    else then();
  }

  /** False if it is still queued. */
  send(message: string): boolean {
    return this.#open && this.#addon.sendToKeeper(this.#id, message, SEND_MS);
  }

  /** Continues the keeper, in case a member has stopped it. */
  wake(): void {
    if (this.#open) this.#addon.sendToKeeper(this.#id, undefined, 0);
  }

  rememberRoot(pid: number): void {
    this.#addon.rememberRoot(this.#id, pid);
  }

  /**
   * After an order that ends the job. A tree's pipes close before its keeper has reaped it, so the event loop would take
   * their streams down before it reads the report. This waits for the report first, but never passes unread output.
   */
  hurry(): void {
    const { outputs } = this;
    if (hurried || !outputs) return;
    hurried = true;
    nextTurn(() => (hurried = false));
    nextTick(() => this.#open && this.#addon.hurryLink(this.#id, new Int32Array(outputs)));
  }

  /** After a `kill` has been sent: spares the root's group the wait for the keeper to wake, where the system allows. */
  killRootGroup(pid: number): void {
    if (this.#open) this.#addon.killRootGroup(this.#id, pid);
  }

  /** The members that the host can prove without the keeper; with `kill`, those that it then could not end. */
  findMembers({ kill }: { kill: boolean }): Member[] {
    return this.#open ? this.#addon.findMembers(this.#id, kill).map(toMember) : [];
  }

  /** Blocks for the next answers to the first message. Empty if the keeper has ended, or has taken too long. */
  awaitAnswers(): KeeperMessage[] {
    // Second by second, so that a host which is itself stopped for long does not take that for silence.
    for (let second = 0; second < START_SECONDS && !this.ended; second++) {
      const answers = this.receive(now() + 1000);
      if (answers.length > 0) return answers;
    }
    return [];
  }

  /** What has arrived, after waiting until `now()` reaches `deadline` for anything at all. */
  receive(deadline = 0): KeeperMessage[] {
    if (this.ended) return [];
    const waitMs = deadline === 0 ? 0 : Math.ceil(deadline - now());
    const messages: KeeperMessage[] = [];
    for (const text of this.#addon.receiveFromKeeper(this.#id, waitMs)) {
      const message = text === null ? undefined : decode(text);
      if (message) messages.push(message);
      if (text === null) this.ended = true;
    }
    return messages;
  }

  setReferenced(referenced: boolean): void {
    if (!this.#open) return;
    this.#referenced = referenced;
    this.#addon.referenceLink(this.#id, referenced);
    this.#carrier?.setReferenced(referenced);
  }

  /** Ends the keeper if it still runs. Until now its pid, and so its session's id, could not be reused. */
  close(): void {
    if (!this.#open) return;
    if (!this.ended) this.#carrier?.kill(SIGKILL);
    // The runtime has yet to reap it, which a worker that ended now would never do.
    this.#carrier?.setReferenced(true);
    this.#open = false;
    this.ended = true;
    this.#addon.closeLink(this.#id);
  }

  #adopt(carrier: StartedKeeper): void {
    this.pid = carrier.pid ?? 0;
    this.#addon.adoptKeeper(this.#id, this.pid);
    if (this.pid !== 0) this.#carrier = carrier;
  }
}
