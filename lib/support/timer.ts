// The library's only clocks and deferrals. Processes run in real time, so these do too, also in a host whose tests
// have faked its timers. Jest fakes only the globals; sinon and node:test also replace the exports of `node:timers`.
import timers = require('node:timers');

/** `setTimeout` fires at once for a longer delay. */
const LONGEST_DELAY_MS = 2 ** 31 - 1;

/** Calls off what was scheduled. Harmless once that has run. */
export type Cancel = () => void;

/** Milliseconds on a clock that never goes back. No fake replaces `uptime`, as they do `performance` and `hrtime`. */
export function now(): number {
  return process.uptime() * 1000;
}

/** As `process.nextTick`: after the current call, and before any I/O. */
export function nextTick(run: () => void): void {
  if ('clock' in Reflect.get(process, 'nextTick')) microtask(run);
  else process.nextTick(run);
}

/** As `queueMicrotask`. */
export function microtask(run: () => void): void {
  void Promise.resolve().then(run);
}

/** As `setImmediate`: once the event loop has polled for I/O. */
export function nextTurn(run: () => void): Cancel {
  const { setImmediate, clearImmediate } = timers;
  if (isFake(setImmediate)) return pastFakes('yield', run);
  const immediate = setImmediate(run);
  return () => clearImmediate(immediate);
}

/** `nextTurn`, to be awaited. */
export function turn(): Promise<void> {
  return new Promise((resolve) => nextTurn(resolve));
}

/** Blocks the thread, for callers that must finish within their call. */
export function pauseSync(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

/** A one-shot timer that takes any delay and never fires before it. */
export class Timer {
  readonly #due: number;
  readonly #fire: () => void;
  #referenced = true;
  /** Absent once the timer has fired or was cancelled. */
  #disarm: Cancel | undefined;

  constructor(delayMs: number, fire: () => void) {
    this.#due = now() + delayMs;
    this.#fire = fire;
    this.#arm();
  }

  /** Whether the timer keeps the event loop alive, as it does at first. */
  setReferenced(referenced: boolean): this {
    if (this.#disarm && referenced !== this.#referenced) {
      this.#referenced = referenced;
      this.#disarm();
      this.#arm();
    }
    return this;
  }

  cancel(): void {
    this.#disarm?.();
    this.#disarm = undefined;
  }

  #arm(): void {
    const delayMs = Math.min(Math.max(1, Math.ceil(this.#due - now())), LONGEST_DELAY_MS);
    this.#disarm = after(delayMs, this.#referenced, () => {
      if (now() < this.#due) return this.#arm();
      this.#disarm = undefined;
      this.#fire();
    });
  }
}

/** Whether `promise` settles within `ms`. The wait keeps the event loop alive, and leaves no timer behind. */
export function settlesWithin(promise: Promise<unknown>, ms: number): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = new Timer(ms, () => resolve(false));
    const settled = (): void => {
      timer.cancel();
      resolve(true);
    };
    promise.then(settled, settled);
  });
}

function after(delayMs: number, referenced: boolean, run: () => void): Cancel {
  const { setTimeout, clearTimeout } = timers;
  if (isFake(setTimeout)) return pastFakes('wait', run, delayMs, referenced);
  const timeout = setTimeout(run, delayMs);
  if (!referenced) timeout.unref();
  return () => clearTimeout(timeout);
}

/** Sinon's fakes carry their clock, and those of node:test are bound methods. */
function isFake(schedule: { name: string }): boolean {
  return 'clock' in schedule || schedule.name.startsWith('bound ');
}

/** The fakes may be older than this module, so no original can be kept. But they leave the scheduler's class alone. */
function pastFakes(method: 'wait' | 'yield', run: () => void, delayMs = 0, ref = true): Cancel {
  const { scheduler } = require('node:timers/promises') as typeof import('node:timers/promises');
  type Methods = Partial<Record<typeof method, (delayMs: number, options: object) => Promise<void>>>;
  const real = (Object.getPrototypeOf(scheduler) as Methods)[method] ?? scheduler[method];
  const controller = new AbortController();
  const { signal } = controller;
  real.call(scheduler, delayMs, { signal, ref }).then(
    () => signal.aborted || run(),
    () => {},
  );
  return () => controller.abort();
}
