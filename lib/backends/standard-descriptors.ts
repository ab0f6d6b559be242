import { closeSync, openSync } from '../node-internals/fs';

/**
 * Opens the null device on each of 0, 1 and 2 that the host has closed, as Node does when it starts. A job's pipe or
 * control socket would otherwise take that number: libuv never closes one there, and the host's logs would go into it.
 */
export function fillStandardDescriptors(): void {
  if (process.platform === 'win32') return;
  try {
    let fd: number;
    do fd = openSync('/dev/null', 'r+');
    while (fd <= 2);
    closeSync(fd);
  } catch {
    // With no descriptor left, none of the three is free, and the spawn reports the shortage.
  }
}
