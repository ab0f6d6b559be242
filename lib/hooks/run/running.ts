import type { Run } from '../../job/run';
import type { JobReport, RootExit } from '../../job/types';
import type { Collector, Tail } from '../../output/collector';

/** How a hook's tree ended. */
export interface Ending extends RootExit {
  reason: JobReport['reason'];
  report?: JobReport;
  stdout?: Collector;
  /** `whole` is all of it as it was written, where that was kept. */
  stderr?: Pick<Tail, 'text' | 'message'> & Partial<Pick<Tail, 'decode'>> & { whole?: string };
}

/** A hook's processes, however they are supervised. */
export interface Running {
  /** Blocks until that is known. If false, `ended` tells why. */
  readonly started: () => boolean;
  /** Never rejects. */
  readonly ended: Promise<Ending>;
  readonly run?: Run;
  stop(): void;
}

export function runningJob(run: Run, ended: Promise<Ending>): Running {
  return { run, ended, started: () => run.pid !== undefined, stop: () => void run.job.terminate() };
}

export function endingOf(report: JobReport): Ending {
  const { reason, exitCode, signalCode, error } = report;
  return { reason, exitCode, signalCode, error, report };
}
