import type { Limits, Member, Reason, Usage } from '../support/facts';
import type { ProcessInfo } from './posix-addon';

/** One descriptor of the root: a new pipe, none, the carrier's of the same number, its own stdout, or a descriptor of the host. */
export type NativeStdio = 'pipe' | 'overlapped' | 'ignore' | 'carried' | 'stdout' | number;

export interface StartRequest {
  /** An absolute path. */
  program: string;
  commandLine: string;
  /** Sorted `name=value` entries, each ended by NUL. */
  environment: string;
  /** Empty: the host's. */
  cwd: string;
  /** The process that holds the `'carried'` descriptors, or 0. */
  carrierPid: number;
  /** Sockets that are sent over the carrier's ipc channel are to be copied into the root. Needs libuv. */
  redirectsChannel: boolean;
  /** It is started only for a plan that asks with Ctrl-C, or goes on after the host's end. */
  keeperPath: string;
  terminal: boolean;
  hide: boolean;
  /** With no console, in a process group of its own. */
  detached: boolean;
  /** The size of a pseudo console for the root. The two pipes of `stdio` are then that console's input and output. */
  columns?: number;
  rows?: number;
  /** As native/ending/wire.h reads it. */
  plan: string;
}

export type LinkEvent =
  /** `terminated`: the exit code is only the mark of a termination of ours. */
  | { type: 'root-exit'; exitCode: number; terminated: boolean }
  | { type: 'stop' | 'kill'; reason: Reason; overrun?: { limit: keyof Limits | 'lingerMs'; used: number } }
  | { type: 'escalation' }
  /** All but the first two are the last event. */
  | { type: 'drained' | 'leftovers' | 'gone' | 'released' | 'give-up'; members: Member[] };

/**
 * One kill-on-close Job Object, open until `close` or the end of its thread. After `start` it has a root, and a thread
 * that owns their ending, so a blocked event loop delays nothing.
 */
export interface JobLink {
  /** Opens the pipe on which a carrier offers its descriptors, and returns its name. */
  listenForCarrier(): string;
  /** `fds` holds the host's end of each new pipe, and -1 elsewhere. `onEvents` says that there is something to take. */
  start(
    request: StartRequest,
    stdio: readonly NativeStdio[],
    onEvents: () => void,
  ): { pid: number; fds: number[] };
  /** Instead of `start`, for a child that the runtime has just started. What that has started stays outside. */
  adopt(request: { pid: number } & Pick<StartRequest, 'keeperPath' | 'plan'>, onEvents: () => void): void;
  /** Given `keeperPath`, it starts a keeper if the plan now calls for one, and throws if that fails. */
  order(message: string, keeperPath: string): void;
  /** What has happened since the last call, up to this moment. */
  takeEvents(): LinkEvent[];
  /** These two stand for signals. Each is false if it comes too late. */
  signalAll(askOnly: boolean): boolean;
  terminateRoot(): boolean;
  /** Blocks until the processes that were terminated have ended, or for `waitMs`. */
  awaitTerminated(waitMs: number): void;
  members(): Member[];
  usage(): Usage;
  resizeConsole(columns: number, rows: number): void;
  /** Its users are told to end, and its output ends. `close` does this too. */
  closeConsole(): void;
  setReferenced(referenced: boolean): void;
  /** Ends the keeper, and every member that was not released. Afterwards the other methods throw `EBADF`. */
  close(): void;
}

/** The addon on Windows. A failed call throws with `code`, `errno`, `syscall` and `win32Error`. */
export interface WindowsAddon {
  JobLink: new (allowBreakaway: boolean) => JobLink;
  /** Whether the runtime can turn handles into descriptors and back. */
  sharesDescriptors: boolean;
  hasPseudoConsole: boolean;
  /** `pgid` and `sid` are 0 and `state` is `R`. `startTime` is in ms, and 0 for a process that cannot be opened. */
  processTable(): ProcessInfo[];

  /** A bare kill-on-close Job Object. Once it is closed, all but `closeJobObject` throw `EBADF`. */
  openJobObject(): number;
  assignToJobObject(job: number, pid: number): void;
  terminateJobObject(job: number, exitCode: number): void;
  pidsInJobObject(job: number): number[];
  closeJobObject(job: number): void;
}
