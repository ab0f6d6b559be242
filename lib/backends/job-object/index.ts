import { existsSync } from 'node:fs';
import { loadBinaries } from '../../native/load';
import type { WindowsAddon } from '../../native/windows-addon';
import type { Backend } from '../backend';
import { launch } from './launch';

/** A fresh kill-on-close Job Object per job, or why there can be none. */
export function jobObjectBackend(): Backend | string {
  const binaries = loadBinaries<WindowsAddon>();
  if (typeof binaries === 'string') return binaries;
  if (!existsSync(binaries.keeperPath)) return `the keeper is missing: ${binaries.keeperPath}`;
  return {
    capabilities: {
      mechanism: 'job-object',
      containsDaemons: true,
      endsOnHostKill: true,
      containsTerminalJobs: true,
    },
    launch: (command, plan, notify) => launch(binaries, command, plan, notify),
  };
}
