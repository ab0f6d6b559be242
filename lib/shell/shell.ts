import { loadAhead } from '../backends/select';
import { codedError, invalid, unlessThrown } from '../support/errors';
import { nextTurn } from '../support/timer';
import { integer, text } from '../support/validate';
import { portsOf } from './activity';
import { describeShell } from './describe';
import { chooseDialect } from './dialects';
import type { Dialect } from './dialects/dialect';
import type { DurableTasks } from './durable';
import { Events } from './events';
import { Log, Logs } from './log';
import { toRunPlan, toSettings, toWaitPlan, type Settings } from './options';
import { Starter } from './starter';
import { State } from './state';
import { Task, type TaskSetup } from './task';
import type {
  Reply,
  RunOptions,
  Shell,
  ShellEvents,
  ShellOptions,
  ShellState,
  TaskStatus,
  Wait,
} from './types';
import { waitFor } from './wait';

/** How many tasks that have ended are remembered. */
const MOST_ENDED = 1000;

type Listener<Name extends keyof ShellEvents> = (event: ShellEvents[Name]) => unknown;

/** An agent's shell tool. Nothing is started until the first line. */
export function createShell(options: ShellOptions = {}): Shell {
  return new JobShell(toSettings(options));
}

class JobShell implements Shell {
  readonly #settings: Settings;
  readonly #dialect: Dialect;
  readonly #state: State;
  readonly #starter: Starter;
  readonly #logs: Logs;
  readonly #events = new Events();
  readonly #running = new Map<number, Task>();
  /** Oldest first. */
  readonly #ended = new Map<number, Task>();
  readonly #durable: DurableTasks | undefined;
  #closing: Promise<void> | undefined;

  constructor(settings: Settings) {
    loadAhead(settings.job.mechanism);
    this.#settings = settings;
    this.#dialect = chooseDialect(settings);
    if (settings.profile) this.#requireDescriptor('profile');
    if (settings.wrap) this.#requireDescriptor('wrap');
    this.#state = new State(settings, this.#dialect);
    this.#starter = new Starter(settings, this.#dialect, this.#state);
    this.#logs = new Logs(settings);
    if (!settings.durable) return;
    this.#durable = new (require('./durable') as typeof import('./durable')).DurableTasks(
      settings.durable,
      settings,
    );
    this.#state.lastId = Math.max(this.#state.lastId, this.#durable.lastId);
    // After the caller has added its listeners.
    nextTurn(() => unlessThrown(() => this.#resume()));
  }

  get cwd(): string {
    return this.#state.cwd;
  }

  get env(): Readonly<NodeJS.ProcessEnv> {
    return this.#state.env;
  }

  get description(): string {
    return describeShell(this.#dialect, this.#settings);
  }

  async run(line: string, given: RunOptions = {}): Promise<Reply> {
    text('line', line);
    const options = toRunPlan(given);
    if (options.wrap) this.#requireDescriptor('wrap');
    this.#assertOpen();
    const { job, registry } = this.#settings;
    const { signal, until } = options;
    const reservation = registry?.reserve();
    const id = this.#durable?.takeId(this.#state.lastId) ?? this.#state.lastId + 1;
    const pty = options.pty ?? Boolean(job.pty);
    const takesInput = pty || options.interactive === true;
    const task = this.#add({ id, text: line, startedAt: Date.now(), pty, takesInput });
    if (signal?.aborted) void task.stop('abort');
    this.#starter.start(task, { ...options, pty }, line, reservation, this.#durable?.keeping(task, line));

    await waitFor(task, options, {
      pastExit: until !== undefined,
      patient: until !== undefined,
      isFirst: true,
    });
    if (signal?.aborted && !task.isBackgrounded) await task.stop('abort');
    return this.#reply(task);
  }

  async read(id: number, given: Wait = {}): Promise<Reply> {
    return this.#attend(id, given, undefined);
  }

  async write(id: number, keys: string, given: Wait = {}): Promise<Reply> {
    if (typeof keys !== 'string') throw invalid('keys', 'a string', keys);
    return this.#attend(id, given, keys);
  }

  background(id: number): void {
    this.#find(id).background();
  }

  async stop(id: number): Promise<Reply> {
    const task = this.#find(id);
    await task.stop();
    return this.#reply(task);
  }

  tasks(): TaskStatus[] {
    this.#resume();
    const running = [...this.#running.values()].filter((task) => !task.hasEnded);
    const tasks = [...new Set([...(this.#durable?.resumed ?? []), ...running])];
    const ports = portsOf(tasks.map((task) => () => task.members()));
    return tasks.map((task, index) => task.status(ports[index]));
  }

  save(): ShellState {
    return this.#state.save();
  }

  on<Name extends keyof ShellEvents>(name: Name, listener: Listener<Name>): this {
    this.#events.on(name, listener);
    return this;
  }

  once<Name extends keyof ShellEvents>(name: Name, listener: Listener<Name>): this {
    this.#events.once(name, listener);
    return this;
  }

  off<Name extends keyof ShellEvents>(name: Name, listener: Listener<Name>): this {
    this.#events.off(name, listener);
    return this;
  }

  close(): Promise<void> {
    return (this.#closing ??= this.#close());
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #add(setup: Omit<TaskSetup, 'log' | 'maxOutput' | 'events'>): Task {
    const [{ id, text: line }, { maxOutput }] = [setup, this.#settings];
    const task = new Task({ ...setup, log: new Log(this.#logs, id), maxOutput, events: this.#events });
    this.#state.lastId = Math.max(this.#state.lastId, id);
    this.#running.set(task.id, task);
    void task.ended.then(() => {
      this.#running.delete(task.id);
      if (this.#ended.set(task.id, task).size <= MOST_ENDED) return;
      const oldest = this.#ended.values().next().value!;
      this.#ended.delete(oldest.id);
      this.#durable?.forget(oldest);
    });
    this.#events.tell('start', () => ({ id, line }));
    return task;
  }

  #resume(): void {
    for (const each of this.#durable?.takeEarlier() ?? []) this.#durable!.adopt(this.#add(each.setup), each);
  }

  #reply(task: Task): Reply {
    return this.#durable ? this.#durable.reply(task) : task.reply();
  }

  async #attend(id: number, given: Wait, keys: string | undefined): Promise<Reply> {
    const options = toWaitPlan(given);
    const task = this.#find(id);
    if (this.#durable) await this.#durable.caughtUp(task);
    const [hasUntil, hasTime] = [options.until !== undefined, given.waitMs !== undefined];
    const pastExit = hasUntil || (task.exit !== undefined && (hasTime || keys?.includes('\x03') === true));
    if (keys !== undefined) task.type(keys);
    await waitFor(task, options, {
      pastExit,
      patient: hasUntil || (hasTime && keys === undefined),
      isFirst: false,
    });
    return this.#reply(task);
  }

  #find(id: number): Task {
    this.#assertOpen();
    const task = this.#running.get(integer('id', id, 1)) ?? this.#ended.get(id);
    if (task) return task;
    const why = id <= this.#state.lastId ? ' any more: it has ended' : '';
    throw codedError('ERR_NO_SUCH_TASK', `This shell has no task ${id}${why}`);
  }

  #requireDescriptor(option: string): void {
    if (this.#dialect.transport !== 'descriptor')
      throw codedError('ENOTSUP', `${option} needs bash, zsh or sh, on Linux or macOS`);
  }

  #assertOpen(): void {
    if (this.#closing) throw codedError('ERR_SHELL_CLOSED', 'The shell has been closed');
    this.#resume();
  }

  async #close(): Promise<void> {
    this.#resume();
    const tasks = [...this.#running.values()];
    await this.#starter.close(Promise.all(tasks.map((task) => task.stop())));
    this.#ended.clear();
    await Promise.allSettled([this.#logs.close(), this.#durable?.close()]);
    const doubt = tasks.find((task) => task.doubt)?.doubt;
    if (doubt) throw doubt;
  }
}
