import type { ChildProcess } from 'node:child_process';
import { hasExited, signalChild } from './child';
import { usageOf } from '../../support/facts';
import type { Tracker } from './tracker';

/** A tree of one: a child whose descendants are none of our business. */
export function directChild(child: ChildProcess, pid: number): Tracker {
  const root = { pid, ppid: process.pid, name: child.spawnfile, residentBytes: 0, cpuMs: 0 };
  const signal = (name: NodeJS.Signals): boolean => signalChild(child, name);
  let asked = false;
  return {
    ask: (name) => (asked ||= signal(name)),
    kill: () => signal('SIGKILL'),
    signal,
    rootExited: (exit) => ({ exit, othersRemain: false }),
    outcome: () => ({ outcome: 'gone' }),
    isAlive: () => !hasExited(child),
    members: () => (hasExited(child) ? [] : [{ ...root }]),
    usage: () => usageOf([]),
  };
}
