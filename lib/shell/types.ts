import type { CommandRegistry } from '../framing/registry';
import type { JobOptions, Member } from '../job/types';

export interface ShellOptions {
  /** Where the first line starts. Default: the host's folder. */
  cwd?: string | undefined;
  /** The whole environment of the first line. Default: the host's. */
  env?: NodeJS.ProcessEnv | undefined;
  /** A name or a path. Default: bash, or else sh. On Windows Git Bash, or else PowerShell, or else cmd. */
  shell?: string | undefined;
  /** Starts from the user's login shell: its variables, functions and aliases. Default false. */
  profile?: boolean | undefined;
  /** Puts each line's shell into a sandbox. */
  wrap?: Wrap | undefined;
  /** What an earlier shell's `save()` has given. */
  restore?: ShellState | undefined;
  /** Tasks outlive the host for `leaseMs` (default 10 minutes), and the next shell on `dir` takes them over. */
  durable?: { dir: string; leaseMs?: number | undefined } | undefined;
  /** For the job of every line. */
  job?: ShellJobOptions | undefined;
  /** The most characters of output in one reply or event. Default 30,000. */
  maxOutput?: number | undefined;
  /** Where the logs of cut output go, and stay. Default: a temporary folder, which `close` removes. */
  logDir?: string | undefined;
  /** A `ProcessRegistry`, which counts each task while something of it runs, and ends it at its shutdown. */
  processRegistry?: CommandRegistry | undefined;
}

/** A job's options, without those that the shell sets. */
export interface ShellJobOptions extends JobOptions {
  cwd?: undefined;
  env?: undefined;
  shell?: undefined;
  stdio?: undefined;
  argv0?: undefined;
  terminal?: undefined;
  /** Default `'keep'`. */
  leftovers?: Exclude<JobOptions['leftovers'], 'release'>;
}

/** The command that starts a line's shell. Nothing in it but `line` depends on what earlier lines have done. */
export interface WrapCommand {
  file: string;
  args: string[];
  /** `file` and `args` quoted for `sh -c`, for a wrapper that takes one string. */
  quoted: string;
  /** The shell's first folder and environment. The current ones are applied inside. */
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** To decide by. The shell gets it on descriptor 3, which the wrapper must leave open. */
  line: string;
}

/** The command to run in its place. */
export interface Wrapped {
  file: string;
  args: string[];
  cwd?: string | undefined;
  env?: NodeJS.ProcessEnv | undefined;
  /** Called once, when nothing of the task runs any more. */
  cleanup?(): unknown;
}

/** Called once for each line. If it fails, the line does not run. */
export type Wrap = (command: WrapCommand) => Wrapped | Promise<Wrapped>;

/** Plain JSON, for `restore`. It holds the values of variables, which can be secrets. Its other fields are private. */
export interface ShellState {
  readonly version: number;
}

export interface Wait {
  /** Default 120 s for `run`, and otherwise 1 s. */
  waitMs?: number | undefined;
  /**
   * Ends the wait once the output since the last reply has this, colours aside, or once the task listens on this port.
   * It also waits for background work.
   */
  until?: string | RegExp | { port: number | 'any' } | undefined;
  /** Ends the wait. In `run` it also stops the task. */
  signal?: AbortSignal | undefined;
}

export interface RunOptions extends Wait {
  /** Stops the line after this long. Default: `job.timeoutMs`, or never. */
  timeoutMs?: number | undefined;
  /** Runs the line on a terminal, which `write` types on. */
  pty?: boolean | undefined;
  /** Keeps stdin open for `write`. */
  interactive?: boolean | undefined;
  /** The folder of this line alone. A relative one starts from the shell's. */
  cwd?: string | undefined;
  /** Variables for this line alone, laid over the shell's. `undefined` removes one. */
  env?: NodeJS.ProcessEnv | undefined;
  /** In place of the shell's own. The line then sees nothing of what others have set, and changes no state. */
  wrap?: Wrap | false | undefined;
}

/** A background process that has exited. */
export interface Finished {
  pid: number;
  name: string;
  exitCode: number | null;
  signalCode: string | null;
}

export interface TaskStatus {
  id: number;
  line: string;
  /** `'input'`: it is idle, and waits to read its stdin or terminal, or seems to where the system does not say. */
  state: 'exited' | 'running' | 'input';
  /** Both are null until the line has exited, and for one that did not start. */
  exitCode: number | null;
  signalCode: string | null;
  /** As `Date.now()`. */
  startedAt: number;
  /** Until the line's exit, or until now. */
  durationMs: number;
  /** Where all of the task's output is, once any was left out. */
  logFile?: string;
  /** What still runs after the line has exited. */
  background: Member[];
  /** Background work that has exited, where its status could be seen. */
  finished: Finished[];
  /** The TCP ports that the task listens on, where the system tells. */
  ports: number[];
}

export interface Reply extends TaskStatus {
  /** Since the last reply, as a screen would show it. The shell's own remarks are lines in square brackets. */
  output: string;
  /** The characters that were left out of the middle, and the bytes of binary data. */
  omitted: number;
}

export interface OutputEvent {
  id: number;
  /** Finished lines, to be appended. */
  text: string;
  /** The unfinished line or screen, which replaces the last `current`. */
  current: string;
}

/** Each event's argument. */
export interface ShellEvents {
  /** Before anything else of that task. */
  start: { id: number; line: string };
  /** At most 20 a second for a task. */
  output: OutputEvent;
  /** The line has exited, and again for each entry that joins `finished`. */
  exit: TaskStatus;
  /** Nothing of the task runs. */
  end: TaskStatus;
}

/** Runs an agent's command lines, each as a task in a job of its own, and gives what one shell would give for them. */
export interface Shell extends AsyncDisposable {
  /** Where the next line starts. */
  readonly cwd: string;
  /** The exported variables that the next line starts with. */
  readonly env: Readonly<NodeJS.ProcessEnv>;
  /** For a model: what this shell is, what carries over, and how to read its replies. */
  readonly description: string;
  run(line: string, options?: RunOptions): Promise<Reply>;
  read(id: number, options?: Wait): Promise<Reply>;
  /** Types `keys`, and then waits as `read` does. `'\x03'` interrupts, and `'\x04'` ends the input. */
  write(id: number, keys: string, options?: Wait): Promise<Reply>;
  /** The task's `run` answers now. Its timeout and abort signal lapse. */
  background(id: number): void;
  /** Ends all that the task has started. */
  stop(id: number): Promise<Reply>;
  /** Those with something still running. */
  tasks(): TaskStatus[];
  /** The state, for the option `restore`. */
  save(): ShellState;
  /** Stops every task, and refuses more. Rejects with `ERR_CLEANUP_UNCONFIRMED` if something may still run. */
  close(): Promise<void>;
  on<Name extends keyof ShellEvents>(name: Name, listener: (event: ShellEvents[Name]) => unknown): this;
  once<Name extends keyof ShellEvents>(name: Name, listener: (event: ShellEvents[Name]) => unknown): this;
  off<Name extends keyof ShellEvents>(name: Name, listener: (event: ShellEvents[Name]) => unknown): this;
}
