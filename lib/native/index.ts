import { constants } from 'node:os';
import { codedError, unlessThrown } from '../support/errors';
import { flag, integer, nameOfSignal, signalName } from '../support/validate';
import { exists, isDead } from '../addon/liveness';
import { requireAddon } from '../addon/load';
import type { PosixAddon, ProcessInfo } from '../addon/posix-addon';

export { JobObject } from './job-object';
export type { ProcessInfo };

/** How a reaped process ended. A signal that Node has no name for is given by its number. */
export interface OrphanExit {
  exitCode: number | null;
  signalCode: NodeJS.Signals | number | null;
}

const POSIX = process.platform !== 'win32';
const LINUX = process.platform === 'linux';

/** Makes this process the leader of a new session and group, and returns their id. EPERM if it leads a group. */
export function setsid(): number {
  return addonFor('setsid', POSIX).setsid();
}

/** Signals a process group; 0 only checks that it can be done. Refuses ids below 2 and the caller's own group. */
export function killpg(pgid: number, signal: NodeJS.Signals | number = 'SIGTERM'): void {
  const addon = addonFor('killpg', POSIX);
  const number =
    typeof signal === 'number'
      ? integer('signal', signal, 0)
      : constants.signals[signalName('signal', signal)];
  // kill(2) reads 0 as the caller's group and 1 as every process.
  if (integer('pgid', pgid, 2) === addon.getpgrp()) {
    throw codedError('ERR_INVALID_ARG_VALUE', `pgid must not be the caller's own group. Received ${pgid}`);
  }
  addon.killpg(pgid, number);
}

/** Linux: whether orphaned descendants become this process's children. Node does not reap them: see `reapOrphan`. */
export function setChildSubreaper(on: boolean): void {
  addonFor('setChildSubreaper', LINUX).setChildSubreaper(flag('on', on));
}

/** Linux: whether this process is a subreaper. */
export function isChildSubreaper(): boolean {
  return addonFor('isChildSubreaper', LINUX).isChildSubreaper();
}

/**
 * Reaps an adopted child; undefined while it runs, ECHILD if it is no child. Never pass the pid of a
 * `ChildProcess`, which would then not see its exit.
 */
export function reapOrphan(pid: number): OrphanExit | undefined {
  const status = addonFor('reapOrphan', POSIX).reapOrphan(integer('pid', pid, 1));
  if (status === undefined) return undefined;
  if (status.signal === 0) return { exitCode: status.exitCode, signalCode: null };
  return { exitCode: null, signalCode: nameOfSignal(status.signal) ?? status.signal };
}

/** `'gone'`: the id is not in use. `'zombie'`: no member can run again. `'alive'`: anything else, doubt included. */
export function groupLiveness(pgid: number): 'alive' | 'zombie' | 'gone' {
  const addon = addonFor('groupLiveness', POSIX);
  if (!exists(-integer('pgid', pgid, 2))) return 'gone';
  const first = onlyZombies(addon, pgid);
  // While one table is read, a member can fork and exit, and show as a zombie without its child.
  if (first && onlyZombies(addon, pgid)?.every((pid) => first.includes(pid))) return 'zombie';
  return exists(-pgid) ? 'alive' : 'gone';
}

/** Every process that the caller may see. */
export function processTable(): ProcessInfo[] {
  return addonFor('processTable', true).processTable();
}

/** The members of a group, if it was seen to have some and all are dead. */
function onlyZombies(addon: PosixAddon, pgid: number): number[] | undefined {
  const members = (unlessThrown(() => addon.processTable()) ?? []).filter((row) => row.pgid === pgid);
  return members.length > 0 && members.every(isDead) ? members.map((row) => row.pid) : undefined;
}

function addonFor(call: string, existsHere: boolean): PosixAddon {
  if (!existsHere) throw codedError('ENOTSUP', `${call} does not exist on ${process.platform}`);
  return requireAddon(call);
}
