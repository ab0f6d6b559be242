import type { ChildProcess } from 'node:child_process';
import type { Readable, Writable } from 'node:stream';
import type { Finished, Launch, Notify, Order, Plan, Tree, TreeEvent } from '../backends/backend';
import type { Command } from '../backends/command';
import { JobState } from '../backends/state';
import type { Facade } from '../facade';
import type { Output, OutputName } from '../output/output';
import { abortError } from '../support/errors';
import type { Mechanism } from '../support/facts';
import { afterListenersLeave } from '../support/host-cleanup';
import { nextTick, now, type Cancel } from '../support/timer';
import { blameDirectory } from './bad-directory';
import type { JobCore } from './core';
import { channels } from './diagnostics';
import { JobHandle } from './job';
import { asAnswer, keptReport, neverStarted, reportOf } from './report';
import type { Job, JobReport, RootExit } from './types';

const LONGEST_BLOCK_MS = 60_000;

export const facadeCode = () => require('../facade') as typeof import('../facade');

/** Somebody who reads a job's pipes in place of its child's streams. */
export interface PipeReader {
  readonly outputs: [OutputName, Output][];
  standIn(slot: number): Readable | Writable | undefined;
  takePending(): void;
  setReferenced(referenced: boolean): void;
}

/** Undefined for a job from another copy of the library. */
export function runOf(job: Job): Run | undefined {
  return JobHandle.coreOf(job) as Run | undefined;
}

/** A job as the library holds it: what its owner has told, and the way to give orders. Users get its `job`. */
export class Run implements JobCore {
  readonly mechanism: Mechanism;
  readonly launch: Launch;
  readonly exited: Promise<RootExit>;
  readonly ended: Promise<JobReport>;
  report: JobReport | undefined;
  reader: PipeReader | undefined;
  /** Stops a clock that the host keeps, for a caller who takes the clocks over. */
  stopIdleClock: Cancel | undefined;
  /** With `tellsExits` in the plan. It must not throw. */
  onFinished: ((member: Finished) => void) | undefined;
  readonly #state = new JobState();
  #exceeded: JobReport['exceeded'];
  #job: Job | undefined;
  #facade: Facade<JobReport> | undefined;
  #resolveExited!: (exit: RootExit) => void;
  #resolveEnded!: (report: JobReport) => void;
  #drained: Promise<RootExit> | undefined;
  #onDrained: (() => void) | undefined;
  #kept: JobReport | undefined;
  #forgetSignal: Cancel | undefined;
  #outputClosed = false;
  #referenced = true;
  #awaited = false;

  /** `start` spawns the root, or adopts one that already runs. */
  constructor(
    readonly command: Command,
    readonly plan: Plan,
    start: (notify: Notify, state: JobState) => [Mechanism, Launch],
  ) {
    this.exited = new Promise((resolve) => (this.#resolveExited = resolve));
    this.ended = new Promise((resolve) => (this.#resolveEnded = resolve));
    [this.mechanism, this.launch] = start((event) => this.#hear(event), this.#state);
    const { pid, error } = this.launch;
    if (pid !== undefined) this.#hear({ type: 'started', pid });
    if (error) this.#hear({ type: 'failed', error });
  }

  /** Blocks, if it is read that early, until the root has been executed or has failed to be. */
  get pid(): number | undefined {
    if (this.#state.starting) this.launch.tree?.awaitStart?.();
    return this.#state.pid;
  }

  /** Why the root did not start, as soon as that is known. */
  get failure(): NodeJS.ErrnoException | undefined {
    return this.#state.failure;
  }

  get exit(): RootExit | undefined {
    return this.#state.exit;
  }

  /** The owner has begun the ending. */
  get isStopping(): boolean {
    return this.#state.reason !== undefined;
  }

  /** A caller waits for the end that it has ordered. */
  get isAwaited(): boolean {
    return this.#awaited;
  }

  get job(): Job {
    return (this.#job ??= new JobHandle(this));
  }

  get facade(): Facade<JobReport> {
    return this.#facade ?? this.present();
  }

  /** The root and its helpers have exited, and their output has arrived. */
  get drained(): Promise<RootExit> {
    return (this.#drained ??= this.#drain());
  }

  /** The report. Under `leftovers: 'keep'` it comes at `drained`, if anything is kept. */
  async answer(): Promise<JobReport> {
    if (this.plan.leftovers === 'keep') await this.drained;
    return asAnswer(this.#state, this.#kept && this.#staysKept() ? this.#kept : await this.ended);
  }

  /** The outputs that the host can read. */
  outputs(): [OutputName, Output][] {
    return this.reader?.outputs ?? this.facade.taps();
  }

  /** Builds the facade, and tells it what has happened so far. `own` is a child that the caller has for the root. */
  present(own?: ChildProcess): Facade<JobReport> {
    const { command, launch, ended } = this;
    const facade = new (facadeCode().Facade)(
      {
        command,
        launch,
        ended,
        standIn: (slot) => this.reader?.standIn(slot),
        outputClosed: () => this.outputClosed(),
        signalRoot: (signal) => this.signalRoot(signal),
        setReferenced: (referenced) => this.report ?? launch.tree?.setReferenced(referenced),
      },
      own,
    );
    this.#facade = facade;
    // Only now: the streams were made while the keeper started.
    const { pid, exit, report } = this;
    if (pid !== undefined) facade.started(pid);
    if (exit && !exit.error) facade.exited(exit);
    if (report || this.failure) facade.ended(this.failure ?? report?.error);
    return facade;
  }

  /** Aborting `signal` stops the job. */
  follow(signal: AbortSignal): void {
    const abort = (): void => {
      this.stop('abort');
      if (!this.exit) this.#facade?.child.emit('error', abortError(signal));
    };
    signal.addEventListener('abort', abort, { once: true });
    this.#forgetSignal = () => signal.removeEventListener('abort', abort);
  }

  /** The tree, after it has told what it has to, unless the job is over by then. */
  liveTree(): Tree | undefined {
    if (this.#state.isBefore('ended')) this.launch.tree?.catchUp();
    return this.#state.isBefore('ended') ? this.launch.tree : undefined;
  }

  order(order: Order): void {
    this.liveTree()?.order(order);
    this.#state.noteOrder(order);
  }

  /** Gives an order that ends the job, for a caller who waits for that. */
  endBy(order: Order): Promise<JobReport> {
    this.#awaited = true;
    this.order(order);
    // A pending promise does not hold the event loop.
    if (!this.#referenced && !this.report) this.setReferenced(true);
    return this.ended;
  }

  /** With `exceeded`: a limit that the host keeps. */
  stop(reason: JobReport['reason'], exceeded?: JobReport['exceeded']): void {
    this.#exceeded ??= exceeded;
    this.order({ type: 'stop', reason, graceMs: undefined, confirmMs: undefined });
  }

  signalRoot(signal: number): boolean {
    return !this.exit && !this.report && this.launch.tree?.signalRoot(signal) === true;
  }

  /** Nobody holds the host's pipes from the job any more. The owner needs to know only after the root's exit. */
  outputClosed(): void {
    this.#outputClosed = true;
    if (this.exit) this.order({ type: 'output-closed' });
  }

  /** Blocks until the root's exit or the job's end, or until `now()` passes `deadline`. Needs a keeper. */
  blockUntil(what: 'exit' | 'end', deadline: number): boolean {
    for (;;) {
      const tree = this.liveTree();
      if (what === 'exit' ? this.exit : this.report) return true;
      if (!tree?.awaitNews || now() >= deadline) return false;
      tree.awaitNews(Math.min(deadline - now(), LONGEST_BLOCK_MS));
    }
  }

  /** As `setReferenced`, but the pipes stay as they are. */
  holdEventLoop(held: boolean): void {
    this.#referenced = held;
    if (!this.report) this.launch.tree?.setReferenced(held);
  }

  setReferenced(referenced: boolean): void {
    this.holdEventLoop(referenced);
    (this.reader ?? this.#facade)?.setReferenced(referenced);
  }

  #hear(event: TreeEvent): void {
    this.#state.hear(event);
    switch (event.type) {
      case 'failed':
        return this.#fail(event.error);
      case 'root-exit':
        this.#resolveExited(event.exit);
        this.#facade?.exited(event.exit);
        // Not from within the owner's call. As a rule the job has ended by then.
        if (this.#outputClosed) void this.exited.then(() => this.outputClosed());
        return;
      case 'finished':
        return this.onFinished?.(event.member);
      case 'drained':
        if (this.plan.leftovers === 'keep') this.#keep(keptReport(this.#state, event, this));
        return this.#onDrained?.();
      case 'stop':
      case 'kill': {
        const signal = event.type === 'kill' ? 'SIGKILL' : this.plan.stopSignal;
        if (channels.stop.hasSubscribers)
          channels.stop.publish({ job: this.job, reason: event.reason, signal });
        return;
      }
      case 'escalation':
        if (channels.escalate.hasSubscribers) channels.escalate.publish({ job: this.job });
        return;
      case 'end':
        return this.#end(reportOf(this.#state, event, this, this.#exceeded));
      default:
    }
  }

  #keep(report: JobReport): void {
    this.#kept = report;
    this.#forgetSignal?.();
    void this.drained;
  }

  #staysKept(): boolean {
    return this.liveTree() !== undefined && this.#state.reason === undefined && !this.#awaited;
  }

  async #drain(): Promise<RootExit> {
    if (!this.#state.drained) await new Promise<void>((resolve) => (this.#onDrained = resolve));
    else await this.exited;
    if (this.reader) this.reader.takePending();
    else await facadeCode().takePending(this.facade.child);
    if (this.#kept && this.#staysKept()) {
      this.setReferenced(false);
      for (const [, output] of this.outputs()) output.readAhead();
    }
    return this.exited;
  }

  #fail(error: NodeJS.ErrnoException): void {
    // Before any listener hears of it, so that all see the cause.
    blameDirectory(error, this.command.cwd);
    this.#facade?.ended(error);
    // After the child's 'error', which is a tick away once the caller has the facade.
    nextTick(() => nextTick(() => this.#hear(neverStarted())));
  }

  #end(report: JobReport): void {
    this.report = report;
    this.#resolveExited(this.#state.exit!);
    this.#facade?.ended(report.error);
    this.#forgetSignal?.();
    this.#onDrained?.();
    afterListenersLeave(() => this.#resolveEnded(report));
    if (channels.end.hasSubscribers) channels.end.publish({ job: this.job, report });
  }
}
