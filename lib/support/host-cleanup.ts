import { errorMessage } from './errors';
import { turn } from './timer';
import { numberOfSignal } from './validate';

/** Must finish synchronously: the host may end as soon as it returns. `signal` is absent on `'exit'`. */
export type HostCleanup = (signal?: NodeJS.Signals) => void;

export interface HostCleanupOptions {
  /** Also runs on a signal that the application handles, and so may run more than once. */
  evenIfHandled?: boolean;
}

interface Entry {
  readonly cleanup: HostCleanup;
  readonly evenIfHandled: boolean;
}

/** Other copies of the library read this, so its shape can only grow. */
interface Shared {
  readonly entries: Set<Entry>;
  /** Removes the listeners, whichever copy added them. Absent while there are none. */
  stopListening?: () => void;
}

const SIGNALS = ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM'] as const;
const SHARED = Symbol.for('spawn-in-job.host-cleanup');

/** Pending from the last withdrawal until the listeners are removed. */
let leaving: Promise<void> | undefined;

/**
 * Runs `cleanup` when the host exits, or is about to die of HUP, INT, QUIT or TERM. Returns a function that
 * withdraws it. Signals reach only the main thread, so in a worker it runs on the worker's `'exit'` alone.
 */
export function cleanUpWithHost(cleanup: HostCleanup, options: HostCleanupOptions = {}): () => void {
  const shared = sharedState();
  const entry = { cleanup, evenIfHandled: options.evenIfHandled ?? false };
  shared.entries.add(entry);
  shared.stopListening ??= listen(shared);
  return () => {
    if (shared.entries.delete(entry) && shared.entries.size === 0) leave(shared);
  };
}

/** Calls `then` at once, unless listeners are on their way out: whoever awaits an end must find them gone. */
export function afterListenersLeave(then: () => void): void {
  if (leaving) void leaving.then(then);
  else then();
}

/** Runs what is registered, and ends the host as `signal` would have. While others listen for it, by exit code. */
export function endBySignal(signal: NodeJS.Signals): never {
  cleanUpForGood(sharedState(), signal);
  // Windows cannot raise a signal, and the kernel shields a container's first process from its own.
  if (process.platform !== 'win32') process.kill(process.pid, signal);
  return process.exit(128 + numberOfSignal(signal));
}

function sharedState(): Shared {
  return ((process as { [SHARED]?: Shared })[SHARED] ??= { entries: new Set() });
}

function listen(shared: Shared): () => void {
  const onExit = (): void => run([...shared.entries]);
  // A host with a keeper never gets here, and is spared the loading.
  const { isMainThread } = require('node:worker_threads') as typeof import('node:worker_threads');
  const listeners = (isMainThread ? SIGNALS : []).map(
    (signal) => [signal, () => onSignal(shared, signal)] as const,
  );
  process.on('exit', onExit);
  // In front, or an application's `once` listener would be gone before it is counted.
  for (const [signal, listener] of listeners) process.prependListener(signal, listener);
  return () => {
    shared.stopListening = undefined;
    process.off('exit', onExit);
    for (const [signal, listener] of listeners) process.off(signal, listener);
  };
}

/** Node drops a signal that it has caught, but not yet delivered, when the last listener goes. */
function leave(shared: Shared): void {
  // The event loop polls, and so delivers signals, between two immediates.
  const polled = turn().then(turn);
  const left = polled.then(() => {
    // A later withdrawal has a poll of its own to wait for.
    if (leaving !== left) return;
    leaving = undefined;
    if (shared.entries.size === 0) shared.stopListening?.();
  });
  leaving = left;
}

function onSignal(shared: Shared, signal: NodeJS.Signals): void {
  if (process.listenerCount(signal) > 1 + signalExitListeners()) {
    const eager = [...shared.entries].filter((entry) => entry.evenIfHandled);
    return run(eager, signal);
  }
  cleanUpForGood(shared, signal);
  if (process.listenerCount(signal) === 0) endBySignal(signal);
}

function cleanUpForGood(shared: Shared, signal: NodeJS.Signals): void {
  run([...shared.entries], signal);
  shared.entries.clear();
  shared.stopListening?.();
}

/**
 * The signal-exit package (in execa, ora and many more) also re-raises only when it is the last listener. If each
 * took the other for the application, the host would ignore Ctrl-C. So we step aside, and it ends the host.
 */
function signalExitListeners(): number {
  type Holder = Record<string | symbol, { count?: number } | undefined>;
  const version4 = (globalThis as unknown as Holder)[Symbol.for('signal-exit emitter')];
  const version3 = (process as unknown as Holder).__signal_exit_emitter__;
  return (version4?.count ?? 0) + (version3?.count ?? 0);
}

function run(entries: readonly Entry[], signal?: NodeJS.Signals): void {
  for (const { cleanup } of entries) {
    try {
      cleanup(signal);
    } catch (error) {
      // One failure must not leave the other trees running.
      process.emitWarning(`A clean-up at the host's end failed: ${errorMessage(error)}`);
    }
  }
}
