import { constants } from 'node:os';
import type { PosixDurableAddon } from '../addon/durable-addon';
import { isDead } from '../addon/liveness';
import type { PosixAddon, ProcessInfo } from '../addon/posix-addon';
import { readFileSync, readlinkSync } from '../node-internals/fs';
import { unlessThrown } from '../support/errors';
import { toMember, type Member } from '../support/facts';
import { WINDOWS } from '../support/runtime';
import { now, pauseSync } from '../support/timer';
import { durableAddon, type JobRecord } from './slot';

/** As long as the host blocks for any other sweep. */
const SWEEP_MS = 250;

let system: string | undefined;

/**
 * Names the system in which a pid and a start time tell one process from all others. Linux counts start times from its
 * boot, and pids by namespace. macOS takes them from the calendar. Empty where that cannot be told.
 */
export function thisSystem(): string {
  const linux = (): string =>
    `${readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()} ${readlinkSync('/proc/self/ns/pid')}`;
  return (system ??= process.platform === 'linux' ? (unlessThrown(linux) ?? '') : process.platform);
}

/** What a keeper has recorded of its processes, and what that still proves. A Job Object ends with its keeper. */
export class Traces {
  readonly #addon: (PosixAddon & PosixDurableAddon) | undefined;
  #keeper: { pid: number; startTime: number; output: string } | undefined;
  /** The members' start times, by pid. */
  readonly #known = new Map<number, number>();

  constructor(record: JobRecord) {
    if (!WINDOWS && record.system !== '' && record.system === thisSystem()) this.#addon = durableAddon();
  }

  take([name, pid, startTime, output = '0']: readonly string[]): void {
    if (!(Number(pid) > 1)) return;
    if (name === 'keeper') this.#keeper = { pid: Number(pid), startTime: Number(startTime), output };
    if (name === 'seen') this.#known.set(Number(pid), Number(startTime));
  }

  /** A copy of a folder has a lock that nobody holds, and the traces of a job that may run. They are then forgotten. */
  requireKeeperDead(): void {
    const found = this.#keeper && this.#addon?.processInfo(this.#keeper.pid);
    // A process that exits gives up its memory before its locks.
    if (found && found.startTime === this.#keeper?.startTime && found.residentBytes > 0)
      this.#keeper = undefined;
  }

  /** Whether the traces are of this system, and of no copy. */
  get areValid(): boolean {
    return this.#addon !== undefined && this.#keeper !== undefined;
  }

  /** Continues the keeper, in case it was stopped. */
  wakeKeeper(): void {
    const keeper = this.#keeper;
    if (keeper) this.#addon?.signalProcess(keeper.pid, keeper.startTime, constants.signals.SIGCONT);
  }

  /** With `kill`, those that it then could not end. */
  findMembers({ kill }: { kill: boolean }): Member[] {
    let members = this.#look();
    for (const deadline = now() + SWEEP_MS; kill && members.length > 0 && now() < deadline;) {
      for (const { pid, startTime } of members)
        this.#addon!.signalProcess(pid, startTime, constants.signals.SIGKILL);
      pauseSync(1);
      members = this.#look();
    }
    return members.map(toMember);
  }

  /**
   * The recorded members, their descendants, and all who share a session with one of these. The keeper's pid is its
   * session's id, but may be a stranger's by now: that session counts alone only where it writes to the job's pipe.
   */
  #look(): ProcessInfo[] {
    const [addon, keeper] = [this.#addon, this.#keeper];
    if (!addon || !keeper) return [];
    const table = (unlessThrown(() => addon.processTable()) ?? []).filter(
      ({ pid, startTime }) => pid !== keeper.pid && pid !== process.pid && startTime >= keeper.startTime,
    );
    const found = new Map<number, ProcessInfo>();
    const sessions = new Set<number>();
    const isProven = ({ pid, ppid, sid, startTime }: ProcessInfo): boolean =>
      this.#known.get(pid) === startTime ||
      sessions.has(sid) ||
      (found.get(ppid)?.startTime ?? Infinity) <= startTime ||
      (sid === keeper.pid && keeper.output !== '0' && addon.stdoutOf(pid) === keeper.output);
    for (let before = -1; before < found.size;) {
      before = found.size;
      for (const each of table) {
        if (found.has(each.pid) || !isProven(each)) continue;
        found.set(each.pid, each);
        this.#known.set(each.pid, each.startTime);
        if (each.sid > 1) sessions.add(each.sid);
      }
    }
    return [...found.values()].filter((each) => !isDead(each));
  }
}
