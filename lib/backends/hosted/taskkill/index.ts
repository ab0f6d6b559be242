import type { ChildProcess } from 'node:child_process';
import type { Backend, Notify, Plan, Tree } from '../../backend';
import { hostedBackend } from '..';
import { launchOf } from '../child';
import { plainSpawn } from '../plain-spawn';
import { resolveCommand } from '../../windows/command-line';
import { HostedTree } from '../tree';
import { TaskkillTracker } from './tracker';

/** Windows without the addon: `child_process` starts the root, and `taskkill /T` ends what descends from it. */
export function taskkillBackend(): Backend {
  return hostedBackend('taskkill', (command, plan, notify) => {
    // Node ends its children with itself unless they are detached, which also takes them off its console.
    const child =
      command.startRoot?.() ??
      plainSpawn(resolveCommand(command), { detached: plan.onHostExit === 'continue' });
    return launchOf(child, notify, (pid) => taskkillTree(child, pid, plan, notify));
  });
}

export function taskkillTree(root: ChildProcess, pid: number, plan: Plan, notify: Notify): Tree {
  return new HostedTree(root, (changed) => new TaskkillTracker(root, pid, changed), 'ordinary', plan, notify);
}
