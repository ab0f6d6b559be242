// What the system shows of a task that is being waited for. Nothing tells of a process that falls asleep, so this polls.
import { closeSync, constants, openSync, readFileSync, statSync } from '../node-internals/fs';
import { basename } from 'node:path';
import type { InputWait } from '../addon/input-wait';
import { optionalAddon } from '../addon/load';
import type { PosixAddon } from '../addon/posix-addon';
import { findListeners } from '../job/inspect';
import type { Run } from '../job/run';
import type { Member } from '../job/types';
import { unlessThrown } from '../support/errors';
import { WINDOWS } from '../support/runtime';
import { now } from '../support/timer';
import type { LineCollection } from './collection';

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

/** Whether a member waits to read the job's stdin or terminal. Undefined where the system does not say. */
export type ReaderTest = (member: Member) => boolean | undefined;

/** Call it at the job's start, while the host has the descriptor of its input. */
export function readerTest({ run, distant }: LineCollection): ReaderTest {
  const { pty, pipes } = run.launch;
  const fd = pty && 'slave' in pty ? pty.slave : pipes?.[0];
  const addon = posixAddon();
  // By path: Deno's `fstatSync` refuses a descriptor that Deno did not open.
  const input =
    addon && typeof fd === 'number' ? unlessThrown(() => statSync(`/proc/self/fd/${fd}`)) : distant?.input;
  return ({ pid }) =>
    input && addon!.isWaitingToRead(pid, input.dev, input.ino, run.command.pty !== undefined);
}

/** For each list of members, the ports that can be seen. The system's table of sockets is read once for all. */
export function portsOf(lists: readonly (() => Member[])[]): number[][] {
  const owners = new Map<number, number>();
  const members = (): Member[] =>
    lists.flatMap((list, index) => list().map((member) => (owners.set(member.pid, index), member)));
  const ports = lists.map(() => new Set<number>());
  // A server in a sandbox's own network can be reached by its task alone, but it is up.
  const listeners = unlessThrown(() => findListeners({ members, isAlive: () => false }, { isolated: true }));
  for (const { pid, port } of listeners?.found ?? []) ports[owners.get(pid)!]!.add(port);
  return ports.map((each) => [...each]);
}

export function terminalName({ run, distant }: LineCollection): string | undefined {
  const { pty } = run.launch;
  return pty && 'master' in pty
    ? unlessThrown(() => posixAddon()?.nameOfPty(pty.master))
    : distant?.input?.tty;
}

/** Whether Ctrl-C is a signal now, and would go to the root's own group: a sandbox has taken the rest out of the session. */
export function keyInterruptsWrapper({ run, distant }: LineCollection): boolean {
  const {
    launch: { pty },
    pid,
    report,
  } = run;
  const [addon, tty] = [posixAddon(), distant?.input?.tty];
  if (tty && !report) return unlessThrown(() => isInterruptedBy(pid!, tty)) === true;
  if (!addon || !pty || !('master' in pty) || report) return false;
  return addon.foregroundOfPty(pty.master) === pid && addon.keysSignal(pty.slave);
}

/** As above, without the master. Only Linux tells a terminal's foreground group to a process outside its session. */
function isInterruptedBy(pid: number, tty: string): boolean {
  const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
  if (Number(stat.slice(stat.lastIndexOf(')')).split(' ')[6]) !== pid) return false;
  const slave = openSync(tty, constants.O_RDONLY | constants.O_NOCTTY | constants.O_NONBLOCK);
  try {
    return posixAddon()!.keysSignal(slave);
  } finally {
    closeSync(slave);
  }
}

/** What git, ssh and sudo give a helper to ask with. */
const PROMPT = /(?:^(?:Username|Password) for |passphrase for |password(?: for \S+)?).*: ?$/i;

/** The members that seem to be asking a person for a password. A wrong guess costs one early reply, or the whole wait. */
export function askpassHelpers({ job }: Run): Member[] {
  return (unlessThrown(() => job.members({ argv: true })) ?? []).filter(
    ({ argv = [] }) =>
      argv.slice(0, 2).some((word) => /askpass|^pinentry/i.test(basename(word))) ||
      PROMPT.test(argv.at(-1)?.slice(0, 300) ?? ''),
  );
}
