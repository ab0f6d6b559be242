import type { ChildProcess } from 'node:child_process';
import { codedError, errorMessage, invalid } from '../support/errors';
import { attach } from '../job/attach';
import { killAllSync } from '../job/job';
import { runOf } from '../job/run';
import { endsLeftovers } from '../backends/backend';
import { loadAhead } from '../backends/select';
import { toPlan } from '../job/options';
import type { Job, JobOptions } from '../job/types';
import { merged, readOptions } from '../support/read-options';
import { flag, integer, milliseconds, oneOf } from '../support/validate';
import { track, type Teardown, type TrackedProcess } from './tracked';

loadAhead();

export interface ProcessRegistryOptions {
  /** From TERM to KILL. Default 5000, or half of a shorter `deadlineMs`. */
  graceMs?: number | undefined;
  /** The whole of one child's teardown. Default: 5000 more than `graceMs`. */
  deadlineMs?: number | undefined;
  /** The most children and reservations at a time. Default: no limit. */
  maxProcesses?: number | undefined;
  /** Counts death by our own TERM, or exit code 143, as a clean exit. */
  acceptStopSignal?: boolean | undefined;
}

export interface AttachOptions {
  /** Also ends the descendants of a `ChildProcess`, which on POSIX must have been spawned `detached`. */
  ownsProcessTree?: boolean | undefined;
  /** Ends stdin and waits this long for the root's exit before TERM. Default 0: stdin is left alone. */
  eofGraceMs?: number | undefined;
  /** Default `'server'`. Any exit of a `'command'` is clean, and as a `Job` it keeps its own `graceMs` and `leftovers`. */
  role?: 'server' | 'command' | undefined;
}

/** A place for one child. It is used up by `attach` or by `cancel`. */
export interface ProcessReservation {
  /** While the registry drains, the child is ended at once. */
  attach(child: ChildProcess | Job, options?: AttachOptions): TrackedProcess;
  /** Does nothing once the reservation is used up. */
  cancel(): void;
}

const GRACE_MS = 5000;
const CONFIRM_MS = 5000;

/** Counts a bridge's children from before their spawn until their trees are gone, and ends them all. */
export class ProcessRegistry {
  readonly #rules: Omit<Teardown, 'eofGraceMs' | 'acceptAnyExit'>;
  readonly #maxProcesses: number;
  readonly #children = new Map<TrackedProcess, Job>();
  readonly #reservations = new Set<ProcessReservation>();
  /** The teardowns that `shutdown` waits for; each resolves with its error, if any. */
  readonly #draining: Promise<unknown>[] = [];
  #phase: 'open' | 'draining' | 'killed' = 'open';
  #shutdown: Promise<void> | undefined;

  constructor(given: ProcessRegistryOptions = {}) {
    const options = readOptions('options', given, {
      known: ['graceMs', 'deadlineMs', 'maxProcesses', 'acceptStopSignal'],
      mistaken: { timeout: 'deadlineMs', timeoutMs: 'deadlineMs' },
    });
    const { maxProcesses = Infinity, acceptStopSignal = false } = options;
    const whole =
      options.deadlineMs === undefined ? undefined : milliseconds('deadlineMs', options.deadlineMs);
    const graceMs = milliseconds('graceMs', options.graceMs ?? Math.min(GRACE_MS, (whole ?? Infinity) / 2));
    const deadlineMs = whole ?? graceMs + CONFIRM_MS;
    if (deadlineMs <= graceMs) throw invalid('deadlineMs', `more than graceMs (${graceMs})`, deadlineMs);
    this.#rules = { graceMs, deadlineMs, acceptStopSignal: flag('acceptStopSignal', acceptStopSignal) };
    this.#maxProcesses = maxProcesses === Infinity ? Infinity : integer('maxProcesses', maxProcesses, 1);
    loadAhead();
  }

  /** Attached children, until their teardown has settled. */
  get activeProcessCount(): number {
    return this.#children.size;
  }

  /** `activeProcessCount` and the open reservations. */
  get committedProcessCount(): number {
    return this.#children.size + this.#reservations.size;
  }

  /** Call it before spawning. Throws `ERR_REGISTRY_DRAINING` or `ERR_REGISTRY_FULL`. */
  reserve(): ProcessReservation {
    if (this.#phase !== 'open') throw codedError('ERR_REGISTRY_DRAINING', 'The process registry is draining');
    if (this.committedProcessCount >= this.#maxProcesses) {
      throw codedError(
        'ERR_REGISTRY_FULL',
        `The process registry is full: maxProcesses is ${this.#maxProcesses}`,
      );
    }
    const reservation: ProcessReservation = {
      attach: (child, options = {}) => this.#attach(reservation, child, options),
      cancel: () => void this.#reservations.delete(reservation),
    };
    this.#reservations.add(reservation);
    return reservation;
  }

  /** Terminates every child at once, and refuses new ones. Rejects with an `AggregateError` after all have settled. */
  shutdown(): Promise<void> {
    return (this.#shutdown ??= this.#drain());
  }

  /** Sends KILL to every tree before it returns, and refuses new children. Safe in an `'exit'` handler. */
  killAllSync(): void {
    this.#phase = 'killed';
    const jobs = [...this.#children.values()];
    killAllSync(jobs.flatMap((job) => runOf(job) ?? []));
    // These come from another copy of the library.
    for (const job of jobs) if (!runOf(job)) job.killSync();
  }

  #attach(reservation: ProcessReservation, child: ChildProcess | Job, given: AttachOptions): TrackedProcess {
    const options = readOptions('options', given, { known: ['ownsProcessTree', 'eofGraceMs', 'role'] });
    if (!this.#reservations.has(reservation)) {
      throw codedError('ERR_RESERVATION_USED', 'This reservation was already attached or cancelled');
    }
    const eofGraceMs = milliseconds('eofGraceMs', options.eofGraceMs ?? 0);
    const isServer = oneOf('role', options.role ?? 'server', ['server', 'command']) === 'server';
    const job = this.#toJob(child, flag('ownsProcessTree', options.ownsProcessTree ?? false));
    if (isServer && job === child) this.#imposeRules(job);
    const teardown = { ...this.#rules, eofGraceMs, acceptAnyExit: !isServer };
    const tracked = track(job, teardown, () => void this.#children.delete(tracked));
    this.#reservations.delete(reservation);
    this.#children.set(tracked, job);
    if (this.#phase === 'killed') tracked.killSync();
    if (this.#shutdown) this.#terminate(tracked);
    return tracked;
  }

  #toJob(child: ChildProcess | Job, ownsProcessTree: boolean): Job {
    if (typeof (child as Job | undefined)?.terminate === 'function' && 'ended' in child) return child;
    const { kill, prependOnceListener, exitCode, signalCode } = (child ?? {}) as Partial<ChildProcess>;
    if (
      typeof kill !== 'function' ||
      typeof prependOnceListener !== 'function' ||
      exitCode === undefined ||
      signalCode === undefined
    ) {
      throw invalid('child', 'a ChildProcess or a Job', child);
    }
    const { graceMs, deadlineMs } = this.#rules;
    const plan = toPlan(merged<JobOptions>({ graceMs, confirmMs: deadlineMs - graceMs, leftovers: 'kill' }));
    return attach(child as ChildProcess, { ...plan, helperMs: graceMs }, ownsProcessTree).job;
  }

  /** The job's owner applies them, also when the host is killed. Whoever chose to keep leftovers still keeps them. */
  #imposeRules(job: Job): void {
    const run = runOf(job);
    if (!run) return;
    const { graceMs } = this.#rules;
    const { helperMs } = run.plan;
    const kills = endsLeftovers(run.plan);
    run.order({
      type: 'amend',
      graceMs,
      ...(kills && { leftovers: 'kill', helperMs: Math.min(helperMs, graceMs) }),
    });
  }

  #terminate(tracked: TrackedProcess): void {
    this.#draining.push(tracked.terminate().catch((error: unknown) => error));
  }

  async #drain(): Promise<void> {
    if (this.#phase === 'open') this.#phase = 'draining';
    for (const tracked of this.#children.keys()) this.#terminate(tracked);
    const errors: unknown[] = [];
    // The list grows when a reservation is attached meanwhile.
    for (const teardown of this.#draining) {
      const error = await teardown;
      if (error !== undefined) errors.push(error);
    }
    if (errors.length === 0) return;
    const message = `${errors.length} of ${this.#draining.length} processes did not shut down cleanly. The first: ${errorMessage(errors[0])}`;
    throw Object.assign(new AggregateError(errors, message), { code: 'ERR_SHUTDOWN_FAILED' });
  }
}
