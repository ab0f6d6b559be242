// The thread of thread.ts: it runs each request as an asynchronous child, while the caller is blocked.
import { ChildProcess } from 'node:child_process';
import type { Readable } from 'node:stream';
import { workerData } from 'node:worker_threads';
import { errorMessage, isSystemError } from '../../support/errors';
import type { Job } from '../../job/types';
import { Timer } from '../../support/timer';
import { contain } from '../contain';
import { jobOf } from '../job-of';
import { configure } from '../settings';
import type { NodeChild, Request, SyncRequest, SyncResult } from '../../node-internals/child-process';
import { Capture, inputOf, neverStarted } from './capture';
import type { Answer, Question, ThreadData } from './thread';

const { port, bell } = workerData as ThreadData;
const held = new Set<Job>();

function answer(message: Answer): void {
  port.postMessage(message);
  Atomics.store(bell, 0, 1);
  Atomics.notify(bell, 0);
}

/** The answer comes last, after the listener that stops the jobs. */
function exit(message: Answer): void {
  process.on('exit', () => answer(message));
  process.exit();
}

function start(request: SyncRequest): ChildProcess | number {
  const child = new ChildProcess() as NodeChild;
  child.on('error', () => {});
  const stdio = request.stdio.map((entry) => ('fd' in entry ? entry.fd : entry.type));
  // Node turns these entries back into descriptors before the request is read.
  const options = { ...request, stdio } as unknown as Request;
  contain(child, true);
  try {
    return child.spawn(options) || child;
  } catch (error) {
    if (isSystemError(error)) return error.errno;
    throw error;
  }
}

async function run(request: SyncRequest): Promise<SyncResult> {
  const child = start(request);
  if (typeof child === 'number') return neverStarted(child);
  const job = jobOf(child) as Job;
  const capture = new Capture(request);
  const cutShort = (): void => {
    child.kill(capture.killSignal);
    for (const stream of child.stdio) stream?.destroy();
  };
  const timer = new Timer(request.timeout || Infinity, () => {
    capture.timeOut();
    cutShort();
  });
  for (const [slot, stream] of child.stdio.entries()) {
    stream?.on('error', (error) => capture.pipeFailed(error));
    if (slot === 0) continue;
    (stream as Readable | null)?.on('data', (chunk: Buffer) => {
      if (capture.cutShort) return;
      capture.push(slot, chunk);
      if (capture.cutShort) cutShort();
    });
  }
  const input = inputOf(request);
  if (input.length > 0) child.stdin?.end(input);
  else child.stdin?.destroy();

  await new Promise((resolve) => child.once('close', resolve));
  timer.cancel();
  if (capture.cutShort) {
    await job.terminate();
  } else if (job.mechanism === 'process-group' && !request.detached && job.isAlive()) {
    held.add(job);
    void job.ended.then(() => held.delete(job));
  }
  return capture.result(job.pid ?? 0, child);
}

process.on('uncaughtException', (error) => exit({ failure: errorMessage(error) }));
port.on('message', (question: Question) => {
  if (question === 'exit') return exit('done');
  configure({ graceMs: question.graceMs });
  void run(question.request).then((result) => answer({ result, holdsJobs: held.size > 0 }));
});
answer('done');
