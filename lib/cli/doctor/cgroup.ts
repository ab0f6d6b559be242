import { chooseParent, obstacleTo } from '../../backends/keeper/cgroup';
import { errorMessage } from '../../support/errors';
import type { Capabilities } from '../../support/facts';

/** What `cgroup: true` would get here, in words. It changes no cgroup. */
export function describeCgroupSupport({ mechanism }: Capabilities): string {
  if (mechanism !== 'subreaper') return "no: it takes Linux and 'subreaper'";
  try {
    const parent = chooseParent(true);
    const obstacles = ['memory', 'pids'].flatMap((name) => obstacleTo(name, parent) ?? []);
    if (obstacles.length > 0) return `in ${parent}, but ${obstacles.join(', and ')}`;
    return `in ${parent}, where the kernel enforces memory and processes`;
  } catch (error) {
    return `no. ${errorMessage(error)}`;
  }
}
