import { exitUnseen } from '../support/errors';
import type { Reason, RootExit } from '../support/facts';
import { now } from '../support/timer';
import { PHASES, type KnownState, type Order, type Overrun, type Phase, type TreeEvent } from './backend';

/** The host's one record of a job. It changes only through `hear` and `noteOrder`, and everybody else reads it. */
export class JobState implements KnownState {
  readonly startedAt = now();
  /** The furthest that the owner of the ending has reported, or has been ordered to go. */
  #phase: Phase = 'running';
  /** The root's. While this and `failure` are both undefined, the root is starting. */
  pid: number | undefined;
  /** Why the root did not start. */
  failure: NodeJS.ErrnoException | undefined;
  exit: RootExit | undefined;
  /** The first cause, once the owner has begun the ending. */
  reason: Reason | undefined;
  overrun: Overrun | undefined;
  escalated = false;
  /** A helper was still at work when it was kept or released. */
  unfinished = false;
  /** The root and its helpers have exited. */
  drained = false;

  get starting(): boolean {
    return this.pid === undefined && this.failure === undefined;
  }

  isBefore(phase: Phase): boolean {
    return PHASES.indexOf(this.#phase) < PHASES.indexOf(phase);
  }

  /** After the order has been given. */
  noteOrder({ type }: Order): void {
    if (type === 'kill') this.#reach('killing');
    if (type === 'stop' || type === 'shut-down') this.#reach('stopping');
  }

  hear(event: TreeEvent): void {
    switch (event.type) {
      case 'started':
        this.pid = event.pid;
        return;
      case 'failed':
        this.failure = event.error;
        this.reason = event.error.code === 'ABORT_ERR' ? 'abort' : 'spawn-error';
        return this.#reach('ended');
      case 'root-exit':
        this.exit = event.exit;
        return;
      case 'unfinished':
        this.unfinished = true;
        return;
      case 'drained':
        this.drained = true;
        return;
      case 'stop':
      case 'kill':
        this.reason = event.reason;
        this.overrun = event.overrun;
        return this.#reach(event.type === 'stop' ? 'stopping' : 'killing');
      case 'escalation':
        this.escalated = true;
        // Before the stop, only background work that holds a helper's input open gets KILL.
        return this.#reach(this.reason ? 'killing' : 'running');
      case 'end':
        this.exit ??= { exitCode: null, signalCode: null, error: this.failure ?? exitUnseen() };
        this.drained = true;
        return this.#reach('ended');
      default:
    }
  }

  #reach(phase: Phase): void {
    if (this.isBefore(phase)) this.#phase = phase;
  }
}
