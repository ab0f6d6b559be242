import type { ChildProcess } from 'node:child_process';
import { hasExited, signalChild } from '../child';
import { usageOf, type Member, type RootExit, type Usage } from '../../../support/facts';
import { exists } from '../../../addon/liveness';
import { nextTurn, type Cancel } from '../../../support/timer';
import type { Outcome } from '../../backend';
import { isEndingSignal } from '../../windows/signals';
import type { Tracker } from '../tracker';
import { visibleMembers } from './members';
import { NOT_FOUND, taskkill, taskkillSync } from './run';

/** The exit code of a process that `taskkill /F` has ended. */
const TERMINATED = 1;

/** A tree that is known by its root alone: taskkill follows parent ids down from it, for as long as it runs. */
export class TaskkillTracker implements Tracker {
  readonly #child: ChildProcess;
  readonly #pid: number;
  readonly #changed: () => void;
  /** The signal that the report names, once an end was ordered. */
  #endedBy: NodeJS.Signals | undefined;
  #cancelStart: Cancel | undefined;
  #giveUp: (() => void) | undefined;
  #failure: string | undefined;
  #closed = false;

  constructor(child: ChildProcess, pid: number, changed: () => void) {
    this.#child = child;
    this.#pid = pid;
    this.#changed = changed;
  }

  kill(askedAs: NodeJS.Signals): void {
    if (this.#endedBy || !this.isAlive()) return;
    this.#endedBy = askedAs;
    // Put off, so that a blocking sweep which follows at once is the only taskkill: two would trip each other up.
    this.#cancelStart = nextTurn(() => {
      if (this.#closed || !this.isAlive()) return;
      this.#giveUp = taskkill(this.#pid, (failure) => {
        this.#giveUp = undefined;
        this.#fallBack(failure);
        this.#changed();
      });
    });
  }

  /** Takes as long as it must: a taskkill that is cut short leaves a part of the tree for good. */
  sweepSync(): void {
    this.#cancelStart?.();
    if (this.isAlive()) this.#fallBack(taskkillSync(this.#pid));
  }

  signal(name: NodeJS.Signals): boolean {
    if (!isEndingSignal(name) || !this.isAlive()) return false;
    this.kill(name);
    return true;
  }

  rootExited(exit: RootExit): { exit: RootExit; othersRemain: boolean } {
    const signalCode = exit.exitCode === TERMINATED ? this.#endedBy : undefined;
    return { exit: signalCode ? { exitCode: null, signalCode } : exit, othersRemain: false };
  }

  outcome(): Outcome | undefined {
    // The root may be the first that taskkill ends, so its exit says nothing about the others.
    if (this.#giveUp) return undefined;
    return this.#failure ? { outcome: 'unconfirmed', because: this.#failure } : { outcome: 'gone' };
  }

  /** Until the child's `'exit'` Node holds a handle to the root, so its pid cannot have passed to another process. */
  isAlive(): boolean {
    return !hasExited(this.#child) && exists(this.#pid);
  }

  members(): Member[] {
    return this.isAlive() ? visibleMembers(this.#pid, this.#child.spawnfile) : [];
  }

  usage(): Usage {
    return usageOf(this.members());
  }

  close(): void {
    this.#closed = true;
    this.#giveUp?.();
    // Given up on, the root is still ended if it can be.
    if (this.isAlive()) signalChild(this.#child, 'SIGKILL');
  }

  #fallBack(failure: string | undefined): void {
    if (failure === undefined || this.#failure || this.#closed) return;
    const rootRuns = this.isAlive();
    // A parent often exits by itself when its child is ended, a moment before taskkill gets to it.
    if (rootRuns || !NOT_FOUND.includes(failure)) this.#failure = failure;
    if (!rootRuns) return;
    signalChild(this.#child, 'SIGKILL');
    const message = `${failure}; only process ${this.#pid} itself was ended, and what it started may still run`;
    process.emitWarning(message, { code: 'SPAWN_IN_JOB_TASKKILL_FAILED' });
  }
}
