import type { ChildProcess } from 'node:child_process';
import type { Command } from '../backends/command';
import { requireAddon } from '../addon/load';
import { RootChild } from '../facade/root-child';
import { hasTerminal } from '../backends/terminal/controlling';
import { isSystemError, systemError } from '../support/errors';
import type { Capabilities, Mechanism } from '../support/facts';
import { capabilities } from '../backends/select';
import { isPipe } from '../backends/command';
import type { Run } from '../job/run';
import type { JobOptions } from '../job/types';
import { merged } from '../support/read-options';
import { toPlan } from '../job/options';
import { start as startJob } from '../job/start';
import { toCommand } from './command';
import type { LibuvProcess, Request, StreamHandle } from './node';

const WINDOWS = process.platform === 'win32';
const PLAN = toPlan(merged<JobOptions>({ leftovers: 'wait' }));

/** Undefined while the host is out of descriptors or processes, which the start then reports. */
function offered(): Capabilities | undefined {
  try {
    return capabilities();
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
export function needsOwnGroup(): boolean {
  return !WINDOWS && offered()?.containsTerminalJobs === false && !hasTerminal();
}

/** `takePipe` gets the host's end of each pipe. */
export function startByKeeper(request: Request, takePipe: (slot: number, fd: number) => void): Run {
  const command = toCommand(request);
  const terminal = command.terminal && !needsOwnGroup();
  const run = start({ ...command, terminal });
  const addon = requireAddon('a pipe');
  for (const [slot, entry] of command.stdio.entries()) {
    if (!isPipe(entry)) continue;
    const end = run.launch.pipes?.[slot];
    if (typeof end === 'number') takePipe(slot, end);
    else if (run.failure?.code === 'EAGAIN') {
      // Node makes streams of the pipes after this failure too, and they must be empty.
      const [empty, other] = addon.openPair(false, 0);
      addon.closeDescriptor(other);
      takePipe(slot, empty);
    }
  }
  return started(run);
}

/** Starts what Node has prepared. `parameters` are those that Node has for `libuv.spawn`. */
export function startPrepared(request: Request, libuv: LibuvProcess, parameters: unknown[]): Run {
  const takePipe = (slot: number, fd: number): void => {
    (request.stdio[slot] as { handle: StreamHandle }).handle.open(fd);
  };
  if (startsByKeeper(request)) {
    return startByKeeper(request, (slot, fd) => {
      requireAddon('a pipe').disownDescriptor(fd);
      takePipe(slot, fd);
    });
  }
  const command = toCommand(request);
  if (fitsJobObject(request, command)) {
    const run = start(command);
    for (const [slot, end] of (run.launch.pipes ?? []).entries())
      if (typeof end === 'number') takePipe(slot, end);
    // The pipes are untouched after a failure, so libuv can try, and give its own error.
    if (run.pid !== undefined) return run;
  }
  const startRoot = (): ChildProcess => startByLibuv(command, libuv, parameters);
  const stdio = ['ignore', 'ignore', 'ignore'] as const;
  // Named only to pass a keeper over: a fallback that is named gives no warning.
  const mechanism = !WINDOWS && offered()?.endsOnHostKill ? 'process-group' : undefined;
  return started(start({ ...command, stdio, startRoot }, mechanism));
}

/**
 * Whether the root can be made inside its Job Object. Only libuv can tell a channel whom to copy sockets to, or pass
 * on the handle inside a stream; and it neither finds nor runs batch files.
 */
function fitsJobObject({ stdio, detached }: Request, command: Command): boolean {
  if (offered()?.mechanism !== 'job-object' || detached) return false;
  if (stdio.some((entry) => entry.type === 'wrap' || 'ipc' in entry)) return false;
  const { findProgram } =
    require('../backends/windows/look-up') as typeof import('../backends/windows/look-up');
  return /\.(com|exe)$/i.test(findProgram(command) ?? '');
}

function start(command: Command, mechanism?: Mechanism): Run {
  // The pipes are Node's, so nothing is waited for on their account.
  return startJob(command, { ...PLAN, mechanism }, (run) => run.outputClosed());
}

/** Node needs the cause of a failed start at once. */
function started(run: Run): Run {
  if (run.pid === undefined) throw run.failure;
  return run;
}

/** The job gets a child of its own, so that what it does to that never shows on the program's. */
function startByLibuv(command: Command, libuv: LibuvProcess, parameters: unknown[]): ChildProcess {
  const root = new RootChild(command, []);
  libuv.onexit = (code, signal) =>
    root.exited({ exitCode: signal ? null : code, signalCode: signal || null });
  const errno = libuv.spawn(...parameters);
  if (libuv.pid === undefined) throw systemError(errno, 'spawn');
  root.started(libuv.pid, {
    signalRoot: (signal) => libuv.kill(signal) === 0,
    setReferenced: (referenced) => libuv[referenced ? 'ref' : 'unref'](),
  });
  return root.asChildProcess();
}
