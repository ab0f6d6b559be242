// Only Node can set up an ipc channel, or take a stream away from its reader, and it does both only in a spawn. That
// spawn forks the host, at a cost that grows with the host's memory. So Node is given a spawn with no process under it.
import { ChildProcess, type SerializationType } from 'node:child_process';
import { EventEmitter } from 'node:events';
import { readRequest, type Descriptor, type StreamHandle } from './child-process';

/** What is used of the addon. */
interface Sockets {
  openPair(realPipe: false, bytes: 0): [number, number];
  closeDescriptor(fd: number): void;
  disownDescriptor(fd: number): void;
}

interface Internals {
  _handle: { spawn(...parameters: unknown[]): number };
  spawn(request: object): void;
}

function isChannel(slot: Descriptor): slot is Descriptor & { handle: StreamHandle } {
  return 'ipc' in slot && slot.ipc === true;
}

function descriptorOf(slot: Descriptor): number {
  if ('fd' in slot) return slot.fd;
  return ('handle' in slot ? slot.handle?.fd : undefined) ?? -1;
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
  const request = {
    file: 'job-keeper',
    args: ['job-keeper'],
    envPairs: [],
    stdio: [...stdio],
    serialization,
  };
  let reached = false;
  const spawn = (...parameters: unknown[]): number => {
    // Not from `request`: a wrapper of `ChildProcess.prototype.spawn` may have given Node a copy.
    const slots = readRequest(parameters)?.stdio;
    if (!slots) throw new Error('The request has an unknown form');
    reached = true;
    const channel = slots.find(isChannel)?.handle;
    let [ours, theirs] = [-1, -1];
    try {
      if (channel) [ours, theirs] = addon.openPair(false, 0);
      start(Int32Array.from(slots, (slot) => (isChannel(slot) ? theirs : descriptorOf(slot))));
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
