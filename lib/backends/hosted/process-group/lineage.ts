import type { ChildProcess } from 'node:child_process';
import { constants } from 'node:os';
import { unlessThrown } from '../../../support/errors';
import { exists, isDead } from '../../../addon/liveness';
import { hasExited, signalChild } from '../child';
import { optionalAddon } from '../../../addon/load';
import { now } from '../../../support/timer';
import type { Row } from './ps';
import type { Table } from './table';

/**
 * A group's id can be reused once the group is empty, but only after the system has gone through all its pids. A
 * group that never went unwatched for longer than this is taken to be the same group.
 */
const UNWATCHED_MS = 1000;

/**
 * `isolated`: the root leads a session. `attached`: somebody else started it, and it should lead a group, perhaps in the
 * host's session. `shared`: it is in the host's group.
 */
export type Kind = 'isolated' | 'attached' | 'shared';

/** Which processes are provably one root's. Only this class sends signals. */
export class Lineage {
  /** Why an empty lineage does not show that the tree is gone. The first reason stays. */
  doubt: string | undefined;
  readonly #child: ChildProcess;
  readonly #pid: number;
  /** `refuted`: the root should lead a group, and does not. */
  #kind: Kind | 'refuted';
  /** Each owned group, and when it was last known to be ours. */
  readonly #groups = new Map<number, number>();
  /** The members of the last table, zombies included. A later row is the same process if its start time is. */
  #known = new Map<number, Row>();
  #sawRootRun = false;

  constructor(child: ChildProcess, pid: number, kind: Kind) {
    this.#child = child;
    this.#pid = pid;
    this.#kind = kind;
    if (kind !== 'shared') this.#groups.set(pid, hasExited(child) ? -Infinity : now());
  }

  get groups(): number[] {
    return [...this.#groups.keys()];
  }

  /** The members that ran when a table was last read. */
  get live(): Row[] {
    return [...this.#known.values()].filter((row) => !isDead(row));
  }

  /** Whether a group exists of which the last table showed nobody. It counts as alive. */
  get hasUnseenGroup(): boolean {
    const seen = new Set([...this.#known.values()].map((row) => row.pgid));
    return this.groups.some((pgid) => !seen.has(pgid) && exists(-pgid));
  }

  /** Until this moment the unreaped root kept its group's id from being reused. */
  rootReaped(): void {
    if (this.#groups.has(this.#pid)) this.#groups.set(this.#pid, now());
    this.#known.delete(this.#pid);
  }

  /** Forgets what the kernel says is gone, without reading a table. True if anything besides the root may be left. */
  probe(): boolean {
    for (const pgid of this.#groups.keys()) {
      if (!exists(-pgid)) this.#groups.delete(pgid);
      else if (this.#isWatched(pgid)) this.#groups.set(pgid, now());
    }
    if (this.#groups.size > 0) return true;
    for (const row of this.live) {
      if (exists(row.pid)) return true;
      this.#known.delete(row.pid);
    }
    return false;
  }

  /** Drops what `table` shows to be gone or somebody else's, and adds the descendants that it shows. */
  update(table: Table, takenAt: number): void {
    const root = hasExited(this.#child) ? undefined : table.byPid.get(this.#pid);
    if (root && this.#kind !== 'shared' && root.pgid !== root.pid) this.#refute();
    if (root && !isDead(root)) this.#sawRootRun = true;
    else if (root && this.#kind === 'attached' && !this.#sawRootRun) {
      // A zombie is still listed, but its children have another parent by now.
      this.doubt ??=
        'the root had exited before its descendants could be listed, so only its own group was signalled';
    }

    const members = new Map<number, Row>(root && [[root.pid, root]]);
    for (const { pid, startTime } of this.#known.values()) {
      const row = table.byPid.get(pid);
      if (row?.startTime === startTime) members.set(pid, row);
    }
    const unproven: Row[] = [];
    for (const pgid of this.#groups.keys()) {
      const rows = table.byGroup.get(pgid) ?? [];
      const reused = pgid === table.hostGroup || (table.byPid.has(pgid) && !members.has(pgid));
      if (reused) this.#groups.delete(pgid);
      else if (this.#isWatched(pgid) || rows.some((row) => members.has(row.pid))) {
        this.#own(pgid, table, members, takenAt);
      } else if (rows.length > 0) {
        this.#groups.delete(pgid);
        unproven.push(...rows);
      }
    }
    if (this.#kind === 'shared' || (root && this.#kind !== 'refuted')) this.#expand(table, members, takenAt);

    const stranger = unproven.find((row) => !members.has(row.pid) && !isDead(row));
    if (stranger) this.doubt ??= `group ${stranger.pgid} still runs, but its id may have been reused`;
    this.#dropZombieGroups(table);
    this.#known = members;
  }

  /**
   * Signals each member once, and the root last. Without `justRead`, the last table is too old to vouch for anybody.
   * True if somebody took the signal.
   */
  signal(name: NodeJS.Signals, { justRead }: { justRead: boolean }): boolean {
    const groups = new Set(this.groups.filter((pgid) => justRead || this.#isWatched(pgid)));
    let sent = false;
    for (const row of this.live) {
      if (row.pid !== this.#pid && !groups.has(row.pgid)) sent = signalProcess(row, name, justRead) || sent;
    }
    for (const pgid of groups) if (pgid !== this.#pid) sent = send(-pgid, name) || sent;
    const reachedRoot = groups.has(this.#pid) && send(-this.#pid, name);
    return reachedRoot || signalChild(this.#child, name) || sent;
  }

  /** For a member of a table that was just read. */
  signalOne(row: Row, name: NodeJS.Signals): void {
    if (row.pid === this.#pid) signalChild(this.#child, name);
    else signalProcess(row, name, true);
  }

  #isWatched(pgid: number): boolean {
    if (pgid === this.#pid && !hasExited(this.#child)) return true;
    return now() - (this.#groups.get(pgid) ?? -Infinity) <= UNWATCHED_MS;
  }

  #refute(): void {
    this.#kind = 'refuted';
    this.#groups.clear();
    this.doubt ??= 'the root does not lead a process group (spawn it detached), so it alone was signalled';
  }

  #own(pgid: number, table: Table, members: Map<number, Row>, takenAt: number): void {
    const rows = table.byGroup.get(pgid) ?? [];
    if (rows.length > 0) this.#groups.set(pgid, Math.max(takenAt, this.#groups.get(pgid) ?? takenAt));
    for (const row of rows) members.set(row.pid, row);
  }

  /** A map's iterator visits each key once, also those added on the way, so a cycle in the table ends. */
  #expand(table: Table, members: Map<number, Row>, takenAt: number): void {
    for (const { pid, pgid } of members.values()) {
      // In the host's session, only a group that a member founded is ours.
      const ours = this.#kind === 'isolated' || pgid === pid;
      if (ours && pgid > 1 && pgid !== table.hostGroup && !this.#groups.has(pgid)) {
        this.#own(pgid, table, members, takenAt);
      }
      for (const child of table.byParent.get(pid) ?? []) {
        if (child.pid !== process.pid) members.set(child.pid, child);
      }
    }
  }

  /**
   * Zombies that nobody reaps keep a group's id in use. It takes two tables to be sure of them: while one is read, a
   * member can fork and exit, and show as a zombie without its child.
   */
  #dropZombieGroups(table: Table): void {
    const longDead = (row: Row): boolean => {
      const before = this.#known.get(row.pid);
      return isDead(row) && before !== undefined && isDead(before);
    };
    for (const pgid of this.#groups.keys()) {
      if (table.byGroup.get(pgid)?.every(longDead)) this.#groups.delete(pgid);
    }
  }
}

function signalProcess({ pid, startTime }: Row, name: NodeJS.Signals, justRead: boolean): boolean {
  try {
    const addon = optionalAddon();
    return addon ? addon.signalProcess(pid, startTime, constants.signals[name]) : justRead && send(pid, name);
  } catch {
    return false;
  }
}

/** A refusal needs no handling here: whoever is not ended stays in the table, and is reported. */
function send(target: number, name: NodeJS.Signals): boolean {
  return unlessThrown(() => process.kill(target, name)) ?? false;
}
