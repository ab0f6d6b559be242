import { errorMessage, unlessThrown } from '../support/errors';
import { escapeLine } from './escapes';

/**
 * Calls a callback of the user's that nothing waits for. If it throws, or returns a promise that rejects, the work
 * under way goes on, and the failure becomes the process warning "`what` failed: …".
 */
export function callSafely<Args extends unknown[]>(
  what: string,
  callback: ((...args: Args) => unknown) | undefined,
  ...args: Args
): void {
  const failed = (error: unknown): void => process.emitWarning(`${what} failed: ${describe(error)}`);
  try {
    const returned = callback?.(...args);
    if (returned !== undefined) Promise.resolve(returned).catch(failed);
  } catch (error) {
    failed(error);
  }
}

function describe(error: unknown): string {
  // Anything can be thrown, and not everything has a text.
  return unlessThrown(() => escapeLine(errorMessage(error))) ?? 'no reason was given';
}
