import type { Outcome, Plan, TreeEvent, TreeSummary } from '../backends/backend';
import type { JobState } from '../backends/state';
import { usageOf, type Mechanism } from '../support/facts';
import { now } from '../support/timer';
import type { JobReport } from './types';

/** What a report needs to know of how its job was started. */
export interface Reported {
  readonly mechanism: Mechanism;
  readonly plan: Plan;
  readonly command: { readonly allowBreakaway: boolean };
}

/** The end of a job whose root did not start. */
export function neverStarted(): Extract<TreeEvent, { type: 'end' }> {
  const usage = { ...usageOf([]), complete: true };
  return { type: 'end', outcome: 'gone', survivors: [], leftovers: [], usage };
}

/** `state` has heard of the root's exit, or of the end. `exceeded` is a limit that the host keeps, if it ordered a stop for one. */
export function reportOf(
  state: JobState,
  last: Outcome & TreeSummary,
  { mechanism, plan, command }: Reported,
  exceeded?: JobReport['exceeded'],
): JobReport {
  const { outcome, survivors, leftovers, usage } = last;
  const { reason, overrun } = state;
  const { exitCode, signalCode, error } = state.exit!;
  const proves = mechanism === 'subreaper' || (mechanism === 'job-object' && !command.allowBreakaway);
  const gone = proves && outcome === 'gone' ? 'proven' : 'observed';
  const report: JobReport = {
    exitCode,
    signalCode,
    reason: reason ?? (outcome === 'keeper-lost' || outcome === 'rescued' ? 'keeper-lost' : 'exit'),
    cleanup: 'because' in last ? 'unconfirmed' : outcome === 'released' ? outcome : gone,
    escalated: state.escalated,
    survivors,
    leftovers,
    usage,
    durationMs: now() - state.startedAt,
  };
  if (error) report.error = error;
  if ('because' in last) report.unconfirmedBecause = last.because;
  if (reason === 'limit') report.exceeded = overrun?.limit ?? exceeded;
  if (overrun && overrun.limit !== 'lingerMs')
    report.overrun = { limit: plan[overrun.limit] ?? 0, used: overrun.used };
  return report;
}

export function keptReport(
  state: JobState,
  { members, usage }: Extract<TreeEvent, { type: 'drained' }>,
  job: Reported,
): JobReport {
  const last = { outcome: 'released' as const, survivors: members, leftovers: [], usage };
  return { ...reportOf(state, last, job), cleanup: 'kept' };
}

/** For a caller who takes the output so far as the whole. */
export function asAnswer(state: JobState, report: JobReport): JobReport {
  const isShort = state.unfinished && (report.cleanup === 'kept' || report.cleanup === 'released');
  return isShort ? { ...report, reason: 'limit', exceeded: 'lingerMs' } : report;
}
