import { BlockingPipes } from './pipes';
import type { Run } from '../../job/run';
import { now } from '../../support/timer';
import type { SyncRequest, SyncResult } from '../../node-internals/child-process';
import { Root } from '../root';
import { startBlocking } from '../start';
import { Capture, inputOf } from './capture';

/** After the grace: more than the wait after KILL, so only a keeper that is held up takes this long. */
const END_MS = 8000;

/** Jobs whose roots have left something running. A script may never let the event loop notice their ends. */
const lingering = new Set<Run>();

/** Runs a command under a keeper, which needs no event loop. */
export function runBlocking(request: SyncRequest): SyncResult {
  for (const run of lingering) if (run.blockUntil('end', 0)) lingering.delete(run);
  const deadline = request.timeout ? now() + request.timeout : Infinity;
  const capture = new Capture(request);
  const pipes = new BlockingPipes(inputOf(request), {
    data: (slot, chunk) => capture.push(slot, chunk),
    error: (error) => capture.pipeFailed(error),
  });
  let root: Root;
  try {
    root = new Root(startBlocking(request, (slot, fd) => pipes.add(slot, fd)));
    while (pipes.open && !capture.cutShort) if (!pipes.turn(deadline)) capture.timeOut();
    if (!capture.cutShort && !root.run.blockUntil('exit', deadline)) capture.timeOut();
    // Before the pipes close, or a root that is writing would die of that instead.
    if (capture.cutShort) root.kill(capture.killSignal);
  } finally {
    pipes.close();
  }

  const { run } = root;
  // As in Node, a root that outlives its `killSignal` is waited for.
  run.blockUntil('exit', Infinity);
  run.outputClosed();
  if (capture.cutShort) run.stop('terminate');
  if (capture.cutShort || !run.job.isAlive()) {
    run.blockUntil('end', now() + run.plan.graceMs + END_MS);
  } else {
    run.job.unref();
    lingering.add(run);
  }
  return capture.result(run.pid ?? 0, run.exit!);
}
