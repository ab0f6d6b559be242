/// <reference types="node" preserve="true" />
/// <reference lib="esnext.disposable" preserve="true" />
import type {
  ChildProcess,
  ChildProcessWithoutNullStreams,
  SerializationType,
  StdioOptions,
} from 'node:child_process';
import type {
  Leftovers,
  Limits,
  Mechanism,
  Member,
  OnHostExit,
  Port,
  Pty,
  Reason,
  RootExit,
  StopOrder,
  Usage,
  WindowsStop,
} from '../support/facts';

export type { Capabilities, Limits, Mechanism, Member, Port, Pty, RootExit, Usage } from '../support/facts';

export interface JobOptions {
  cwd?: string | URL | undefined;
  env?: NodeJS.ProcessEnv | undefined;
  stdio?: StdioOptions | undefined;
  shell?: boolean | string | undefined;
  argv0?: string | undefined;
  uid?: number | undefined;
  gid?: number | undefined;
  /**
   * Linux: the root's `oom_score_adj`, from -1000 to 1000, which its descendants inherit. When memory runs out, the
   * kernel kills a process with a higher value sooner. Where the system refuses the value, the host's stays.
   */
  oomScoreAdj?: number | undefined;
  serialization?: SerializationType | undefined;
  windowsVerbatimArguments?: boolean | undefined;
  /** Default `true`. */
  windowsHide?: boolean | undefined;
  /** Aborting it stops the whole job. */
  signal?: AbortSignal | undefined;
  /** Stops the job after this long. 0 or absent: never. */
  timeoutMs?: number | undefined;
  /** Alias of `timeoutMs`. */
  timeout?: number | undefined;
  /** The stop request. Default `'SIGTERM'`. */
  stopSignal?: NodeJS.Signals | undefined;
  /** Alias of `stopSignal`. */
  killSignal?: NodeJS.Signals | number | undefined;
  /**
   * With `'parents-first'` a member gets the stop request once its parent has gone, or else at half the grace.
   * Default `'all'`: at once.
   */
  stopOrder?: StopOrder | undefined;
  /**
   * What the stop request is on Windows. With `'ctrl-c'` the job has a hidden console of its own, its members get Ctrl-C
   * and their windows `WM_CLOSE`, and the grace runs. Default `'kill'`: all are terminated at once.
   */
  windowsStop?: WindowsStop | undefined;
  /** From the stop request to KILL. Default 2000. */
  graceMs?: number | undefined;
  /** From KILL to giving up and reporting the survivors. Default 2000. */
  confirmMs?: number | undefined;
  /** What becomes of background work, once the root has exited by itself and its helpers have. Default `'stop'`. */
  leftovers?: Leftovers | undefined;
  /**
   * How long others may go on after the root's exit. By default helpers, which finish its output, get 60 s. Under
   * `leftovers: 'stop'` background work gets 1 s, and is stopped sooner once all of it has been idle for 100 ms.
   */
  lingerMs?: number | undefined;
  /** What becomes of the job when the host ends. `'continue'` keeps `timeoutMs` and `leftovers`. Default `'stop'`. */
  onHostExit?: OnHostExit | undefined;
  /** What the whole tree may use. One that cannot be kept here throws. */
  limits?: Limits | undefined;
  /** Linux: a delegated cgroup v2 folder in which the job gets its own, so that the kernel holds it. `true` finds one. */
  cgroup?: string | boolean | undefined;
  /** OS pipes instead of socket pairs for stdin, stdout and stderr: slower, but `/dev/stderr` opens. */
  realPipes?: boolean | undefined;
  /** Keeps the job in the host's session and foreground group, for prompts, Ctrl-C and Ctrl-Z. */
  terminal?: boolean | undefined;
  /** Gives the job a terminal of its own, `job.pty`, in place of its three standard pipes. */
  pty?: boolean | PtyOptions | undefined;
  /** Windows: lets a member that asks for it leave the job. */
  allowBreakaway?: boolean | undefined;
  /** Default: the best available. One that is named but unavailable throws. */
  mechanism?: Mechanism | undefined;
}

export interface PtyOptions {
  /** Default 80. */
  columns?: number | undefined;
  /** Default 24. */
  rows?: number | undefined;
}

/** Options under which the root's stdin, stdout and stderr are all pipes. */
export interface PipedJobOptions extends JobOptions {
  stdio?: 'pipe' | 'overlapped' | undefined;
  pty?: false | undefined;
}

/** Options under which the job has a pty. */
export interface PtyJobOptions extends JobOptions {
  pty: true | PtyOptions;
}

export interface PtyJob extends Job {
  readonly pty: Pty;
}

export interface TerminateOptions {
  graceMs?: number | undefined;
  confirmMs?: number | undefined;
}

export interface WaitOptions {
  /** Default 60 000. 0: none. */
  timeoutMs?: number | undefined;
  /** Ends the wait, not the job. */
  signal?: AbortSignal | undefined;
  /** Output from before the call does not count. */
  onlyNew?: boolean | undefined;
}

export interface JobReport extends RootExit {
  /** The first cause of the job's end. */
  reason: Reason;
  /** With `'limit'`: which one was passed. `'lingerMs'`: a helper had not finished, so the output may be short. */
  exceeded?: keyof Limits | 'maxBuffer' | 'idleTimeoutMs' | 'lingerMs';
  /** For one of `limits`: its value, and what the tree had used. That is no more, if the kernel refused the rest. */
  overrun?: { limit: number; used: number };
  /**
   * `'proven'`: the kernel says that the tree is gone. `'observed'`: all that a weaker mechanism can see is gone.
   * `'released'`: the `survivors` were let go. `'unconfirmed'`: something may still run.
   * `'kept'`, only in the result of a command or a hook under `leftovers: 'keep'`: the `survivors` are still members.
   */
  cleanup: 'proven' | 'observed' | 'released' | 'unconfirmed' | 'kept';
  /** With `'unconfirmed'`: what stood in the way. */
  unconfirmedBecause?: string;
  /** The grace ran out. */
  escalated: boolean;
  survivors: Member[];
  /** The processes that had to be ended after the root had exited by itself. */
  leftovers: Member[];
  usage: Usage;
  durationMs: number;
}

/**
 * A process and everything that it starts. `using` is `killSync()`, `await using` is `terminate()`.
 * The child of a `Job<true>` has all three streams.
 */
export interface Job<Piped extends boolean = boolean> extends Disposable, AsyncDisposable {
  /** The root process. */
  readonly child: { true: ChildProcessWithoutNullStreams; false: ChildProcess }[`${Piped}`];
  /** The root's pid; undefined if it did not start. */
  readonly pid: number | undefined;
  readonly mechanism: Mechanism;
  /** With the option `pty`. It is also `child.stdout`; `child.stdin` and `child.stderr` are null. */
  readonly pty?: Pty | undefined;
  /** The root alone: never delayed by clean-up. Never rejects. */
  readonly exited: Promise<RootExit>;
  /** The root and its helpers have exited, and their output has arrived. Never rejects. */
  readonly drained: Promise<RootExit>;
  /** The whole tree. Never rejects. */
  readonly ended: Promise<JobReport>;
  /** `ended`, and the child's `'close'`: all output has arrived. Never rejects. */
  readonly closed: Promise<JobReport>;
  /** Sends the stop request to every member, and KILL after the grace. */
  terminate(options?: TerminateOptions): Promise<JobReport>;
  kill(): Promise<JobReport>;
  /** Returns after one full KILL sweep, or 250 ms. Safe in an `'exit'` handler. */
  killSync(): void;
  /** A new deadline, counted from now; 0 clears it. It also clears an idle timeout, and changes nothing once the job is being stopped. */
  setTimeout(ms: number): void;
  /** Signals every member, with no escalation. False once the job is being killed or has ended. */
  signal(name: NodeJS.Signals): boolean;
  /** Whether any member still runs. Zombies do not. */
  isAlive(): boolean;
  /** The running members. Their arguments can hold secrets, and are read only on request. */
  members(options?: { argv?: boolean | undefined }): Member[];
  /** The TCP ports that members listen on, lowest first. Throws where the system does not tell. */
  ports(): Port[];
  /**
   * Resolves once stdout, stderr or the pty shows this, colours aside. It takes nothing from other readers. Rejects with
   * `ERR_JOB_ENDED` or `ERR_WAIT_TIMEOUT`, and the end of the output. From now on unread pipes do not block the job.
   */
  waitFor(what: { output: string | RegExp }, options?: WaitOptions): Promise<RegExpMatchArray>;
  /** Resolves with the port, once a member listens on it. Otherwise as for output. */
  waitFor(what: { port: number | 'any' }, options?: WaitOptions): Promise<number>;
  /**
   * Resolves with the status, once a GET of `url` gives one that `status` accepts: by default, any below 400. A
   * loopback URL counts only if a member listens there.
   */
  waitFor(
    what: { url: string | URL; status?: ((code: number) => boolean) | undefined },
    options?: WaitOptions,
  ): Promise<number>;
  usage(): Usage;
  ref(): void;
  /** Lets the host exit while the job runs; `onHostExit` then applies. */
  unref(): void;
}
