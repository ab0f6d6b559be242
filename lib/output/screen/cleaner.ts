// @part screen
import { StringDecoder } from 'node:string_decoder';
import { binaryEnd, binaryStart } from './binary';
import { Emulator, type TerminalLink } from './emulator';
import { Lines } from './lines';
import type { Commit, Screen } from './screen';

/** A binary file has stretches of text, such as a program's messages. One this long is no longer part of it. */
const LONGEST_STRETCH = 16 * 1024;

/** `text`, and `more` from the start of a line. */
export function onNewLine(text: string, more: string): string {
  return text === '' || more === '' || text.endsWith('\n') ? text + more : `${text}\n${more}`;
}

export interface CleanerOptions {
  /** Gets the text that can no longer change, in order. */
  commit: Commit;
  /** Gets the bytes that are named and not shown. They last only for the call. */
  skip?: (bytes: Buffer) => void;
  terminal?: TerminalLink | undefined;
}

/** Bytes to text that is fit for a model: no colours, the last frame of a redraw, and a name for binary data. */
export class Cleaner {
  readonly #commit: Commit;
  readonly #skip: CleanerOptions['skip'];
  readonly #screen: Screen;
  readonly #decoder = new StringDecoder();
  /** The binary data that is passing, and what has come after it so far. */
  #binary: { bytes: number; after: Buffer } | undefined;
  #midLine = false;

  constructor({ commit, skip, terminal }: CleanerOptions) {
    this.#commit = (text) => {
      if (text === '') return;
      this.#midLine = !text.endsWith('\n');
      commit(text);
    };
    this.#skip = skip;
    this.#screen = terminal ? new Emulator(this.#commit, terminal) : new Lines(this.#commit);
  }

  write(chunk: Buffer): void {
    const start = this.#binary ? 0 : binaryStart(chunk);
    if (start < 0) return this.#show(chunk);
    if (!this.#binary) {
      this.#show(chunk.subarray(0, start));
      this.#flush();
    }
    const binary = (this.#binary ??= { bytes: 0, after: Buffer.alloc(0) });
    const end = binaryEnd(chunk);
    if (end > 0) {
      for (const bytes of [binary.after, chunk.subarray(start, end)]) {
        binary.bytes += bytes.length;
        this.#skip?.(bytes);
      }
      binary.after = Buffer.alloc(0);
    }
    binary.after = Buffer.concat([binary.after, chunk.subarray(end)]);
    if (binary.after.length > LONGEST_STRETCH) this.#nameBinary();
  }

  /** What follows the committed text, and may still change. The call can commit more. */
  live(): string {
    this.#nameBinary();
    return this.#screen.live();
  }

  fullScreen(): string {
    return this.#screen.fullScreen();
  }

  /** The live text, and below it a full-screen program's display. */
  shown(): string {
    return onNewLine(this.live(), this.fullScreen());
  }

  /** Commits all that is left. */
  end(): void {
    this.#nameBinary();
    this.#flush();
  }

  #show(bytes: Buffer): void {
    this.#screen.write(this.#decoder.write(bytes));
  }

  #flush(): void {
    this.#screen.write(this.#decoder.end());
    const display = this.#screen.fullScreen();
    this.#screen.flush();
    if (display) this.#commitLine(display);
  }

  #commitLine(line: string): void {
    this.#commit(`${this.#midLine ? '\n' : ''}${line}\n`);
  }

  #nameBinary(): void {
    if (!this.#binary) return;
    const { bytes, after } = this.#binary;
    this.#binary = undefined;
    this.#commitLine(`[binary output: ${bytes} bytes]`);
    this.#show(after);
  }
}
