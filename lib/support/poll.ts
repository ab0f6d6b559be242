// @part each
import { now, Timer } from './timer';

export interface Pace {
  readonly firstMs: number;
  readonly longestMs: number;
  /** For a check that can be slow: a pause is at least this many times as long as the last check took. */
  readonly perCost?: number;
}

const GROWTH = 1.5;

/** For what no system has an event: calls `isDone` after ever longer pauses, until it is true. It must not throw. */
export class Poll {
  readonly #pace: Pace;
  readonly #isDone: () => boolean | Promise<boolean>;
  #timer: Timer | undefined;
  #referenced = true;

  constructor(pace: Pace, isDone: () => boolean | Promise<boolean>) {
    this.#pace = { perCost: 0, ...pace };
    this.#isDone = isDone;
    this.#pause(pace.firstMs, 0);
  }

  /** Whether the pauses keep the event loop alive, as they do at first. */
  setReferenced(referenced: boolean): this {
    this.#referenced = referenced;
    this.#timer?.setReferenced(referenced);
    return this;
  }

  /** May be called from within `isDone`. */
  cancel(): void {
    this.#timer?.cancel();
    this.#timer = undefined;
  }

  #pause(pauseMs: number, costMs: number): void {
    this.#timer = new Timer(Math.max(pauseMs, costMs * this.#pace.perCost!), () => {
      const start = now();
      const answer = this.#isDone();
      const tookMs = now() - start;
      const next = (isDone: boolean): void => {
        if (!isDone && this.#timer) this.#pause(Math.min(pauseMs * GROWTH, this.#pace.longestMs), tookMs);
      };
      if (typeof answer === 'boolean') next(answer);
      else void answer.then(next);
    }).setReferenced(this.#referenced);
  }
}
