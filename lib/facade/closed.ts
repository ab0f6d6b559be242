// `job.closed`: the report, once the job's output has ended too. Survivors can hold the pipes open for ever.
import type { ChildProcess } from 'node:child_process';
import { PIPE_CLOSE_MS } from '../backends/pipes';
import { whenExited } from '../backends/hosted/child';
import { observe } from '../support/observe';
import { nextTick, settlesWithin } from '../support/timer';
import { Closing } from './closing';
import { cutOffLostWriters, drainPipes } from './drain';
import { RootChild } from './root-child';

export interface Ended {
  cleanup: string;
}

/** For pipes that are the job's, and that it may cut off. */
export function closedWithPipes<Report extends Ended>(
  child: ChildProcess,
  ended: Promise<Report>,
  onClose: () => void,
): Promise<Report> {
  const closed = new Promise<Report>((resolve) => {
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
export async function closedWithChild<Report extends Ended>(
  child: ChildProcess,
  ended: Promise<Report>,
): Promise<Report> {
  const childClosed = new Promise<void>((resolve) => observe(child, 'close', () => resolve()));
  const report = await ended;
  await (report.cleanup === 'unconfirmed' ? settlesWithin(childClosed, PIPE_CLOSE_MS) : childClosed);
  return report;
}

/** Tells, once, that the root has ended, and that its output and its ipc channel are closed. */
function whenClosed(child: ChildProcess, tell: () => void): void {
  let told = false;
  const closed = (): void => {
    if (!told) tell();
    told = true;
  };
  observe(child, 'close', closed);
  if (child instanceof RootChild) return;
  // Node counts down to its own 'close' in listeners, and after them.
  const closing = new Closing(child.stdio ?? [], closed);
  if (child.connected) observe(child, 'disconnect', closing.hold());
  const ended = (): void => nextTick(() => closing.rootEnded());
  if (child.pid === undefined) observe(child, 'error', ended);
  else whenExited(child, ended);
}
