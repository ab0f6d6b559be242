import type { Order, Tree } from '../backends/backend';
import type { Command } from '../backends/command';
import type { Facade } from '../facade';
import type { Output, OutputName } from '../output/output';
import type { Cancel } from '../support/timer';
import type { Job, JobReport, Mechanism, RootExit } from './types';

/** What a user's `Job` and its waits need of the `Run` that made them. `Run` explains each member. */
export interface JobCore {
  readonly command: Command;
  readonly mechanism: Mechanism;
  readonly pid: number | undefined;
  readonly job: Job;
  readonly facade: Facade<JobReport>;
  readonly exited: Promise<RootExit>;
  readonly drained: Promise<RootExit>;
  readonly ended: Promise<JobReport>;
  readonly report: JobReport | undefined;
  readonly stopIdleClock: Cancel | undefined;
  outputs(): [OutputName, Output][];
  liveTree(): Tree | undefined;
  order(order: Order): void;
  endBy(order: Order): Promise<JobReport>;
  setReferenced(referenced: boolean): void;
}
