import type { ChildProcess } from 'node:child_process';
import { refuseAndClose } from './refused-process';
import { isSystemError } from '../support/errors';
import type { Run } from '../job/run';
import { nextTurn } from '../support/timer';
import { noteJob } from './job-of';
import type { LibuvProcess, NodeChild, ProcessHandle, Request } from './node';
import { Root, statusOf } from './root';
import { needsOwnGroup, startPrepared, startsByKeeper } from './start';

const WINDOWS = process.platform === 'win32';
const UV_ESRCH = WINDOWS ? -4040 : -3;

/** Arranges that the `child.spawn(request)` which follows starts a job. */
export function contain(child: NodeChild, request: Request): void {
  const libuv = child._handle as LibuvProcess | null;
  if (!libuv) return;
  const detached = request.detached === true;
  // Node reads this before it calls the handle.
  if (!startsByKeeper(request) && needsOwnGroup()) request.detached = true;
  libuv.spawn = (...parameters) => {
    Reflect.deleteProperty(libuv, 'spawn');
    const handle = (child._handle = new JobProcess(libuv, () => dispose(libuv, request, parameters)));
    let run: Run;
    try {
      run = startPrepared(request, libuv, parameters);
    } catch (error) {
      // Node closes the pipes or makes streams of them, except in these cases.
      if (!isSystemError(error) || error.code === 'EMFILE' || error.code === 'ENFILE') closePipes(request);
      if (isSystemError(error)) return error.errno;
      throw error;
    }
    handle.follow(run, child);
    if (detached) outliveOnUnref(child, run);
    run.present(child);
    noteJob(child, run.job);
    return 0;
  };
}

function closePipes({ stdio }: Request): void {
  for (const entry of stdio) if (entry.type === 'pipe' || entry.type === 'overlapped') entry.handle?.close();
}

/**
 * Node frees a libuv process only if it was asked to spawn, and until then keeps the child, its listeners and its
 * output. So one that was passed over gets a request which libuv refuses before it forks.
 */
function dispose(libuv: LibuvProcess, request: Request, parameters: unknown[]): void {
  if (libuv.pid !== undefined || libuv.hasRef()) return libuv.close();
  const refused = { file: '', stdio: [{ type: 'fd', fd: -1 }] };
  const instead = new Map<unknown, unknown>([
    [request, refused],
    [request.file, refused.file],
    [request.stdio, refused.stdio],
  ]);
  refuseAndClose(libuv, () => libuv.spawn(...parameters.map((each) => instead.get(each) ?? each)));
}

/** Stands below a `ChildProcess`, where libuv's process would. */
class JobProcess implements ProcessHandle {
  pid: number | undefined;
  onexit: ProcessHandle['onexit'];
  readonly close: () => void;
  #root: Root | undefined;

  constructor(libuv: LibuvProcess, close: () => void) {
    this.close = close;
    this.onexit = libuv.onexit;
  }

  follow(run: Run, child: ChildProcess): void {
    const root = (this.#root = new Root(run));
    this.pid = run.pid;
    void run.exited.then((exit) => {
      // libuv tells of an exit after it has read what is waiting in the pipes, and programs rely on that. The event
      // loop polls between two turns.
      nextTurn(() => nextTurn(() => this.#conclude(root, child, statusOf(exit))));
    });
  }

  kill(signal: number): number {
    // On POSIX a root that has exited takes signals until Node has heard of it.
    return this.#root && (this.#root.kill(signal) || !WINDOWS) ? 0 : UV_ESRCH;
  }

  ref(): void {
    this.#root?.run.holdEventLoop(true);
  }

  unref(): void {
    this.#root?.run.holdEventLoop(false);
  }

  #conclude({ run, doomed }: Root, child: ChildProcess, exit: ReturnType<typeof statusOf>): void {
    const othersRemain = run.job.isAlive();
    if (othersRemain && !doomed) {
      run.holdEventLoop(false);
      stopOnGivingUp(child, run);
    }
    this.onexit(exit.exitCode ?? 0, exit.signalCode ?? '');
  }
}

/**
 * `exec` waits for the pipes, which those that the root has left may hold open. At its `timeout` or `maxBuffer` it
 * destroys them and calls `kill`, which no longer reaches the handle.
 */
function stopOnGivingUp(child: ChildProcess, run: Run): void {
  const { stdout, stderr } = child;
  const abandoned = (stream: typeof stdout): boolean => stream?.destroyed === true && !stream.readableEnded;
  let waiting = true;
  child.prependOnceListener('close', () => (waiting = false));
  after(child, 'kill', () => {
    if (waiting && (abandoned(stdout) || abandoned(stderr))) void run.job.terminate();
  });
}

/** On the child itself, since `unref` may come after the root's exit, and is then meant for what it has left. */
function outliveOnUnref(child: ChildProcess, run: Run): void {
  after(child, 'unref', () => run.order({ type: 'amend', onHostExit: 'continue' }));
  after(child, 'ref', () => run.order({ type: 'amend', onHostExit: 'stop' }));
}

function after(child: ChildProcess, name: 'kill' | 'ref' | 'unref', then: () => void): void {
  const original = child[name].bind(child) as (...parameters: unknown[]) => unknown;
  const value = (...parameters: unknown[]): unknown => {
    const result = original(...parameters);
    then();
    return result;
  };
  const enumerable = Object.prototype.propertyIsEnumerable.call(child, name);
  Object.defineProperty(child, name, { value, enumerable, writable: true, configurable: true });
}
