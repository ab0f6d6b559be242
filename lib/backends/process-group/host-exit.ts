import { cleanUpWithHost } from '../host-cleanup';

/** A tree that the host must end before it goes. The event loop no longer turns, so each call is synchronous. */
export interface Departing {
  /** Begins the end, unless it is under way. Returns the `performance.now()` at which the grace is over. */
  beginEnd(): number;
  isAlive(): boolean;
  kill(): void;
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
function endAll(): void {
  const graceEnds = new Map([...trees].map((tree) => [tree, tree.beginEnd()]));
  const sleeper = new Int32Array(new SharedArrayBuffer(4));
  for (let pause = 1; graceEnds.size > 0; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    for (const [tree, graceEnd] of graceEnds) {
      if (performance.now() < graceEnd && tree.isAlive()) continue;
      tree.kill();
      graceEnds.delete(tree);
      forget(tree);
    }
    if (graceEnds.size > 0) Atomics.wait(sleeper, 0, 0, pause);
  }
}
