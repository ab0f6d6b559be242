import { types } from 'node:util';
import { escapeLine } from '../output/escapes';
import { Search } from '../output/search';
import { boundedWait } from '../support/bounded-wait';
import { Poll, type Pace } from '../support/poll';
import { now, Timer, type Cancel } from '../support/timer';
import { askpassHelpers, IdleMeter } from './activity';
import type { WaitPlan } from './options';
import type { News, Task } from './task';

const PACE = { firstMs: 15, longestMs: 200, perCost: 10 };
const ASKPASS_PACE = { firstMs: 1500, longestMs: 1500 };
const IDLE_POLLS = 2;
/** How long background work that is busy gets to open its port. */
const START_UP_MS = 2000;
/** After a match, how long a line whose shell has exited gets to be known as finished. Only a helper takes that long. */
const FINISH_MS = 1000;
/** A program that has asked nothing may be on its way out. If it is not, the reply is this much later. */
const UNASKED_MS = 500;
/** How a question's line looks. If one is missed the wait runs its time, and a false one costs another read. */
const QUESTION = /\?|[:>$#] *$|\by(?:es)?\/no?\b/i;
/** After this much output, an echo that has not come is no longer looked for. */
const ECHO_BYTES = 64 * 1024;

export interface Purpose {
  /** The caller waits for background work too. */
  readonly pastExit: boolean;
  /** The caller waits for a result: a program that listens for keys and asks nothing does not end the wait. */
  readonly patient: boolean;
  /** The wait is that of `run`. */
  readonly isFirst: boolean;
}

/** Resolves when there is reason to reply. It holds the event loop, which a task that nobody waits for does not. */
export async function waitFor(
  task: Task,
  { waitMs, until, signal }: WaitPlan,
  purpose: Purpose,
): Promise<void> {
  const { pastExit, isFirst } = purpose;
  if (task.hasEnded || signal?.aborted || (task.exit && !pastExit) || (isFirst && task.isBackgrounded))
    return;
  await boundedWait<void>(waitMs, signal, ({ resolve, atEnd }) => {
    const poll = (pace: Pace, isDone: () => boolean): void => {
      const polling = new Poll(pace, () => isDone() && (resolve(), true));
      atEnd(() => polling.cancel());
    };
    const prompt = new Prompt(task, purpose.patient);
    let matched = false;
    const onMatch = (): void => {
      matched = true;
      // A server can speak before its line's exit is through, and with that the line's folder and variables.
      if (task.exit || !task.line?.isOver) return resolve();
      atEnd(later(FINISH_MS, resolve));
    };
    const isText = typeof until === 'string' || types.isRegExp(until);
    const matches = isText ? matcherOf(task, until) : undefined;
    const onStart = (): void => {
      if (task.line?.isReader && !task.exit) poll(PACE, () => prompt.look());
      if (!task.exit) poll(ASKPASS_PACE, askpassTest(task));
    };
    const watcher = (news: News): void => {
      if (typeof news !== 'string') {
        prompt.reset();
        if (!matched && matches?.(news)) onMatch();
      } else if (news === 'started') onStart();
      else if (news === 'ended' || matched || (news === 'backgrounded' && isFirst)) resolve();
      else if (news === 'exited' && !pastExit) poll(PACE, startUpTest(task));
    };
    task.watchers.add(watcher);
    atEnd(() => task.watchers.delete(watcher));
    if (task.line) onStart();
    if (matches?.(undefined)) onMatch();
    if (until !== undefined && !isText) {
      const listens = (): boolean => task.ports().some((port) => until.port === 'any' || port === until.port);
      if (listens()) onMatch();
      else poll(PACE, () => (!matched && listens() && onMatch(), false));
    }
    return () => resolve();
  });
}

function later(ms: number, then: () => void): Cancel {
  const timer = new Timer(ms, then);
  return () => timer.cancel();
}

/** Returns a test to call first without a chunk, for the unread output, and then with each new one. */
function matcherOf(task: Task, until: string | RegExp): (chunk: Buffer | undefined) => boolean {
  let search: Search;
  let awaitsEcho = true;
  let bytes = 0;
  return (chunk) => {
    if (chunk && !awaitsEcho) return search.feed(chunk) !== null;
    // An echo can be told only in clean text, since line editors redraw it.
    const { text, isComplete } = task.echo.remove(task.transcript.peek());
    awaitsEcho = !isComplete && (bytes += chunk?.length ?? 0) < ECHO_BYTES;
    search = new Search(until, 'utf8');
    return search.feed(Buffer.from(text)) !== null;
  };
}

/** Sets `task.prompts` while the tree is idle and a member waits to read its input. */
class Prompt {
  readonly #task: Task;
  readonly #isPatient: boolean;
  readonly #meter = new IdleMeter();
  #busyAt = now();
  #looks = 0;

  constructor(task: Task, isPatient: boolean) {
    this.#task = task;
    this.#isPatient = isPatient;
  }

  reset(): void {
    this.#meter.reset();
  }

  /** Returns whether the wait is to end. */
  look(): boolean {
    const task = this.#task;
    const { line } = task;
    // After the shell's exit no key is taken any more.
    if (!line || task.exit || line.isOver) return (task.prompts = false);
    const members = line.members();
    const idlePolls = this.#meter.poll(members);
    if (idlePolls === 0) this.#busyAt = now();
    // One that an earlier wait has seen stands until the tree has been seen to work.
    if (++this.#looks <= IDLE_POLLS) return false;
    if (idlePolls < IDLE_POLLS) return (task.prompts = false);
    const readers = members.map(line.isReader!);
    const isFullScreen = Boolean(task.transcript.cleaner?.fullScreen());
    const unfinished = lastLineOf(task.transcript.peek());
    const asks = !isFullScreen && QUESTION.test(unfinished);
    const hasRested = now() - this.#busyAt >= UNASKED_MS;
    if (readers.includes(true)) task.prompts ||= isFullScreen || unfinished !== '' || hasRested;
    else if (!readers.includes(undefined)) task.prompts = false;
    // Where the system does not say who reads, the output is the only evidence. It ends one wait, and not each later one.
    else if (task.prompts) return false;
    else task.prompts = hasRested && (asks || isFullScreen);
    return task.prompts && (!this.#isPatient || asks);
  }
}

function lastLineOf(text: string): string {
  return text.slice(text.lastIndexOf('\n') + 1).slice(-200);
}

/** `server &` exits before the server listens, and a reply without its port would cost the model another call. */
function startUpTest(task: Task): () => boolean {
  const meter = new IdleMeter();
  const deadline = now() + START_UP_MS;
  return () => meter.poll(task.members()) >= IDLE_POLLS || now() > deadline || task.ports().length > 0;
}

/** A helper that is still there at a second look is not answering by itself. Each is told of once. */
function askpassTest(task: Task): () => boolean {
  let before = new Set<number>();
  return () => {
    const helpers = task.line && !task.exit ? askpassHelpers(task.line.run) : [];
    const waiting = helpers.find(({ pid }) => before.has(pid) && pid !== task.toldAskpass);
    before = new Set(helpers.map(({ pid }) => pid));
    if (!waiting || helpers.some(({ pid }) => pid === task.toldAskpass)) return false;
    task.toldAskpass = waiting.pid;
    task.transcript.remark([
      `${escapeLine(waiting.name)} (pid ${waiting.pid}) seems to be asking the user for a password, outside this shell. Wait for the user, or stop the task`,
    ]);
    return true;
  };
}
