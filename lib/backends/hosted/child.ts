// What the library must learn of a child from `child_process`, which may be in a user's hands. Each function tells
// before the child's listeners hear, never before it returns, and whatever those do.
import type { ChildProcess } from 'node:child_process';
import { unlessThrown } from '../../support/errors';
import { observe } from '../../support/observe';
import { nextTick } from '../../support/timer';
import type { Launch, Notify, Tree } from '../backend';

/** Once this is true the child has been reaped, and its pid can be another process's. */
export function hasExited(child: ChildProcess): boolean {
  return (child.exitCode ?? child.signalCode ?? undefined) !== undefined;
}

/** `child.kill`, which cannot hit a reused pid, but false where that throws. */
export function signalChild(child: ChildProcess, name: NodeJS.Signals | number): boolean {
  return !hasExited(child) && (unlessThrown(() => child.kill(name)) ?? false);
}

/** Tells of the child's exit, even if it lies in the past. */
export function whenExited(child: ChildProcess, tell: () => void): void {
  if (hasExited(child)) nextTick(tell);
  else observe(child, 'exit', tell);
}

/** The launch of a child that has just been spawned. If it has no pid, its `'error'` is about to say why. */
export function launchOf(root: ChildProcess, notify: Notify, treeOf: (pid: number) => Tree): Launch {
  // Nobody may ever look at this child, and the job reports its failure.
  root.on('error', () => {});
  if (root.pid !== undefined) return { root, pid: root.pid, tree: treeOf(root.pid) };
  observe(root, 'error', (error: Error) => notify({ type: 'failed', error }));
  return { root };
}

/** Deno throws once the child has exited, which is some turns before it says so. */
export function setChildReferenced(child: ChildProcess, referenced: boolean): void {
  if (!hasExited(child)) unlessThrown(() => child[referenced ? 'ref' : 'unref']());
}

/** Deno's `kill` works once, and marks the child as dead whether or not it dies. */
export function killByPid(root: ChildProcess): void {
  root.kill = (signal) => {
    const { pid } = root;
    const sent =
      pid !== undefined && !hasExited(root) && unlessThrown(() => process.kill(pid, signal)) === true;
    if (sent && signal !== 0) Object.assign(root, { killed: true });
    return sent;
  };
}
