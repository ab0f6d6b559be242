// A sandbox ends with its first process, and macOS takes a terminal away when its session's leader exits. So there the
// line's shell runs under a leader, which tells the line's exit status and stays until the host dismisses it.
import { readFileSync } from '../node-internals/fs';
import type { Run } from '../job/run';
import type { Member } from '../job/types';
import { unlessThrown } from '../support/errors';
import { Poll } from '../support/poll';
import type { Bytes } from './bytes';
import type { SocketChannel } from './channel';
import { BOOT } from './dialects/posix';

/** Nothing tells the host of the end of a daemon in a sandbox, whose parent is the sandbox's own init. */
const PACE = { firstMs: 10, longestMs: 1000 };

/** The processes that ran before the line did. */
export interface Wrapper {
  /** The wrapper's processes, and the leader. */
  readonly pids: readonly number[];
  /** Those of them that the leader does not descend from, such as a proxy. Their children are the wrapper's too. */
  readonly aside: readonly number[];
  readonly leader: number | undefined;
}

export function usersAmong(members: readonly Member[], { pids, aside }: Wrapper): Member[] {
  const parents = new Map(members.map(({ pid, ppid }) => [pid, ppid]));
  const isAside = (pid: number | undefined, depth = 0): boolean =>
    pid !== undefined && depth < 8 && (aside.includes(pid) || isAside(parents.get(pid), depth + 1));
  return members.filter(({ pid }) => !pids.includes(pid) && !isAside(pid));
}

/** With `waits`, the line's shell stays to wait for its jobs. A job's `pid` is the one that this shell knows. */
export type Told =
  | { readonly what: 'line'; readonly status: number; readonly waits: boolean }
  | { readonly what: 'job'; readonly status: number; readonly pid: number };

/** The exit that a leader or its shell tells of, if the message is about one. */
export function toldExit(message: Bytes): Told | undefined {
  const [kind, body] = [message[0], message.slice(1)];
  if (kind === 'X' || kind === 'Y') return { what: 'line', status: Number(body) & 0xff, waits: kind === 'Y' };
  if (kind !== 'W') return undefined;
  const [pid = 0, status = 0] = body.split(' ', 2).map((word) => Number(word) | 0);
  return { what: 'job', status, pid };
}

/** Applies `leftovers` at the line's exit, which the keeper cannot see under a leader. Returns whether they are kept. */
export function settleLeftovers({ job, plan: { leftovers } }: Run): boolean {
  if (leftovers === 'keep') job.setTimeout(0);
  else if (leftovers !== 'wait') void (leftovers === 'kill' ? job.kill() : job.terminate());
  return leftovers === 'keep';
}

export class Leader {
  hasGreeted = false;
  onGreeted: ((wrapper: Wrapper) => void) | undefined;
  readonly #run: Run;
  readonly #channel: SocketChannel;
  readonly #script: Bytes;
  readonly #onSent: (() => void) | undefined;
  #wrapper: Wrapper = { pids: [], aside: [], leader: undefined };
  /** The line's shell, while it only waits for its jobs. */
  #waiting: number | undefined;
  /** The user's processes at the line's exit: the host's pid for each one inside, and each as it was last seen. */
  readonly #outside = new Map<number, number>();
  readonly #seen = new Map<number, Member>();
  #poll: Poll | undefined;

  constructor(run: Run, channel: SocketChannel, script: Bytes, onSent?: () => void) {
    this.#run = run;
    this.#channel = channel;
    this.#script = script;
    this.#onSent = onSent;
    void run.exited.then(() => this.#poll?.cancel());
  }

  /** The leader runs, and waits for this before it starts the line's shell. */
  greet(ownPid: number, isWanted: boolean): void {
    if (this.hasGreeted) return;
    // A sandbox that was still starting can have missed the stop request.
    if (!isWanted) return this.#channel.write('exit\n');
    this.hasGreeted = true;
    const { job } = this.#run;
    const members = unlessThrown(() => job.members({ argv: true })) ?? job.members();
    const parents = new Map(members.map(({ pid, ppid }) => [pid, ppid]));
    // A wrapper's own arguments can end with the leader's, and nested namespaces give out the same pids.
    const childless = members.filter(
      ({ pid, argv }) => argv?.at(-2) === BOOT && !members.some(({ ppid }) => ppid === pid),
    );
    const leader = (
      childless.length === 1 ? childless[0] : childless.find(({ pid }) => pidInside(pid) === ownPid)
    )?.pid;
    const pids = members.map(({ pid }) => pid);
    const aside = new Set(leader === undefined ? [] : pids);
    for (let pid = leader; pid !== undefined && aside.delete(pid);) pid = parents.get(pid);
    this.#wrapper = { pids, aside: [...aside], leader };
    this.#run.order({ type: 'spare', pids });
    this.onGreeted?.(this.#wrapper);
    this.#channel.write(`\n${this.#script}`, this.#onSent);
  }

  isWrapper(pid: number): boolean {
    return this.#wrapper.pids.includes(pid) || pid === this.#waiting;
  }

  /** What the line has started, and its shell until that is done with the line. */
  users(): Member[] {
    if (!this.hasGreeted) return [];
    const members = this.#run.job.members();
    // At the line's exit a job may not have executed its program yet.
    for (const member of members) if (this.#seen.has(member.pid)) this.#seen.set(member.pid, member);
    return usersAmong(members, this.#wrapper).filter(({ pid }) => pid !== this.#waiting);
  }

  /** The line has exited, and its shell waits for its jobs. */
  shellWaits(): void {
    const users = this.users();
    this.#waiting ??= users.find(({ ppid }) => ppid === this.#wrapper.leader)?.pid;
    for (const member of users) {
      this.#outside.set(pidInside(member.pid), member.pid);
      this.#seen.set(member.pid, member);
    }
  }

  /** As it was last seen. */
  memberOf(insidePid: number): Member | undefined {
    return this.#seen.get(this.#outside.get(insidePid) ?? 0);
  }

  /** The line's shell has gone. Dismisses the leader once the user's other processes have, and returns whether that is now. */
  dismissWhenAlone(): boolean {
    const dismisses = (): boolean => {
      const isAlone = this.users().length === 0;
      if (isAlone) this.#channel.write('\n');
      return isAlone;
    };
    if (this.#poll || dismisses()) return !this.#poll;
    this.#poll = new Poll(PACE, dismisses).setReferenced(false);
    return false;
  }
}

/** The last of a process's pids is the one in its own namespace. */
export function pidInside(pid: number): number {
  const status = unlessThrown(() => readFileSync(`/proc/${pid}/status`, 'latin1')) ?? '';
  return Number(/^NSpid:.*\s(\d+)$/m.exec(status)?.[1] ?? pid);
}
