import type { Command } from '../backends/command';
import { collect } from '../exec/collect';
import { childEnvironment } from '../framing/layered-environment';
import { toCommand, toPlan, type JobPlan } from '../job/options';
import { TemporaryFolder } from '../job/temporary-folder';
import type { JobOptions } from '../job/types';
import { invalid } from '../support/errors';
import { merged } from '../support/read-options';
import { WINDOWS } from '../support/runtime';
import { record, text, texts } from '../support/validate';
import { terminalName } from './activity';
import { isText, toText } from './bytes';
import { FileChannel, SocketChannel } from './channel';
import type { LineCollection } from './collection';
import type { DescriptorDialect, Dialect, FileDialect, Invocation, Shape } from './dialects/dialect';
import { quote } from './dialects/posix/words';
import { Leader, type Wrapper } from './leader';
import { Line } from './line';
import type { Settings } from './options';
import type { Turn } from './state';
import type { Wrap, Wrapped } from './types';

/** Wide enough that tables are not cut to fit. */
const PTY_SIZE = { columns: 120, rows: 40 };
/** A helper that takes longer is kept as background work, which costs the model one more read. */
const HELPER_MS = 2000;

/** How a line is made to outlive the host. */
export interface Keeping {
  /** The folder for its files. */
  ensure(): string;
  /** Undefined if it has to be an ordinary job after all. `side` is the host's end of the channel to a leader. */
  collect(command: Command, plan: JobPlan, side: number | undefined): LineCollection | undefined;
  noteWrapper(wrapper: Wrapper): void;
  /** The line no longer needs the host in order to run. */
  readonly noteSent: () => void;
}

/** A line, and how it is to run. */
export interface Order {
  readonly id: number;
  readonly line: string;
  readonly pty: boolean;
  readonly interactive: boolean;
  /** It reads the user's profile. */
  readonly login: boolean;
  /** Laid over the shell's options for a job. */
  readonly job: JobOptions;
  /** Variables that only the spawn can set, since a shell has no way to name them. */
  readonly env: NodeJS.ProcessEnv;
  readonly keeping?: Keeping | undefined;
  isLate(): boolean;
}

/** Starts the job of a line. */
export class Launcher {
  readonly #settings: Settings;
  readonly #dialect: Dialect;
  readonly #folder: TemporaryFolder;

  constructor(settings: Settings, dialect: Dialect) {
    this.#settings = settings;
    this.#dialect = dialect;
    this.#folder = new TemporaryFolder('shell', settings.job.mechanism, settings.job.uid);
  }

  /** Asks for the command to run. What a wrapper is told does not depend on the state, which sandboxed lines control. */
  async wrap(wrap: Wrap, order: Order): Promise<Wrapped> {
    const { file, args } = (this.#dialect as DescriptorDialect).command(this.#shapeOf(order, true));
    const { cwd, env: all } = this.#settings;
    const env = Object.fromEntries(
      Object.entries({ ...all, PWD: cwd }).filter(([, value]) => value !== undefined),
    );
    const quoted = [file, ...args].map(quote).join(' ');
    const wrapped = record(
      "wrap's result",
      await wrap({ file, args: [...args], quoted, cwd, env, line: order.line }),
    );
    const cleanup = (wrapped as { cleanup?: unknown }).cleanup;
    if (cleanup !== undefined && typeof cleanup !== 'function')
      throw invalid("wrap's cleanup", 'a function', cleanup);
    return wrapped;
  }

  /** Throws if the system has no room for the line, or `wrapped` is no command. */
  start(order: Order, turn: Turn, wrapped?: Wrapped): Line {
    const dialect = this.#dialect;
    return dialect.transport === 'files'
      ? this.#withFiles(dialect, order, turn)
      : this.#withSocket(dialect, order, turn, wrapped);
  }

  close(): Promise<void> {
    return this.#folder.remove();
  }

  #shapeOf({ pty, interactive, login }: Order, isWrapped: boolean, direct = false): Shape {
    const stays = isWrapped || (pty && process.platform === 'darwin');
    const leaderMs = stays ? toPlan(this.#settings.job).graceMs : undefined;
    return { pty, hasInput: pty || interactive, direct, leaderMs, login };
  }

  #withFiles(dialect: FileDialect, order: Order, turn: Turn): Line {
    const channel = new FileChannel(order.keeping ?? this.#folder, order.id, dialect.terminator);
    try {
      const invocation = dialect.invoke(
        { ...turn, line: order.line },
        channel,
        order.pty || order.interactive,
      );
      const collection = this.#collect(order, invocation, toText(turn.cwd), this.#settings.env, []);
      order.keeping?.noteSent();
      return new Line(collection, { channel, turn, leader: undefined, isLate: () => order.isLate() });
    } catch (error) {
      channel.close();
      throw error;
    }
  }

  #withSocket(dialect: DescriptorDialect, order: Order, turn: Turn, wrapped: Wrapped | undefined): Line {
    const channel = new SocketChannel();
    try {
      const shape = this.#shapeOf(order, wrapped !== undefined, typeof channel.slot === 'number');
      const command = dialect.command(shape);
      const { cwd: first, env } = this.#settings;
      const cwdIsText = isText(turn.cwd);
      const slots = [command.readsStdin ? channel.slot : undefined, channel.slot] as const;
      const side = shape.leaderMs === undefined ? undefined : channel.ownEnd;
      const collection = wrapped
        ? this.#collect(order, commandOf(wrapped), wrapped.cwd ?? first, wrapped.env ?? env, slots, side)
        : this.#collect(order, command, cwdIsText ? toText(turn.cwd) : '/', env, slots, side);
      const { run } = collection;
      channel.connect(run);

      // GnuPG asks for a passphrase on the terminal that this names. A sandbox has other names for it.
      const tty = order.pty && !wrapped ? terminalName(collection) : undefined;
      const changes = tty
        ? new Map([[dialect.keyOf('GPG_TTY'), dialect.exporting('GPG_TTY', tty)], ...turn.changes])
        : turn.changes;
      const script = dialect.script(
        { ...turn, changes, line: order.line },
        shape,
        wrapped !== undefined || !cwdIsText,
      );
      const onSent = order.keeping?.noteSent;
      const leader = shape.leaderMs === undefined ? undefined : new Leader(run, channel, script, onSent);
      if (leader) leader.onGreeted = (wrapper) => order.keeping?.noteWrapper(wrapper);
      if (leader) channel.write(command.opening);
      else channel.write(command.opening + script, onSent);
      return new Line(collection, { channel, turn, leader, isLate: () => order.isLate() });
    } catch (error) {
      channel.close();
      throw error;
    }
  }

  #collect(
    order: Order,
    { file, args, argv0, verbatim, env: changed }: Invocation,
    cwd: string,
    env: NodeJS.ProcessEnv,
    [stdin, ...extra]: readonly (number | 'pipe' | undefined)[],
    side?: number,
  ): LineCollection {
    const { job } = this.#settings;
    const { pty, interactive } = order;
    const options = merged<JobOptions>(job, order.job, {
      cwd,
      argv0,
      // With PWD the shell keeps the name by which a linked folder was entered.
      env: WINDOWS
        ? childEnvironment(env, changed ?? {}, [])
        : { ...env, ...changed, ...order.env, PWD: cwd },
      // Some programs, such as rg, read a pipe on stdin in place of their files, even an empty one.
      stdio: [stdin ?? (pty || interactive ? 'pipe' : 'ignore'), 'pipe', 'pipe', ...extra],
      pty: pty && { ...PTY_SIZE, ...(typeof job.pty === 'object' && job.pty) },
      realPipes: job.realPipes ?? true,
      windowsVerbatimArguments: verbatim,
    });
    const plan = toPlan(options);
    const helperMs = plan.leftovers === 'keep' ? Math.min(plan.helperMs, HELPER_MS) : plan.helperMs;
    const command = { ...toCommand(file, args, options), mergeStderr: !pty };
    const whole = { ...plan, helperMs, tellsExits: true };
    return order.keeping?.collect(command, whole, side) ?? collect(command, whole, { interactive: true });
  }
}

function commandOf({ file, args }: Wrapped): Invocation {
  return { file: text("wrap's file", file), args: texts("wrap's args", args) };
}
