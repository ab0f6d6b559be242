import { nextTurn, now, Timer, type Cancel } from '../support/timer';
import { IdleMeter, portsOf } from './activity';
import type { WaitPlan } from './options';
import type { Task } from './task';

const FIRST_PAUSE_MS = 15;
const LONGEST_PAUSE_MS = 200;
const IDLE_POLLS = 2;
/** How long background work that is busy gets to open its port. */
const START_UP_MS = 2000;
/** After a match, how long a line whose shell has exited gets to be known as finished. Only a helper takes that long. */
const FINISH_MS = 1000;

/**
 * Resolves when there is reason to reply. It holds the event loop, which a task that nobody waits for does not.
 * `pastExit`: the caller waits for background work too.
 */
export async function waitFor(
  task: Task,
  { waitMs, until, signal }: WaitPlan,
  pastExit: boolean,
): Promise<void> {
  if (task.hasEnded || signal?.aborted || (task.exit && !pastExit)) return;
  const search = until === undefined ? undefined : searchFor(until);
  const undo: Cancel[] = [];
  await new Promise<void>((resolve) => {
    const meter = new IdleMeter();
    let matched = false;
    const onMatch = (): void => {
      matched = true;
      if (!isFinishing(task)) return resolve();
      const last = new Timer(FINISH_MS, resolve);
      undo.push(() => last.cancel());
    };
    if (search?.feed(Buffer.from(task.transcript.peek()))) onMatch();
    const watcher = (chunk: Buffer | null): void => {
      if (chunk) {
        if (!task.exit) meter.reset();
        if (!matched && search?.feed(chunk)) onMatch();
      } else if (task.hasEnded || matched) resolve();
      else if (!pastExit) undo.push(whenStartedUp(task, resolve));
    };
    task.watchers.add(watcher);
    // Timers run before I/O, so after a stall what was printed in time gets its turn.
    const timer = new Timer(waitMs, () => undo.push(nextTurn(resolve)));
    const abort = (): void => resolve();
    signal?.addEventListener('abort', abort);
    undo.push(() => {
      task.watchers.delete(watcher);
      timer.cancel();
      signal?.removeEventListener('abort', abort);
    });
    if (task.isReader && !task.exit) undo.push(whenPrompting(task, meter, resolve));
  });
  for (const step of undo) step();
}

/** A server can speak before its line's exit is through, and with that the line's folder and variables. */
function isFinishing(task: Task): boolean {
  return !task.exit && (!task.run.liveTree() || task.run.exit !== undefined);
}

function searchFor(until: string | RegExp): import('../output/search').Search {
  return new (require('../output/search') as typeof import('../output/search')).Search(until, 'utf8');
}

function whenPrompting(task: Task, meter: IdleMeter, then: () => void): Cancel {
  return poll(() => {
    const members = task.run.job.members();
    // After the root's exit no key is taken any more.
    if (task.run.exit) return true;
    const isIdle = meter.poll(members) >= IDLE_POLLS;
    task.prompts = isIdle && members.some(task.isReader!);
    if (task.prompts) then();
    return task.prompts;
  });
}

/** `server &` exits before the server listens, and a reply without its port would cost the model another call. */
function whenStartedUp({ run }: Task, then: () => void): Cancel {
  const meter = new IdleMeter();
  const deadline = now() + START_UP_MS;
  return poll(() => {
    const isUp = meter.poll(run.job.members()) >= IDLE_POLLS || now() > deadline;
    if (isUp || portsOf(run).length > 0) then();
    return isUp;
  });
}

/** Calls `check` ever more seldom, until it returns true. */
function poll(check: () => boolean): Cancel {
  let timer: Timer;
  const after = (pauseMs: number): void => {
    timer = new Timer(pauseMs, () => check() || after(Math.min(pauseMs * 1.25, LONGEST_PAUSE_MS)));
  };
  after(FIRST_PAUSE_MS);
  return () => timer.cancel();
}
