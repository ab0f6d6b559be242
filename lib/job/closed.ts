// `job.closed`: the report, once the job's output has ended too. Survivors can hold the pipes open for ever.
import type { ChildProcess } from 'node:child_process';
import { PIPE_CLOSE_MS, cutOffLostWriters, drainPipes } from '../child/drain';
import { whenClosed } from '../child/lifecycle';
import { observe } from '../child/observe';
import { settlesWithin } from '../timer';
import type { JobReport } from './types';

/** For pipes that are the job's, and that it may cut off. */
export function closedWithPipes(
  child: ChildProcess,
  ended: Promise<JobReport>,
  onClose: () => void,
): Promise<JobReport> {
  const closed = new Promise<JobReport>((resolve) => {
    whenClosed(child, () => {
      resolve(ended);
      onClose();
    });
    void ended.then(async (report) => {
      if (report.cleanup === 'observed') return cutOffLostWriters(child, closed);
      if (report.cleanup !== 'unconfirmed') return;
      await drainPipes(child);
      // 'close' follows the pipes, unless the root itself or a holder of the ipc channel has survived.
      await settlesWithin(closed, PIPE_CLOSE_MS);
      resolve(report);
    });
  });
  return closed;
}

/** For a `ChildProcess` of Node's own, whose pipes stay as Node would leave them. */
export async function closedWithChild(child: ChildProcess, ended: Promise<JobReport>): Promise<JobReport> {
  const childClosed = new Promise<void>((resolve) => observe(child, 'close', () => resolve()));
  const report = await ended;
  await (report.cleanup === 'unconfirmed' ? settlesWithin(childClosed, PIPE_CLOSE_MS) : childClosed);
  return report;
}
