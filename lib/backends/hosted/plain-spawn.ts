import type { ChildProcess } from 'node:child_process';
import { merged } from '../../support/read-options';
import type { Command } from '../command';
import { spawn } from '../uncontained';

/** Starts `command` through `child_process`. If the child has no pid, the spawn failed and `'error'` follows. */
export function plainSpawn(command: Command, { detached }: { detached: boolean }): ChildProcess {
  if (command.startRoot) return command.startRoot();
  const { file, args, argv0, cwd, stdio, uid, gid, serialization } = command;
  // Node would also pass on what `process.env` inherits from `Object.prototype`.
  const env = merged(command.env);
  const { windowsVerbatimArguments, windowsHide } = command;
  const options = { argv0, cwd, env, uid, gid, serialization, windowsVerbatimArguments, windowsHide };
  return spawn(file, args, { ...options, stdio: [...stdio], detached });
}
