import type { Backend } from '../backend';
import { endWithHost, forget } from './host-exit';

/** A mechanism whose ending the host owns, and that can therefore promise little. */
export function hostedBackend(mechanism: 'process-group' | 'taskkill', launch: Backend['launch']): Backend {
  return {
    capabilities: {
      mechanism,
      containsDaemons: false,
      endsOnHostKill: false,
      containsTerminalJobs: false,
      limits: 'none',
    },
    launch(command, plan, notify, state) {
      // A root runs before its tree can register, and a signal in between would end the host on the spot. With the
      // listeners already there, it waits for the event loop.
      const placeholder = { depart: () => true };
      if (plan.onHostExit !== 'continue') endWithHost(placeholder);
      try {
        return launch(command, plan, notify, state);
      } finally {
        forget(placeholder);
      }
    },
  };
}
