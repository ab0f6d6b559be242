import type { ChildProcess } from 'node:child_process';
import { hasExited, killByPid, setChildReferenced, whenExited } from './child';
import { usageOf, type Member, type Usage } from '../../support/facts';
import { Timer, nextTurn, now } from '../../support/timer';
import {
  endsLeftovers,
  GIVEN_UP,
  withLeftovers,
  type Notify,
  type Order,
  type Outcome,
  type Plan,
  type Tree,
} from '../backend';
import { dueAt, start, step, type Effect, type Event, type Policy, type State } from './ending';
import type { Tracker, MakeTracker } from './tracker';
import { endWithHost, forget, type Departing } from './host-exit';

/** How a root stands to the host. `'terminal'`: in its group. `'apart'`: nothing is done at the host's end. */
export type Placement = 'ordinary' | 'terminal' | 'apart';

/** A tree whose ending the host owns: it tells the ending what happens, and carries out what that decides. */
export class HostedTree implements Tree, Departing {
  readonly #root: ChildProcess;
  readonly #tracker: Tracker;
  readonly #placement: Placement;
  #plan: Plan & Policy;
  readonly #notify: Notify;
  readonly #queue: Event[] = [];
  /** What the current event has yet to bring about. */
  #effects: Effect[] = [];
  #state: State;
  #timer: Timer | undefined;
  #leftovers: Member[] = [];
  #writers: number[] = [];
  #askedAs: NodeJS.Signals = 'SIGKILL';
  #referenced = true;
  #exitTold = false;
  #departing = false;
  #over = false;

  constructor(
    root: ChildProcess,
    makeTracker: MakeTracker,
    placement: Placement,
    plan: Plan,
    notify: Notify,
  ) {
    if (process.versions.deno) killByPid(root);
    this.#root = root;
    this.#tracker = makeTracker(() => this.catchUp());
    this.#placement = placement;
    this.#plan = { ...plan, canAsk: 'ask' in this.#tracker, holdsHost: true };
    this.#notify = notify;
    this.#state = start(this.#plan, now());
    this.#arm();
    whenExited(root, () => this.catchUp());
    this.#followHost();
  }

  catchUp(): void {
    if (this.#over || !hasExited(this.#root)) return;
    if (!this.#exitTold) {
      this.#exitTold = true;
      const { exitCode, signalCode } = this.#root;
      const { exit, othersRemain } = this.#tracker.rootExited({ exitCode, signalCode });
      this.#notify({ type: 'root-exit', exit });
      this.#feed({ type: 'root-exit', othersRemain });
    }
    if (!this.#over && this.#tracker.outcome()) this.#feed({ type: 'gone' });
  }

  order(order: Order): void {
    if (order.type === 'spare') return this.#tracker.spare?.(order.pids);
    if (order.type === 'amend') {
      this.#plan = { ...this.#plan, ...order };
      this.#followHost();
    }
    this.#feed(order);
  }

  sweepSync(): void {
    this.#tracker.sweepSync?.();
  }

  signal(name: NodeJS.Signals): boolean {
    return this.#state.phase !== 'killing' && this.#tracker.signal(name);
  }

  signalRoot(signal: number): boolean {
    return this.#root.kill(signal);
  }

  isAlive(): boolean {
    return this.#tracker.isAlive();
  }

  members(): Member[] {
    return this.#tracker.members();
  }

  usage(): Usage {
    this.#tracker.members();
    return this.#tracker.usage();
  }

  setReferenced(referenced: boolean): void {
    this.#referenced = referenced;
    setChildReferenced(this.#root, referenced);
    for (const part of [this.#timer, this.#tracker]) part?.setReferenced?.(referenced);
  }

  depart(signal: NodeJS.Signals | undefined): boolean {
    // A subscriber can exit the host from within an effect, which then never returns.
    this.#performAll();
    this.#queue.length = 0;
    if (!this.#departing) {
      this.#departing = true;
      // A terminal signals its whole foreground group, so the root has had what ends the host.
      const interrupted = this.#placement === 'terminal' && signal !== undefined && signal !== 'SIGTERM';
      this.#feed({ type: 'host-gone', interrupted });
    }
    // The event loop turns no more, so the root's exit can only be looked for.
    if (this.#state.phase === 'interrupted' && !this.members().some(({ pid }) => pid === this.#root.pid)) {
      this.#feed({ type: 'root-exit', othersRemain: true });
    }
    this.#feed({ type: 'clock' });
    const { phase } = this.#state;
    if (['interrupted', 'stopping', 'lingering'].includes(phase) && this.isAlive()) return false;
    // Also for a tree that looks empty: a look can miss a member, and there will be no other.
    this.#feed({ type: 'kill', reason: 'kill' });
    this.sweepSync();
    return true;
  }

  /** An effect can raise further events; they wait until the current one is carried out in full. */
  #feed(event: Event): void {
    if (this.#queue.push(event) > 1) return;
    for (let next = this.#queue[0]; next && !this.#over; this.#queue.shift(), next = this.#queue[0]) {
      const { state, effects } = step(this.#state, next, this.#plan, now());
      this.#state = state;
      this.#effects = effects;
      this.#performAll();
    }
    this.#arm();
  }

  /** Nobody else would finish an ending that has begun, even that of a job that may outlive the host. */
  #followHost(): void {
    const { phase } = this.#state;
    const doomed = phase === 'lingering' && endsLeftovers(this.#plan);
    const begun = doomed || phase === 'stopping' || phase === 'killing';
    if (this.#placement !== 'apart' && (begun || this.#plan.onHostExit !== 'continue')) endWithHost(this);
    else forget(this);
  }

  #arm(): void {
    this.#timer?.cancel();
    const leftMs = dueAt(this.#state) - now();
    if (this.#over || leftMs === Infinity) return;
    // Timers run before I/O. After a stall, an exit that came in time must get its turn before the clock does.
    const due = (): void => {
      this.catchUp();
      this.#feed({ type: 'clock' });
    };
    // Deno takes several turns to tell of an exit.
    const soon = process.versions.deno ? () => new Timer(20, due) : () => nextTurn(due);
    this.#timer = new Timer(Math.max(0, leftMs), soon).setReferenced(this.#referenced);
  }

  #performAll(): void {
    for (let effect; (effect = this.#effects.shift());) this.#perform(effect);
  }

  #perform(effect: Effect): void {
    const { reason, overrun } = this.#state;
    switch (effect) {
      case 'tell-stop':
      case 'tell-kill':
        if (effect === 'tell-stop') this.#askedAs = this.#plan.stopSignal;
        this.#followHost();
        return this.#notify({ type: effect === 'tell-stop' ? 'stop' : 'kill', reason, overrun });
      case 'tell-escalation':
        return this.#notify({ type: 'escalation' });
      case 'tell-unfinished':
        return this.#notify({ type: 'unfinished' });
      case 'tell-drained': {
        const members = this.#plan.leftovers === 'keep' ? this.members() : [];
        return this.#notify({ type: 'drained', members, usage: this.#tracker.usage() });
      }
      case 'look': {
        this.#followHost();
        const keepsWork = !endsLeftovers(this.#plan);
        const [activity, helpers, writers = []] = this.#tracker.activity?.(keepsWork) ?? ['unseen', 'unseen'];
        this.#writers = writers;
        return this.#feed({ type: 'looked', activity, helpers, readers: writers.length > 0 });
      }
      case 'list-leftovers': {
        const isEnded = ({ pid }: Member) => this.#state.phase !== 'lingering' || this.#writers.includes(pid);
        this.#leftovers = withLeftovers(this.#leftovers, this.members().filter(isEnded));
        return;
      }
      case 'kill-writers':
        return this.#tracker.killWriters?.();
      case 'ask-all':
      case 'ask-orphans':
      case 'ask-writers':
      case 'ask-rest':
        return this.#tracker.ask?.(this.#plan.stopSignal, effect);
      case 'kill':
        return this.#tracker.kill(this.#askedAs, this.#queue[0]?.type === 'clock');
      case 'give-up':
        return this.#end(GIVEN_UP);
      case 'release':
        // A second look tells zombies from something to release.
        if (this.members().length === 0) this.members();
        return this.#end(this.#tracker.outcome() ?? { outcome: 'released' });
      case 'finish':
        return this.#end(this.#tracker.outcome() ?? GIVEN_UP);
    }
  }

  #end(outcome: Outcome): void {
    this.#over = true;
    this.#tracker.close?.();
    forget(this);
    setChildReferenced(this.#root, false);
    const survivors = outcome.outcome === 'gone' ? [] : this.members();
    const usage = { ...this.#tracker.usage(), residentBytes: usageOf(survivors).residentBytes };
    this.#notify({ type: 'end', ...outcome, survivors, leftovers: this.#leftovers, usage });
  }
}
