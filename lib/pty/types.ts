// The names and shapes are node-pty's, so that a program changes its import and nothing else.
import type { Job, JobOptions } from '../job/types';

export interface IBasePtyForkOptions {
  /** Becomes `TERM`. Default: that of `env`, or else `'xterm'`. */
  name?: string | undefined;
  /** Default 80. */
  cols?: number | undefined;
  /** Default 24. */
  rows?: number | undefined;
  cwd?: string | undefined;
  env?: Record<string, string | undefined> | undefined;
  /** Of what is read and written. Default `'utf8'`; with `null`, `onData` gives Buffers. */
  encoding?: string | null | undefined;
  /** Makes a `write` of exactly `flowControlPause` or `flowControlResume` a call of `pause` or `resume`. */
  handleFlowControl?: boolean | undefined;
  /** Default XOFF. */
  flowControlPause?: string | undefined;
  /** Default XON. */
  flowControlResume?: string | undefined;
  /** Further options of the job, such as `timeoutMs`. */
  job?: Omit<JobOptions, 'cwd' | 'env' | 'uid' | 'gid' | 'pty'> | undefined;
}

export interface IPtyForkOptions extends IBasePtyForkOptions {
  uid?: number | undefined;
  gid?: number | undefined;
}

/** These three are accepted and have no effect: it is always the system's own ConPTY. */
export interface IWindowsPtyForkOptions extends IBasePtyForkOptions {
  useConpty?: boolean | undefined;
  useConptyDll?: boolean | undefined;
  conptyInheritCursor?: boolean | undefined;
}

export interface IDisposable {
  dispose(): void;
}

export type IEvent<T> = (listener: (event: T) => unknown) => IDisposable;

export interface IPty {
  /** The root's; NaN if it did not start. */
  readonly pid: number;
  readonly cols: number;
  readonly rows: number;
  /** The program in the foreground. On Windows, the option `name`. */
  readonly process: string;
  readonly job: Job;
  handleFlowControl: boolean;
  readonly onData: IEvent<string>;
  /** Comes once the root and its helpers have exited, after the last data. Background work is kept. */
  readonly onExit: IEvent<{ exitCode: number; signal?: number }>;
  /** Windows ignores `pixelSize`. */
  resize(columns: number, rows: number, pixelSize?: { width: number; height: number }): void;
  /** Does nothing: only node-pty's own copy of ConPTY has a buffer to clear. */
  clear(): void;
  write(data: string | Buffer): void;
  /**
   * Signals the whole tree, or for INT, QUIT and TSTP the foreground group. With no signal it hangs up, and stops
   * whatever still runs after the grace.
   */
  kill(signal?: string): void;
  pause(): void;
  resume(): void;
}
