import { existsSync } from '../../node-internals/fs';
import { loadBinaries } from '../../addon/load';
import type { WindowsAddon } from '../../addon/windows-addon';
import { noBinaries, type Backend, type Obstacle } from '../backend';
import { launch } from './launch';

/** A fresh kill-on-close Job Object per job, or why there can be none. */
export function jobObjectBackend(): Backend | Obstacle {
  const binaries = loadBinaries<WindowsAddon>();
  if (typeof binaries === 'string') return noBinaries(binaries);
  if (!existsSync(binaries.keeperPath)) return noBinaries(`the keeper is missing: ${binaries.keeperPath}`);
  return {
    capabilities: {
      mechanism: 'job-object',
      containsDaemons: true,
      endsOnHostKill: true,
      containsTerminalJobs: true,
      limits: 'enforced',
    },
    launch: (...request) => launch(binaries, ...request),
  };
}
