// @part shell-durable
import type { Attachment } from '../../durable/attachment';
import { DEFAULT_LOG_BYTES } from '../../durable/jobs';
import type { LogReader } from '../../durable/log';
import { Tap } from '../../durable/tap';
import type { Collected } from '../../exec/collect';
import type { JobReport } from '../../job/types';
import { Output } from '../../output/output';
import { turn } from '../../support/timer';
import type { LineCollection } from '../collection';
import type { News, Task } from '../task';
import type { Reply } from '../types';
import { writeNote, type Note } from './notes';
import { TakenLeader } from './taken-leader';

/** How much of what was read goes through the cleaner again, to bring back the screen and the log. */
const REPLAYED_BYTES = 4 * 2 ** 20;

/** What stays of a hold once its task has ended. The task itself has all that a reply needs. */
export interface Remains {
  /** Output that was gone from the log, and that no reply has counted yet. */
  readonly lostBytes: number;
  /** Absent for an abandoned task, which may still run. */
  readonly files: Files | undefined;
}

export interface Files extends Pick<Attachment, 'slot' | 'record'> {
  readonly note: Note;
  readonly bytes: number;
}

/** A task whose job is durable. It gives the task the job's log, and notes how much of that the replies have had. */
export class HeldTask {
  readonly collection: LineCollection;
  /** Settles once the task has all that happened before this hold. */
  readonly caughtUp: Promise<void>;
  readonly attachment: Attachment;
  readonly task: Task;
  #note: Note;
  readonly #tap: Tap;
  readonly #leader: TakenLeader | undefined;
  /** How much the job had written before this hold. */
  readonly #earlierBytes: number;
  #lostBytes = 0;
  #hasToldLogError = false;
  readonly #watcher = (news: News): unknown => news === 'exited' && this.#noteExit();

  /** `exited` is the report of a line that is known to have exited by itself. Throws if the log cannot be read. */
  constructor(task: Task, attachment: Attachment, note: Note, exited?: JobReport) {
    const { run, record } = attachment;
    [this.task, this.attachment, this.#note] = [task, attachment, note];
    const [log, earlierBytes] = openLog(attachment, Math.max(0, note.offset - REPLAYED_BYTES));
    const tap = new Tap(
      attachment,
      log,
      (from, to) => (this.#lostBytes += Math.max(0, to - Math.max(from, note.offset))),
    );
    this.#leader = note.wrapper && new TakenLeader(attachment, note.wrapper, exited !== undefined);
    [this.#tap, this.#earlierBytes] = [tap, earlierBytes];
    // A program that asked its terminal long ago has stopped waiting, and would take the answer for keys.
    const answer = (text: string): void => {
      if (!note.sent || tap.offset > earlierBytes) attachment.write(Buffer.from(text));
    };
    this.collection = {
      run,
      stdout: tap.output,
      stderr: new Output('utf8'),
      done: this.#collect(exited),
      write: (bytes) => attachment.write(bytes),
      distant: {
        attached: attachment.link.attached,
        input: note.sent?.input ?? attachment.input,
        terminal: record.pty && { ...record.pty, answer },
        leader: this.#leader,
      },
    };
    task.knownDurationMs = () => note.exit?.durationMs ?? attachment.link.rootDurationMs;
    task.watchers.add(this.#watcher);
    this.caughtUp = attachment.confirm().then(
      () => (tap.takePending(), turn()),
      (error: Error) => task.abandon(error),
    );
  }

  /** For an earlier shell's task, once it has its line. Returns the line's status, if a leader has told it. */
  replay(): number | undefined {
    this.#tap.takePending(this.#note.offset);
    this.task.skipOutput();
    this.task.prompts = this.#note.prompts === true && this.#earlierBytes === this.#note.offset;
    this.#leader?.follow();
    return this.#leader?.status;
  }

  save(changes: Partial<Note>): void {
    const before = JSON.stringify(this.#note);
    this.#note = { ...this.#note, ...changes };
    if (JSON.stringify(this.#note) !== before) writeNote(this.attachment, this.#note);
  }

  /** The task's reply, with a note of what it has given. */
  reply(): Reply {
    const lostBytes = this.#remarkLosses();
    const reply = this.task.reply();
    this.save({
      offset: Math.max(this.#tap.offset, this.#note.offset),
      finished: reply.finished,
      prompts: reply.state === 'input',
    });
    return { ...reply, omitted: reply.omitted + lostBytes };
  }

  /** Once the task has ended. It then refers to this hold no more. */
  release(): Remains {
    const [{ slot, record, run }, note] = [this.attachment, this.#note];
    this.task.knownDurationMs = undefined;
    this.task.watchers.delete(this.#watcher);
    const bytes = Math.min(this.#tap.offset, DEFAULT_LOG_BYTES) + Buffer.byteLength(note.line);
    return { lostBytes: this.#remarkLosses(), files: run.report && { slot, record, note, bytes } };
  }

  /** Returns how many bytes were lost since the last call. */
  #remarkLosses(): number {
    const { transcript } = this.task;
    const [lostBytes, { logError }] = [this.#lostBytes, this.attachment.link];
    if (lostBytes > 0) transcript.remark([`${lostBytes} bytes of earlier output are no longer kept`]);
    if (logError && !this.#hasToldLogError)
      transcript.remark([`Not all output could be kept (${logError.code})`]);
    this.#lostBytes = 0;
    this.#hasToldLogError = logError !== undefined;
    return lostBytes;
  }

  #noteExit(): void {
    const { exitCode, signalCode, durationMs } = this.task.status([]);
    this.save({ exit: { exitCode, signalCode, durationMs } });
  }

  async #collect(exited: JobReport | undefined): Promise<Collected> {
    const { run } = this.attachment;
    const leader = this.#leader;
    const ended = await (exited ?? Promise.race([...(leader ? [leader.exited] : []), run.answer()]));
    const last = leader?.lastStatus === undefined ? {} : { exitCode: leader.lastStatus, signalCode: null };
    const report =
      typeof ended === 'number'
        ? keptAfter({ exitCode: ended, signalCode: null })
        : (exited ?? { ...ended, ...last });
    if (report.cleanup !== 'kept')
      return { report, pipesClosed: true, error: await this.#tap.done, rest: undefined };
    this.#tap.takePending();
    return { report, pipesClosed: false, error: undefined, rest: run.ended.then(() => this.#tap.done) };
  }
}

/** As much of a report as a line needs that has exited by itself. */
export function keptAfter({ exitCode, signalCode }: Pick<Reply, 'exitCode' | 'signalCode'>): JobReport {
  return { exitCode, signalCode, reason: 'exit', cleanup: 'kept' } as JobReport;
}

/** With the log's end. A task that nobody can read must not run on. */
function openLog(attachment: Attachment, offset: number): [LogReader, number] {
  try {
    const end = attachment.logEnd();
    return [attachment.openLog(offset), end];
  } catch (error) {
    attachment.run.stop('terminate');
    throw error;
  }
}
