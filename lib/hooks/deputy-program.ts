// The deputy: a Node process that hosts one surviving hook's job. The build turns this file, with all that it
// imports, into the text of './deputy-text', so that it also runs from a user's bundle.
import type { Command } from '../child/command';
import { startJob, type Plan } from '../job/spawn';
import type { JobReport, Mechanism } from '../job/types';

export interface Brief {
  command: Command;
  plan: Plan;
  mechanism: Mechanism;
  /** On the wall clock, so that the deputy's own start counts against the deadline. */
  dueAt: number;
}

/** What it tells the host, if there still is one. */
export interface Account extends Pick<JobReport, 'reason' | 'exitCode' | 'signalCode'> {
  failure: { code: string; message: string } | undefined;
}

export async function serve({ command, plan, mechanism, dueAt }: Brief): Promise<void> {
  for (const event of ['message', 'SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM']) {
    process.on(event, () => void job.terminate());
  }
  const job = startJob(
    command,
    { ...plan, timeoutMs: Math.max(1, dueAt - Date.now()) },
    { mechanism, signal: undefined },
  );
  const { reason, exitCode, signalCode, error } = await job.ended;
  const failure = error && { code: error.code ?? 'UNKNOWN', message: error.message };
  // The callback also comes, with an error, when the host has gone.
  process.send?.({ reason, exitCode, signalCode, failure } satisfies Account, () => process.exit());
}
