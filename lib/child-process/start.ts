import type { ChildProcess } from 'node:child_process';
import type { Command } from '../backends/command';
import { RootChild } from '../facade/root-child';
import { hasTerminal } from '../backends/terminal/controlling';
import { isSystemError, systemError, unlessThrown } from '../support/errors';
import type { Capabilities } from '../support/facts';
import { capabilities } from '../backends/select';
import { isPipe } from '../backends/command';
import type { Run } from '../job/run';
import type { JobOptions } from '../job/types';
import type { Descriptor, Request, StreamHandle } from '../node-internals/child-process';
import { fstatSync, statSync, withRealFs } from '../node-internals/fs';
import type { OwnProcess } from '../node-internals/own-process';
import { merged } from '../support/read-options';
import { toPlan, type JobPlan } from '../job/options';
import { start as startJob } from '../job/start';
import { toCommand } from './command';
import { keeperStarter, withCarrierIfNeeded } from './helpers';
import { graceMs } from './settings';
import { WINDOWS } from '../support/runtime';

const PLAN = toPlan(merged<JobOptions>({ leftovers: 'wait' }));
const INTERRUPT_MS = 10_000;

export function planFor(outlivesHost: boolean): JobPlan {
  const given = graceMs();
  return {
    ...PLAN,
    standsIn: true,
    graceMs: given ?? PLAN.graceMs,
    interruptMs: given ?? INTERRUPT_MS,
    onHostExit: outlivesHost ? 'continue' : 'stop',
  };
}

/** Whether the child is detached and shares nothing with the host that would end with it. */
export function standsAlone({ detached, stdio }: Request): boolean {
  return (
    detached === true && stdio.every((entry) => entry.type === 'ignore' || unlessThrown(() => isFile(entry)))
  );
}

function isFile(entry: Descriptor): boolean {
  if (!('fd' in entry)) return false;
  const stats = fstatSync(entry.fd);
  return stats.isFile() || (stats.isCharacterDevice() && stats.rdev === statSync('/dev/null').rdev);
}

/** Undefined while the host is out of descriptors or processes, which the start then reports. */
function offered(): Capabilities | undefined {
  try {
    return withRealFs(capabilities);
  } catch (error) {
    if (isSystemError(error)) return undefined;
    throw error;
  }
}

/** Whether a keeper starts the root. Any other root is libuv's, or Windows'. */
export function startsByKeeper({ uid, gid }: Request): boolean {
  // An id from 2^31 on reaches us as a negative number, which a keeper takes for none.
  return !WINDOWS && offered()?.mechanism !== 'process-group' && (uid ?? 0) >= 0 && (gid ?? 0) >= 0;
}

/** Most mechanisms lose orphans in the host's group, so a root stays there only if it has a terminal to share. */
function needsOwnGroup(): boolean {
  return !WINDOWS && offered()?.containsTerminalJobs === false && !hasTerminal();
}

/** For a synchronous call. `takePipe` gets the host's end of each pipe. */
export function startBlocking(request: Request, takePipe: (slot: number, fd: number) => void): Run {
  const run = startJob(forKeeper(request), planFor(request.detached === true), () => {});
  forEachPipe(run, takePipe);
  return started(run);
}

/** Starts what Node has prepared. */
export function startPrepared(own: OwnProcess, plan: JobPlan): Run {
  const { request } = own;
  if (startsByKeeper(request)) {
    const command = forKeeper(request);
    // libuv makes the pipes, so to the job they are descriptors like any other.
    const stdio = command.stdio.map((entry, slot) => (isPipe(entry) ? slot : entry));
    return started(start({ ...command, stdio, startKeeper: keeperStarter(own) }, plan));
  }
  const grouped = needsOwnGroup() ? { ...request, detached: true } : request;
  const command = toCommand(grouped);
  if (fitsJobObject(command)) {
    const run = start(withCarrierIfNeeded(command, own), plan);
    forEachPipe(run, (slot, fd) => (request.stdio[slot] as { handle: StreamHandle }).handle.open(fd));
    // Without a carrier the pipes are untouched after a failure, so libuv can try, and give its own error.
    if (run.pid !== undefined || own.used) return started(run);
  }
  const startRoot = (): ChildProcess => startByLibuv(command, own, grouped);
  const stdio = ['ignore', 'ignore', 'ignore'] as const;
  // Named only to pass a keeper over: a fallback that is named gives no warning.
  const mechanism = !WINDOWS && offered()?.endsOnHostKill ? 'process-group' : undefined;
  return started(start({ ...command, stdio, startRoot }, { ...plan, mechanism }));
}

function forKeeper(request: Request): Command {
  const command = toCommand(request);
  return { ...command, terminal: command.terminal && !needsOwnGroup() };
}

function forEachPipe(run: Run, take: (slot: number, fd: number) => void): void {
  for (const [slot, end] of (run.launch.pipes ?? []).entries()) if (typeof end === 'number') take(slot, end);
}

/**
 * Whether the root can be made inside its Job Object. libuv neither finds nor runs batch files, and gives the error for
 * those and for a program that is missing.
 */
function fitsJobObject(command: Command): boolean {
  if (offered()?.mechanism !== 'job-object') return false;
  const { findProgram } =
    require('../backends/windows/look-up') as typeof import('../backends/windows/look-up');
  return /\.(com|exe)$/i.test(findProgram(command) ?? '');
}

export function start(command: Command, plan: JobPlan): Run {
  // The pipes are Node's, so nothing is waited for on their account.
  return startJob(command, plan, (run) => run.outputClosed());
}

/** Node needs the cause of a failed start at once. */
function started(run: Run): Run {
  if (run.pid === undefined) throw run.failure;
  return run;
}

/** The job gets a child of its own, so that what it does to that never shows on the program's. */
function startByLibuv(command: Command, own: OwnProcess, request: Request): ChildProcess {
  const root = new RootChild(command, []);
  const errno = own.spawn(request, (code, signal) =>
    root.exited({ exitCode: signal ? null : code, signalCode: signal || null }),
  );
  if (own.pid === undefined) throw systemError(errno, 'spawn');
  root.started(own.pid, {
    signalRoot: (signal) => own.kill(signal),
    setReferenced: (referenced) => own.setReferenced(referenced),
  });
  return root.asChildProcess();
}
