import { constants } from 'node:os';
import { isMainThread } from 'node:worker_threads';
import { endBySignal } from '../support/host-cleanup';
import { codedError, errorMessage, invalid } from '../support/errors';
import { readOptions } from '../support/read-options';
import { settlesWithin } from '../support/timer';
import { milliseconds } from '../support/validate';
import { checkRegistry } from '../framing/registry';
import type { ProcessRegistry } from './registry';

export interface ShutdownHandlerOptions {
  /** Runs on the first signal, while the children are still there. The drain follows even if it fails. */
  beforeShutdown?: (() => Promise<void> | void) | undefined;
  /** How long the drain waits for `beforeShutdown`. Default 10000. */
  beforeShutdownMs?: number | undefined;
}

const SIGNALS = ['SIGHUP', 'SIGINT', 'SIGTERM'] as const;

/**
 * The first HUP, INT or TERM drains `registry` and then ends the host by that signal. A second one kills every tree
 * and exits at once. Returns a function that removes the listeners.
 */
export function installShutdownHandlers(
  registry: ProcessRegistry,
  given: ShutdownHandlerOptions = {},
): () => void {
  checkRegistry('registry', registry);
  const options = readOptions('options', given, { known: ['beforeShutdown', 'beforeShutdownMs'] });
  const { beforeShutdown = () => {} } = options;
  if (typeof beforeShutdown !== 'function') throw invalid('beforeShutdown', 'a function', beforeShutdown);
  const waitMs = milliseconds('beforeShutdownMs', options.beforeShutdownMs ?? 10_000);
  if (!isMainThread)
    throw codedError('ENOTSUP', 'Signals reach only the main thread: install the handlers there');

  let draining = false;
  const listeners = SIGNALS.map((signal) => [signal, () => onSignal(signal)] as const);

  function uninstall(): void {
    for (const [signal, listener] of listeners) process.off(signal, listener);
  }

  function onSignal(signal: NodeJS.Signals): void {
    if (draining) {
      registry.killAllSync();
      process.exit(128 + constants.signals[signal]);
    }
    draining = true;
    void drain(signal);
  }

  async function drain(signal: NodeJS.Signals): Promise<void> {
    const prepared = Promise.resolve().then(beforeShutdown).catch(complain);
    if (!(await settlesWithin(prepared, waitMs))) complain(`beforeShutdown took more than ${waitMs} ms`);
    await registry
      .shutdown()
      .catch((failure: AggregateError) => (failure.errors ?? [failure]).forEach(complain));
    uninstall();
    endBySignal(signal);
  }

  for (const [signal, listener] of listeners) process.on(signal, listener);
  return uninstall;
}

/** A process warning is printed a tick later, when the host may be gone. */
function complain(error: unknown): void {
  console.error('spawn-in-job: %s', errorMessage(error));
}
