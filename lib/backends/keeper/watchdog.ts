import { Timer } from '../../support/timer';
import { endsLeftovers, type KnownState, type Order, type Plan } from '../backend';
import type { KeeperMessage } from './protocol';

/** How far this runs behind each of the keeper's own clocks. */
const LAG_MS = 100;

export interface Watched {
  /** The keeper is late. One that was merely stopped now reports, which moves the deadline. */
  wake(): void;
  /** It has stayed silent for as long as its ending could have taken. */
  giveUp(): void;
}

/** Notices a keeper that is held up, by one deadline: when it should next report. It sees each event before `state` does. */
export class Watchdog {
  #plan: Plan;
  readonly #state: KnownState;
  readonly #keeper: Watched;
  #timer: Timer | undefined;
  #referenced = true;

  constructor(plan: Plan, state: KnownState, keeper: Watched) {
    this.#plan = plan;
    this.#state = state;
    this.#keeper = keeper;
    this.#expectTimeout(plan.timeoutMs);
  }

  /** Whether the root has left others behind, which the keeper will end. */
  get lingers(): boolean {
    return this.#state.exit !== undefined && endsLeftovers(this.#plan);
  }

  ordered(order: Order): void {
    if (order.type === 'set-timeout') this.#expectTimeout(order.timeoutMs);
    else if (order.type === 'stop-later') this.#expectTimeout(Math.max(1, order.timeoutMs));
    else if (order.type === 'stop' || order.type === 'shut-down') this.#expectGrace(order);
    else if (order.type === 'kill') this.#expectEnd();
    else if (order.type === 'amend') {
      const lingered = this.lingers;
      this.#plan = { ...this.#plan, ...order };
      if (this.lingers && !lingered) this.#expectStop(this.#plan.lingerMs);
    }
  }

  heard({ type }: KeeperMessage): void {
    // A keeper that answers and has begun no stop is waiting for helpers, or for a reader.
    if (type === 'root-exit' ? endsLeftovers(this.#plan) : type === 'pong' && this.lingers)
      this.#expectStop(this.#plan.lingerMs);
    // The timeout of a job that keeps its background work lapses here.
    else if (type === 'drained' && this.#plan.leftovers === 'keep') this.#expectTimeout(0);
    else if (type === 'stop') this.#expectGrace({});
    else if (type === 'kill' || (type === 'escalation' && this.#state.reason)) this.#expectEnd();
  }

  setReferenced(referenced: boolean): void {
    this.#referenced = referenced;
    this.#timer?.setReferenced(referenced);
  }

  cancel(): void {
    this.#timer?.cancel();
  }

  #expectTimeout(ms: number): void {
    if (this.lingers || !this.#state.isBefore('stopping')) return;
    if (ms > 0) this.#expectStop(ms);
    else this.cancel();
  }

  #expectStop(ms: number): void {
    if (this.#state.isBefore('stopping'))
      this.#expect(ms, this.#plan.graceMs + this.#plan.confirmMs + 2 * LAG_MS);
  }

  #expectGrace(spans: { graceMs?: number | undefined; confirmMs?: number | undefined }): void {
    if (!this.#state.isBefore('stopping')) return;
    const { graceMs = this.#plan.graceMs, confirmMs = this.#plan.confirmMs } = spans;
    this.#plan = { ...this.#plan, confirmMs };
    this.#expect(graceMs, confirmMs + LAG_MS);
  }

  #expectEnd(): void {
    if (this.#state.isBefore('killing')) this.#expect(this.#plan.confirmMs, 0);
  }

  #expect(ms: number, patienceMs: number): void {
    this.#arm(ms + LAG_MS, () => {
      this.#arm(patienceMs, () => {
        const expired = this.#timer;
        this.#keeper.wake();
        // What it has said meanwhile may have moved the deadline.
        if (this.#timer === expired) this.#keeper.giveUp();
      });
      this.#keeper.wake();
    });
  }

  #arm(ms: number, then: () => void): void {
    this.cancel();
    this.#timer = new Timer(ms, then).setReferenced(this.#referenced);
  }
}
