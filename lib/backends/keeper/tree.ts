import type { Member, Reason, Usage } from '../../support/facts';
import { nextTurn, now, type Cancel } from '../../support/timer';
import { numberOfSignal } from '../../support/validate';
import {
  GIVEN_UP,
  type KnownState,
  type Notify,
  type Order,
  type Outcome,
  type Plan,
  type Tree,
  type TreeEvent,
} from '../backend';
import { spawnError, type Command } from '../command';
import { encode, encodeOrder } from '../wire';
import { keeperFailure } from './failure';
import type { Link } from './link';
import type { Census, KeeperMessage } from './protocol';
import { cgroups, rescue } from './rescue';
import type { TakenOutput } from './taken-output';
import { hostsCensus, Tally } from './tally';
import { Watchdog } from './watchdog';

type Answer = Extract<TreeEvent, { type: 'started' | 'failed' }>;

/** How long the keeper gets to list its members before the host looks for itself. */
const CENSUS_MS = 1000;

export interface KeeperParts {
  /** The keeper may have been started long ago, if this repeats its messages from `forked` on. */
  link: Link;
  command: Command;
  plan: Plan;
  /** The keeper reaps every member, so its usage figures miss none. */
  countsAll: boolean;
  /** This host gives the keeper all of its orders, so it knows when the keeper is late, and may act in its place. */
  watched: boolean;
  notify: Notify;
  /** It hears what `notify` is told. */
  state: KnownState;
  taken: TakenOutput | undefined;
}

/** A tree whose ending a keeper owns. The host steps in only if the keeper is dead or silent. */
export class KeeperTree implements Tree {
  readonly #parts: KeeperParts;
  readonly #link: Link;
  readonly #state: KnownState;
  readonly #watchdog: Watchdog | undefined;
  readonly #tally = new Tally();
  /** Received, but not yet told to the job. */
  #inbox: KeeperMessage[] = [];
  /** The first order or missed deadline, which is the cause of the end if the keeper never names one. */
  #cause: { type: 'stop' | 'kill'; reason: Reason } | undefined;
  /** The host has sent KILL in a silent keeper's place. */
  #tookOver = false;
  #cancelTelling: Cancel | undefined;

  constructor(parts: KeeperParts) {
    this.#parts = parts;
    this.#link = parts.link;
    this.#state = parts.state;
    const keeper = { wake: () => this.#wake(), giveUp: () => this.#giveUp() };
    this.#watchdog = parts.watched ? new Watchdog(parts.plan, parts.state, keeper) : undefined;
  }

  /** Blocks, as `child_process.spawn` does, until the root has been executed or has failed to be. The caller tells the job. */
  takeAnswer(): Answer {
    for (let messages; !this.#inbox.some(isAnswer) && (messages = this.#link.awaitAnswers()).length > 0;)
      this.#sort(messages);
    const answer = this.#answer();
    if (answer.type === 'started') this.#tellSoon();
    return answer;
  }

  awaitStart(): void {
    this.#parts.notify(this.takeAnswer());
  }

  catchUp(): void {
    this.#sort(this.#link.receive());
    if (this.#state.starting) {
      if (!this.#inbox.some(isAnswer) && !this.#link.ended) return;
      this.#parts.notify(this.#answer());
    }
    for (let message; (message = this.#inbox.shift());) if (!this.#over) this.#tell(message);
    if (this.#isDone) this.#conclude();
  }

  awaitNews(waitMs: number): void {
    if (this.#inbox.length === 0 && !this.#tally.last) this.#sort(this.#link.receive(now() + waitMs));
  }

  order(order: Order): void {
    const sent = this.#send(encodeOrder(order));
    if (!sent && this.#link.ended) return;
    // Only with the order in the socket, so that the keeper does not take the root's death for its own exit.
    if (sent && order.type === 'kill') this.#killRootGroup();
    if (sent && (order.type === 'kill' || order.type === 'stop')) this.#link.hurry?.();
    if ('reason' in order) this.#cause ??= order;
    if (order.type === 'stop-later' || order.type === 'shut-down')
      this.#cause ??= { type: 'stop', reason: 'terminate' };
    this.#watchdog?.ordered(order);
  }

  sweepSync(deadline: number): void {
    this.#receiveUntil(() => false, deadline);
    this.catchUp();
  }

  signal(name: NodeJS.Signals): boolean {
    return this.#state.isBefore('killing') && this.#send(encode('signal', { signal: numberOfSignal(name) }));
  }

  signalRoot(signal: number): boolean {
    return (
      !this.#inbox.some(({ type }) => type === 'root-exit') && this.#send(encode('signal-root', { signal }))
    );
  }

  isAlive(): boolean {
    // A keeper that finds its tree gone says so along with its answer.
    return this.members().length > 0 || !this.#isDone;
  }

  members(): Member[] {
    return this.#count().members;
  }

  usage(): Usage {
    return this.#usageOf(this.#count());
  }

  setReferenced(referenced: boolean): void {
    if (this.#over) return;
    this.#link.setReferenced(referenced);
    this.#watchdog?.setReferenced(referenced);
  }

  /** The job has been told of its end. */
  get #over(): boolean {
    return !this.#state.isBefore('ended');
  }

  /** The keeper will say no more. */
  get #isDone(): boolean {
    return this.#tally.last !== undefined || this.#link.ended;
  }

  #send(message: string): boolean {
    return !this.#isDone && this.#link.send(message);
  }

  #killRootGroup(): void {
    const { countsAll, command } = this.#parts;
    const { pid, exit } = this.#state;
    // Without a subreaper a death can wipe out the proof that an orphan is the job's. On the host's terminal the root's
    // group can hold strangers.
    if (countsAll && !command.terminal && pid !== undefined && !exit) this.#link.killRootGroup?.(pid);
  }

  #sort(messages: readonly KeeperMessage[]): void {
    for (const message of messages) if (!this.#tally.take(message)) this.#inbox.push(message);
  }

  #receiveUntil(done: () => boolean, deadline: number): void {
    while (!done() && !this.#isDone && now() < deadline) this.#sort(this.#link.receive(deadline));
  }

  /** How the start went, by what has come so far. After a failure the tree is over. */
  #answer(): Answer {
    const { command } = this.#parts;
    const forked = this.#inbox.find((message) => message.type === 'forked');
    const failed = this.#inbox.find((message) => message.type === 'failed');
    this.#inbox = this.#inbox.filter((message) => message !== forked && !isAnswer(message));
    // A root that was announced may run, so it is a job, even if its first act was to kill its keeper.
    if (forked && !failed) return { type: 'started', pid: forked.pid };
    const silence = this.#link.ended ? 'it ended without an answer' : 'it gave no answer in time';
    this.#stopWatching();
    this.#link.close();
    if (!failed) return { type: 'failed', error: keeperFailure(command, silence) };
    const { errno, cgroupStep } = failed;
    const error = cgroupStep ? cgroups().cgroupFailure(cgroupStep, errno) : spawnError(command, errno);
    return { type: 'failed', error };
  }

  #tell(message: KeeperMessage): void {
    const { notify, taken } = this.#parts;
    if (!this.#tally.last) this.#watchdog?.heard(message);
    switch (message.type) {
      case 'give-up':
        return this.#giveUp();
      case 'output':
        return taken?.add(message.chunk);
      case 'drained':
        return notify({
          type: 'drained',
          members: message.census.members,
          usage: this.#usageOf(message.census),
        });
      case 'root-exit':
      case 'finished':
      case 'unfinished':
      case 'stop':
      case 'kill':
      case 'escalation':
        return notify(message);
      default:
    }
  }

  /** For what was read outside the watcher's call: the socket will not call again for it. */
  #tellSoon(): void {
    if (this.#inbox.length === 0 && !this.#tally.last) return;
    const tell = (): void => this.catchUp();
    this.#cancelTelling?.();
    this.#cancelTelling = nextTurn(() => (this.#link.afterOutput ? this.#link.afterOutput(tell) : tell()));
  }

  #count(): Census {
    const tally = this.#tally;
    if (this.#send(encode('members'))) {
      tally.unanswered++;
      this.#receiveUntil(() => tally.unanswered === 0, now() + CENSUS_MS);
      this.#tellSoon();
      if (!tally.last && tally.latest && tally.unanswered === 0) return tally.latest;
    }
    return tally.last?.census ?? this.#countAlone();
  }

  #countAlone(): Census {
    return hostsCensus(this.#link.findMembers({ kill: false }));
  }

  #usageOf(census: Census): Usage {
    return this.#tally.usageOf(census, this.#parts.countsAll);
  }

  #wake(): void {
    this.#link.wake();
    this.catchUp();
    if (this.#state.exit && !this.#state.reason) this.#send(encode('ping'));
  }

  #conclude(): void {
    const { last } = this.#tally;
    const lost = last ? undefined : rescue(this.#link, this.#parts.plan);
    this.#link.close();
    if (this.#over) return;
    if (last) this.#end({ outcome: last.type }, last.census);
    if (lost) this.#end(lost.outcome, hostsCensus(lost.stranded));
  }

  #giveUp(): void {
    if (this.#state.starting) this.#parts.notify(this.#answer());
    if (this.#over || this.#isDone) return;
    const tally = this.#tally;
    let census = this.#count();
    // A keeper that was held up may not have sent its KILL, and those that it lists have had no time to die.
    if (!tally.last && (tally.unanswered > 0 || census.members.length > 0)) {
      this.#tookOver = true;
      this.#cause ??= { type: 'stop', reason: this.#watchdog?.lingers === false ? 'timeout' : 'exit' };
      rescue(this.#link, this.#parts.plan);
      census = tally.unanswered > 0 ? this.#countAlone() : this.#count();
    }
    this.catchUp();
    // A keeper that is still trying is left to it, and reaped when it succeeds.
    if (!this.#over && !this.#isDone) this.#end(GIVEN_UP, census);
  }

  #stopWatching(): void {
    this.#watchdog?.cancel();
    // It would keep the job and its command for as long as the host makes synchronous calls.
    this.#cancelTelling?.();
  }

  #end(outcome: Outcome, census: Census): void {
    const { notify } = this.#parts;
    const { last, leftovers } = this.#tally;
    const escalates = this.#tookOver && this.#state.isBefore('killing');
    // A keeper that wakes to find its tree killed takes that for the root's own exit.
    if ((!last || this.#tookOver) && !this.#state.reason && this.#cause) notify(this.#cause);
    if (escalates) notify({ type: 'escalation' });
    // A subscriber to those events may have led back here.
    if (this.#over) return;
    this.#link.setReferenced(false);
    this.#stopWatching();
    notify({ type: 'end', ...outcome, survivors: census.members, leftovers, usage: this.#usageOf(census) });
  }
}

function isAnswer({ type }: KeeperMessage): boolean {
  return type === 'started' || type === 'failed';
}
