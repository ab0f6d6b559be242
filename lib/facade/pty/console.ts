import type { Socket } from 'node:net';
import type { JobLink } from '../../addon/windows-addon';
import type { PtySize } from '../../backends/command';
import { PtyStream } from './stream';

/** Ctrl-Z on a line of its own. */
const END_OF_FILE = '\x1a\r';
const LINE_ENDS = [0x0a, 0x0d];
/** A newer console host asks this before any text, and holds its first client up for 3 s unless it is answered. */
const ATTRIBUTES_QUERY = '\x1b[c';
const ATTRIBUTES = '\x1b[?61c';
// oxlint-disable-next-line no-control-regex
const LEADING_CONTROLS = /^(?:\x1b\[[0-?]*[@-~])*/;

/** A ConPTY. Its output ends when its console host has, which follows the closing of the link. */
export class ConsoleStream extends PtyStream {
  readonly #input: Socket;
  readonly #output: Socket;
  #link: JobLink | undefined;
  #midLine = false;
  #opening = true;

  constructor(link: JobLink, size: PtySize, [input, output]: [Socket, Socket]) {
    super(size);
    this.#link = link;
    this.#input = input.on('error', () => {});
    this.#output = output
      .on('error', () => {})
      .on('data', (chunk) => this.push(this.#opening ? this.#answerQuery(chunk) : chunk) || output.pause())
      .on('close', () => this.push(null));
  }

  override jobEnded(): void {
    this.#link = undefined;
    this.#input.destroy();
  }

  ref(): void {
    for (const pipe of [this.#input, this.#output]) pipe.ref();
  }

  unref(): void {
    for (const pipe of [this.#input, this.#output]) pipe.unref();
  }

  override _read(): void {
    this.#output.resume();
  }

  override _write(bytes: Buffer, _encoding: string, done: () => void): void {
    if (bytes.length > 0) this.#midLine = !LINE_ENDS.includes(bytes.at(-1)!);
    this.#input.write(bytes, () => done());
  }

  /** Closing the pipe would close the console. */
  override _final(done: () => void): void {
    this.#input.write(this.#midLine ? `\r${END_OF_FILE}` : END_OF_FILE);
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.#output.destroy();
    this.#link?.closeConsole();
    this.jobEnded();
    done(error);
  }

  protected applySize({ columns, rows }: PtySize): void {
    this.#link?.resizeConsole(columns, rows);
  }

  /** Returns the chunk without the query: a terminal that showed it would answer too, and so type at the program. */
  #answerQuery(chunk: Buffer): Buffer {
    const [controls] = LEADING_CONTROLS.exec(chunk.toString('latin1'))!;
    const at = controls.indexOf(ATTRIBUTES_QUERY);
    this.#opening = at < 0 && controls.length === chunk.length;
    if (at < 0) return chunk;
    this.#input.write(ATTRIBUTES);
    return Buffer.concat([chunk.subarray(0, at), chunk.subarray(at + ATTRIBUTES_QUERY.length)]);
  }
}
