import { Timer } from '../../support/timer';
import type { Amendment, Plan } from '../backend';

/** How far this runs behind the keeper's own clocks. */
const LAG_MS = 100;
const CLOCKS = ['timeoutMs', 'lingerMs', 'graceMs', 'confirmMs'] as const;
type Clock = (typeof CLOCKS)[number];
const AFTER: Partial<Record<Clock, Clock>> = {
  timeoutMs: 'graceMs',
  lingerMs: 'graceMs',
  graceMs: 'confirmMs',
};

/** Notices a keeper that is held up: it is woken as each of its clocks runs out, and given up on after the last. */
export class Watchdog {
  #plan: Plan;
  readonly #wake: () => void;
  readonly #giveUp: () => void;
  /** The last that the keeper is known to be on. One that is merely late still obeys orders before it starts the next. */
  #clock: Clock = 'timeoutMs';
  #rootExited = false;
  #timer: Timer | undefined;
  #referenced: boolean;

  constructor(plan: Plan, wake: () => void, giveUp: () => void, referenced = true) {
    this.#referenced = referenced;
    this.#plan = plan;
    this.#wake = wake;
    this.#giveUp = giveUp;
    if (plan.timeoutMs > 0) this.#watch('timeoutMs');
  }

  /** Why a keeper that has had no order should have ended its job. */
  get cause(): 'timeout' | 'exit' {
    return this.#clock === 'timeoutMs' ? 'timeout' : 'exit';
  }

  /** The keeper has been ordered to start this clock, or says that it has. One that it is past changes nothing. */
  follow(clock: Clock, spans?: Record<'graceMs' | 'confirmMs', number | undefined>): void {
    if (CLOCKS.indexOf(clock) <= CLOCKS.indexOf(this.#clock)) return;
    const { graceMs = this.#plan.graceMs, confirmMs = this.#plan.confirmMs } = spans ?? {};
    this.#plan = { ...this.#plan, graceMs, confirmMs };
    this.#watch((this.#clock = clock));
  }

  /** The root has left others behind. */
  rootExited(): void {
    this.#rootExited = true;
    if (this.#plan.leftovers === 'stop' || this.#plan.leftovers === 'kill') this.follow('lingerMs');
  }

  /** The keeper has answered since the last wake, and has begun no stop: it is waiting for helpers, or for a reader. */
  stillLingers(): void {
    if (this.#clock === 'lingerMs') this.#watch('lingerMs');
  }

  /** The timeout of a job that keeps its background work lapses here. */
  drained(): void {
    if (this.#plan.leftovers === 'keep') this.replan({ timeoutMs: 0 });
  }

  /** The keeper has been given a new timeout, or an amendment. */
  replan(changes: Amendment & { timeoutMs?: number }): void {
    this.#plan = { ...this.#plan, ...changes };
    if (this.#rootExited) this.rootExited();
    if (this.#clock !== 'timeoutMs' || !Object.hasOwn(changes, 'timeoutMs')) return;
    if (changes.timeoutMs === 0) this.cancel();
    else this.#watch('timeoutMs');
  }

  setReferenced(referenced: boolean): void {
    this.#referenced = referenced;
    this.#timer?.setReferenced(referenced);
  }

  cancel(): void {
    this.#timer?.cancel();
  }

  #watch(clock: Clock): void {
    this.cancel();
    this.#timer = new Timer(this.#plan[clock] + LAG_MS, () => {
      const next = AFTER[clock];
      if (next) this.#watch(next);
      this.#wake();
      if (!next) this.#giveUp();
    }).setReferenced(this.#referenced);
  }
}
