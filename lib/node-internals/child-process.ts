// `child_process` from the inside, as it is from Node 20 to 26, and the check that this Node is still like that.
// test/runtimes holds each release to it.
import type { ChildProcess } from 'node:child_process';
import { merged } from '../support/read-options';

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
}

export interface NodeChild extends ChildProcess {
  _handle: ProcessHandle | null;
  /** Every asynchronous function of `child_process` ends in this call. */
  spawn(request: Request): number;
}

/** In the order of their bits, where a handle takes them as one number. */
const FLAGS = ['detached', 'windowsHide', 'windowsVerbatimArguments'] as const;

/** The request in the parameters of `LibuvProcess.spawn`, or undefined if they have a form that is not known. */
export function readRequest(parameters: readonly unknown[]): Request | undefined {
  if (parameters.length === 1) return isKnown(parameters[0]) ? parameters[0] : undefined;
  const [file, args, cwd, envPairs, stdio, bits, uid, gid] = parameters;
  if (parameters.length !== 8 || typeof bits !== 'number' || bits >> FLAGS.length !== 0) return undefined;
  const flags = Object.fromEntries(FLAGS.map((name, bit) => [name, ((bits >> bit) & 1) === 1]));
  const request = { file, args, cwd, envPairs, stdio, uid, gid, ...flags };
  return isKnown(request) ? request : undefined;
}

/** `given` in the form that `like` has. */
export function toParameters(given: Request, like: readonly unknown[]): unknown[] {
  // Node's binding would also read a `cwd` or a `uid` that a program has put on `Object.prototype`.
  const request = merged(given);
  if (like.length === 1) return [request];
  const { file, args, cwd, envPairs, stdio, uid, gid } = request;
  const bits = FLAGS.reduce((sum, name, bit) => sum + (request[name] ? 1 << bit : 0), 0);
  return [file, args, cwd, envPairs, stdio, bits, uid, gid];
}

/** Every request passes this before anything is started or changed for it. Any other is left to Node. */
export function isKnown(request: unknown): request is Request {
  const { file, args, envPairs, stdio } = (request ?? {}) as Record<string, unknown>;
  const areLists = Array.isArray(args ?? []) && Array.isArray(envPairs ?? []) && Array.isArray(stdio);
  return typeof file === 'string' && areLists && (stdio as Descriptor[]).every(isKnownDescriptor);
}

function isKnownDescriptor(entry: Descriptor | undefined): boolean {
  switch (entry?.type) {
    case 'ignore':
      return true;
    case 'inherit':
    case 'fd':
      return typeof entry.fd === 'number';
    case 'pipe':
    case 'overlapped':
      return !entry.handle || typeof entry.handle.open === 'function';
    case 'wrap':
      return typeof entry.handle?.fd === 'number';
    default:
      return false;
  }
}
