import { resolve } from 'node:path';
import { escapeLine } from '../output/escapes';
import { errorMessage, isSystemError } from '../support/errors';
import { Timer } from '../support/timer';
import type { DescriptorDialect, Dialect } from './dialects/dialect';
import { Launcher, type Order } from './launcher';
import { isFolder, type Settings } from './options';
import { Profile } from './profile';
import { lostFolder, type State } from './state';
import { cleanUp, type Task } from './task';
import type { RunOptions, Wrap, Wrapped } from './types';

/** What a POSIX shell can assign to. It keeps the others for itself. */
const ASSIGNABLE = /^(?!(_|PWD|SHLVL|E?[UG]ID|PPID|USERNAME|RANDOM|SECONDS|(BASH|SHELL)OPTS)$)[A-Za-z_]\w*$/;

type Reservation = ReturnType<NonNullable<Settings['registry']>['reserve']>;

/** Takes a task to its start: reads the profile, asks the wrapper, and gives the line its state. */
export class Starter {
  readonly #settings: Settings;
  readonly #dialect: Dialect;
  readonly #state: State;
  readonly #launcher: Launcher;
  #profile: Profile | undefined;
  /** The last line that has been given the state. */
  #lastStarted = 0;

  constructor(settings: Settings, dialect: Dialect, state: State) {
    this.#settings = settings;
    this.#dialect = dialect;
    this.#state = state;
    this.#launcher = new Launcher(settings, dialect);
  }

  /** At once, unless there is a profile to read or a wrapper to ask. Throws what is the caller's mistake. */
  start(
    task: Task,
    options: RunOptions,
    line: string,
    reservation: Reservation | undefined,
    keeping: Order['keeping'],
  ): void {
    const wrap = options.wrap === undefined ? this.#settings.wrap : options.wrap || undefined;
    const [named, unnamed] = this.#splitEnv(options.env);
    const order: Order = {
      id: task.id,
      line,
      pty: options.pty!,
      interactive: options.interactive === true,
      login: false,
      job: {},
      // Those of the spawn would act outside a sandbox.
      env: wrap ? {} : unnamed,
      keeping,
      isLate: () => task.wasRunning && this.#lastStarted > task.id,
    };
    if (wrap)
      task.transcript.remark(
        Object.keys(unnamed).map((name) => `${escapeLine(name)} cannot be set for one line in a sandbox`),
      );
    const launch = (wrapped?: Wrapped): void => {
      const cleanup = wrapped?.cleanup && (() => wrapped.cleanup!());
      try {
        if (!task.hasEnded) this.#launch(task, order, { ...options, env: named }, wrap, wrapped, cleanup);
        if (task.line) reservation?.attach(task.line.run.job, { role: 'command' });
      } finally {
        reservation?.cancel();
        if (cleanup && !task.line) void cleanUp(cleanup);
      }
    };
    const refuse = (error: unknown): void => {
      reservation?.cancel();
      task.refuse(`The line did not run: ${errorMessage(error)}`);
    };

    if (this.#settings.profile && !task.hasEnded)
      this.#profile ??= new Profile(this.#launcher, this.#state, this.#dialect as DescriptorDialect);
    if (wrap || this.#profile?.isRead === false) {
      void task.ended.then(() => reservation?.cancel());
      const ask = (): Promise<Wrapped> | undefined => {
        if (!wrap || task.hasEnded) return undefined;
        const timeoutMs = options.timeoutMs ?? this.#settings.job.timeoutMs;
        const giveUp = (): unknown =>
          task.isBackgrounded ||
          refuse(new Error(`its wrapper had not answered at the timeout of ${timeoutMs} ms`));
        const timer = timeoutMs ? new Timer(timeoutMs, giveUp).setReferenced(false) : undefined;
        return this.#launcher.wrap(wrap, order).finally(() => timer?.cancel());
      };
      return void Promise.resolve(this.#profile?.read).then(ask).then(launch).catch(refuse);
    }
    try {
      launch();
    } catch (error) {
      refuse(error);
      if (!isSystemError(error)) throw error;
    }
  }

  /** Ends what the profile has started. The lines' files are removed once `tasksEnded`. */
  async close(tasksEnded: Promise<unknown>): Promise<void> {
    await Promise.all([this.#profile?.close(), tasksEnded]);
    await this.#launcher.close().catch(() => {});
  }

  #launch(
    task: Task,
    order: Order,
    options: RunOptions,
    wrap: Wrap | undefined,
    wrapped: Wrapped | undefined,
    cleanup: (() => unknown) | undefined,
  ): void {
    const isolated = wrap !== this.#settings.wrap;
    const cwd = options.cwd === undefined ? undefined : resolve(this.#state.cwd, options.cwd);
    task.transcript.remark(this.#profile?.remarks.splice(0) ?? []);
    // A sandbox may have folders that the host cannot see.
    const obstacle = wrap
      ? undefined
      : cwd === undefined
        ? this.#state.checkFolder(!isolated)
        : isFolder(cwd)
          ? undefined
          : lostFolder(cwd);
    if (obstacle) return task.refuse(obstacle);
    // A wrapper may set other variables each time.
    const startsLike = wrap || Object.keys(order.env).length > 0 ? undefined : order.pty ? 'pty' : 'pipes';
    const turn = this.#state.begin(task.id, { cwd, env: options.env, isolated, startsLike });
    const timeoutMs = task.isBackgrounded ? 0 : (options.timeoutMs ?? this.#settings.job.timeoutMs);
    this.#lastStarted = Math.max(this.#lastStarted, task.id);
    task.attach(this.#launcher.start({ ...order, job: { timeoutMs } }, turn, wrapped), cleanup);
  }

  /** A line's own variables: those that its shell can set, and the others. */
  #splitEnv(env: NodeJS.ProcessEnv = {}): [NodeJS.ProcessEnv, NodeJS.ProcessEnv] {
    if (this.#dialect.transport === 'files') return [env, {}];
    const having = (isAssignable: boolean): NodeJS.ProcessEnv =>
      Object.fromEntries(Object.entries(env).filter(([name]) => ASSIGNABLE.test(name) === isAssignable));
    return [having(true), having(false)];
  }
}
