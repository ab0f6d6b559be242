import { mkdirSync } from '../node-internals/fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { unconfirmedError } from '../framing/stdio-server';
import { toCommand, toPlan } from '../job/options';
import type { JobOptions } from '../job/types';
import { codedError, errorMessage, invalid, isSystemError } from '../support/errors';
import { merged } from '../support/read-options';
import { WINDOWS } from '../support/runtime';
import { integer, text } from '../support/validate';
import { chooseDialect } from './dialects';
import type { Dialect } from './dialects/dialect';
import { PrivateFolder } from './folder';
import { Log } from './log';
import { toRunPlan, toSettings, toWaitPlan, type Settings } from './options';
import { State } from './state';
import { Task } from './task';
import type { Reply, RunOptions, Shell, ShellOptions, TaskStatus, Wait } from './types';
import { waitFor } from './wait';

/** How many tasks that have ended are remembered. */
const MOST_ENDED = 1000;
/** Wide enough that tables are not cut to fit. */
const PTY_SIZE = { columns: 120, rows: 40 };

/** An agent's shell tool. Nothing is started until the first line. */
export function createShell(options: ShellOptions = {}): Shell {
  return new JobShell(toSettings(options));
}

class JobShell implements Shell {
  readonly #settings: Settings;
  readonly #dialect: Dialect;
  readonly #state: State;
  readonly #logs = new PrivateFolder([tmpdir()]);
  /** Those that run, or have output that nobody has read. */
  readonly #tasks = new Map<number, Task>();
  /** Those that have ended, oldest first, with their status once they have been read to the end. */
  readonly #ended = new Map<number, TaskStatus | undefined>();
  #lastId = 0;
  #closing: Promise<void> | undefined;

  constructor(settings: Settings) {
    this.#settings = settings;
    this.#dialect = chooseDialect(settings.shell, settings.env);
    this.#state = new State(settings, this.#dialect);
  }

  get cwd(): string {
    return this.#state.cwd;
  }

  async run(line: string, given: RunOptions = {}): Promise<Reply> {
    text('line', line);
    const options = toRunPlan(given);
    this.#assertOpen();
    const id = ++this.#lastId;
    const { signal } = options;
    const obstacle = signal?.aborted ? 'The line did not run: it was aborted' : this.#state.leaveLostFolder();
    const task = obstacle ?? this.#start(id, line, options);
    if (typeof task === 'string') {
      this.#remember(id, neverRan(id));
      return { ...neverRan(id), output: `[${task}]\n`, omitted: 0 };
    }
    await waitFor(task, options, options.until !== undefined);
    if (signal?.aborted) {
      task.run.stop('abort');
      await task.stop();
    }
    if (!task.exit) task.run.setReferenced(false);
    return this.#reply(task);
  }

  read(id: number, options: Wait = {}): Promise<Reply> {
    return this.#attend(id, options, () => {});
  }

  async write(id: number, keys: string, options: Wait = {}): Promise<Reply> {
    if (typeof keys !== 'string') throw invalid('keys', 'a string', keys);
    return this.#attend(id, options, (task) => task.type(keys));
  }

  async stop(id: number): Promise<Reply> {
    const task = this.#find(id);
    if (!(task instanceof Task)) return task;
    await task.stop();
    return this.#reply(task);
  }

  tasks(): TaskStatus[] {
    return [...this.#tasks.values()].filter((task) => !task.hasEnded).map((task) => task.status());
  }

  close(): Promise<void> {
    return (this.#closing ??= this.#close());
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** Returns why, if the system has no room for the line. */
  #start(id: number, line: string, { pty, interactive, timeoutMs }: RunOptions): Task | string {
    const { job, registry, maxOutput } = this.#settings;
    const { cwd, env } = this.#state;
    const onPty = pty ?? Boolean(job.pty);
    const reservation = registry?.reserve();
    const handover = this.#state.begin(id, onPty);
    try {
      const { file, args, verbatim } = this.#dialect.invoke(line, handover, onPty);
      const options = merged<JobOptions>(job, {
        cwd,
        // With PWD the shell keeps the name by which a linked folder was entered.
        env: WINDOWS ? env : { ...env, PWD: cwd },
        // Some programs, such as rg, read a pipe on stdin in place of their files, even an empty one.
        stdio: [onPty || interactive ? 'pipe' : 'ignore', 'pipe', 'pipe'],
        pty: onPty && { ...PTY_SIZE, ...(typeof job.pty === 'object' && job.pty) },
        realPipes: job.realPipes ?? true,
        timeoutMs: timeoutMs ?? job.timeoutMs,
        windowsVerbatimArguments: verbatim,
      });
      const command = { ...toCommand(file, args, options), mergeStderr: !onPty };
      const task = new Task(
        id,
        command,
        toPlan(options),
        handover,
        new Log(() => this.#logPath(id)),
        maxOutput,
      );
      this.#tasks.set(id, task);
      void task.ended.then(() => this.#remember(id, this.#ended.get(id)));
      reservation?.attach(task.run.job, { role: 'command' });
      return task;
    } catch (error) {
      handover.finish(false);
      if (!isSystemError(error)) throw error;
      return `The line did not run: ${errorMessage(error)}`;
    } finally {
      reservation?.cancel();
    }
  }

  async #attend(id: number, given: Wait, act: (task: Task) => void): Promise<Reply> {
    const options = toWaitPlan(given);
    const task = this.#find(id);
    if (!(task instanceof Task)) return task;
    act(task);
    await waitFor(task, options, options.until !== undefined || (!!task.exit && given.waitMs !== undefined));
    return this.#reply(task);
  }

  /** A task that has nothing more to tell has its reply already. */
  #find(id: number): Task | Reply {
    this.#assertOpen();
    const status = this.#ended.get(integer('id', id, 1));
    const found = status ? { ...status, output: '', omitted: 0 } : this.#tasks.get(id);
    if (!found) throw codedError('ERR_NO_SUCH_TASK', `This shell has no task ${id}`);
    return found;
  }

  #reply(task: Task): Reply {
    const reply = task.reply();
    if (task.hasEnded) {
      this.#tasks.delete(task.id);
      this.#remember(task.id, task.status());
    }
    return reply;
  }

  #remember(id: number, status: TaskStatus | undefined): void {
    if (this.#ended.set(id, status).size <= MOST_ENDED) return;
    const [oldest] = this.#ended.keys();
    this.#ended.delete(oldest!);
    this.#tasks.get(oldest!)?.discard();
    this.#tasks.delete(oldest!);
  }

  #logPath(id: number): string {
    const { logDir } = this.#settings;
    if (logDir === undefined) return join(this.#logs.ensure(), `${id}.log`);
    mkdirSync(logDir, { recursive: true, mode: 0o700 });
    // Other shells may share the folder.
    return join(logDir, `${id}-${crypto.randomUUID().slice(0, 8)}.log`);
  }

  #assertOpen(): void {
    if (this.#closing) throw codedError('ERR_SHELL_CLOSED', 'The shell has been closed');
  }

  async #close(): Promise<void> {
    const tasks = [...this.#tasks.values()];
    const reports = await Promise.all(tasks.map((task) => task.stop()));
    for (const task of tasks) task.discard();
    this.#tasks.clear();
    this.#state.close();
    this.#logs.remove();
    const doubtful = reports.findIndex(({ cleanup }) => cleanup === 'unconfirmed');
    if (doubtful >= 0) throw unconfirmedError(tasks[doubtful]!.run.job, reports[doubtful]!);
  }
}

function neverRan(id: number): TaskStatus {
  return { id, state: 'exited', exitCode: null, signalCode: null, background: [], ports: [] };
}
