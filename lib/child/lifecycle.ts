// What the library must learn of any child: a `RootChild`, one from `child_process`, or one that a user hands in.
// Each function tells once, before the child's listeners hear, never before it returns, and whatever those do.
import type { ChildProcess } from 'node:child_process';
import { unlessThrown } from '../errors';
import type { RootExit } from '../facts';
import { nextTick } from '../timer';
import { Closing } from './closing';
import { observe } from './observe';
import { RootChild } from './root-child';

/** Once this is true the child has been reaped, and its pid can be another process's. */
export function hasExited(child: ChildProcess): boolean {
  return (child.exitCode ?? child.signalCode ?? undefined) !== undefined;
}

/** `child.kill`, which cannot hit a reused pid, but false where that throws. */
export function signalChild(child: ChildProcess, name: NodeJS.Signals): boolean {
  return !hasExited(child) && (unlessThrown(() => child.kill(name)) ?? false);
}

/** Tells of the child's exit, even if it lies in the past. */
export function whenExited(child: ChildProcess, tell: (exit: RootExit) => void): void {
  const exited = once((exitCode: number | null, signalCode: NodeJS.Signals | null) =>
    tell({ exitCode, signalCode }),
  );
  if (hasExited(child)) nextTick(() => exited(child.exitCode, child.signalCode));
  else observe(child, 'exit', exited);
}

/** Tells why a child that has just been spawned has no pid. */
export function whenFailed(child: ChildProcess, tell: (error: NodeJS.ErrnoException) => void): void {
  observe(child, 'error', once(tell));
}

/** Tells that the root has ended, and that its output and its ipc channel are closed. */
export function whenClosed(child: ChildProcess, tell: () => void): void {
  const closed = once(tell);
  observe(child, 'close', closed);
  if (child instanceof RootChild) return;
  // Node counts down to its own 'close' in listeners, and after them.
  const closing = new Closing(child.stdio ?? [], closed);
  if (child.connected) observe(child, 'disconnect', closing.hold());
  const ended = (): void => nextTick(() => closing.rootEnded());
  if (child.pid === undefined) whenFailed(child, ended);
  else whenExited(child, ended);
}

function once<Args extends unknown[]>(tell: (...args: Args) => void): (...args: Args) => void {
  let told = false;
  return (...args) => {
    if (told) return;
    told = true;
    tell(...args);
  };
}
