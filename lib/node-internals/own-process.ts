import { WINDOWS } from '../support/runtime';
import {
  readRequest,
  toParameters,
  type Descriptor,
  type LibuvProcess,
  type NodeChild,
  type ProcessHandle,
  type Request,
} from './child-process';

/** No system can have a file of this name. */
const NO_PROGRAM = WINDOWS ? '.\\<none>' : '/dev/null/none';
const NO_STDIO: Descriptor[] = [{ type: 'ignore' }, { type: 'ignore' }, { type: 'ignore' }];

/**
 * Has `start` called where the coming `child.spawn` would reach libuv. In a Node that is built otherwise `onUnknown`
 * is called instead, and the spawn takes its course.
 */
export function divertSpawn(
  child: NodeChild,
  start: (own: OwnProcess) => number,
  onUnknown: () => void,
): void {
  const handle = child._handle as LibuvProcess | null | undefined;
  // The child has been used before, which Node refuses.
  if (handle === null) return;
  if (typeof handle?.spawn !== 'function' || typeof handle.onexit !== 'function') return onUnknown();
  handle.spawn = (...parameters) => {
    Reflect.deleteProperty(handle, 'spawn');
    // Read here, since a wrapper of `ChildProcess.prototype.spawn` may have copied or changed it.
    const request = readRequest(parameters);
    if (request) return start(new OwnProcess(child, handle, request, parameters));
    onUnknown();
    return handle.spawn(...parameters);
  };
}

/**
 * The libuv process that Node has made for a child, about to be spawned. Node frees it only after a spawn, so it is
 * given exactly one: of the keeper, of the root, or else of a program that does not exist.
 */
export class OwnProcess {
  readonly request: Request;
  /** Node's listener, which emits the child's events. */
  readonly tellNode: ProcessHandle['onexit'];
  readonly #child: NodeChild;
  readonly #handle: LibuvProcess;
  readonly #parameters: readonly unknown[];
  #state: 'unused' | 'running' | 'closed' = 'unused';

  constructor(child: NodeChild, handle: LibuvProcess, request: Request, parameters: readonly unknown[]) {
    this.request = request;
    this.tellNode = handle.onexit;
    this.#child = child;
    this.#handle = handle;
    this.#parameters = parameters;
  }

  get pid(): number | undefined {
    return this.#handle.pid;
  }

  /** It has had its spawn, whether or not that failed. */
  get used(): boolean {
    return this.#state !== 'unused';
  }

  /** Goes on as if the spawn had not been diverted. */
  leaveToNode(): number {
    return this.#handle.spawn(...this.#parameters);
  }

  /** From now on the child's `kill`, `ref` and `unref` go to `handle`. */
  giveWayTo(handle: ProcessHandle): void {
    this.#child._handle = handle;
  }

  /** Returns 0 or a libuv errno. */
  spawn(request: Request, onExit?: ProcessHandle['onexit']): number {
    this.#handle.onexit = (exitCode, signalCode) => {
      this.#close();
      onExit?.(exitCode, signalCode);
    };
    const errno = this.#handle.spawn(...toParameters(request, this.#parameters));
    this.#state = 'running';
    if (errno !== 0) this.#close();
    return errno;
  }

  /** Frees a handle that has had no spawn. The pipes in `stdio` are left as after any spawn that fails. */
  passOver(stdio = NO_STDIO): void {
    if (this.#state === 'unused') this.spawn({ file: NO_PROGRAM, args: [NO_PROGRAM], envPairs: [], stdio });
  }

  kill(signal: number): boolean {
    return this.#state === 'running' && this.#handle.kill(signal) === 0;
  }

  setReferenced(referenced: boolean): void {
    if (this.#state === 'running') this.#handle[referenced ? 'ref' : 'unref']();
  }

  #close(): void {
    this.#state = 'closed';
    this.#handle.close();
  }
}
