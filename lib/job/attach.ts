import type { ChildProcess } from 'node:child_process';
import type { Launch, Notify, Plan, Tree } from '../backends/backend';
import { directChild } from '../backends/hosted/direct-child';
import { groupTree } from '../backends/hosted/process-group';
import { taskkillTree } from '../backends/hosted/taskkill';
import { HostedTree } from '../backends/hosted/tree';
import { codedError } from '../support/errors';
import { merged } from '../support/read-options';
import { WINDOWS } from '../support/runtime';
import { channels } from './diagnostics';
import { toCommand } from './options';
import { Run } from './run';
import type { JobOptions } from './types';

/**
 * A job over a child that somebody else spawned, and that may have exited or never started. With `ownsProcessTree`
 * it covers what the mechanism without a binary can find; otherwise the child alone.
 */
export function attach(child: ChildProcess, plan: Plan, ownsProcessTree: boolean): Run {
  const command = toCommand(
    child.spawnfile || 'unknown',
    [],
    merged<JobOptions>({ stdio: 'ignore', env: {} }),
  );
  const { pid } = child;
  const launch = (notify: Notify): Launch => {
    if (pid !== undefined)
      return { root: child, pid, tree: treeOf(child, pid, ownsProcessTree, plan, notify) };
    // The child's own 'error' may lie in the past.
    child.on('error', () => {});
    return { error: codedError('ERR_NEVER_STARTED', `${command.file} never started`) };
  };
  const run = new Run(command, plan, (notify) => [
    WINDOWS ? 'taskkill' : 'process-group',
    merged(launch(notify)),
  ]);
  run.present();
  if (pid !== undefined) channels.spawn.publish({ job: run.job });
  return run;
}

function treeOf(child: ChildProcess, pid: number, owned: boolean, plan: Plan, notify: Notify): Tree {
  if (!owned) return new HostedTree(child, () => directChild(child, pid), 'apart', plan, notify);
  return WINDOWS ? taskkillTree(child, pid, plan, notify) : groupTree(child, pid, 'attached', plan, notify);
}
