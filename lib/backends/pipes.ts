import type { PosixAddon } from '../addon/posix-addon';
import { HAS_LIBUV } from '../support/runtime';
import { isPipe, type Command, type StdioEntry } from './command';

/**
 * A Node program that calls `process.exit()` loses what its pipe could not take at once. Linux gives a pipe 64 KiB,
 * and the socket pair of `child_process` a little less than this.
 */
const PIPE_BYTES = 256 * 1024;
/**
 * Linux allows a user 64 MiB of pipes by default, and past that gives every program of that user tiny ones. This many
 * commands take three quarters of it at most.
 */
const MOST_ENLARGED = 64;
let enlarged = 0;
/** The most that Linux allows by default. Such a pipe counts as one more command. */
export const BULK_PIPE_BYTES = 1024 * 1024;

/** More than a pipe holds, however its writer has enlarged it. What comes after this much was written later. */
export const PIPE_CAPACITY = 16 * 1024 * 1024;
/** How long a writer that escaped the job may keep the pipes, and so the result, waiting. */
export const PIPE_CLOSE_MS = 1000;

export interface DrainOptions {
  /** How long a pipe that is held open is waited for. */
  waitMs?: number | undefined;
  /** Leaves such a pipe open, unreferenced, and discards what follows: SIGPIPE would end a process that was let go. */
  keepOpen?: boolean;
}

/** A process that was released never closes the pipes, and what the root wrote is already in them. */
export const AFTER_RELEASE: DrainOptions = { waitMs: 25, keepOpen: true };

/** The pipes of a command that is about to start. */
export interface OpenStdio {
  /** The command's stdio, with the child's end in place of each pipe that was made. */
  readonly entries: StdioEntry[];
  /** After the spawn: closes the child's ends, and gives the host's. */
  handOver(): (number | null)[];
  /** Instead of `handOver`, if there was no spawn. */
  close(): void;
  /** As in `Launch`. */
  readonly unreadInput: () => number;
  /** Call it once after `handOver`, when the job is over. */
  jobEnded(): void;
}

/**
 * Makes a command's pipes: socket pairs, as in Node, but OS pipes for the first three with `realPipes`. Bun and Deno
 * make those after the third themselves: they go both ways, and only their own sockets can close one direction.
 */
export function openStdio(addon: PosixAddon, command: Command): OpenStdio {
  const entries = [...command.stdio];
  const hosts: (number | null)[] = entries.map(() => null);
  const childs: number[] = [];
  const bulk = command.bulkInput === true && enlarged < MOST_ENLARGED - 1;
  const share = command.realPipes && enlarged < MOST_ENLARGED ? 1 + Number(bulk) : 0;
  const closeAll = (fds: readonly (number | null)[]): void => {
    for (const fd of fds) if (fd !== null) addon.closeDescriptor(fd);
  };
  const close = (): void => closeAll([...hosts, ...childs]);
  try {
    for (let slot = 0; slot < entries.length; slot++) {
      const real = command.realPipes && slot < 3;
      if (!isPipe(entries[slot]) || !(slot < 3 || HAS_LIBUV)) continue;
      const [reading, writing] = addon.openPair(
        real,
        !real || share === 0 ? 0 : bulk && slot === 0 ? BULK_PIPE_BYTES : PIPE_BYTES,
      );
      hosts[slot] = slot === 0 ? writing : reading;
      childs.push((entries[slot] = slot === 0 ? reading : writing));
    }
  } catch (error) {
    close();
    throw error;
  }
  // The host's own end is closed after the last write, long before a slow reader has emptied the pipe.
  const watched = command.watchesInput && hosts[0] !== null ? childs.slice(0, 1) : [];
  return {
    entries,
    close,
    unreadInput: () => (watched[0] === undefined ? 0 : addon.unreadBytes(watched[0])),
    handOver() {
      closeAll(childs.slice(watched.length));
      enlarged += share;
      return hosts;
    },
    jobEnded() {
      enlarged -= share;
      closeAll(watched.splice(0));
    },
  };
}

/** -1 for an entry that is no descriptor of the host. */
export function descriptorsOf(entries: readonly StdioEntry[]): Int32Array {
  return new Int32Array(entries.map((entry) => (typeof entry === 'number' ? entry : -1)));
}
