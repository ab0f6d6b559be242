// The one spawn that Node's process handle must have, spent on a keeper or a carrier.
import { requireAddon } from '../addon/load';
import type { Command, StartedKeeper } from '../backends/command';
import { spawn } from '../backends/uncontained';
import type { Descriptor } from '../node-internals/child-process';
import type { OwnProcess } from '../node-internals/own-process';
import { systemError } from '../support/errors';

const UV_ENOENT = -2;

export function keeperStarter(own: OwnProcess): Command['startKeeper'] {
  return (file, envPairs, socket) => {
    if (own.used) return startAgain(own.request.stdio, file, envPairs, socket);
    const stdio: Descriptor[] = [...own.request.stdio, { type: 'fd', fd: socket }];
    const errno = own.spawn({ file, args: ['job-keeper'], envPairs, stdio });
    if (errno !== 0) throw systemError(errno, 'spawn');
    return own;
  };
}

/** After a spawn that failed, the handle is spent, and libuv has opened Node's pipes and closed their other ends. */
function startAgain(entries: Descriptor[], file: string, envPairs: string[], socket: number): StartedKeeper {
  const addon = requireAddon('a keeper');
  const made: number[] = [];
  try {
    const stdio = entries.map((entry) => {
      if (entry.type === 'ignore') return entry.type;
      if ('fd' in entry) return entry.fd;
      return entry.type === 'wrap' ? entry.handle.fd : made[made.push(addon.reconnect(entry.handle!.fd)) - 1];
    });
    const env = Object.fromEntries(envPairs.map((pair) => pair.split('=') as [string, string]));
    const keeper = spawn(file, [], { argv0: 'job-keeper', env, stdio: [...stdio, socket] });
    if (keeper.on('error', () => {}).pid === undefined)
      throw systemError(keeper.exitCode ?? UV_ENOENT, 'spawn');
    return {
      pid: keeper.pid,
      kill: (signal) => keeper.kill(signal),
      setReferenced: (referenced) => keeper[referenced ? 'ref' : 'unref'](),
    };
  } finally {
    for (const fd of made) addon.closeDescriptor(fd);
  }
}

/** On Windows only libuv can set up a channel, or pass on the handle inside a stream. It then makes all the pipes. */
export function withCarrierIfNeeded(command: Command, own: OwnProcess): Command {
  const entries = own.request.stdio;
  if (!entries.some((entry) => entry.type === 'wrap' || 'ipc' in entry)) return command;
  return {
    ...command,
    stdio: command.stdio.map((entry, slot) => (entries[slot]!.type === 'wrap' ? 'pipe' : entry)),
    startCarrier(file, args, cwd) {
      const stdio = entries.map((entry): Descriptor => ('fd' in entry ? { type: 'ignore' } : entry));
      // Off the console, where Ctrl-C would end it. It ends by itself with the job.
      const errno = own.spawn({ file, args: [file, ...args], cwd, stdio, detached: true, windowsHide: true });
      if (errno !== 0) throw systemError(errno, 'spawn');
      own.setReferenced(false);
      return own.pid!;
    },
  };
}
