import { win32 } from 'node:path';
import { unlessThrown } from '../../../support/errors';
import { toMember, type Member } from '../../../support/facts';
import { optionalAddon } from '../../../addon/load';
import type { WindowsAddon } from '../../../addon/windows-addon';

/** The running root and its descendants by parent id. Without the addon, only the root can be seen. */
export function visibleMembers(pid: number, file: string): Member[] {
  const table = unlessThrown(() => optionalAddon<WindowsAddon>()?.processTable()) ?? [];
  const found = table.filter((row) => row.pid === pid);
  if (found.length === 0) {
    return [{ pid, ppid: process.pid, name: win32.basename(file), residentBytes: 0, cpuMs: 0 }];
  }
  for (const parent of found) {
    // A process keeps its parent's id after that parent's end, when the id may pass to a younger process.
    const children = table.filter((row) => row.ppid === parent.pid && row.startTime >= parent.startTime);
    found.push(...children.filter((row) => !found.includes(row)));
  }
  return found.filter((row) => row.pid === pid || row.name.toLowerCase() !== 'conhost.exe').map(toMember);
}
