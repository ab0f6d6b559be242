import { usageOf, type Member, type Reason, type Usage } from '../../support/facts';
import { nextTurn, now, type Cancel } from '../../support/timer';
import { numberOfSignal } from '../../support/validate';
import { GIVEN_UP, type Notify, type Order, type Outcome, type Plan, type Tree } from '../backend';
import { spawnError, type Command } from '../command';
import { encode, encodeOrder } from '../wire';
import { keeperFailure } from './failure';
import type { KeeperLink } from './link';
import type { Census, KeeperMessage } from './protocol';
import type { TakenOutput } from './taken-output';
import { Watchdog } from './watchdog';

const cgroups = () => require('./cgroup') as typeof import('./cgroup');

type Answer = { pid: number } | { error: NodeJS.ErrnoException };

/** How long the keeper gets to list its members before the host looks for itself. */
const CENSUS_MS = 1000;

export interface KeeperParts {
  link: KeeperLink;
  command: Command;
  plan: Plan;
  /** The keeper reaps every member, so its usage figures miss none. */
  countsAll: boolean;
  notify: Notify;
  taken: TakenOutput | undefined;
}

/** A tree whose ending a keeper owns. The host steps in only if the keeper is dead or silent. */
export class KeeperTree implements Tree {
  readonly #parts: KeeperParts;
  readonly #link: KeeperLink;
  /** Made when the first clock starts. */
  #watchdog: Watchdog | undefined;
  /** The root's, which comes before the answer. */
  #pid: number | undefined;
  #answer: Answer | undefined;
  #answerTaken = false;
  /** Received, but not yet told to the job. */
  readonly #news: KeeperMessage[] = [];
  /** The keeper's last word, which is the proof: nothing waits for its own exit. */
  #last: { type: 'gone' | 'released'; census: Census } | undefined;
  /** The first order or missed clock, which is the cause of the end if the keeper never names one. */
  #ordered: { type: 'stop' | 'kill'; reason: Reason } | undefined;
  #census: Census | undefined;
  #peakTotalBytes: number | undefined;
  #unanswered = 0;
  #leftovers: Member[] = [];
  /** Set if the keeper was lost: what the host could see and not kill. */
  #stranded: Member[] | undefined;
  /** The keeper was lost, and the job's cgroup was then seen empty. */
  #emptied = false;
  #rootExited = false;
  #begun = false;
  #killing = false;
  /** The host has sent KILL in a silent keeper's place. */
  #tookOver = false;
  #referenced = true;
  #over = false;
  #cancelTelling: Cancel | undefined;

  constructor(parts: KeeperParts) {
    this.#parts = parts;
    this.#link = parts.link;
    if (parts.plan.timeoutMs > 0) this.#watch();
  }

  /** Blocks, as `child_process.spawn` does, until the root has been executed or has failed to be. Call it once. */
  takeAnswer({ wait } = { wait: true }): Answer {
    const link = this.#link;
    for (let messages; wait && !this.#answer && (messages = link.awaitAnswers()).length > 0;)
      this.#sort(messages);
    const silence = link.ended ? 'it ended without an answer' : 'it gave no answer in time';
    // A root that was announced may run, so it is a job, even if its first act was to kill its keeper.
    const answer =
      this.#answer ??
      (this.#pid === undefined ? { error: keeperFailure(this.#parts.command, silence) } : { pid: this.#pid });
    this.#answerTaken = true;
    if ('error' in answer) {
      this.#stopWatching();
      link.close();
    } else if (this.#parts.command.terminal || this.#parts.command.session) {
      link.rememberRoot(answer.pid);
    }
    if (wait) this.#tellSoon();
    return answer;
  }

  awaitStart(): void {
    this.#tellAnswer({ wait: true });
  }

  catchUp(): void {
    this.#sort(this.#link.receive());
    if (this.#answer || this.#link.ended) this.#tellAnswer({ wait: false });
    if (!this.#answerTaken) return;
    for (let message = this.#news.shift(); message; message = this.#news.shift()) this.#tell(message);
    if (this.#last || this.#link.ended) this.#conclude();
  }

  awaitNews(waitMs: number): void {
    if (this.#news.length === 0 && !this.#last) this.#sort(this.#link.receive(now() + waitMs));
  }

  order(order: Order): void {
    if (!this.#send(encodeOrder(order)) && this.#link.ended) return;
    if (order.type === 'output-closed') return;
    if (order.type === 'set-timeout' || order.type === 'amend') return this.#watch().replan(order);
    this.#ordered ??= 'reason' in order ? order : { type: 'stop', reason: 'terminate' };
    if (order.type === 'stop-later') this.#watch().replan({ timeoutMs: Math.max(1, order.timeoutMs) });
    else this.#follow(order.type === 'kill', order.type === 'kill' ? undefined : order);
  }

  sweepSync(deadline: number): void {
    this.#receiveUntil(() => this.#last !== undefined, deadline);
    this.catchUp();
  }

  signal(name: NodeJS.Signals): boolean {
    return !this.#killing && this.#send(encode('signal', { signal: numberOfSignal(name) }));
  }

  signalRoot(signal: number): boolean {
    return !this.#rootExited && this.#send(encode('signal-root', { signal }));
  }

  isAlive(): boolean {
    // A keeper that finds its tree gone says so along with its answer.
    return this.members().length > 0 || (!this.#last && !this.#link.ended);
  }

  members(): Member[] {
    return this.#count().members;
  }

  usage(): Usage {
    return this.#usageOf(this.#count());
  }

  setReferenced(referenced: boolean): void {
    if (this.#over) return;
    this.#referenced = referenced;
    this.#link.setReferenced(referenced);
    this.#watchdog?.setReferenced(referenced);
  }

  #watch(): Watchdog {
    const wake = (): void => {
      this.#link.wake();
      this.catchUp();
      if (this.#rootExited && !this.#begun) this.#send(encode('ping'));
    };
    return (this.#watchdog ??= new Watchdog(this.#parts.plan, wake, () => this.#giveUp(), this.#referenced));
  }

  #stopWatching(): void {
    this.#watchdog?.cancel();
    // It would keep the job and its command for as long as the host makes synchronous calls.
    this.#cancelTelling?.();
    this.#over = true;
  }

  #tellAnswer(how: { wait: boolean }): void {
    if (this.#answerTaken) return;
    const answer = this.takeAnswer(how);
    this.#parts.notify('pid' in answer ? { type: 'started', ...answer } : { type: 'failed', ...answer });
  }

  #send(message: string): boolean {
    return !this.#last && !this.#link.ended && this.#link.send(message);
  }

  #follow(killing: boolean, spans?: Parameters<Watchdog['follow']>[1]): void {
    this.#killing ||= killing;
    this.#watch().follow(killing ? 'confirmMs' : 'graceMs', spans);
  }

  #sort(messages: readonly KeeperMessage[]): void {
    for (const message of messages) {
      if (message.type === 'forked') {
        this.#pid = message.pid;
      } else if (message.type === 'started') {
        this.#answer = { pid: this.#pid! };
      } else if (message.type === 'failed') {
        const { errno, cgroupStep } = message;
        const error = cgroupStep
          ? cgroups().cgroupFailure(cgroupStep, errno)
          : spawnError(this.#parts.command, errno);
        this.#answer = { error };
      } else if (message.type === 'gone' || message.type === 'released') {
        this.#last = { type: message.type, census: message.census };
      } else if (message.type === 'leftovers') {
        this.#leftovers = message.census.members;
      } else if (message.type === 'peak') {
        this.#peakTotalBytes = message.bytes;
      } else if (message.type === 'members') {
        this.#census = message.census;
        this.#unanswered--;
      } else {
        this.#rootExited ||= message.type === 'root-exit';
        this.#news.push(message);
      }
    }
  }

  #tell(message: KeeperMessage): void {
    if (this.#over) return;
    if (message.type === 'give-up') return this.#giveUp();
    if (message.type === 'output') return this.#parts.taken?.add(message.chunk);
    if (message.type === 'pong') return this.#watchdog?.stillLingers();
    if (message.type === 'root-exit') {
      if (!this.#last) this.#watch().rootExited();
      this.#parts.notify(message);
    } else if (message.type === 'drained') {
      this.#watchdog?.drained();
      const { census } = message;
      this.#parts.notify({
        type: 'drained',
        members: census.members,
        usage: this.#usageOf((this.#census = census)),
      });
    } else if (message.type === 'stop' || message.type === 'kill' || message.type === 'escalation') {
      this.#begun = true;
      if (!this.#last) this.#follow(message.type !== 'stop');
      this.#killing ||= message.type !== 'stop';
      this.#parts.notify(message);
    }
  }

  /** For what was read outside the watcher's call: the socket will not call again for it. */
  #tellSoon(): void {
    if (this.#news.length === 0 && !this.#last) return;
    this.#cancelTelling?.();
    this.#cancelTelling = nextTurn(() => this.catchUp());
  }

  #conclude(): void {
    if (!this.#last) this.#stranded ??= this.#killMembers();
    this.#link.close();
    if (this.#over) return;
    const because = 'its keeper was killed, so orphans in other sessions can no longer be found';
    const rescued = this.#emptied && this.#stranded?.length === 0;
    const lost: Outcome = rescued ? { outcome: 'rescued' } : { outcome: 'keeper-lost', because };
    this.#end(this.#last ? { outcome: this.#last.type } : lost, this.#count());
  }

  /** Returns those that it could not end. */
  #killMembers(): Member[] {
    const { cgroup } = this.#parts.plan;
    if (typeof cgroup === 'string') this.#emptied = cgroups().endCgroup(cgroup);
    return this.#link.findMembers({ kill: true });
  }

  #giveUp(): void {
    this.#tellAnswer({ wait: false });
    if (this.#over || this.#last || this.#link.ended) return;
    let census = this.#count();
    // A keeper that was held up may not have sent its KILL, and those that it lists have had no time to die.
    if (!this.#last && (this.#unanswered > 0 || census.members.length > 0)) {
      this.#tookOver = true;
      this.#ordered ??= { type: 'stop', reason: this.#watch().cause };
      this.#killMembers();
      census = this.#unanswered > 0 ? this.#ownCount() : this.#count();
    }
    this.catchUp();
    // A keeper that is still trying is left to it, and reaped when it succeeds.
    if (!this.#over && !this.#last && !this.#link.ended) this.#end(GIVEN_UP, census);
  }

  #end(outcome: Outcome, census: Census): void {
    const { notify } = this.#parts;
    this.setReferenced(false);
    this.#stopWatching();
    // A keeper that wakes to find its tree killed takes that for the root's own exit.
    if ((!this.#last || this.#tookOver) && !this.#begun && this.#ordered) notify(this.#ordered);
    if (this.#tookOver && !this.#killing) notify({ type: 'escalation' });
    const usage = this.#usageOf(census);
    notify({ type: 'end', ...outcome, survivors: census.members, leftovers: this.#leftovers, usage });
  }

  #receiveUntil(done: () => boolean, deadline: number): void {
    while (!done() && !this.#link.ended && now() < deadline) this.#sort(this.#link.receive(deadline));
  }

  #count(): Census {
    if (this.#send(encode('members'))) {
      this.#unanswered++;
      this.#receiveUntil(() => this.#unanswered === 0 || this.#last !== undefined, now() + CENSUS_MS);
      this.#tellSoon();
      if (!this.#last && this.#census && this.#unanswered === 0) return this.#census;
    }
    return this.#last?.census ?? this.#ownCount();
  }

  #ownCount(): Census {
    const members = this.#stranded ?? this.#link.findMembers({ kill: false });
    return { members, finishedCpuMs: 0, finishedPeakBytes: 0 };
  }

  #usageOf(census: Census): Usage {
    const live = usageOf(census.members);
    return {
      cpuMs: live.cpuMs + census.finishedCpuMs,
      residentBytes: live.residentBytes,
      peakResidentBytes: Math.max(live.peakResidentBytes, census.finishedPeakBytes),
      ...(this.#peakTotalBytes !== undefined && { peakTotalBytes: this.#peakTotalBytes }),
      complete: this.#parts.countsAll && (census === this.#census || census === this.#last?.census),
    };
  }
}
