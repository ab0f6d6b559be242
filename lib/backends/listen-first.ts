import type { Backend, Launch } from './backend';
import { cleanUpWithHost } from './host-cleanup';

/**
 * For mechanisms whose trees the host itself must end. A root runs before its tree can register, and a signal in
 * between would end the host on the spot. With the listeners already there, it waits for the event loop.
 */
export function listeningFirst(launch: Backend['launch']): Backend['launch'] {
  return (command, plan, notify) => {
    if (plan.onHostExit === 'continue') return launch(command, plan, notify);
    const withdraw = cleanUpWithHost(() => {});
    let launched: Launch | undefined;
    try {
      launched = launch(command, plan, notify);
      return launched;
    } finally {
      if (launched?.tree) withdraw();
      // Node drops a caught signal whose last listener has gone. The loop polls between two immediates.
      else setImmediate(() => setImmediate(withdraw));
    }
  };
}
