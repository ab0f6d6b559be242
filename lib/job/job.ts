import type { ChildProcess } from 'node:child_process';
import type {
  Amendment,
  Launch,
  Notify,
  Order,
  Outcome,
  Plan,
  Tree,
  TreeEvent,
  TreeSummary,
} from '../backends/backend';
import { usageOf } from '../facts';
import { afterListenersLeave } from '../host-cleanup';
import { PIPE_CLOSE_MS, cutOffLostWriters, drainPipes } from '../child/drain';
import { whenClosed, whenFailed } from '../child/lifecycle';
import { observe } from '../child/observe';
import { PtyStream } from '../child/pty';
import { abortError, exitUnseen, invalid } from '../errors';
import { now, settlesWithin } from '../timer';
import { flag, milliseconds, signalName } from '../validate';
import { readOptions } from '../read-options';
import { publish } from './diagnostics';
import { membersWithArgv, portsOf } from './inspect';
import { rememberUnread } from './streams';
import type {
  Job,
  JobReport,
  Mechanism,
  Member,
  Port,
  RootExit,
  TerminateOptions,
  Usage,
  WaitOptions,
} from './types';
import { waitFor } from './wait';

const KILL: Order = { type: 'kill', reason: 'kill' };
const KILL_SYNC_MS = 250;
const LONGEST_BLOCK_MS = 60_000;

function ignore(): void {}

/** The `Job` that users hold. It passes their orders to the owner of the ending, and records what that tells. */
export class JobHandle implements Job {
  child: ChildProcess;
  readonly pid: number | undefined;
  readonly mechanism: Mechanism;
  declare readonly pty?: PtyStream;
  readonly exited: Promise<RootExit>;
  readonly ended: Promise<JobReport>;
  closed: Promise<JobReport>;
  readonly #startedAt = now();
  readonly #tree: Tree | undefined;
  readonly #plan: Plan;
  #resolveExited!: (exit: RootExit) => void;
  #resolveEnded!: (report: JobReport) => void;
  #forgetAbort: (() => void) | undefined;
  #exit: RootExit | undefined;
  #reason: JobReport['reason'] | undefined;
  #exceeded: JobReport['exceeded'];
  #overrun: JobReport['overrun'];
  #escalated = false;
  #report: JobReport | undefined;
  #referenced = true;

  /** `start` spawns the root, or adopts one that already runs. */
  constructor(mechanism: Mechanism, plan: Plan, start: (notify: Notify) => Launch, signal?: AbortSignal) {
    const { child, tree } = start((event) => this.#record(event));
    this.child = child;
    this.pid = child.pid;
    this.mechanism = mechanism;
    if (child.stdout instanceof PtyStream) this.pty = child.stdout;
    this.#tree = tree;
    this.#plan = plan;
    this.exited = new Promise((resolve) => (this.#resolveExited = resolve));
    this.ended = new Promise((resolve) => (this.#resolveEnded = resolve));
    this.closed = new Promise((resolve) => {
      whenClosed(child, () => {
        resolve(this.ended);
        this.#liveTree()?.order({ type: 'output-closed' });
      });
      void this.ended.then(async (report) => {
        if (report.cleanup === 'observed') return cutOffLostWriters(child, this.closed);
        if (report.cleanup !== 'unconfirmed') return;
        // Survivors can hold the pipes open for ever.
        await drainPipes(child);
        // 'close' follows them, unless the root itself or a holder of the ipc channel is among those.
        await settlesWithin(this.closed, PIPE_CLOSE_MS);
        resolve(report);
      });
    });
    child.on('error', ignore);
    child.stdin?.on('error', ignore);

    if (!tree) {
      whenFailed(child, (error) => this.#neverStarted(error));
      return;
    }
    if (signal) this.#stopOnAbort(signal);
    publish.spawn({ job: this });
  }

  /** Sends KILL to all of the jobs before it waits, once, for their sweeps. */
  static killAllSync(jobs: readonly JobHandle[]): void {
    const deadline = now() + KILL_SYNC_MS;
    for (const job of jobs) job.#liveTree()?.order(KILL);
    for (const job of jobs) job.#liveTree()?.sweepSync(deadline);
  }

  terminate(options: TerminateOptions = {}): Promise<JobReport> {
    const { graceMs, confirmMs } = readOptions('options', options, { known: ['graceMs', 'confirmMs'] });
    return this.#endBy({
      type: 'stop',
      reason: 'terminate',
      graceMs: graceMs === undefined ? undefined : milliseconds('graceMs', graceMs),
      confirmMs: confirmMs === undefined ? undefined : milliseconds('confirmMs', confirmMs),
    });
  }

  kill(...unexpected: unknown[]): Promise<JobReport> {
    if (unexpected[0] !== undefined) {
      throw invalid("kill()'s argument", 'left out: to send a signal, use signal()', unexpected[0]);
    }
    return this.#endBy(KILL);
  }

  killSync(): void {
    const deadline = now() + KILL_SYNC_MS;
    this.#liveTree()?.order(KILL);
    this.#liveTree()?.sweepSync(deadline);
  }

  setTimeout(ms: number): void {
    const timeoutMs = milliseconds('ms', ms);
    this.#liveTree()?.order({ type: 'set-timeout', timeoutMs });
  }

  /** For fronts: what the job was started with. */
  get leftovers(): Plan['leftovers'] {
    return this.#plan.leftovers;
  }

  /** For fronts: changes the plan from now on. */
  amend(changes: Amendment): void {
    this.#liveTree()?.order({ type: 'amend', ...changes });
  }

  /** For fronts: stops the job because it has passed a limit that they keep. */
  endFor(exceeded: NonNullable<JobReport['exceeded']>): void {
    this.#exceeded ??= exceeded;
    this.#stop('limit');
  }

  signal(name: NodeJS.Signals): boolean {
    const checked = signalName('signal', name);
    return this.#liveTree()?.signal(checked) ?? false;
  }

  /** For fronts: blocks until the root's exit or the job's end, or until `now()` passes `deadline`. Needs a keeper. */
  blockUntil(what: 'exit' | 'end', deadline: number): boolean {
    for (;;) {
      const tree = this.#liveTree();
      if (what === 'exit' ? this.#exit : this.#report) return true;
      if (!tree?.awaitNews || now() >= deadline) return false;
      tree.awaitNews(Math.min(deadline - now(), LONGEST_BLOCK_MS));
    }
  }

  /** For fronts whose caller has a `ChildProcess` of its own for the root, with the pipes. */
  presentAs(child: ChildProcess): void {
    const childClosed = new Promise<void>((resolve) => observe(child, 'close', () => resolve()));
    this.child = child;
    this.closed = this.ended.then(async (report) => {
      // Survivors can hold the pipes open for ever, and those stay as Node would leave them.
      await (report.cleanup === 'unconfirmed' ? settlesWithin(childClosed, PIPE_CLOSE_MS) : childClosed);
      return report;
    });
  }

  /** For fronts: as `ref` and `unref`, but the pipes stay as they are. */
  holdEventLoop(held: boolean): void {
    this.#referenced = held;
    if (!this.#report) this.#tree?.setReferenced(held);
  }

  isAlive(): boolean {
    return this.#liveTree()?.isAlive() ?? false;
  }

  members(options?: { argv?: boolean | undefined }): Member[] {
    const { argv } = readOptions('options', options ?? {}, { known: ['argv'] });
    if (flag('argv', argv ?? false)) return membersWithArgv(this);
    return this.#liveTree()?.members() ?? [];
  }

  ports(): Port[] {
    return portsOf(this);
  }

  waitFor(what: { output: string | RegExp }, options?: WaitOptions): Promise<RegExpMatchArray>;
  waitFor(what: { port: number | 'any' }, options?: WaitOptions): Promise<number>;
  waitFor(what: object, options?: WaitOptions): Promise<RegExpMatchArray | number> {
    return waitFor(this, what, options);
  }

  usage(): Usage {
    return this.#liveTree()?.usage() ?? this.#report?.usage ?? usageOf([]);
  }

  ref(): void {
    this.#setReferenced(true);
  }

  unref(): void {
    this.#setReferenced(false);
  }

  [Symbol.dispose](): void {
    this.killSync();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.terminate();
  }

  #liveTree(): Tree | undefined {
    if (!this.#report) this.#tree?.catchUp();
    return this.#report ? undefined : this.#tree;
  }

  #stop(reason: JobReport['reason']): void {
    this.#liveTree()?.order({ type: 'stop', reason, graceMs: undefined, confirmMs: undefined });
  }

  #endBy(order: Order): Promise<JobReport> {
    this.#liveTree()?.order(order);
    // A pending promise does not hold the event loop, and the caller is waiting for this one.
    if (!this.#referenced && !this.#report) this.ref();
    return this.ended;
  }

  #setReferenced(referenced: boolean): void {
    this.holdEventLoop(referenced);
    const handles: unknown[] = [...(this.child.stdio ?? []), this.child.channel];
    for (const handle of handles as ({ ref?(): void; unref?(): void } | null | undefined)[]) {
      handle?.[referenced ? 'ref' : 'unref']?.();
    }
  }

  #stopOnAbort(signal: AbortSignal): void {
    const abort = (): void => {
      this.#stop('abort');
      if (!this.#exit) this.child.emit('error', abortError(signal));
    };
    signal.addEventListener('abort', abort, { once: true });
    this.#forgetAbort = () => signal.removeEventListener('abort', abort);
  }

  #record(event: TreeEvent): void {
    switch (event.type) {
      case 'root-exit':
        rememberUnread(this);
        return this.#resolveExited((this.#exit = event.exit));
      case 'stop':
      case 'kill': {
        const reason = (this.#reason = event.reason);
        if (event.overrun) {
          this.#exceeded = event.overrun.limit;
          this.#overrun = { limit: this.#plan[event.overrun.limit] ?? 0, used: event.overrun.used };
        }
        return publish.stop({
          job: this,
          reason,
          signal: event.type === 'kill' ? 'SIGKILL' : this.#plan.stopSignal,
        });
      }
      case 'escalation':
        this.#escalated = true;
        return publish.escalate({ job: this });
      case 'end':
        return this.#end(event);
    }
  }

  #neverStarted(error: NodeJS.ErrnoException): void {
    this.#exit = { exitCode: null, signalCode: null, error };
    this.#reason = error.code === 'ABORT_ERR' ? 'abort' : 'spawn-error';
    this.#end({ outcome: 'gone', survivors: [], leftovers: [], usage: { ...usageOf([]), complete: true } });
  }

  #end(last: Outcome & TreeSummary): void {
    const { outcome, survivors, leftovers, usage } = last;
    const proves = this.mechanism === 'subreaper' || this.mechanism === 'job-object';
    const gone = proves && outcome === 'gone' ? 'proven' : 'observed';
    this.#exit ??= { exitCode: null, signalCode: null, error: exitUnseen() };
    const report: JobReport = {
      ...this.#exit,
      reason: this.#reason ?? (outcome === 'keeper-lost' || outcome === 'rescued' ? 'keeper-lost' : 'exit'),
      cleanup: 'because' in last ? 'unconfirmed' : outcome === 'released' ? outcome : gone,
      ...('because' in last && { unconfirmedBecause: last.because }),
      ...(this.#reason === 'limit' && { exceeded: this.#exceeded }),
      ...(this.#overrun && { overrun: this.#overrun }),
      escalated: this.#escalated,
      survivors,
      leftovers,
      usage,
      durationMs: now() - this.#startedAt,
    };
    this.#report = report;
    this.#resolveExited(this.#exit);
    this.#forgetAbort?.();
    afterListenersLeave(() => this.#resolveEnded(report));
    publish.end({ job: this, report });
  }
}
