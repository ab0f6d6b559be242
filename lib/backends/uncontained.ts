// The library's own way to `child_process`. Under `spawn-in-job/register` a plain call would start a job, whose
// start may need such a call in turn.
import {
  spawn as nodeSpawn,
  spawnSync as nodeSpawnSync,
  type ChildProcess,
  type SpawnOptions,
  type SpawnSyncOptions,
  type SpawnSyncReturns,
} from 'node:child_process';

/** Node hands unknown options on, and every copy of the library lets a call with this one pass. */
export const UNCONTAINED = { [Symbol.for('spawn-in-job.uncontained')]: true };

export function spawn(file: string, args: readonly string[], options: SpawnOptions): ChildProcess {
  return nodeSpawn(file, args, { ...options, ...UNCONTAINED });
}

export function spawnSync(
  file: string,
  args: readonly string[],
  options: Omit<SpawnSyncOptions, 'encoding'>,
): SpawnSyncReturns<string> {
  return nodeSpawnSync(file, args, { ...options, encoding: 'utf8', ...UNCONTAINED });
}
