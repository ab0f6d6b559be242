import type { Backend, TreeEvent } from '../backend';
import { saveModes } from './modes';
import { cleanUpWithHost } from '../../support/host-cleanup';

/** What to restore if the host exits. Its shell would keep the modes that it finds then, before a keeper can act. */
const atExit = new Set<() => void>();

/** `backend`, for `terminal` jobs, whose launch knows whether they have started. One that is cut short cannot turn echo on again, so this does. */
export function onTerminal(backend: Backend): Backend {
  const launch: Backend['launch'] = (command, plan, notify, state) => {
    const modes = saveModes();
    if (!modes) return backend.launch(command, plan, notify, state);
    let withdraw: (() => void) | undefined;
    const restore = (): void => {
      if (state.reason !== undefined || typeof state.exit?.exitCode !== 'number') modes.restore();
    };
    const record = (event: TreeEvent): void => {
      if (event.type === 'end') {
        restore();
        modes.end();
        withdraw?.();
      }
      notify(event);
    };
    let started = false;
    try {
      const launched = backend.launch(command, plan, record, state);
      started = launched.pid !== undefined;
      // Where the host ends its trees itself, this comes after that.
      const withHost = backend.capabilities.endsOnHostKill ? onExit : cleanUpWithHost;
      if (started && plan.onHostExit !== 'continue') withdraw = withHost(restore);
      return launched;
    } finally {
      if (!started) modes.end();
    }
  };
  return { ...backend, launch };
}

/** Adds no signal listener, which would keep Ctrl-C from a host that is busy. */
function onExit(restore: () => void): () => void {
  if (atExit.size === 0) process.on('exit', restoreAll);
  atExit.add(restore);
  return () => {
    if (atExit.delete(restore) && atExit.size === 0) process.off('exit', restoreAll);
  };
}

function restoreAll(): void {
  for (const restore of atExit) restore();
}
