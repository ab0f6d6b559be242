import type { Socket } from 'node:net';
import type { JobLink } from '../../addon/windows-addon';
import type { PtySize } from '../../backends/command';
import { PtyStream } from './stream';

/** Ctrl-Z on a line of its own. */
const END_OF_FILE = '\x1a\r';
const LINE_ENDS = [0x0a, 0x0d];

/** A ConPTY. Its output ends when its console host has, which follows the closing of the link. */
export class ConsoleStream extends PtyStream {
  readonly #input: Socket;
  readonly #output: Socket;
  #link: JobLink | undefined;
  #midLine = false;

  constructor(link: JobLink, size: PtySize, [input, output]: [Socket, Socket]) {
    super(size);
    this.#link = link;
    this.#input = input.on('error', () => {});
    this.#output = output
      .on('error', () => {})
      .on('data', (chunk) => this.push(chunk) || output.pause())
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
}
