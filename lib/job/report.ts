import type { Outcome, Plan, TreeEvent, TreeSummary } from '../backends/backend';
import { exitUnseen } from '../support/errors';
import { usageOf, type Mechanism } from '../support/facts';
import { now } from '../support/timer';
import type { JobReport, RootExit } from './types';

/** What the owner of a job's ending has told so far, from which the report is made. */
export class History {
  exit: RootExit | undefined;
  /** The first cause, once the ending has begun. */
  reason: JobReport['reason'] | undefined;
  exceeded: JobReport['exceeded'];
  escalated = false;
  #overrun: JobReport['overrun'];
  readonly #startedAt = now();

  begin({ reason, overrun }: Extract<TreeEvent, { reason: unknown }>, plan: Plan): void {
    this.reason = reason;
    if (!overrun) return;
    this.exceeded = overrun.limit;
    if (overrun.limit !== 'lingerMs') this.#overrun = { limit: plan[overrun.limit] ?? 0, used: overrun.used };
  }

  neverStarted(error: NodeJS.ErrnoException): Outcome & TreeSummary {
    this.exit = { exitCode: null, signalCode: null, error };
    this.reason = error.code === 'ABORT_ERR' ? 'abort' : 'spawn-error';
    return { outcome: 'gone', survivors: [], leftovers: [], usage: { ...usageOf([]), complete: true } };
  }

  report(last: Outcome & TreeSummary, mechanism: Mechanism, allowBreakaway = false): JobReport {
    const { outcome, survivors, leftovers, usage } = last;
    const proves = mechanism === 'subreaper' || (mechanism === 'job-object' && !allowBreakaway);
    const gone = proves && outcome === 'gone' ? 'proven' : 'observed';
    const { exitCode, signalCode, error } = this.exit ?? {
      exitCode: null,
      signalCode: null,
      error: exitUnseen(),
    };
    const report: JobReport = {
      exitCode,
      signalCode,
      reason: this.reason ?? (outcome === 'keeper-lost' || outcome === 'rescued' ? 'keeper-lost' : 'exit'),
      cleanup: 'because' in last ? 'unconfirmed' : outcome === 'released' ? outcome : gone,
      escalated: this.escalated,
      survivors,
      leftovers,
      usage,
      durationMs: now() - this.#startedAt,
    };
    if (error) report.error = error;
    if ('because' in last) report.unconfirmedBecause = last.because;
    if (this.reason === 'limit') report.exceeded = this.exceeded;
    if (this.#overrun) report.overrun = this.#overrun;
    return report;
  }

  kept({ members, usage }: Extract<TreeEvent, { type: 'drained' }>, mechanism: Mechanism): JobReport {
    const summary = { survivors: members, leftovers: [], usage };
    return { ...this.report({ outcome: 'released', ...summary }, mechanism), cleanup: 'kept' };
  }
}
