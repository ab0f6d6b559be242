import type { Socket } from 'node:net';
import type { Link } from '../backends/keeper/link';
import { decode, type KeeperMessage } from '../backends/keeper/protocol';
import { encode } from '../backends/wire';
import { codedError, errorMessage, systemError, unlessThrown } from '../support/errors';
import type { Member } from '../support/facts';
import { Poll } from '../support/poll';
import { addressOf, dial, greeting } from './address';
import { fieldsOf, frame, unframe } from './frames';
import { errnoOf } from './request';
import type { LogReader } from './log';
import { durableAddon, type JobRecord, type Slot } from './slot';
import { Traces } from './traces';

const CENSUS_MS = 1000;
/** For how long a keeper that has been told to end its job may be silent, before the host does that itself. */
const SILENT_SECONDS = 10;

/** A job as its folder shows it at one moment. */
export interface Snapshot {
  slot: Slot;
  record: JobRecord;
  events: string[];
  state: 'running' | 'ended' | 'lost';
  /** This host has started the job, and reads its side socket. */
  hasSide?: boolean;
}

type SideListener = (message: string, isStopping: boolean) => void;

export function isLast(event: string): boolean {
  return /^(gone|released|failed)\0/.test(event);
}

/** A host's link to a durable job's keeper, for a `KeeperTree`: first the recorded events, and then a socket. */
export class DurableLink implements Link {
  /** Nothing more will come, and all that came has been received. */
  ended = false;
  /** The job is lost, and what its record names may be another job's, as in a copy of a folder. */
  readonly isForeign: boolean;
  durationMs: number | undefined;
  rootDurationMs: number | undefined;
  logError: NodeJS.ErrnoException | undefined;
  /** Settles once the keeper counts this host as attached, or has gone. With an error if it has refused. */
  readonly attached: Promise<Error | undefined>;
  readonly #slot: Slot;
  readonly #record: JobRecord;
  readonly #traces: Traces;
  readonly #hasSide: boolean;
  readonly #side: Parameters<SideListener>[] = [];
  #onSide: SideListener = (...heard) => void this.#side.push(heard);
  #isStopping = false;
  /** The keeper tells each host all its events, some of which the file has given already. A repeated one adds nothing. */
  readonly #heard = new Set<string>();
  #unreceived: KeeperMessage[] = [];
  /** Orders from before the keeper has answered. */
  #unsent: string[] | undefined = [];
  #socket: Socket | undefined;
  #redial: Poll | undefined;
  #pinging: Poll | undefined;
  #silentSeconds = 0;
  #growth: { promise: Promise<void>; resolve: () => void } | undefined;
  #referenced = true;
  #over = false;
  /** Only this lets the tree conclude, and so end what a lost keeper has left. */
  #keeperIsDone = false;
  #onAttached!: (error?: Error) => void;
  #onNews = (): void => {};

  constructor({ slot, record, events, state, hasSide = false }: Snapshot) {
    this.#hasSide = hasSide;
    this.#slot = slot;
    this.#record = record;
    this.#traces = new Traces(record);
    this.attached = new Promise((resolve) => (this.#onAttached = resolve));
    for (const event of events) this.#hear(event);
    if (state === 'lost') this.#traces.requireKeeperDead();
    this.isForeign = state === 'lost' && !this.#traces.areValid;
    if (state !== 'running') this.#conclude();
  }

  /** Whether the log will grow no more, as far as this link is concerned. */
  get isOver(): boolean {
    return this.#over;
  }

  /** Connects, and calls back from the event loop whenever there may be something to receive. */
  watch(onNews: () => void): void {
    this.#onNews = onNews;
    if (!this.#over) this.#dial();
  }

  /** Tells what the keeper has read from the side socket, and what it reads later. */
  followSide(onSide: SideListener): void {
    this.#onSide = onSide;
    for (const heard of this.#side.splice(0)) onSide(...heard);
  }

  /** Settles when the log may have grown since a reader came to its end, or `isOver`. */
  growth(log: LogReader): Promise<void> {
    if (this.#over) return Promise.resolve();
    if (this.#growth) return this.#growth.promise;
    let resolve!: () => void;
    const promise = new Promise<void>((settle) => (resolve = settle));
    this.#growth = { promise, resolve };
    // All readers share the answer, and one may start beyond the end.
    this.send(encode('await', { offset: Math.min(log.offset, log.seenEnd) }));
    return promise;
  }

  send(message: string): boolean {
    if (this.#over) return false;
    if (message === encode('members')) return this.#askForCensus();
    if (/^(stop|kill|shut-down)\0/.test(message)) this.#insist();
    if (this.#unsent) this.#unsent.push(message);
    else this.#socket?.write(frame(message));
    return true;
  }

  receive(): KeeperMessage[] {
    this.ended = this.#keeperIsDone;
    return this.#unreceived.splice(0);
  }

  awaitAnswers(): KeeperMessage[] {
    return this.receive();
  }

  wake(): void {
    this.#traces.wakeKeeper();
  }

  findMembers(how: { kill: boolean }): Member[] {
    return this.#traces.findMembers(how);
  }

  setReferenced(referenced: boolean): void {
    this.#referenced = referenced;
    this.#socket?.[referenced ? 'ref' : 'unref']();
    this.#redial?.setReferenced(referenced);
  }

  /** Lets go of the job, after the orders that were given. */
  close(refusal?: Error): void {
    const socket = this.#socket;
    this.#over = true;
    this.#socket = undefined;
    if (this.#unsent || !socket?.writable) socket?.destroy();
    else socket.unref().end(() => socket.destroy());
    this.#redial?.cancel();
    this.#pinging?.cancel();
    this.#growth?.resolve();
    this.#onAttached(refusal);
  }

  #dial(): void {
    let rest: Buffer = Buffer.alloc(0);
    this.wake();
    try {
      this.#socket = dial(this.#slot, this.#record, 'attach', this.#hasSide);
    } catch (error) {
      return this.#refused(errorMessage(error));
    }
    this.setReferenced(this.#referenced);
    this.#socket.once('close', () => this.#onClose());
    this.#socket.on('data', (chunk: Buffer) => {
      const found = unframe(Buffer.concat([rest, chunk]));
      if (!found) return this.#refused('its answer makes no sense');
      rest = found.rest;
      for (const message of found.messages) if (!this.#over) this.#hear(message);
      this.#onNews();
    });
  }

  #conclude(): void {
    this.#keeperIsDone = true;
    this.close();
  }

  #refused(why: string): void {
    this.close(unreachable(this.#record, why));
  }

  #onClose(): void {
    if (!this.#socket) return;
    this.#socket = undefined;
    const [slot, record] = [this.#slot, this.#record];
    // A keeper hangs up on no host that it has answered. One that has not answered may not be listening yet.
    const lives =
      this.#unsent !== undefined &&
      unlessThrown(() => slot.look((isOwned) => isOwned && slot.record()?.key === record.key)) !== false;
    for (const event of unlessThrown(() => slot.events(record)) ?? []) this.#hear(event);
    if (!lives) this.#conclude();
    if (this.#over) return this.#onNews();
    this.#redial ??= new Poll({ firstMs: 2, longestMs: 1000 }, () => {
      if (!this.#socket) this.#dial();
      return false;
    }).setReferenced(this.#referenced);
  }

  #hear(message: string): void {
    const fields = fieldsOf(message);
    const [name, first] = fields;
    this.#silentSeconds = 0;
    if (name === 'pong') return;
    if (name === 'refused') return this.#refused(first ?? '');
    if (name === 'attached') return this.#onAnswered();
    if (name === 'grown') {
      this.#growth?.resolve();
      this.#growth = undefined;
      return;
    }
    if (this.#heard.has(message)) return;
    this.#heard.add(message);
    this.#traces.take(fields);
    this.#isStopping ||= name === 'stop' || name === 'kill';
    if (name === 'side') this.#onSide(first ?? '', this.#isStopping);
    if (name === 'lasted') this.durationMs = Number(first);
    if (name === 'root-lasted') this.rootDurationMs = Number(first);
    if (name === 'log-failed') this.logError = systemError(errnoOf(Number(first)), 'write');
    const decoded = decode(message);
    if (decoded)
      this.#unreceived.push(
        decoded.type === 'failed' ? { ...decoded, errno: errnoOf(Number(first)) } : decoded,
      );
    if (isLast(message)) this.#conclude();
  }

  #onAnswered(): void {
    const unsent = this.#unsent ?? [];
    this.#unsent = undefined;
    this.#redial?.cancel();
    for (const message of unsent) this.send(message);
    this.#onAttached();
  }

  /** On a connection of its own, since a socket cannot be read synchronously. */
  #askForCensus(): boolean {
    const answers = unlessThrown(() => {
      const { address, done } = addressOf(this.#slot, this.#record);
      try {
        return durableAddon().askKeeper(address, greeting('members', this.#record), CENSUS_MS);
      } finally {
        done();
      }
    });
    const census = (answers ?? []).flatMap((answer) => decode(answer) ?? []);
    this.#unreceived.push(...census);
    return census.some(({ type }) => type === 'members');
  }

  /** The keeper's clocks are not known here, since any host may have set them. That it answers is enough. */
  #insist(): void {
    this.#pinging ??= new Poll({ firstMs: 1000, longestMs: 1000 }, () => {
      this.wake();
      this.send(encode('ping'));
      if (++this.#silentSeconds < SILENT_SECONDS) return false;
      this.#conclude();
      this.#onNews();
      return true;
    }).setReferenced(false);
  }
}

export function unreachable({ name }: JobRecord, why: string): Error {
  return codedError(
    'ERR_JOB_UNREACHABLE',
    `The keeper of the job ${JSON.stringify(name)} cannot be reached: ${why}`,
  );
}
