import { errorMessage } from '../../../support/errors';
import { optionalAddon } from '../../../addon/load';
import { microtask, now } from '../../../support/timer';
import { PS, readWithPs, type Row } from './ps';

/** The processes of the system at one moment, indexed. */
export class Table {
  readonly byPid = new Map<number, Row>();
  readonly byParent = new Map<number, Row[]>();
  readonly byGroup = new Map<number, Row[]>();
  readonly hostGroup: number;

  constructor(rows: readonly Row[]) {
    for (const row of rows) {
      // No job holds the first process of a system, whatever its row says.
      if (row.pid < 1 || (row.pid === 1 && process.pid !== 1) || this.byPid.has(row.pid)) continue;
      this.byPid.set(row.pid, row);
      append(this.byParent, row.ppid, row);
      append(this.byGroup, row.pgid, row);
    }
    const host = this.byPid.get(process.pid);
    // Such a table is incomplete, or is another pid namespace's.
    if (!host) throw new Error('it does not list this process');
    this.hostGroup = host.pgid;
  }
}

function append(index: Map<number, Row[]>, key: number, row: Row): void {
  if (index.get(key)?.push(row) === undefined) index.set(key, [row]);
}

export interface Snapshot {
  /** The table, or why it could not be read. */
  readonly table: Table | string;
  /** Like every time here, from `now()`. */
  readonly startedAt: number;
  readonly costMs: number;
}

/** How long a snapshot serves other jobs, unless it took even longer to read. */
const SHARED_MS = 25;

let latest: Snapshot | undefined;
let takenThisTick = false;

/**
 * A snapshot begun after `after`. Jobs that end together share one, but as a rule only within a tick: in a later
 * one the caller may have heard of a process that the snapshot lacks.
 */
export function snapshot(after: number, { acrossTicks }: { acrossTicks: boolean }): Snapshot {
  const startedAt = now();
  if (latest && latest.startedAt > after && (takenThisTick || acrossTicks)) {
    const age = startedAt - latest.startedAt - latest.costMs;
    if (age <= Math.max(SHARED_MS, latest.costMs)) return latest;
  }
  latest = { table: readTable(), startedAt, costMs: now() - startedAt };
  takenThisTick = true;
  microtask(() => (takenThisTick = false));
  return latest;
}

function readTable(): Table | string {
  let source = PS;
  try {
    const addon = optionalAddon();
    if (addon) source = 'the addon';
    return new Table(addon ? addon.processTable() : readWithPs());
  } catch (error) {
    return `the process table could not be read with ${source}: ${errorMessage(error)}`;
  }
}
