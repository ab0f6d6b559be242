import type { Collected } from '../exec/collect';
import { describeEnd } from '../job/describe';
import { facadeCode, type Run } from '../job/run';
import type { JobReport, Member } from '../job/types';
import { numberOfExitSignal } from '../support/validate';
import { keyInterruptsWrapper, readerTest, type ReaderTest } from './activity';
import type { Bytes } from './bytes';
import type { Channel } from './channel';
import type { LineCollection } from './collection';
import { fromStatus, isLeftByGit, Jobs } from './jobs';
import { settleLeftovers, toldExit, type Leader } from './leader';
import { UNSAVED, type Turn } from './state';
import type { Finished } from './types';

const INTERRUPT = '\x03';
const END_OF_INPUT = '\x04';

export interface LineExit {
  readonly exitCode: number | null;
  readonly signalCode: string | null;
  readonly remarks: readonly string[];
}

/** How the line's shell takes part in the state. */
export interface Handover {
  readonly channel: Channel;
  readonly turn: Turn;
  readonly leader: Leader | undefined;
  /** Whether the line has been answered as running, and a later one has started. */
  isLate(): boolean;
}

export interface LineListener {
  /** The line has exited, and background work runs on. Not called if the task ends with its line. */
  exited(exit: LineExit): void;
  finished(entry: Finished): void;
  /** Nothing runs, and all output has arrived. `exit` is there unless `exited` has had it. */
  ended(report: JobReport, exit: LineExit | undefined, remarks: readonly string[]): void;
}

/** A line's job, with the difference hidden between a shell that is the job's root and one under a leader. */
export class Line {
  readonly collection: LineCollection;
  readonly run: Run;
  /** Absent if the line has no input. */
  readonly isReader: ReaderTest | undefined;
  readonly #handover: Handover | undefined;
  /** Also one that an earlier shell has started. */
  readonly #leader: Pick<Leader, 'isWrapper' | 'users'> | undefined;
  readonly #jobs = new Jobs();
  #listener: LineListener | undefined;
  /** The first and the last. */
  readonly #records: Bytes[] = [];
  /** Where the shell could get to, if not into its folder. */
  #above: Bytes | undefined;
  /** What the leader, or a shell that waits for its jobs, has told of a line that exited by itself. */
  #told: number | undefined;
  /** What the leader has told of the line's shell, also after a stop. The wrapper's status may be of its own death. */
  #lastStatus: number | undefined;
  #hasExited = false;
  #wasStopped = false;

  constructor(collection: LineCollection, handover?: Handover) {
    this.collection = collection;
    this.run = collection.run;
    this.#handover = handover;
    this.#leader = handover?.leader ?? collection.distant?.leader;
    this.isReader = this.run.command.stdio[0] === 'pipe' ? readerTest(collection) : undefined;
  }

  /** Call it once, before the event loop turns. */
  follow(listener: LineListener): void {
    this.#listener = listener;
    if (this.#handover) this.#handover.channel.onMessage = (message) => this.#hear(message);
    this.run.onFinished = (entry) => {
      if (this.#leader?.isWrapper(entry.pid) || (!this.#hasExited && isLeftByGit(entry))) return;
      listener.finished({ ...entry, name: this.#jobs.nameOf(entry.pid, entry.name) });
    };
    void this.collection.done.then((collected) => this.#conclude(collected));
  }

  /** The user's processes. */
  members(): Member[] {
    return this.#leader?.users() ?? this.run.job.members();
  }

  /** The line's shell is done, though that may not have been told yet. */
  get isOver(): boolean {
    return this.#told !== undefined || !this.run.liveTree() || this.run.exit !== undefined;
  }

  type(keys: string): void {
    const { pty, stdio } = this.run.command;
    for (const part of keys.split(new RegExp(`([${INTERRUPT}${END_OF_INPUT}])`))) {
      // The terminal would signal the wrapper, whose end is the sandbox's.
      const signals = !pty || (this.#leader !== undefined && keyInterruptsWrapper(this.collection));
      if (part === INTERRUPT && signals) this.run.job.signal('SIGINT');
      // A program that reads single keys knows only CR as Enter. For all others the terminal makes LF of it.
      else if (pty) this.collection.write(Buffer.from(part.replace(/\r?\n/g, '\r')));
      else if (stdio[0] === 'pipe') this.collection.write(part === END_OF_INPUT ? null : Buffer.from(part));
    }
  }

  stop(reason: 'terminate' | 'abort'): void {
    this.#wasStopped = true;
    void this.run.endBy({ type: 'stop', reason, graceMs: undefined, confirmMs: undefined });
  }

  #hear(message: Bytes): void {
    const { leader } = this.#handover!;
    const [kind, body] = [message[0], message.slice(1)];
    const told = toldExit(message);
    if (kind === 'S') this.#records[Math.min(this.#records.length, 1)] = body;
    else if (kind === 'L') this.#above = body;
    else if (kind === 'J') for (const entry of this.#jobs.list(body)) this.#listener!.finished(entry);
    else if (leader && kind === 'R') void this.#greet(leader, Number(body));
    else if (leader && told?.what === 'line') this.#hearExit(leader, told.status, told.waits);
    else if (leader && told?.what === 'job' && !this.#isStopping()) {
      const { pid, status } = told;
      const seen = leader.memberOf(pid);
      this.#listener!.finished({
        pid: seen?.pid ?? pid,
        name: this.#jobs.nameOf(pid, seen?.name),
        ...fromStatus(status),
      });
    }
  }

  /** The line may start only once the keeper is sure to learn which processes are the wrapper's. */
  async #greet(leader: Leader, ownPid: number): Promise<void> {
    const { distant } = this.collection;
    if (distant) await distant.attached;
    if (!this.#hasExited) leader.greet(ownPid, !this.#isStopping());
  }

  #hearExit(leader: Leader, status: number, waits: boolean): void {
    if (waits) leader.shellWaits();
    else this.#lastStatus = status;
    const isAlone = !waits && leader.dismissWhenAlone();
    if (this.#told !== undefined || this.#isStopping()) return;
    this.#told = status;
    if (isAlone || !settleLeftovers(this.run)) return;
    const pending = this.run.reader
      ? this.run.reader.takePending()
      : facadeCode().takePending(this.run.facade.child);
    void Promise.resolve(pending).then(() => {
      if (!this.#hasExited) this.#listener!.exited(this.#exit(undefined));
    });
  }

  #isStopping(): boolean {
    this.run.liveTree();
    return this.#wasStopped || this.run.isStopping;
  }

  async #conclude({ report, error, rest }: Collected): Promise<void> {
    const { channel, leader } = this.#handover ?? {};
    const pending = channel?.takePending();
    if (pending) await pending;
    let exit = this.#hasExited ? undefined : this.#exit(report, error);
    const endedWithLine = exit !== undefined && !rest;
    if (rest) {
      // What only the wrapper has left behind is no work to keep.
      if (leader && leader.users().length === 0) void this.run.job.terminate();
      else if (exit) {
        this.#listener!.exited(exit);
        exit = undefined;
      }
      await rest;
    }
    channel?.close();
    const last = this.run.report!;
    this.#listener!.ended(last, exit, endedWithLine ? [] : remarksOn('The background work', last, this.run));
  }

  /** Hands the state over. `report` is absent while a leader stays. */
  #exit(report: JobReport | undefined, error?: Error): LineExit {
    this.#hasExited = true;
    const { turn, leader } = this.#handover ?? {};
    const remarks = [
      ...(report
        ? remarksOn(this.#told === undefined ? 'The line' : 'The background work', report, this.run)
        : []),
      ...(error ? [error.message] : []),
    ];
    const byItself = this.#told !== undefined || report?.reason === 'exit' || report?.exceeded === 'lingerMs';
    const neverRan = (remark: string): LineExit => ({ exitCode: null, signalCode: null, remarks: [remark] });
    if (turn && this.#above !== undefined) return neverRan(turn.lose(this.#above));
    if (leader?.hasGreeted === false && byItself)
      return neverRan(
        `The line did not run: its wrapper ${describeEnd(report!)} before the shell had answered on descriptor 3`,
      );

    const last = this.#lastStatus ?? report?.exitCode ?? undefined;
    const { exitCode, signalCode } =
      this.#told !== undefined
        ? { exitCode: this.#told, signalCode: null }
        : this.#leader && !byItself && last !== undefined
          ? fromStatus(last)
          : report!;
    const status = exitCode ?? (signalCode ? 128 + numberOfExitSignal(signalCode as NodeJS.Signals) : 1);
    const unsaved =
      byItself && turn ? turn.finish(this.#records.splice(0), status, this.#handover!.isLate()) : [];
    // A shell that a signal has ended has had no chance to save, and its status says so.
    return {
      exitCode,
      signalCode,
      remarks: [...unsaved.filter((remark) => status <= 128 || remark !== UNSAVED), ...remarks],
    };
  }
}

/** What the exit status does not tell. */
function remarksOn(subject: string, report: JobReport, { plan }: Run): string[] {
  const { reason, error, cleanup, unconfirmedBecause } = report;
  const remarks = cleanup === 'unconfirmed' ? [`Something may still run: ${unconfirmedBecause}`] : [];
  // A helper that was kept runs on, and its later output can be read.
  if (reason === 'exit' || reason === 'terminate' || cleanup === 'kept') return remarks;
  if (reason === 'spawn-error') return [`The line did not run: ${error?.message}`];
  if (reason === 'timeout')
    return [`${subject} was stopped at its timeout of ${plan.timeoutMs} ms`, ...remarks];
  return [`${subject} ${describeEnd(report)}`, ...remarks];
}
