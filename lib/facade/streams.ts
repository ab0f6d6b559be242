// Streams for the host's ends of a root's pipes.
import { Socket } from 'node:net';
import { Duplex, Readable, Writable } from 'node:stream';
import { requireAddon } from '../addon/load';
import { Descriptor, SOURCE } from '../backends/descriptor';
import { HAS_LIBUV } from '../support/runtime';

/** For a descriptor from the addon. `oneWay`: it is an OS pipe, and no socket. */
export function streamOf(fd: number, slot: number, oneWay: boolean): Duplex {
  if (!HAS_LIBUV) return (slot === 0 ? writerOf(new Descriptor(fd)) : readerOf(fd)) as Duplex;
  requireAddon('a pipe').disownDescriptor(fd);
  return new Socket({ fd, readable: slot > 0, writable: slot === 0 || !oneWay });
}

/** A pipe with nobody at its other end. */
export function emptyPipe(): Duplex {
  return new Duplex({
    allowHalfOpen: false,
    read() {
      this.push(null);
    },
    write: (_chunk, _encoding, done) => done(),
  });
}

function readerOf(fd: number): Readable {
  const end: Descriptor = new Descriptor(fd, (chunk) => {
    if (!stream.push(chunk && Buffer.from(chunk)) && !stream.destroyed) end.setReading(false);
  });
  const stream = new Readable({
    read: () => end.setReading(true),
    destroy(error, done) {
      end.close();
      done(error);
    },
  });
  return Object.assign(withRefs(stream, end), { [SOURCE]: end });
}

function writerOf(end: Descriptor): Writable {
  const stream = new Writable({
    write: (bytes: Buffer, _encoding, done) => end.write(bytes, done),
    destroy(error, done) {
      end.close();
      done(error);
    },
  });
  return withRefs(stream, end);
}

function withRefs<Stream extends object>(stream: Stream, end: Descriptor): Stream {
  return Object.assign(stream, { ref: () => end.ref(), unref: () => end.unref() });
}
