// Only Node can set up an ipc channel, or take a stream away from its reader, and it does both only in a spawn. That
// spawn forks the host, at a cost that grows with the host's memory. So Node is given a spawn with no process under it.
import { ChildProcess, type SerializationType } from 'node:child_process';
import { EventEmitter } from 'node:events';

/** What is used of the addon. */
interface Sockets {
  openPair(realPipe: false, bytes: 0): [number, number];
  closeDescriptor(fd: number): void;
  disownDescriptor(fd: number): void;
}

/** One descriptor, as Node hands it to libuv. */
interface Slot {
  fd?: number;
  ipc?: boolean;
  handle?: { fd: number; open(fd: number): number; close(): void };
}

interface Internals {
  _handle: { spawn(): number };
  spawn(request: object): void;
}

/**
 * Calls `start` with the root's descriptors, -1 for none, and returns a child that holds the ipc channel. `stdio` has
 * no `'pipe'`. Undefined, with nothing done, in a Node that is built otherwise.
 */
export function wireWithoutFork(
  addon: Sockets,
  stdio: readonly unknown[],
  serialization: SerializationType,
  start: (descriptors: Int32Array) => void,
): ChildProcess | undefined {
  // Not the constructor: Node frees the handle that it makes, and all that this refers to, only after a real process.
  const child = Reflect.construct(EventEmitter, [], ChildProcess) as ChildProcess & Internals;
  // Node replaces `stdio` by its slots before it calls the handle.
  const request = { file: 'job-keeper', stdio: [...stdio], serialization };
  let reached = false;
  const spawn = (): number => {
    reached = true;
    const slots = request.stdio as Slot[];
    const channel = slots.find((slot) => slot.ipc)?.handle;
    let [ours, theirs] = [-1, -1];
    try {
      if (channel) [ours, theirs] = addon.openPair(false, 0);
      start(Int32Array.from(slots, (slot) => (slot.ipc ? theirs : (slot.fd ?? slot.handle?.fd ?? -1))));
    } catch (error) {
      addon.closeDescriptor(ours);
      channel?.close();
      throw error;
    } finally {
      addon.closeDescriptor(theirs);
    }
    addon.disownDescriptor(ours);
    return channel?.open(ours) ?? 0;
  };
  child._handle = { spawn };
  try {
    child.spawn(request);
  } catch (error) {
    if (reached) throw error;
  }
  return reached ? child : undefined;
}
