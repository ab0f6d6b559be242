import type { ChildProcess } from 'node:child_process';
import type { Backend, Command, Launch, Notify, Plan, Tree } from '../backend';
import { plainSpawn } from '../plain-spawn';
import { GroupTree } from './tree';

/** The POSIX mechanism that needs no binary. */
export function processGroupBackend(): Backend {
  return {
    capabilities: {
      mechanism: 'process-group',
      containsDaemons: false,
      endsOnHostKill: false,
      containsTerminalJobs: false,
    },
    launch,
  };
}

/** The tree of a child that was spawned `detached`. Whether it really leads a group is checked before any signal. */
export function attachGroupTree(child: ChildProcess, pid: number, plan: Plan, notify: Notify): Tree {
  return new GroupTree(child, pid, 'isolated', plan, notify);
}

function launch(command: Command, plan: Plan, notify: Notify): Launch {
  const child = plainSpawn(command, { detached: !command.terminal });
  if (child.pid === undefined) return { child };
  return {
    child,
    tree: new GroupTree(child, child.pid, command.terminal ? 'shared' : 'isolated', plan, notify),
  };
}
