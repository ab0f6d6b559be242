// What this front relies on inside Node, as it is from 20 to 26. test/runtimes holds each release to it.
import type { ChildProcess } from 'node:child_process';

/** A libuv stream, below its `net.Socket`. */
export interface StreamHandle {
  readonly fd: number;
  open(fd: number): number;
  close(): void;
}

export type Descriptor =
  | { type: 'ignore' }
  | { type: 'inherit'; fd: number }
  | { type: 'fd'; fd: number }
  /** A synchronous call has `input` instead of `handle`. */
  | { type: 'pipe' | 'overlapped'; handle?: StreamHandle; ipc?: boolean; input?: NodeJS.ArrayBufferView }
  | { type: 'wrap'; handle: StreamHandle };

/** A call as Node gives it to libuv: checked, and with `shell` applied. */
export interface Request {
  file: string;
  /** From argv[0] on. */
  args?: unknown[];
  cwd?: unknown;
  envPairs?: string[];
  stdio: Descriptor[];
  uid?: number | null;
  gid?: number | null;
  detached?: boolean;
  windowsHide?: boolean;
  windowsVerbatimArguments?: boolean;
}

export interface SyncRequest extends Request {
  timeout?: number | null;
  maxBuffer?: number | null;
  killSignal?: number | null;
}

/** What Node makes the result of `spawnSync` from. */
export interface SyncResult {
  /** A libuv errno. */
  error?: number;
  status: number | null;
  signal: NodeJS.Signals | null;
  output: (Buffer | null)[] | null;
  pid: number;
}

export interface SyncBinding {
  spawn: (request: SyncRequest) => SyncResult;
}

/** The process below a `ChildProcess`. Numbers that are returned are 0 or a libuv errno. */
export interface ProcessHandle {
  pid?: number;
  onexit: (exitCode: number, signalCode: NodeJS.Signals | '') => void;
  kill(signal: number): number;
  ref(): void;
  unref(): void;
  close(): void;
}

export interface LibuvProcess extends ProcessHandle {
  /** It takes the request or, in later releases, the request's fields one by one. */
  spawn: (...parameters: unknown[]) => number;
  hasRef(): boolean;
}

export interface NodeChild extends ChildProcess {
  _handle: ProcessHandle | null;
  /** Every asynchronous function of `child_process` ends in this call. */
  spawn(request: Request): number;
}
