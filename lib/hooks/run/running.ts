import type { Run } from '../../job/run';
import type { JobReport, RootExit } from '../../job/types';
import type { Collector, Tail } from '../../output/collector';

/** How a hook's tree ended. */
export interface Ending extends RootExit {
  reason: JobReport['reason'];
  report?: JobReport;
  stdout?: Collector;
  stderr?: Tail;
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
