import type { ChildProcess } from 'node:child_process';
import type { Amendment, Launch, Notify, Order, Plan, Tree } from '../backends/backend';
import { usageOf } from '../facts';
import { whenFailed } from '../child/lifecycle';
import { PtyStream } from '../child/pty';
import { abortError, invalid } from '../errors';
import { now } from '../timer';
import { flag, milliseconds, signalName } from '../validate';
import { readOptions } from '../read-options';
import { closedWithChild, closedWithPipes } from './closed';
import { publish } from './diagnostics';
import { JobRecord } from './record';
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

const KILL: Order = { type: 'kill', reason: 'kill' };
const KILL_SYNC_MS = 250;
const LONGEST_BLOCK_MS = 60_000;

function ignore(): void {}

// Few jobs need these, so the first job of a process does not wait for them to load.
const inspecting = () => require('./inspect') as typeof import('./inspect');
const waiting = () => require('./wait') as typeof import('./wait');

/** The `Job` that users hold. It passes their orders and questions to the owner of the ending. */
export class JobHandle implements Job {
  child: ChildProcess;
  readonly pid: number | undefined;
  readonly mechanism: Mechanism;
  declare readonly pty?: PtyStream;
  readonly exited: Promise<RootExit>;
  readonly ended: Promise<JobReport>;
  closed: Promise<JobReport>;
  readonly #tree: Tree | undefined;
  readonly #plan: Plan;
  readonly #record: JobRecord;
  #referenced = true;

  /** `start` spawns the root, or adopts one that already runs. */
  constructor(mechanism: Mechanism, plan: Plan, start: (notify: Notify) => Launch, signal?: AbortSignal) {
    const record = (this.#record = new JobRecord(this, plan));
    const { child, tree } = start((event) => record.hear(event));
    this.child = child;
    this.pid = child.pid;
    this.mechanism = mechanism;
    if (child.stdout instanceof PtyStream) this.pty = child.stdout;
    this.#tree = tree;
    this.#plan = plan;
    this.exited = record.exited;
    this.ended = record.ended;
    this.closed = closedWithPipes(child, this.ended, () =>
      this.#liveTree()?.order({ type: 'output-closed' }),
    );
    child.on('error', ignore);
    child.stdin?.on('error', ignore);

    if (!tree) {
      whenFailed(child, (error) => record.neverStarted(error));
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
    this.#record.exceeded ??= exceeded;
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
      if (what === 'exit' ? this.#record.exit : this.#record.report) return true;
      if (!tree?.awaitNews || now() >= deadline) return false;
      tree.awaitNews(Math.min(deadline - now(), LONGEST_BLOCK_MS));
    }
  }

  /** For fronts whose caller has a `ChildProcess` of its own for the root, with the pipes. */
  presentAs(child: ChildProcess): void {
    this.child = child;
    this.closed = closedWithChild(child, this.ended);
  }

  /** For fronts: as `ref` and `unref`, but the pipes stay as they are. */
  holdEventLoop(held: boolean): void {
    this.#referenced = held;
    if (!this.#record.report) this.#tree?.setReferenced(held);
  }

  isAlive(): boolean {
    return this.#liveTree()?.isAlive() ?? false;
  }

  members(options?: { argv?: boolean | undefined }): Member[] {
    const { argv } = readOptions('options', options ?? {}, { known: ['argv'] });
    if (flag('argv', argv ?? false)) return inspecting().membersWithArgv(this);
    return this.#liveTree()?.members() ?? [];
  }

  ports(): Port[] {
    return inspecting().portsOf(this);
  }

  waitFor(what: { output: string | RegExp }, options?: WaitOptions): Promise<RegExpMatchArray>;
  waitFor(what: { port: number | 'any' }, options?: WaitOptions): Promise<number>;
  waitFor(what: object, options?: WaitOptions): Promise<RegExpMatchArray | number> {
    return waiting().waitFor(this, what, options);
  }

  usage(): Usage {
    return this.#liveTree()?.usage() ?? this.#record.report?.usage ?? usageOf([]);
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
    if (!this.#record.report) this.#tree?.catchUp();
    return this.#record.report ? undefined : this.#tree;
  }

  #stop(reason: JobReport['reason']): void {
    this.#liveTree()?.order({ type: 'stop', reason, graceMs: undefined, confirmMs: undefined });
  }

  #endBy(order: Order): Promise<JobReport> {
    this.#liveTree()?.order(order);
    // A pending promise does not hold the event loop, and the caller is waiting for this one.
    if (!this.#referenced && !this.#record.report) this.ref();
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
      if (!this.#record.exit) this.child.emit('error', abortError(signal));
    };
    signal.addEventListener('abort', abort, { once: true });
    this.#record.onEnd = () => signal.removeEventListener('abort', abort);
  }
}
