import type { CommandRegistry } from '../framing/registry';
import type { JobOptions, Member } from '../job/types';

export interface ShellOptions {
  /** Where the first line starts. Default: the host's folder. */
  cwd?: string | undefined;
  /** The whole environment of the first line. Default: the host's. */
  env?: NodeJS.ProcessEnv | undefined;
  /** A name or a path. Default: bash, or else sh. On Windows Git Bash, or else PowerShell, or else cmd. */
  shell?: string | undefined;
  /** For the job of every line. */
  job?: JobOptions | undefined;
  /** The most characters of output in one reply. Default 30,000. */
  maxOutput?: number | undefined;
  /** Where the logs of cut output go, and stay. Default: a temporary folder, which `close` removes. */
  logDir?: string | undefined;
  /** A `ProcessRegistry`, which counts each task while something of it runs, and ends it at its shutdown. */
  processRegistry?: CommandRegistry | undefined;
}

export interface Wait {
  /** Default 120 s for `run`, and otherwise 1 s. */
  waitMs?: number | undefined;
  /** Ends the wait once the output since the last reply has this, colours aside. It also waits for background work. */
  until?: string | RegExp | undefined;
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
}

export interface TaskStatus {
  id: number;
  /** `'input'`: it is idle, and waits to read its stdin or terminal. */
  state: 'exited' | 'running' | 'input';
  /** Both are null until the line has exited, and for one that did not start. */
  exitCode: number | null;
  signalCode: string | null;
  /** Where all of the task's output is, once any was left out. */
  logFile?: string;
  /** What still runs after the line has exited. */
  background: Member[];
  /** The TCP ports that the task listens on, where the system tells. */
  ports: number[];
}

export interface Reply extends TaskStatus {
  /** Since the last reply, as a screen would show it. The shell's own remarks are lines in square brackets. */
  output: string;
  /** The characters that were left out of the middle, and the bytes of binary data. */
  omitted: number;
}

/** Runs an agent's command lines, each as a task in a job of its own. The folder and exported variables carry over. */
export interface Shell extends AsyncDisposable {
  /** Where the next line starts. */
  readonly cwd: string;
  run(line: string, options?: RunOptions): Promise<Reply>;
  read(id: number, options?: Wait): Promise<Reply>;
  /** Types `keys`, and then waits as `read` does. `'\x03'` interrupts, and `'\x04'` ends the input. */
  write(id: number, keys: string, options?: Wait): Promise<Reply>;
  /** Ends all that the task has started. */
  stop(id: number): Promise<Reply>;
  /** Those with something still running. */
  tasks(): TaskStatus[];
  /** Stops every task, and refuses more. Rejects with `ERR_CLEANUP_UNCONFIRMED` if something may still run. */
  close(): Promise<void>;
}
