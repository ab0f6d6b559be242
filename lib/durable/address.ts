import { connect, type Socket } from 'node:net';
import { join } from 'node:path';
import { encode } from '../backends/wire';
import { discard, inNewFolder } from '../files/private-folder';
import { symlinkSync } from '../node-internals/fs';
import { codedError } from '../support/errors';
import { WINDOWS } from '../support/runtime';
import { frame } from './frames';
import { FORMAT_VERSION, type JobRecord, type Slot } from './slot';

/** macOS's limit on a socket's path, which is the lower one. */
const LONGEST_PATH_BYTES = 103;

/** Where a job's keeper listens. A folder whose path is too long is reached through a link, until `done`. */
export function addressOf(slot: Slot, { id }: JobRecord): { address: string; done: () => void } {
  const direct = WINDOWS ? `\\\\.\\pipe\\spawn-in-job-${id}` : join(slot.path, 'socket');
  if (Buffer.byteLength(direct) <= LONGEST_PATH_BYTES) return { address: direct, done() {} };
  return inNewFolder(`spawn-in-job-link-${process.pid}-`, (folder) => {
    const address = join(folder, 'to', 'socket');
    if (Buffer.byteLength(address) > LONGEST_PATH_BYTES)
      throw codedError('ENAMETOOLONG', `Both ${slot.path} and ${folder} are too long for a socket's path`);
    symlinkSync(slot.path, join(folder, 'to'));
    return { address, done: () => discard(folder) };
  });
}

/** A connection's first message, which says what it is for. */
export function greeting(
  purpose: 'attach' | 'feed' | 'members',
  { key }: JobRecord,
  hasSide = false,
): string {
  return encode(purpose, { version: FORMAT_VERSION, key, hasSide: hasSide || undefined });
}

/** A failure shows as the socket's `'close'`. */
export function dial(slot: Slot, record: JobRecord, purpose: 'attach' | 'feed', hasSide = false): Socket {
  const { address, done } = addressOf(slot, record);
  const socket = connect({ path: address });
  socket.on('error', done).once('connect', done).once('close', done);
  socket.write(frame(greeting(purpose, record, hasSide)));
  return socket;
}
