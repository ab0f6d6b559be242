import type { ChildProcess } from 'node:child_process';
import type { Duplex } from 'node:stream';
import { optionalAddon } from '../../../addon/load';
import { realpathSync, writeFileSync } from '../../../node-internals/fs';
import { unlessThrown } from '../../../support/errors';
import type { Backend, Launch, Notify, Plan, Tree } from '../../backend';
import { withDistinctPipes, type Command } from '../../command';
import { descriptorsOf, openStdio } from '../../pipes';
import { hostedBackend } from '..';
import { launchOf } from '../child';
import { plainSpawn } from '../plain-spawn';
import { HostedTree } from '../tree';
import { launchOnFifos } from './fifos';
import type { Kind } from './lineage';
import { GroupTracker } from './tracker';

/** The POSIX mechanism that needs no binary. */
export function processGroupBackend(): Backend {
  return hostedBackend('process-group', launch);
}

/** `stdio` holds the root's descriptors, as far as the host still has them. */
export function groupTree(
  root: ChildProcess,
  pid: number,
  kind: Kind,
  plan: Plan,
  notify: Notify,
  stdio: Int32Array = new Int32Array(0),
): Tree {
  const track = (changed: () => void): GroupTracker => new GroupTracker(root, pid, kind, stdio, changed);
  return new HostedTree(root, track, kind === 'shared' ? 'terminal' : 'ordinary', plan, notify);
}

/** `child_process` runs nothing of ours before the exec, so a child that the root forks at once can miss it. */
function setOomScoreAdj(pid: number | undefined, value: number | undefined): void {
  if (pid === undefined || value === undefined || process.platform !== 'linux') return;
  // The /proc of another pid namespace would name a stranger.
  if (unlessThrown(() => realpathSync('/proc/self')) !== `/proc/${process.pid}`) return;
  unlessThrown(() => writeFileSync(`/proc/${pid}/oom_score_adj`, String(value)));
}

function launch(command: Command, plan: Plan, notify: Notify): Launch {
  const start = (stdio: Command['stdio'], tell: Notify): Launch => {
    const root = plainSpawn({ ...command, stdio }, { detached: !command.terminal });
    setOomScoreAdj(root.pid, command.oomScoreAdj);
    const kind = command.terminal ? 'shared' : 'isolated';
    return launchOf(root, tell, (pid) => groupTree(root, pid, kind, plan, tell, descriptorsOf(stdio)));
  };
  const addon = optionalAddon();
  // Deno leaves the root a second copy of each descriptor that it is given, which a daemon would hold open.
  if (!addon || (process.versions.deno && !command.realPipes)) {
    // Only Linux refuses to open /dev/stdout where that is a socket.
    const needsFifos = command.realPipes && process.platform === 'linux';
    return needsFifos
      ? launchOnFifos(command, (stdio) => start(stdio, notify))
      : start(command.stdio, notify);
  }

  // `child_process` cannot make OS pipes, and leaks its own when it runs out of descriptors.
  const stdio = openStdio(addon, withDistinctPipes(command));
  let launched: Launch;
  try {
    launched = start(
      command.mergeStderr ? stdio.entries.with(2, stdio.entries[1]!) : stdio.entries,
      (event) => {
        if (event.type === 'end' || event.type === 'failed') stdio.jobEnded();
        notify(event);
      },
    );
  } catch (error) {
    stdio.close();
    throw error;
  }
  const { root, pid } = launched;
  const pipes = stdio.handOver().map((fd, slot) => fd ?? (root?.stdio?.[slot] as Duplex | undefined) ?? null);
  return {
    ...launched,
    pipes,
    unreadInput: stdio.unreadInput,
    carrier: pid !== undefined && command.stdio.includes('ipc') ? root : undefined,
  };
}
