import { cleanUpWithHost } from '../../support/host-cleanup';
import { pauseSync } from '../../support/timer';

/** A tree that the host must end before it goes. */
export interface Departing {
  /** Takes the next step of an end that began with `signal`, or with an exit. True when it was the last. */
  depart(signal: NodeJS.Signals | undefined): boolean;
}

const LONGEST_PAUSE_MS = 50;

const trees = new Set<Departing>();
let withdraw: (() => void) | undefined;

export function endWithHost(tree: Departing): void {
  trees.add(tree);
  withdraw ??= cleanUpWithHost(endAll);
}

export function forget(tree: Departing): void {
  trees.delete(tree);
  if (trees.size > 0) return;
  withdraw?.();
  withdraw = undefined;
}

/** Nobody stays behind to keep the graces, so the host waits for them itself, all at once. */
function endAll(signal?: NodeJS.Signals): void {
  for (let pause = 1; trees.size > 0; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    for (const tree of trees) if (tree.depart(signal)) forget(tree);
    if (trees.size > 0) pauseSync(pause);
  }
}
