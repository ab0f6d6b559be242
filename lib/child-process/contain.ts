import type { ChildProcess } from 'node:child_process';
import type { NodeChild, ProcessHandle, Request } from '../node-internals/child-process';
import { withRealFs } from '../node-internals/fs';
import { divertSpawn, type OwnProcess } from '../node-internals/own-process';
import { isSystemError } from '../support/errors';
import type { Run } from '../job/run';
import { nextTurn } from '../support/timer';
import { UNKNOWN_NODE, warnUncontained } from './warning';
import { noteJob } from './job-of';
import { Root, statusOf } from './root';
import { isExempt } from './settings';
import { planFor, standsAlone, startPrepared } from './start';
import { WINDOWS } from '../support/runtime';

const UV_ESRCH = WINDOWS ? -4040 : -3;

/** Arranges that the `child.spawn` which follows starts a job. `blocking`: it serves a synchronous call. */
export function contain(child: NodeChild, blocking = false): void {
  divertSpawn(
    child,
    (own) => startInPlaceOf(own, child, blocking),
    () => warnUncontained(UNKNOWN_NODE),
  );
}

function startInPlaceOf(own: OwnProcess, child: NodeChild, blocking: boolean): number {
  const { request } = own;
  const outlivesHost = blocking ? request.detached === true : standsAlone(request);
  let run: Run;
  const handle = new JobProcess(own.tellNode);
  try {
    if (isExempt(request)) return own.leaveToNode();
    own.giveWayTo(handle);
    run = startPrepared(own, planFor(outlivesHost));
  } catch (error) {
    own.passOver(request.stdio);
    // Node closes the pipes or makes streams of them, except in these cases.
    if (!isSystemError(error) || error.code === 'EMFILE' || error.code === 'ENFILE') closePipes(request);
    if (isSystemError(error)) return error.errno;
    throw error;
  }
  own.passOver();
  handle.follow(run, child);
  if (request.detached && !outlivesHost) outliveOnUnref(child, run);
  withRealFs(() => run.present(child));
  noteJob(child, run.job);
  return 0;
}

function closePipes({ stdio }: Request): void {
  for (const entry of stdio) if (entry.type === 'pipe' || entry.type === 'overlapped') entry.handle?.close();
}

/** Stands below a `ChildProcess`, where libuv's process would. */
class JobProcess implements ProcessHandle {
  pid: number | undefined;
  onexit: ProcessHandle['onexit'];
  #root: Root | undefined;
  #referenced = true;

  constructor(tellNode: ProcessHandle['onexit']) {
    this.onexit = tellNode;
  }

  /** The libuv process that this stands for closes by itself. */
  close(): void {}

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
    this.#referenced = true;
    this.#root?.run.holdEventLoop(true);
  }

  unref(): void {
    this.#referenced = false;
    this.#root?.run.holdEventLoop(false);
  }

  hasRef(): boolean {
    return this.#referenced;
  }

  #conclude({ run, doomed }: Root, child: ChildProcess, exit: ReturnType<typeof statusOf>): void {
    const othersRemain = run.job.isAlive();
    if (othersRemain && !doomed && !run.isAwaited) {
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
