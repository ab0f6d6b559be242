// Streams for the host's ends of a root's pipes.
import { Socket } from 'node:net';
import { Duplex, Readable, Writable } from 'node:stream';
import { requireAddon } from '../addon/load';
import { Descriptor, SOURCE } from '../backends/descriptor';
import type { Output } from '../output/output';
import { HAS_LIBUV } from '../support/runtime';
import { tapOf } from './tap';

/** For a descriptor from the addon. `oneWay`: it is an OS pipe, and no socket. */
export function streamOf(fd: number, slot: number, oneWay: boolean): Duplex {
  if (!HAS_LIBUV) return (slot === 0 ? writerOf(new Descriptor(fd)) : readerOf(fd)) as Duplex;
  requireAddon('a pipe').disownDescriptor(fd);
  return new Socket({ fd, readable: slot > 0, writable: slot === 0 || !oneWay });
}

/** Shows an output that is being collected from `end`. A slow reader holds the job up, and no reader takes anything away. */
export function mirrorOf(output: Output, end: Descriptor): Readable {
  const watcher = (chunk: Buffer | null): void => pushTo(stream, chunk, end);
  const stream = readableOn(end, () => {
    output.watchers.delete(watcher);
    end.setReading(true);
  });
  if (output.ended) stream.push(null);
  else output.watchers.add(watcher);
  // A reader that leaves, as a pipe's destination does when it closes, pauses the stream for good.
  tapOf(stream.resume()).readAhead();
  return stream;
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
  const end: Descriptor = new Descriptor(fd, (chunk) => pushTo(stream, chunk, end));
  const stream = readableOn(end, () => end.close());
  return stream;
}

function readableOn(end: Descriptor, onDestroy: () => void): Readable {
  const stream = new Readable({
    read: () => end.setReading(true),
    destroy(error, done) {
      onDestroy();
      done(error);
    },
  });
  return Object.assign(withRefs(stream, end), { [SOURCE]: end });
}

function pushTo(stream: Readable, chunk: Buffer | null, end: Descriptor): void {
  if (!stream.push(chunk && Buffer.from(chunk)) && !stream.destroyed) end.setReading(false);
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
