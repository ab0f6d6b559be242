import type { ChildProcess } from 'node:child_process';
import type { Order } from '../backends/backend';
import { invalid } from '../support/errors';
import { usageOf } from '../support/facts';
import { merged, readOptions } from '../support/read-options';
import { now } from '../support/timer';
import { flag, milliseconds, signalName } from '../support/validate';
import type { JobCore } from './core';
import type {
  Job,
  JobReport,
  Mechanism,
  Member,
  Port,
  Pty,
  RootExit,
  TerminateOptions,
  Usage,
  WaitOptions,
} from './types';

const KILL: Order = { type: 'kill', reason: 'kill' };
const KILL_SYNC_MS = 250;

const inspecting = () => require('./inspect') as typeof import('./inspect');

/** Sends KILL to all of the jobs before it waits, once, for their sweeps. */
export function killAllSync(runs: readonly JobCore[]): void {
  const deadline = now() + KILL_SYNC_MS;
  for (const run of runs) run.order(KILL);
  for (const run of runs) run.liveTree()?.sweepSync(deadline);
}

/** The `Job` that users hold. It checks their arguments, and has no member that the manual lacks. */
export class JobHandle implements Job {
  readonly mechanism: Mechanism;
  readonly exited: Promise<RootExit>;
  readonly ended: Promise<JobReport>;
  readonly #run: JobCore;

  constructor(run: JobCore) {
    this.#run = run;
    this.mechanism = run.mechanism;
    this.exited = run.exited;
    this.ended = run.ended;
  }

  static coreOf(job: Job): JobCore | undefined {
    return #run in job ? job.#run : undefined;
  }

  get pid(): number | undefined {
    return this.#run.pid;
  }

  get child(): ChildProcess {
    return this.#run.facade.child;
  }

  get pty(): Pty | undefined {
    return this.#run.command.pty && this.#run.facade.pty;
  }

  get drained(): Promise<RootExit> {
    return this.#run.drained;
  }

  get closed(): Promise<JobReport> {
    return this.#run.facade.closed;
  }

  terminate(options?: TerminateOptions): Promise<JobReport> {
    const { graceMs, confirmMs } =
      options === undefined
        ? merged<TerminateOptions>()
        : readOptions('options', options, { known: ['graceMs', 'confirmMs'] });
    return this.#run.endBy({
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
    return this.#run.endBy(KILL);
  }

  killSync(): void {
    killAllSync([this.#run]);
  }

  setTimeout(ms: number): void {
    const timeoutMs = milliseconds('ms', ms);
    this.#run.stopIdleClock?.();
    this.#run.order({ type: 'set-timeout', timeoutMs });
  }

  signal(name: NodeJS.Signals): boolean {
    const checked = signalName('signal', name);
    return this.#run.liveTree()?.signal(checked) ?? false;
  }

  isAlive(): boolean {
    return this.#run.liveTree()?.isAlive() ?? false;
  }

  members(options?: { argv?: boolean | undefined }): Member[] {
    const { argv } = readOptions('options', options ?? {}, { known: ['argv'] });
    if (flag('argv', argv ?? false)) return inspecting().membersWithArgv(this);
    return this.#run.liveTree()?.members() ?? [];
  }

  ports(): Port[] {
    return inspecting().portsOf(this);
  }

  waitFor(what: { output: string | RegExp }, options?: WaitOptions): Promise<RegExpMatchArray>;
  waitFor(what: { port: number | 'any' } | { url: string | URL }, options?: WaitOptions): Promise<number>;
  waitFor(what: object, options?: WaitOptions): Promise<RegExpMatchArray | number> {
    return (require('./wait') as typeof import('./wait')).waitFor(this.#run, what, options);
  }

  usage(): Usage {
    return this.#run.liveTree()?.usage() ?? this.#run.report?.usage ?? usageOf([]);
  }

  ref(): void {
    this.#run.setReferenced(true);
  }

  unref(): void {
    this.#run.setReferenced(false);
  }

  [Symbol.dispose](): void {
    this.killSync();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.terminate();
  }
}
