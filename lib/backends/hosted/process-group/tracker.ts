import type { ChildProcess } from 'node:child_process';
import { hasExited } from '../child';
import {
  toMember,
  usageOf,
  type Activity,
  type Helpers,
  type Member,
  type RootExit,
  type Usage,
} from '../../../support/facts';
import { exists } from '../../../addon/liveness';
import { optionalAddon } from '../../../addon/load';
import { Poll } from '../../../support/poll';
import { now } from '../../../support/timer';
import type { Outcome } from '../../backend';
import type { Ask } from '../ending';
import type { Tracker } from '../tracker';
import { Lineage, type Kind } from './lineage';
import type { Row } from './ps';
import { snapshot } from './table';

const LONGEST_POLL_MS = 50;
const LONGEST_TABLE_PAUSE_MS = 1000;
/** After KILL, how long to wait for a tree that cannot be seen and is in doubt anyway. */
const BLIND_WAIT_MS = 250;
/** How long an idle wrapper has to end by itself. A busy one may have yet to tell how the others have ended. */
const WRAPPER_WAIT_MS = 250;
/** CONT would undo these, or add nothing. */
const WITHOUT_CONT = new Set(['SIGKILL', 'SIGCONT', 'SIGSTOP', 'SIGTSTP', 'SIGTTIN', 'SIGTTOU']);

const keyOf = ({ pid, startTime }: Row): string => `${pid} ${startTime}`;
/** One that waits for a processor or a disk is not done. */
const isBusy = ({ state }: Row): boolean => state === 'R' || state === 'D';

/** A tree held together by process groups and snapshots of the process table. */
export class GroupTracker implements Tracker {
  readonly #child: ChildProcess;
  readonly #pid: number;
  readonly #changed: () => void;
  readonly #lineage: Lineage;
  readonly #exitWasAhead: boolean;
  /** A snapshot from before this time has nothing new to say. */
  #seenUntil = now();
  /** Why the last look failed, if it did. */
  #blind: string | undefined;
  #killedAt: number | undefined;
  #outcome: Outcome | undefined;
  #referenced = true;
  #poll: Poll | undefined;
  #usage = usageOf([]);
  readonly #kind: Kind;
  /** The addon's, if there is one. */
  readonly #meter: number | undefined;
  #writers: number[] = [];
  /** By pid and start time. */
  readonly #wrappers = new Set<string>();
  /** The stop request, while the wrappers have yet to get it. */
  #forWrappers: NodeJS.Signals[] | undefined;
  #othersGoneAt: number | undefined;
  #trace = 0;
  /** Who has had the stop request on their own, by pid and start time; `'all'` after one to the whole tree. */
  #asked: Set<string> | 'all' = new Set();

  constructor(child: ChildProcess, pid: number, kind: Kind, stdio: Int32Array, changed: () => void) {
    this.#child = child;
    this.#pid = pid;
    this.#changed = changed;
    this.#kind = kind;
    this.#meter = optionalAddon()?.openMeter(stdio);
    this.#lineage = new Lineage(child, pid, kind);
    this.#exitWasAhead = !hasExited(child);
  }

  ask(signal: NodeJS.Signals, whom: Ask): void {
    const asked = this.#asked;
    if (asked === 'all') return;
    const signals: NodeJS.Signals[] = WITHOUT_CONT.has(signal) ? [signal] : [signal, 'SIGCONT'];
    // Members that cannot be listed have no order.
    if ((whom === 'ask-all' && this.#wrappers.size === 0) || !this.#look()) {
      this.#asked = 'all';
      return this.#send(signals);
    }
    const live = this.#wrapped();
    const running = new Set(live.map(({ pid }) => pid));
    for (const row of live) {
      const key = keyOf(row);
      if (asked.has(key) || (whom === 'ask-orphans' && running.has(row.ppid))) continue;
      if (whom === 'ask-writers' && !this.#writers.includes(row.pid)) continue;
      asked.add(key);
      for (const name of signals) this.#lineage.signalOne(row, name);
    }
    if (this.#wrappers.size === 0 || whom === 'ask-writers') return;
    this.#forWrappers = signals;
    this.#startPolling();
  }

  spare(pids: readonly number[]): void {
    this.#look();
    for (const row of this.#lineage.live) if (pids.includes(row.pid)) this.#wrappers.add(keyOf(row));
  }

  kill(_askedAs: NodeJS.Signals, byClock: boolean): void {
    this.#killedAt = now();
    this.#forWrappers = undefined;
    this.#send(['SIGKILL'], byClock);
  }

  killWriters(): void {
    for (const row of this.#wrapped()) {
      if (this.#writers.includes(row.pid)) this.#lineage.signalOne(row, 'SIGKILL');
    }
  }

  signal(name: NodeJS.Signals): boolean {
    const justRead = this.#look();
    if (!justRead || this.#wrappers.size === 0) return this.#lineage.signal(name, { justRead });
    for (const row of this.#wrapped()) this.#lineage.signalOne(row, name);
    return true;
  }

  rootExited(exit: RootExit): { exit: RootExit; othersRemain: boolean } {
    if (this.#exitWasAhead) this.#lineage.rootReaped();
    this.#seenUntil = now();
    const othersRemain = this.#lineage.probe();
    if (othersRemain) {
      // Members that are known by their start time vouch for the group, however long the event loop then stalls.
      if (!this.#poll) this.#look(true);
      this.#startPolling();
    }
    return { exit, othersRemain };
  }

  outcome(): Outcome | undefined {
    if (this.#outcome || this.#lineage.probe()) return this.#outcome;
    const because = this.#lineage.doubt;
    return (this.#outcome =
      because === undefined ? { outcome: 'gone' } : { outcome: 'unconfirmed', because });
  }

  activity(keepsWork: boolean): [Activity, Helpers, number[]?] {
    if (!this.#look(true)) return ['unseen', 'unseen'];
    const { live } = this.#lineage;
    const addon = optionalAddon();
    if (addon && this.#meter !== undefined) {
      const session = this.#kind === 'shared' ? (addon.processInfo(process.pid)?.sid ?? 0) : this.#pid;
      const oldestFirst = live
        .sort((a, b) => a.startTime - b.startTime || a.pid - b.pid)
        .map(({ pid }) => pid);
      const reading = addon.readMeter(this.#meter, new Int32Array(oldestFirst), session, keepsWork);
      return [...reading, (this.#writers = addon.pipeWriters(this.#meter))];
    }
    const before = this.#trace;
    this.#trace = live.reduce((sum, { pid, cpuMs }) => sum + pid + cpuMs, 0);
    // `ps` counts time in seconds, so it cannot show idleness.
    const busy = this.#trace !== before || live.some(isBusy);
    return [busy ? 'busy' : 'unseen', 'unseen'];
  }

  isAlive(): boolean {
    // A host that is exiting runs no timer, and calls this until the tree is gone.
    this.#askWrappersIfLast();
    if (this.#look()) return this.#lineage.live.length > 0 || this.#lineage.hasUnseenGroup;
    return !hasExited(this.#child) || this.#lineage.probe();
  }

  members(): Member[] {
    this.#look();
    return this.#lineage.live.map(toMember);
  }

  usage(): Usage {
    return this.#usage;
  }

  setReferenced(referenced: boolean): void {
    this.#referenced = referenced;
    this.#poll?.setReferenced(referenced);
  }

  close(): void {
    this.#poll?.cancel();
    if (this.#meter !== undefined) optionalAddon()?.closeMeter(this.#meter);
  }

  #wrapped(): Row[] {
    return this.#lineage.live.filter((row) => !this.#wrappers.has(keyOf(row)));
  }

  #askWrappersIfLast(): void {
    const signals = this.#forWrappers;
    if (!signals) return;
    const justRead = this.#look();
    if (justRead && this.#wrapped().length > 0) return;
    this.#othersGoneAt ??= now();
    const mayTell =
      now() - this.#othersGoneAt < WRAPPER_WAIT_MS || (justRead && this.#lineage.live.some(isBusy));
    if (mayTell && !hasExited(this.#child)) return;
    this.#forWrappers = undefined;
    this.#asked = 'all';
    this.#send(signals);
  }

  /** The table comes first: a signal can orphan a descendant, and so wipe out the proof that it is ours. */
  #send(signals: readonly NodeJS.Signals[], acrossTicks = false): void {
    const justRead = this.#look(acrossTicks);
    if (!hasExited(this.#child)) this.#lineage.doubt ??= this.#blind;
    for (const name of signals) this.#lineage.signal(name, { justRead });
    this.#seenUntil = now();
    this.#startPolling();
  }

  /** Asking the kernel about a group is cheap. A table is not, so it is read ever more rarely. */
  #startPolling(): void {
    const since = now();
    let tableDue = since;
    this.#poll?.cancel();
    this.#poll = new Poll({ firstMs: 1, longestMs: LONGEST_POLL_MS }, () => {
      if (this.#lineage.probe() && hasExited(this.#child) && now() >= tableDue) {
        this.#inspect();
        tableDue = now() + Math.min((now() - since) / 4, LONGEST_TABLE_PAUSE_MS);
      }
      this.#askWrappersIfLast();
      this.#changed();
      return false;
    }).setReferenced(this.#referenced);
  }

  #inspect(): void {
    const justRead = this.#look(true);
    if (this.#killedAt === undefined) return;
    this.#lineage.signal('SIGKILL', { justRead });
    const { doubt, groups } = this.#lineage;
    if (!justRead && doubt !== undefined && now() - this.#killedAt > BLIND_WAIT_MS) {
      this.#outcome = {
        outcome: 'unconfirmed',
        because: `${doubt}; groups still there: ${groups.join(', ')}`,
      };
    }
  }

  /** Brings the lineage up to date. False if that could not be done. */
  #look(acrossTicks = false): boolean {
    const { table, startedAt } = snapshot(this.#seenUntil, { acrossTicks });
    this.#seenUntil = startedAt;
    if (typeof table === 'string') this.#blind = table;
    else if (!hasExited(this.#child) && !table.byPid.has(this.#pid) && exists(this.#pid)) {
      this.#blind = 'the process table does not list the root';
    } else {
      this.#blind = undefined;
      this.#lineage.update(table, startedAt);
      const now = usageOf(this.#lineage.live);
      const cpuMs = Math.max(now.cpuMs, this.#usage.cpuMs);
      const peakResidentBytes = Math.max(now.peakResidentBytes, this.#usage.peakResidentBytes);
      this.#usage = { ...now, cpuMs, peakResidentBytes };
    }
    return this.#blind === undefined;
  }
}
