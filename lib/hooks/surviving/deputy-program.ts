// The deputy: a Node process that hosts one surviving hook's job. The build turns this file, with all that it
// imports, into the text of './deputy-text', so that it also runs from a user's bundle.
import type { Command } from '../../backends/command';
import type { JobPlan } from '../../job/options';
import { start } from '../../job/start';
import type { JobReport } from '../../job/types';

export interface Brief {
  command: Command;
  plan: JobPlan;
  /** On the wall clock, so that the deputy's own start counts against the deadline. */
  dueAt: number;
}

/** What it tells the host, if there still is one. */
export interface Account extends Pick<JobReport, 'reason' | 'exitCode' | 'signalCode'> {
  failure: { code: string; message: string } | undefined;
}

export async function serve({ command, plan, dueAt }: Brief): Promise<void> {
  for (const event of ['message', 'SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM']) {
    process.on(event, () => void job.terminate());
  }
  const timeoutMs = Math.max(1, dueAt - Date.now());
  const { job } = start(command, { ...plan, timeoutMs }, (run) => run.outputClosed());
  const { reason, exitCode, signalCode, error } = await job.ended;
  const failure = error && { code: error.code ?? 'UNKNOWN', message: error.message };
  // The callback also comes, with an error, when the host has gone.
  process.send?.({ reason, exitCode, signalCode, failure } satisfies Account, () => process.exit());
}
