import { AsyncResource } from 'node:async_hooks';
import { afterListenersLeave } from '../../support/host-cleanup';
import { abortError } from '../../support/errors';
import type { Run } from '../../job/run';
import { now, Timer } from '../../support/timer';
import { onAbort } from '../../support/abort';
import type { Meaning } from '../answers/outcome';
import { startPiped } from './piped';
import type { Request } from '../options/request';
import { resultOf, resultOfEnding, timedOut, type Origin } from './result';
import type { Running } from './running';
import type { Settings } from '../options/settings';
import type { Slots } from './slots';
import { startSurviving } from '../surviving/start';
import type { HookResult } from '../types';

/** Told of an invocation's end before its result resolves. `note` says why it never started. */
export type OnEnd = (result: HookResult, note?: string) => void;

/** One run of one hook, from the wait for a slot to its result. */
export class Invocation {
  readonly origin: Origin;
  readonly result: Promise<HookResult>;
  /** Told if the hook asks, as it runs, not to be waited for. */
  onAsync: (() => void) | undefined;
  readonly #request: Request;
  readonly #settings: Settings;
  readonly #onEnd: OnEnd;
  /** What to give back at the end. */
  readonly #undo: (() => void)[] = [];
  /** The caller's. A slot is freed, and a hook is cancelled, in somebody else's asynchronous context. */
  readonly #context = new AsyncResource('HOOK', { requireManualDestroy: true });
  #resolve!: (result: HookResult) => void;
  #running: Running | undefined;
  #cancellation: Error | undefined;
  #waiting: { detail: string; timer: Timer | undefined } | undefined;
  #releaseSlot: (() => void) | undefined;
  #over = false;

  constructor(origin: Origin, request: Request, settings: Settings, onEnd: OnEnd) {
    this.origin = origin;
    this.#request = request;
    this.#settings = settings;
    this.#onEnd = onEnd;
    this.result = new Promise((resolve) => (this.#resolve = resolve));
  }

  get started(): boolean {
    return this.#running?.started() ?? false;
  }

  get run(): Run | undefined {
    return this.#running?.run;
  }

  /** Spawns before it returns, unless it has to wait for one of `slots`. */
  begin(slots?: Slots): void {
    const { signal } = this.#request;
    if (signal?.aborted) return this.cancel(abortError(signal));
    if (signal) this.#undo.push(onAbort(signal, () => this.cancel(abortError(signal))));
    if (slots) this.#queueFor(slots);
    else this.#start();
  }

  /** Idempotent, and shares one termination with the timeout. */
  cancel(cause: Error): void {
    if (this.#over) return;
    this.#cancellation ??= cause;
    if (this.#running) this.#running.stop();
    else this.#endUnstarted({ outcome: 'cancelled', error: cause });
  }

  get #timeLeft(): number {
    const { timeoutMs, dispatched } = this.#request;
    return dispatched ? timeoutMs : this.origin.calledAt + timeoutMs - now();
  }

  #queueFor(slots: Slots): void {
    const granted = (): void => {
      this.#waiting?.timer?.cancel();
      this.#releaseSlot = () => {
        this.#releaseSlot = undefined;
        slots.release();
      };
      this.#undo.push(() => this.#releaseSlot?.());
      this.#context.runInAsyncScope(() => this.#start());
    };
    slots.request(granted);
    if (this.#running || this.#over) return;
    // A free wait is bounded too, by the deadlines of the hooks ahead.
    const timer = this.#request.dispatched ? undefined : new Timer(this.#timeLeft, () => this.#expire());
    this.#waiting = { detail: ` while waiting for one of the ${slots.size} hook slots`, timer };
    this.#undo.push(() => {
      timer?.cancel();
      slots.withdraw(granted);
    });
  }

  #start(): void {
    const request = this.#request;
    // An earlier listener of the same signal may have freed the slot.
    if (request.signal?.aborted) return this.cancel(abortError(request.signal));
    const timeoutMs = Math.ceil(this.#timeLeft);
    if (timeoutMs <= 0) return this.#expire();
    try {
      const start = request.dispatched?.start ?? startPiped;
      this.#running =
        request.kind === 'surviving' && !request.dispatched?.inHost
          ? startSurviving(request, timeoutMs)
          : start(request, timeoutMs, this.#settings);
    } catch (error) {
      return this.#end(resultOf(this.origin, { outcome: 'spawn_failed', error: error as Error }));
    }
    void request.dispatched?.announcesAsync?.(this.#running).then(() => {
      this.#releaseSlot?.();
      this.onAsync?.();
    });
    void this.#running.ended.then((ending) => {
      const { warnOfAnswer } = this.#settings;
      this.#end(resultOfEnding(this.origin, ending, request.timeoutMs, this.#cancellation, warnOfAnswer));
    });
  }

  #expire(): void {
    this.#endUnstarted(timedOut(this.#request.timeoutMs, this.#waiting?.detail));
  }

  #endUnstarted(meaning: Meaning): void {
    const how = meaning.outcome === 'timeout' ? 'timed out' : 'cancelled';
    this.#end(resultOf(this.origin, meaning), `did not start: ${how}${this.#waiting?.detail ?? ''}`);
  }

  #end(result: HookResult, note?: string): void {
    this.#over = true;
    for (const undo of this.#undo) undo();
    this.#context.runInAsyncScope(() => this.#onEnd(result, note));
    this.#context.emitDestroy();
    afterListenersLeave(() => this.#resolve(result));
  }
}
