import type { Plan, Tree } from '../backends/backend';
import { exitUnseen } from '../errors';
import { Timer } from '../timer';
import { initialState, step, type Effect, type Event, type State } from './machine';
import type { JobReport, RootExit } from './types';

/** How far the host's timers run behind a tree's own clocks, so that the tree decides what came first. */
const BACKSTOP_LAG_MS = 100;

export interface Observer {
  stopping(reason: JobReport['reason'], signal: NodeJS.Signals): void;
  escalated(): void;
  exited(exit: RootExit): void;
  ended(report: Omit<JobReport, 'durationMs'>): void;
}

/** Runs the state machine against one tree: feeds it events and clocks, and carries out its effects. */
export class Supervisor {
  readonly #tree: Tree;
  readonly #plan: Plan;
  readonly #goneMeans: 'proven' | 'observed';
  readonly #observer: Observer;
  readonly #queue: Event[] = [];
  #state: State;
  #exit: RootExit | undefined;
  /** Each phase has one clock: the timeout, the grace, or the wait for confirmation. */
  #timer: Timer | undefined;
  #referenced = true;

  constructor(tree: Tree, plan: Plan, goneMeans: 'proven' | 'observed', observer: Observer) {
    this.#tree = tree;
    this.#plan = plan;
    this.#goneMeans = goneMeans;
    this.#observer = observer;
    this.#state = initialState(plan);
    if (plan.timeoutMs > 0) this.#arm(plan.timeoutMs + this.#lag, { type: 'stop', reason: 'timeout' });
  }

  get state(): State {
    return this.#state;
  }

  /** An event from the host's side. What the tree has already seen goes first. */
  request(event: Event): void {
    this.catchUp();
    this.handle(event);
  }

  catchUp(): void {
    if (this.#state.phase !== 'ended') this.#tree.catchUp();
  }

  /** An effect can raise further events; they wait until the current one is carried out in full. */
  handle(event: Event): void {
    if (this.#queue.push(event) > 1) return;
    for (let next = this.#queue[0]; next; this.#queue.shift(), next = this.#queue[0]) {
      const before = this.#state;
      const [state, effects] = step(before, next, this.#plan);
      this.#state = state;
      for (const effect of effects) this.#perform(effect, before);
    }
  }

  setReferenced(referenced: boolean): void {
    if (this.#state.phase === 'ended') return;
    this.#referenced = referenced;
    this.#timer?.setReferenced(referenced);
    this.#tree.setReferenced(referenced);
  }

  get #lag(): number {
    return this.#tree.keepsClocks ? BACKSTOP_LAG_MS : 0;
  }

  #arm(delayMs: number, event: Event): void {
    this.#timer?.cancel();
    this.#timer = new Timer(delayMs, () => this.request(event)).setReferenced(this.#referenced);
  }

  #perform(effect: Effect, before: State): void {
    const reason = this.#state.reason ?? 'exit';
    switch (effect.type) {
      case 'stop':
        this.#tree.stop(effect.graceMs);
        this.#arm(effect.graceMs + this.#lag, { type: 'grace-over' });
        return this.#observer.stopping(reason, this.#plan.stopSignal);
      case 'kill':
        this.#tree.kill();
        this.#arm(effect.confirmMs, { type: 'confirm-over' });
        if (before.phase === 'running') this.#observer.stopping(reason, 'SIGKILL');
        else if (this.#state.escalated) this.#observer.escalated();
        return;
      case 'release':
        return this.#tree.release();
      case 'root-exited':
        this.#exit = effect.exit;
        return this.#observer.exited(effect.exit);
      case 'settle':
        return this.#settle(effect, reason);
    }
  }

  #settle({ outcome, because }: Extract<Effect, { type: 'settle' }>, reason: JobReport['reason']): void {
    this.#timer?.cancel();
    const summary = this.#tree.finish();
    if (!this.#exit) {
      this.#exit = { exitCode: null, signalCode: null, error: exitUnseen() };
      this.#observer.exited(this.#exit);
    }
    this.#observer.ended({
      ...this.#exit,
      reason,
      cleanup: outcome === 'gone' ? this.#goneMeans : outcome,
      ...(because === undefined ? undefined : { unconfirmedBecause: because }),
      escalated: this.#state.escalated,
      ...summary,
    });
  }
}
