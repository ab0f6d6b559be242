// What the system shows of a task that is being waited for. Nothing tells of a process that falls asleep, so this polls.
import { statSync } from '../node-internals/fs';
import type { InputWait } from '../addon/input-wait';
import { optionalAddon } from '../addon/load';
import type { PosixAddon } from '../addon/posix-addon';
import type { Run } from '../job/run';
import type { Member } from '../job/types';
import { unlessThrown } from '../support/errors';
import { WINDOWS } from '../support/runtime';
import { now } from '../support/timer';

/** A prompt that blinks or polls uses less of a processor than this. */
const IDLE_SHARE = 0.05;

const posixAddon = () => (WINDOWS ? undefined : optionalAddon<PosixAddon & InputWait>());

/** Counts the polls in a row at which a tree had the same members, none was runnable, and they had done next to nothing. */
export class IdleMeter {
  #idlePolls = 0;
  #last = { pids: '', cpuMs: 0, at: 0 };

  poll(members: readonly Member[]): number {
    const last = this.#last;
    const pids = members.map(({ pid }) => pid).join();
    const cpuMs = members.reduce((sum, member) => sum + member.cpuMs, 0);
    this.#last = { pids, cpuMs, at: now() };
    const rested = pids === last.pids && cpuMs - last.cpuMs <= IDLE_SHARE * (now() - last.at);
    return (this.#idlePolls = rested && !members.some(isRunnable) ? this.#idlePolls + 1 : 0);
  }

  reset(): void {
    this.#idlePolls = 0;
  }
}

/** On a crowded system one that is busy may get no time at all. */
function isRunnable({ pid }: Member): boolean {
  return /[RD]/.test(unlessThrown(() => posixAddon()?.processInfo(pid)?.state) ?? '');
}

/**
 * Returns a test of whether a member waits to read the job's stdin or terminal, if that can be told here. Call it at
 * the job's start, while the host has its descriptor.
 */
export function readerTest({ launch: { pty, pipes } }: Run): ((member: Member) => boolean) | undefined {
  const fd = pty && 'slave' in pty ? pty.slave : pipes?.[0];
  const addon = posixAddon();
  // By path: Deno's `fstatSync` refuses a descriptor that Deno did not open.
  const input =
    addon && typeof fd === 'number' ? unlessThrown(() => statSync(`/proc/self/fd/${fd}`)) : undefined;
  return input && (({ pid }) => addon!.isWaitingToRead(pid, input.dev, input.ino, pty !== undefined));
}

/** Those that can be seen. */
export function portsOf({ job }: Run): number[] {
  const { findListeners } = require('../job/inspect') as typeof import('../job/inspect');
  return [...new Set(unlessThrown(() => findListeners(job))?.found.map(({ port }) => port))];
}
