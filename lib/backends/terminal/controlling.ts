import { closeSync, constants, openSync } from '../../node-internals/fs';
import { optionalAddon } from '../../addon/load';

/** Whether this process has a controlling terminal. It has none once the terminal is closed. */
export function hasTerminal(): boolean {
  // On Windows, sharing the console costs a job nothing.
  if (process.platform === 'win32') return true;
  try {
    closeSync(openSync('/dev/tty', constants.O_RDONLY | constants.O_NONBLOCK));
    return true;
  } catch {
    return false;
  }
}

/** False also where there is no addon to ask. */
export function leadsSession(): boolean {
  return optionalAddon()?.processInfo(process.pid)?.sid === process.pid;
}
