import type { Outcome, Plan, TreeEvent, TreeSummary } from '../backends/backend';
import { exitUnseen } from '../errors';
import { usageOf } from '../facts';
import { afterListenersLeave } from '../host-cleanup';
import { now } from '../timer';
import { publish } from './diagnostics';
import { rememberUnread } from './streams';
import type { Job, JobReport, RootExit } from './types';

/** What the owner of a job's ending has told so far, and in the end the report. */
export class JobRecord {
  readonly exited: Promise<RootExit>;
  readonly ended: Promise<JobReport>;
  exit: RootExit | undefined;
  report: JobReport | undefined;
  /** The limit that was passed. One that a front keeps is set from outside. */
  exceeded: JobReport['exceeded'];
  /** Called as soon as there is a report, which can be before `ended` resolves. */
  onEnd: (() => void) | undefined;
  readonly #startedAt = now();
  readonly #job: Job;
  readonly #plan: Plan;
  #resolveExited!: (exit: RootExit) => void;
  #resolveEnded!: (report: JobReport) => void;
  #reason: JobReport['reason'] | undefined;
  #overrun: JobReport['overrun'];
  #escalated = false;

  constructor(job: Job, plan: Plan) {
    this.#job = job;
    this.#plan = plan;
    this.exited = new Promise((resolve) => (this.#resolveExited = resolve));
    this.ended = new Promise((resolve) => (this.#resolveEnded = resolve));
  }

  hear(event: TreeEvent): void {
    const job = this.#job;
    switch (event.type) {
      case 'root-exit':
        rememberUnread(job);
        return this.#resolveExited((this.exit = event.exit));
      case 'stop':
      case 'kill': {
        const { type, reason, overrun } = event;
        this.#reason = reason;
        if (overrun) {
          this.exceeded = overrun.limit;
          this.#overrun = { limit: this.#plan[overrun.limit] ?? 0, used: overrun.used };
        }
        return publish.stop({ job, reason, signal: type === 'kill' ? 'SIGKILL' : this.#plan.stopSignal });
      }
      case 'escalation':
        this.#escalated = true;
        return publish.escalate({ job });
      case 'end':
        return this.#end(event);
    }
  }

  neverStarted(error: NodeJS.ErrnoException): void {
    this.exit = { exitCode: null, signalCode: null, error };
    this.#reason = error.code === 'ABORT_ERR' ? 'abort' : 'spawn-error';
    this.#end({ outcome: 'gone', survivors: [], leftovers: [], usage: { ...usageOf([]), complete: true } });
  }

  #end(last: Outcome & TreeSummary): void {
    const { outcome, survivors, leftovers, usage } = last;
    const proves = this.#job.mechanism === 'subreaper' || this.#job.mechanism === 'job-object';
    const gone = proves && outcome === 'gone' ? 'proven' : 'observed';
    this.exit ??= { exitCode: null, signalCode: null, error: exitUnseen() };
    const report: JobReport = {
      ...this.exit,
      reason: this.#reason ?? (outcome === 'keeper-lost' || outcome === 'rescued' ? 'keeper-lost' : 'exit'),
      cleanup: 'because' in last ? 'unconfirmed' : outcome === 'released' ? outcome : gone,
      ...('because' in last && { unconfirmedBecause: last.because }),
      ...(this.#reason === 'limit' && { exceeded: this.exceeded }),
      ...(this.#overrun && { overrun: this.#overrun }),
      escalated: this.#escalated,
      survivors,
      leftovers,
      usage,
      durationMs: now() - this.#startedAt,
    };
    this.report = report;
    this.#resolveExited(this.exit);
    this.onEnd?.();
    afterListenersLeave(() => this.#resolveEnded(report));
    publish.end({ job: this.#job, report });
  }
}
