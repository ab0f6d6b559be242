import type { ChildProcess, SerializationType } from 'node:child_process';
import type { Stream } from 'node:stream';
import { systemError } from '../support/errors';
import { integer } from '../support/validate';

export interface PtySize {
  readonly columns: number;
  readonly rows: number;
}

/** Windows keeps each in a signed 16-bit number. */
const MOST_CELLS = 32_767;

export function ptySize(columns: unknown, rows: unknown, prefix = ''): PtySize {
  return {
    columns: integer(`${prefix}columns`, columns, 1, MOST_CELLS),
    rows: integer(`${prefix}rows`, rows, 1, MOST_CELLS),
  };
}

/** One descriptor of the root. A number is a descriptor of the host. */
export type StdioEntry = 'pipe' | 'overlapped' | 'ignore' | 'ipc' | number | Stream;

/** What to start, checked and with `shell` already applied. */
export interface Command {
  readonly file: string;
  readonly argv0: string;
  readonly args: readonly string[];
  readonly cwd: string | undefined;
  /** For a command that starts at once, this may be `process.env` itself. */
  readonly env: Readonly<Record<string, string>>;
  /** Three entries or more. */
  readonly stdio: readonly StdioEntry[];
  /** Stderr's pipe is to be stdout's. A mechanism that cannot do that makes two. */
  readonly mergeStderr: boolean;
  readonly uid: number | undefined;
  readonly gid: number | undefined;
  readonly oomScoreAdj?: number | undefined;
  readonly serialization: SerializationType;
  readonly realPipes: boolean;
  /** With `realPipes`: much is to be written to stdin, which gets a larger pipe. */
  readonly bulkInput?: boolean | undefined;
  /** The launch is to give `unreadInput`, where it can. */
  readonly watchesInput?: boolean | undefined;
  readonly terminal: boolean;
  /** A pty takes the place of the first three pipes. It goes with `session`. */
  readonly pty: PtySize | undefined;
  /** With `terminal`: its modes are put back if the job is cut short. */
  readonly restoresTerminal: boolean;
  readonly windowsVerbatimArguments: boolean;
  readonly windowsHide: boolean;
  readonly allowBreakaway: boolean;
  /** The root leads a session of its own, and not only a group. On Windows it gets no console. Not with `terminal`. */
  readonly session: boolean;
  /** Under a keeper: the root also gets the host's descriptors that are not close-on-exec. */
  readonly inheritsDescriptors: boolean;
  /** Without a keeper: the caller starts the root, and the job takes it over. Throws if it does not start. */
  readonly startRoot: (() => ChildProcess) | undefined;
  /** Under a keeper: the caller starts it, with `stdio` and then `socket` as its descriptors, and reaps it. After ENOENT it is asked again. */
  readonly startKeeper?: ((file: string, env: string[], socket: number) => StartedKeeper) | undefined;
  /** In a Job Object: the caller starts the carrier, with every pipe of `stdio`, and returns its pid. */
  readonly startCarrier?: ((file: string, args: string[], cwd: string) => number) | undefined;
  /** Under a keeper: these take the place of the texts, with one character for each byte. */
  readonly bytes?: Words | undefined;
  /** In a Job Object: the host's ends of the pipes are to be descriptors, and not streams. */
  readonly barePipes: boolean;
}

export type Words = Pick<Command, 'file' | 'argv0' | 'args' | 'env'>;

/** A keeper that is the runtime's child. `pid` is absent if it did not start. */
export interface StartedKeeper {
  readonly pid: number | undefined;
  kill(signal: number): unknown;
  setReferenced(referenced: boolean): void;
}

export function isPipe(entry: StdioEntry | undefined): boolean {
  return entry === 'pipe' || entry === 'overlapped';
}

/** The error that Node gives for a spawn that failed with this libuv errno. */
export function spawnError(command: Command, errno: number): NodeJS.ErrnoException {
  const error = systemError(errno, `spawn ${command.file}`);
  return Object.assign(error, { path: command.file, spawnargs: [...command.args] });
}

/** The command with only the pipes that have to be made: under `mergeStderr`, stderr needs none. */
export function withDistinctPipes(command: Command): Command {
  return command.mergeStderr ? { ...command, stdio: command.stdio.with(2, 'ignore') } : command;
}

/** For a root that `child_process` does not start: with what tells a Node program about its channel. */
export function rootEnvironment({ env, stdio, serialization }: Command): Command['env'] {
  const fd = stdio.indexOf('ipc');
  return fd < 0 ? env : { ...env, NODE_CHANNEL_FD: `${fd}`, NODE_CHANNEL_SERIALIZATION_MODE: serialization };
}
