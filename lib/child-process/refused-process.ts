import { unlessThrown } from '../support/errors';
import { optionalAddon } from '../addon/load';

/**
 * Closes a libuv process after `refuse` has given it a spawn that fails before the fork. On POSIX, libuv 1.52 then
 * writes to freed memory unless the addon mends the handle, so without the addon `refuse` is left out.
 */
export function refuseAndClose(handle: { close(): void }, refuse: () => void): void {
  const mend =
    process.platform === 'win32' ? () => {} : unlessThrown(() => optionalAddon())?.mendRefusedProcess;
  if (mend) refuse();
  handle.close();
  mend?.();
}
