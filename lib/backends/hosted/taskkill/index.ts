import type { ChildProcess } from 'node:child_process';
import type { Backend, Notify, Plan, Tree } from '../../backend';
import { hostedBackend } from '..';
import { plainSpawn } from '../../../child/plain-spawn';
import { resolveCommand } from '../../../child/windows/command-line';
import { HostedTree } from '../tree';
import { TaskkillGrip } from './grip';

/** Windows without the addon: `child_process` starts the root, and `taskkill /T` ends what descends from it. */
export function taskkillBackend(): Backend {
  return hostedBackend('taskkill', (command, plan, notify) => {
    // Node ends its children with itself unless they are detached, which also takes them off its console.
    const child =
      command.startRoot?.() ??
      plainSpawn(resolveCommand(command), { detached: plan.onHostExit === 'continue' });
    return child.pid === undefined
      ? { child }
      : { child, tree: taskkillTree(child, child.pid, plan, notify) };
  });
}

export function taskkillTree(root: ChildProcess, pid: number, plan: Plan, notify: Notify): Tree {
  return new HostedTree(root, (changed) => new TaskkillGrip(root, pid, changed), 'ordinary', plan, notify);
}
