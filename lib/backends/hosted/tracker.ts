import type { Activity, Helpers, Member, RootExit, Usage } from '../../support/facts';
import type { Outcome } from '../backend';
import type { Ask } from './ending';

/** What a mechanism without a binary can see of a tree and do to it. It decides nothing, and no method throws. */
export interface Tracker {
  /** Absent where there is nothing gentler than a kill. Sends the stop request, to no member twice. */
  ask?(signal: NodeJS.Signals, whom: Ask): void;
  /**
   * Kills every member, and goes on until the tree is gone. `askedAs` is for a system whose kill has no name.
   * `byClock`: no caller is behind it, who could know of a member that a recent look has not shown.
   */
  kill(askedAs: NodeJS.Signals, byClock: boolean): void;
  /** Sends KILL to the `writers` of the last `activity()`. */
  killWriters?(): void;
  /** After `kill`: blocks until each member has been sent it. Absent if `kill` itself does that. */
  sweepSync?(): void;
  /** As the order of that name. */
  spare?(pids: readonly number[]): void;
  signal(name: NodeJS.Signals): boolean;
  /** Called once, after the root has been reaped. */
  rootExited(exit: RootExit): { exit: RootExit; othersRemain: boolean };
  /** After `rootExited`: how the tree has ended, or nothing while it has not. */
  outcome(): Outcome | undefined;
  /** Absent where nobody is ever seen to remain. `writers` is as in native/posix/activity.h. */
  activity?(keepsWork: boolean): [Activity, Helpers, writers?: number[]];
  isAlive(): boolean;
  members(): Member[];
  /** As of the last `members()`. */
  usage(): Usage;
  /** Absent if only the root holds the event loop. */
  setReferenced?(referenced: boolean): void;
  /** The last call but for `members()` and `usage()`. */
  close?(): void;
}

/** `changed` tells that `outcome()` may have something new to say. */
export type MakeTracker = (changed: () => void) => Tracker;
