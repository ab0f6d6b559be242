import type { ChildProcess } from 'node:child_process';
import type { Command } from '../command';
import type { Binaries } from '../../addon/load';
import type { WindowsAddon } from '../../addon/windows-addon';
import type { KnownState, Launch, Notify, Plan } from '../backend';
import { encode, planFields } from '../wire';
import { JobObjectTree } from './tree';

/** Puts a root that the runtime starts in a new Job Object. The job is made first, to keep the gap short. */
export function adopt(
  binaries: Binaries<WindowsAddon>,
  keeperPath: string,
  command: Command,
  startRoot: () => ChildProcess,
  plan: Plan,
  notify: Notify,
  state: KnownState,
): Launch {
  const link = new binaries.addon.JobLink(command.allowBreakaway);
  const request = { keeperPath, plan: encode('plan', planFields(plan)) };
  let root: ChildProcess | undefined;
  try {
    root = startRoot();
    const pid = root.pid as number;
    link.adopt({ ...request, pid }, () => tree.catchUp());
    // From here on the link tells of the exit, and holds the event loop.
    root.unref();
    const tree = new JobObjectTree(link, binaries, plan, notify, state);
    return { pid, tree, pipes: [] };
  } catch (error) {
    root?.kill('SIGKILL');
    link.close();
    throw error;
  }
}
