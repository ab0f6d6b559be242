// The background work of a hook from a user's file stays until the host has ended and the hook's deadline has passed.
// So until the deadline the job is set to outlive the host, under a timeout. A host that is still there lifts both.
import { selectBackend } from '../../backends/select';
import type { Run } from '../../job/run';
import { now, Timer } from '../../support/timer';

/** How late a busy host may be in lifting the timeout. One that exits gives this back. */
const MOST_SLACK_MS = 60_000;

const deadlines = new Map<Run, number>();

export function keepBackgroundWork(run: Run, deadline: number): void {
  const leftMs = Math.ceil(deadline - now());
  const endWithHost = (): void => {
    run.order({ type: 'amend', onHostExit: 'stop' });
    run.order({ type: 'set-timeout', timeoutMs: 0 });
  };
  // Only a mechanism that can act after the host's death can hold the deadline then.
  if (leftMs <= 0 || !selectBackend(run.mechanism).capabilities.endsOnHostKill) return endWithHost();
  run.order({ type: 'set-timeout', timeoutMs: leftMs + Math.min(leftMs, MOST_SLACK_MS) });
  run.order({ type: 'amend', onHostExit: 'continue' });
  if (deadlines.size === 0) process.on('exit', onExit);
  deadlines.set(run, deadline);
  const forget = (): void => {
    timer.cancel();
    if (deadlines.delete(run) && deadlines.size === 0) process.off('exit', onExit);
  };
  const timer = new Timer(leftMs, () => {
    forget();
    endWithHost();
  }).setReferenced(false);
  void run.ended.then(forget);
}

function onExit(): void {
  for (const [run, deadline] of deadlines) {
    run.order({ type: 'set-timeout', timeoutMs: Math.max(1, Math.ceil(deadline - now())) });
  }
}
