import type { ChildProcess } from 'node:child_process';
import type { Command } from '../../../child/command';
import { HAS_LIBUV } from '../../../child/pipes';
import { plainSpawn } from '../../../child/plain-spawn';
import { optionalAddon } from '../../../native/load';
import type { Backend, Launch, Notify, Plan, Tree } from '../../backend';
import { hostedBackend } from '..';
import { HostedTree } from '../tree';
import { GroupGrip } from './grip';
import type { Kind } from './lineage';
import { spawnOnOwnPipes } from './own-pipes';

/** The POSIX mechanism that needs no binary. */
export function processGroupBackend(): Backend {
  return hostedBackend('process-group', launch);
}

export function groupTree(root: ChildProcess, pid: number, kind: Kind, plan: Plan, notify: Notify): Tree {
  const bond = kind === 'shared' ? 'terminal' : 'ordinary';
  return new HostedTree(root, (changed) => new GroupGrip(root, pid, kind, changed), bond, plan, notify);
}

function launch(command: Command, plan: Plan, notify: Notify): Launch {
  const options = { detached: !command.terminal };
  const addon = HAS_LIBUV ? optionalAddon() : undefined;
  const piped = addon && spawnOnOwnPipes(addon, command, options);
  const root = piped?.root ?? plainSpawn(command, options);
  const child = piped?.child ?? root;
  if (root.pid === undefined) return { child };
  return { child, tree: groupTree(root, root.pid, command.terminal ? 'shared' : 'isolated', plan, notify) };
}
