// The two ways in which a line's shell tells the host of its state: a socket on descriptor 3, or a file.
import {
  closeSync,
  constants,
  fstatSync,
  openSync,
  readFileSync,
  unlinkSync,
  writeFileSync,
} from '../node-internals/fs';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import { optionalAddon } from '../addon/load';
import type { PosixAddon } from '../addon/posix-addon';
import { Descriptor } from '../backends/descriptor';
import { facadeCode, type Run } from '../job/run';
import type { TemporaryFolder } from '../job/temporary-folder';
import { unlessThrown } from '../support/errors';
import { Timer } from '../support/timer';
import type { Bytes } from './bytes';
import type { LineFiles } from './dialects/dialect';

/** A longer message is dropped. */
const LONGEST_MESSAGE = 32 * 1024 * 1024;
/** Linux counts each row that a shell writes as most of a KiB. */
const SOCKET_BYTES = 1024 * 1024;
const END = '\0\0';

/** All that comes from it is untrusted: the line can write there too. */
export interface Channel {
  onMessage: (message: Bytes) => void;
  /** Delivers what the shell has written so far. */
  takePending(): void | Promise<void>;
  close(): void;
}

export class SocketChannel implements Channel {
  onMessage: Channel['onMessage'] = () => {};
  readonly #addon = optionalAddon<PosixAddon>();
  /** The host's end and the shell's, until the job has been started. Without the addon the runtime makes them. */
  #pair = this.#addon?.openPair(false, SOCKET_BYTES);
  /** For the command's `stdio`. */
  readonly slot: number | 'pipe' = this.#pair?.[1] ?? 'pipe';
  readonly ownEnd = this.#pair?.[0];
  #end: Descriptor | undefined;
  #run: Run | undefined;
  #stream: Socket | undefined;
  readonly #unwritten: { buffer: Buffer; onWritten: (() => void) | undefined }[] = [];
  #pieces: Bytes[] = [];
  #length = 0;
  #endsInNul = false;
  #resuming: Timer | undefined;

  /** Once the job has been started. The channel holds no event loop: a wait does. */
  connect(run: Run): void {
    if (this.#pair) {
      const [ours, theirs] = this.#pair;
      this.#pair = undefined;
      this.#addon!.closeDescriptor(theirs);
      this.#end = new Descriptor(ours, (chunk) => chunk && this.#receive(chunk));
      return this.#end.unref();
    }
    this.#run = run;
    this.#stream = (run.facade.child.stdio?.[3] ?? undefined) as Socket | undefined;
    this.#stream?.on('error', () => {}).on('data', (chunk: Buffer) => this.#receive(chunk));
    this.#stream?.unref?.();
  }

  /** `onWritten` is called only if the socket has taken every byte. */
  write(bytes: Bytes, onWritten?: () => void): void {
    const buffer = Buffer.from(bytes, 'latin1');
    if (!this.#end) this.#stream?.write(buffer, (error) => error || onWritten?.());
    else if (this.#unwritten.push({ buffer, onWritten }) === 1) this.#writeFirst();
  }

  takePending(): void | Promise<void> {
    return this.#run ? facadeCode().takePending(this.#run.facade.child) : this.#end?.takePending();
  }

  close(): void {
    for (const fd of this.#pair ?? []) this.#addon!.closeDescriptor(fd);
    this.#pair = undefined;
    this.#end?.close();
    this.#stream?.destroy();
  }

  #writeFirst(): void {
    if (this.#unwritten.length === 0) return;
    const { buffer, onWritten } = this.#unwritten[0]!;
    let left = buffer.length;
    const next = (): void => {
      this.#unwritten.shift();
      if (left === 0) onWritten?.();
      this.#writeFirst();
    };
    this.#end!.write(buffer, next, (count) => (left -= count));
  }

  #receive(chunk: Buffer): void {
    const text = (this.#endsInNul ? '\0' : '') + chunk.toString('latin1');
    const pieces = text.split(END);
    const rest = pieces.pop()!;
    for (const piece of pieces) {
      this.#keep(piece);
      const message = this.#pieces.join('');
      [this.#pieces, this.#length] = [[], 0];
      this.onMessage(message);
    }
    this.#endsInNul = rest.endsWith('\0');
    this.#keep(this.#endsInNul ? rest.slice(0, -1) : rest);
    if (rest !== '' && chunk.length < 4096) this.#pause();
  }

  /** A shell writes its state row by row. Waking the host for each row would cost it more than the writing. */
  #pause(): void {
    this.#end?.setReading(false);
    this.#resuming?.cancel();
    this.#resuming = new Timer(1, () => this.#end?.setReading(true)).setReferenced(false);
  }

  #keep(piece: Bytes): void {
    this.#length += piece.length;
    if (this.#length <= LONGEST_MESSAGE) this.#pieces.push(piece);
    else this.#pieces = [];
  }
}

/** Every record is a message that begins with `S`, as on the socket. */
export class FileChannel implements Channel, LineFiles {
  onMessage: Channel['onMessage'] = () => {};
  readonly state: string;
  readonly #terminator: string;
  readonly #files: string[];

  constructor(folder: Pick<TemporaryFolder, 'ensure'>, id: number, terminator: string) {
    this.state = join(folder.ensure(), String(id));
    this.#terminator = terminator;
    this.#files = [this.state];
  }

  add(ending: string, content: string | Buffer): string {
    const path = this.state + ending;
    this.#files.push(path);
    writeFileSync(path, content, { flag: 'wx' });
    return path;
  }

  takePending(): void {
    const text = unlessThrown(() => readOwnFile(this.state)) ?? '';
    for (const record of text.split(this.#terminator).slice(0, -1)) this.onMessage(`S${record}`);
    this.close();
  }

  close(): void {
    for (const file of this.#files.splice(0)) unlessThrown(() => unlinkSync(file));
  }
}

/** The line may be another user's, and must not make the host read a link's target or wait at a named pipe. */
function readOwnFile(path: string): Bytes {
  const fd = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    return fstatSync(fd).size > 2 * LONGEST_MESSAGE ? '' : readFileSync(fd, 'latin1');
  } finally {
    closeSync(fd);
  }
}
