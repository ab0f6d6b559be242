// @part shell-durable
// The tasks of a shell with `durable`. Each is a durable job, with a note for the next shell.
import { basename } from 'node:path';
import { chownSync } from '../../node-internals/fs';
import { decode } from '../../backends/keeper/protocol';
import { Attachment } from '../../durable/attachment';
import { DEFAULT_LEASE_MS, DEFAULT_LOG_BYTES, removeFrom, warnOfRisk } from '../../durable/jobs';
import type { Snapshot } from '../../durable/link';
import { requireKeeper, Store, type Start, type Started } from '../../durable/store';
import { discard, inNewFolder, isOwnFolder } from '../../files/private-folder';
import type { JobReport } from '../../job/types';
import { errorMessage, unlessThrown } from '../../support/errors';
import type { LineCollection } from '../collection';
import type { Keeping } from '../launcher';
import { Line } from '../line';
import type { Settings } from '../options';
import type { Task, TaskSetup } from '../task';
import type { Reply } from '../types';
import { HeldTask, keptAfter, type Files } from './held-task';
import { lastId, takeId } from './ids';
import { NOTE_VERSION, readNote, writeNote, type Note } from './notes';

/** `TemporaryFolder` sweeps those that no shell has come back for. */
const LINE_FOLDER = 'spawn-in-job-line-';
const LONGEST_TITLE = 200;
/** For the files of all tasks that have ended unread. Only a later shell would need them. */
const ALL_ENDED_BYTES = 256 * 2 ** 20;
const UNSENT = 'The host ended while it was starting this line, so the line may not have run';

/** A task that an earlier shell has started. */
interface Earlier {
  readonly setup: Omit<TaskSetup, 'log' | 'maxOutput' | 'events'>;
  readonly snapshot: Snapshot;
  readonly note: Note;
}

export class DurableTasks {
  readonly #store: Store;
  readonly #leaseMs: number;
  readonly #uid: number | undefined;
  readonly #registry: Settings['registry'];
  /** By id, until the task's end. */
  readonly #held = new Map<number, HeldTask>();
  /** By id and oldest first, from a task's end until a reply has told of it. */
  readonly #files = new Map<number, Files>();
  #filesBytes = 0;
  /** Output that was gone from an ended task's log, for its last reply. */
  readonly #lostBytes = new WeakMap<Task, number>();
  /** The tasks that an earlier shell has started. */
  readonly #resumed = new Set<Task>();
  readonly #removals = new Set<Promise<void>>();
  #search: 'due' | 'failed' | 'done' = 'due';
  #firstOwnId = Infinity;
  /** The highest id that earlier shells have given. */
  readonly lastId: number;

  /** Throws if no line could be kept there. */
  constructor(
    { dir, leaseMs = DEFAULT_LEASE_MS }: NonNullable<Settings['durable']>,
    { job, registry }: Settings,
  ) {
    this.#store = new Store(dir);
    this.#leaseMs = leaseMs;
    this.#uid = job.uid;
    this.#registry = registry;
    this.lastId = lastId(this.#store.open());
    requireKeeper(job.mechanism);
  }

  /** Earlier shells' tasks, until a reply has told of their end. */
  get resumed(): Task[] {
    return [...this.#resumed];
  }

  takeId(last: number): number {
    // The line's start will meet the same failure, and tell of it.
    const id = unlessThrown(() => takeId(this.#store.open(), last)) ?? last + 1;
    this.#firstOwnId = Math.min(this.#firstOwnId, id);
    return id;
  }

  /** The tasks in the folder that have something left to tell, oldest first. Each is given once. */
  takeEarlier(): Earlier[] {
    if (this.#search === 'done') return [];
    const found = this.#snapshots().flatMap((snapshot) => {
      const note = readNote(snapshot);
      const { startedAt, pty, interactive: takesInput, name } = snapshot.record;
      if (note?.isSpent) this.#remove(name);
      if (!note || note.isSpent || note.id >= this.#firstOwnId) return [];
      const { id, line: text, finished } = note;
      return { setup: { id, text, startedAt, pty: pty !== undefined, takesInput, finished }, snapshot, note };
    });
    return found.sort((a, b) => a.note.id - b.note.id);
  }

  adopt(task: Task, { snapshot, note }: Earlier): void {
    const attachment = new Attachment(snapshot);
    const { run } = attachment;
    const exited = exitedReport(snapshot, note);
    let held: HeldTask;
    try {
      held = new HeldTask(task, attachment, note, exited);
    } catch (error) {
      return task.refuse(`The task cannot be taken over, and is stopped: ${errorMessage(error)}`);
    }
    this.#keep(held);
    this.#resumed.add(task);
    const { folder, sent } = note;
    void task.ended.then(() => folder && this.#isLineFolder(folder) && discard(folder));
    task.wasRunning = true;
    task.attach(new Line(held.collection));
    const status = held.replay();
    if (!sent && folder === undefined) task.transcript.remark([UNSENT]);
    run.liveTree();
    // A registry that is full cannot refuse what runs already.
    if (!run.report) unlessThrown(() => this.#registry?.reserve().attach(run.job, { role: 'command' }));
    // The line tells this a moment later, and `tasks()` may come sooner.
    const known = status === undefined ? (exited ?? run.report) : { exitCode: status, signalCode: null };
    if (known) task.exit = { exitCode: known.exitCode, signalCode: known.signalCode, remarks: [] };
  }

  /** How the launcher makes this task's job. */
  keeping(task: Task, line: string): Keeping {
    let folder: string | undefined;
    void task.ended.then(() => folder && discard(folder));
    return {
      // The shell's own temporary folder goes with the host, and cmd reads its batch file to the end.
      ensure: () => (folder ??= inNewFolder(`${LINE_FOLDER}${process.pid}-`, (path) => this.#given(path))),
      noteWrapper: (wrapper) => this.#held.get(task.id)?.save({ wrapper }),
      noteSent: () => {
        const held = this.#held.get(task.id);
        held?.save({ sent: { input: held.attachment.input } });
      },
      collect: (command, plan, side) => {
        const note = { version: NOTE_VERSION, id: task.id, line, folder, offset: 0, finished: [] };
        const started = this.#start(task, { command, plan, side }, note);
        return started && this.#hold(task, started, note, plan.signal);
      },
    };
  }

  /** For a task of an earlier shell: settles once it has what happened meanwhile. */
  caughtUp(task: Task): Promise<void> | undefined {
    return this.#resumed.has(task) ? this.#held.get(task.id)?.caughtUp : undefined;
  }

  reply(task: Task): Reply {
    const held = this.#held.get(task.id);
    if (held && !task.hasEnded) return held.reply();
    if (task.hasEnded) this.forget(task);
    const [reply, lostBytes = 0] = [task.reply(), this.#lostBytes.get(task)];
    this.#lostBytes.delete(task);
    return { ...reply, omitted: reply.omitted + lostBytes };
  }

  /** For a task that has ended, and that no shell is to tell of again. */
  forget(task: Task): void {
    this.#release(task.id);
    this.#resumed.delete(task);
    this.#discard(task.id);
  }

  /** Once all tasks have ended. */
  async close(): Promise<void> {
    this.#search = 'done';
    for (const id of this.#held.keys()) this.#release(id);
    for (const id of this.#files.keys()) this.#discard(id);
    this.#resumed.clear();
    await Promise.all(this.#removals);
  }

  /** None if the folder fails: lines must run all the same, and the next call tries again. */
  #snapshots(): Snapshot[] {
    try {
      const snapshots = this.#store.snapshots();
      this.#search = 'done';
      return snapshots;
    } catch (error) {
      const warning = `Earlier tasks cannot be listed: ${errorMessage(error)}`;
      if (this.#search === 'due') process.emitWarning(warning, { code: 'SPAWN_IN_JOB_DAMAGED' });
      this.#search = 'failed';
      return [];
    }
  }

  /** A note must not be able to name any other folder for removal. */
  #isLineFolder(path: string): boolean {
    return basename(path).startsWith(LINE_FOLDER) && isOwnFolder(path, this.#uid);
  }

  #given(folder: string): string {
    if (this.#uid !== undefined) chownSync(folder, this.#uid, -1);
    return folder;
  }

  /** Undefined, with a remark, if nothing was started: on a full disk the model must still be able to run `rm`. */
  #start(
    task: Task,
    { command, plan, side }: Pick<Start, 'command' | 'plan' | 'side'>,
    note: Note,
  ): Started | undefined {
    try {
      const started = this.#store.start({
        name: `task ${task.id}`,
        title: note.line.slice(0, LONGEST_TITLE),
        side,
        command,
        plan,
        leaseMs: this.#leaseMs,
        maxLogBytes: DEFAULT_LOG_BYTES,
        interactive: command.stdio[0] === 'pipe',
        note: JSON.stringify(note),
      });
      if (started) return started;
      throw new Error('another process holds its name');
    } catch (error) {
      task.transcript.remark([`This line will not outlive the host: ${errorMessage(error)}`]);
      return undefined;
    }
  }

  #hold(
    task: Task,
    { attachment, atRisk }: Started,
    note: Note,
    signal: AbortSignal | undefined,
  ): LineCollection {
    const held = new HeldTask(task, attachment, note);
    this.#keep(held);
    warnOfRisk(atRisk);
    if (signal) attachment.run.follow(signal);
    return held.collection;
  }

  #keep(held: HeldTask): void {
    const { id, ended } = held.task;
    this.#held.set(id, held);
    void ended.then(() => this.#release(id));
  }

  /** Lets go of the job of a task that has ended. Its files stay while there is room for them. */
  #release(id: number): void {
    const held = this.#held.get(id);
    if (!held) return;
    this.#held.delete(id);
    const { lostBytes, files } = held.release();
    this.#lostBytes.set(held.task, lostBytes);
    if (!files) return;
    this.#files.set(id, files);
    this.#filesBytes += files.bytes;
    for (const oldest of this.#files.keys()) {
      if (this.#filesBytes <= ALL_ENDED_BYTES) break;
      this.#discard(oldest);
    }
  }

  #discard(id: number): void {
    const files = this.#files.get(id);
    if (!files) return;
    this.#files.delete(id);
    this.#filesBytes -= files.bytes;
    const { name } = files.record;
    if (unlessThrown(() => this.#store.remove(name))) return;
    writeNote(files, { ...files.note, isSpent: true });
    this.#remove(name);
  }

  /** One that fails is tried again by the next shell. */
  #remove(name: string): void {
    const removal = removeFrom(this.#store, name)
      .catch(() => {})
      .finally(() => this.#removals.delete(removal));
    this.#removals.add(removal);
  }
}

/** If the line exited by itself and left background work, whose end the job's own report would tell in its place. */
function exitedReport({ events, record }: Snapshot, note: Note): JobReport | undefined {
  const messages = events.flatMap((event) => decode(event) ?? []);
  const first = messages.find(({ type }) => type === 'drained' || type === 'stop' || type === 'kill');
  const rootExit = messages.find((message) => message.type === 'root-exit')?.exit;
  const exit =
    note.exit ??
    (record.plan.leftovers === 'keep' && !note.wrapper && first?.type === 'drained' ? rootExit : undefined);
  return exit && keptAfter(exit);
}
