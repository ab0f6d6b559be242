// Without a keeper a job needs an event loop, so a synchronous call borrows that of a thread. The thread stays, to
// hold what roots have left running.
import { existsSync } from '../../node-internals/fs';
import { join } from 'node:path';
import { MessageChannel, Worker, receiveMessageOnPort, type MessagePort } from 'node:worker_threads';
import { codedError, errorMessage } from '../../support/errors';
import { cleanUpWithHost } from '../../support/host-cleanup';
import { selectBackend } from '../../backends/select';
import type { Descriptor, SyncRequest, SyncResult } from '../../node-internals/child-process';
import { warnUncontained } from '../warning';
import { graceMs } from '../settings';

export interface ThreadData {
  port: MessagePort;
  /** Set to 1 once an answer is in the port. */
  bell: Int32Array;
}
export type Question = { request: SyncRequest; graceMs: number | undefined } | 'exit';
/** `holdsJobs`: something that a root has left still runs, and would outlive the thread. */
export type Answer = { result: SyncResult; holdsJobs: boolean } | { failure: string } | 'done';

const START_MS = 30_000;
/** More than the usual grace and the wait after KILL. */
const EXIT_MS = 10_000;

let thread: ThreadData | undefined;
let leaveHost: (() => void) | undefined;

export function runInThread(request: SyncRequest): SyncResult | undefined {
  try {
    thread ??= startThread();
  } catch (error) {
    warnUncontained(`the synchronous functions need a worker thread here: ${errorMessage(error)}`);
    return undefined;
  }
  const answer = ask(thread, { request: portable(request), graceMs: graceMs() }, Infinity);
  if (typeof answer !== 'object' || 'failure' in answer) throw threadFailure(answer);
  endWithHost(thread, answer.holdsJobs);
  const output = answer.result.output?.map((bytes) => bytes && Buffer.from(bytes.buffer)) ?? null;
  return { ...answer.result, output };
}

function startThread(): ThreadData {
  // This module runs from dist/parts.
  const file =
    typeof __dirname === 'string' ? join(__dirname, '..', 'child-process', 'sync', 'thread-main.js') : '';
  if (!existsSync(file)) throw new Error('this code is bundled');
  // The warning of a weak mechanism is given here, since nobody reads the thread's output.
  selectBackend(undefined);
  const { port1, port2 } = new MessageChannel();
  const bell = new Int32Array(new SharedArrayBuffer(4));
  // The program's own preloads have no business in this thread, and exempt children never get there.
  const { NODE_OPTIONS: _, SPAWN_IN_JOB_EXEMPT: __, ...env } = process.env;
  const workerData: ThreadData = { port: port2, bell };
  const options = { workerData, transferList: [port2], env, execArgv: [], stdout: true, stderr: true };
  const worker = new Worker(file, { ...options, trackUnmanagedFds: false });
  worker.on('error', () => {}).unref();
  // Output that waits to be read would hold the event loop.
  for (const stream of [worker.stdout, worker.stderr]) stream.destroy();
  const started = { port: port1, bell };
  const answer = awaitAnswer(started, START_MS);
  if (answer !== 'done') throw threadFailure(answer);
  return started;
}

/** Only what the binding reads: the rest are the caller's options, which may not be fit to copy. */
function portable(request: SyncRequest): SyncRequest {
  const { file, envPairs, uid, gid, detached, timeout, maxBuffer, killSignal } = request;
  const { windowsHide, windowsVerbatimArguments } = request;
  const cwd = typeof request.cwd === 'string' ? request.cwd : undefined;
  const args = request.args?.map((arg) => `${arg as string}`);
  const stdio = request.stdio.map((entry): Descriptor => {
    return entry.type === 'wrap' ? { type: 'fd', fd: entry.handle.fd } : entry;
  });
  const start = {
    file,
    args,
    cwd,
    envPairs,
    stdio,
    uid,
    gid,
    detached,
    windowsHide,
    windowsVerbatimArguments,
  };
  return { ...start, timeout, maxBuffer, killSignal };
}

/** A thread hears nothing of the host's end, so it is told, and then stops its jobs as a host would. */
function endWithHost(running: ThreadData, needed: boolean): void {
  if (needed) {
    leaveHost ??= cleanUpWithHost(() => {
      if (thread === running) ask(running, 'exit', EXIT_MS + (graceMs() ?? 0));
      thread = undefined;
    });
  } else {
    leaveHost?.();
    leaveHost = undefined;
  }
}

function ask(running: ThreadData, question: Question, waitMs: number): Answer | undefined {
  running.port.postMessage(question);
  return awaitAnswer(running, waitMs);
}

function awaitAnswer({ port, bell }: ThreadData, waitMs: number): Answer | undefined {
  // The thread rings in two steps, so a wake-up can belong to the answer before.
  while (Atomics.wait(bell, 0, 0, waitMs) === 'ok');
  Atomics.store(bell, 0, 0);
  return receiveMessageOnPort(port)?.message as Answer | undefined;
}

/** The thread has ended, with its jobs. The next call starts another. */
function threadFailure(answer: Answer | undefined): Error {
  thread = undefined;
  leaveHost?.();
  leaveHost = undefined;
  const cause = typeof answer === 'object' && 'failure' in answer ? answer.failure : 'it gave no answer';
  return codedError('ERR_THREAD_FAILED', `The thread for synchronous calls failed: ${cause}`);
}
