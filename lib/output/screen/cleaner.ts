// @part screen
import { isAscii } from 'node:buffer';
import { partialAtEnd } from '../characters';
import { splitUnfinishedEscape } from '../escapes';
import { Binary } from './binary';
import { Emulator, type EmulatorLink, type TerminalLink } from './emulator';
import { Lines } from './lines';
import { onNewLine, type Commit, type Screen } from './screen';
import { Utf16 } from './utf16';

export { onNewLine };

const LINE_FEED = 0x0a;
const SHORTEST_SHORTCUT = 256;
// oxlint-disable-next-line no-control-regex
const NOT_PLAIN = /[\0-\x08\x0b-\x1f\x7f-\x9f\ufffd]/;

export interface CleanerOptions {
  /** Gets the text that can no longer change, in order. */
  commit: Commit;
  /** Gets what is left out without being evidently a redraw: binary data, and frames that may be data. */
  skip: (bytes: Buffer) => void;
  terminal?: TerminalLink | undefined;
}

/**
 * Bytes to text that is fit for a model: no colours, the last frame of a redraw, and a name for binary data.
 * The text is the same however the bytes are cut into chunks, and however often it is looked at on the way.
 */
export class Cleaner {
  readonly #commit: Commit;
  /** Absent on a pty, which puts a byte before each line feed and so breaks UTF-16. */
  #utf16: Utf16 | undefined;
  readonly #binary: Binary;
  readonly #screen: Screen;
  /** Kept here, since the emulator holds it weakly. */
  readonly #link: EmulatorLink | undefined;
  /** Text between control bytes comes in small pieces, which are shown together. */
  #unshown = '';
  /** The start of a character, as Latin-1, and of an escape sequence. */
  #partial = '';
  #unfinished = '';
  /** Of the binary data that is passing. */
  #binaryBytes = 0;
  /** The name of binary data has been committed, and its line break has not. */
  #afterName = false;
  #midLine = false;

  constructor({ commit, skip, terminal }: CleanerOptions) {
    this.#commit = (text) => {
      if (text === '') return;
      const whole = this.#withBreak(text);
      this.#afterName = false;
      this.#midLine = !whole.endsWith('\n');
      commit(whole);
    };
    this.#utf16 = terminal ? undefined : new Utf16();
    this.#link = terminal && { ...terminal, commit: this.#commit };
    this.#screen = this.#link
      ? new Emulator(this.#link)
      : new Lines(this.#commit, (text) => skip(Buffer.from(text)));
    this.#binary = new Binary({
      text: (bytes) => (this.#unshown += bytes),
      skip: (bytes) => {
        this.#show();
        if (this.#binaryBytes === 0) this.#flush();
        this.#binaryBytes += bytes.length;
        skip(Buffer.from(bytes, 'latin1'));
      },
    });
  }

  /** The program has gone back to an earlier line, so the finished lines of the live text are likely to change. */
  get redraws(): boolean {
    return this.#screen.redraws;
  }

  write(chunk: Buffer): void {
    // Whole lines of plain text need none of the stages before the screen, once those hold nothing.
    const [from, to] = [chunk.indexOf(LINE_FEED) + 1, chunk.lastIndexOf(LINE_FEED) + 1];
    if (!this.#screen.writePlain || to - from < SHORTEST_SHORTCUT) return this.#sort(chunk);
    this.#sort(chunk.subarray(0, from));
    const lines = chunk.subarray(from, to);
    const isIdle = this.#utf16!.isIdle && this.#binary.isIdle && this.#binaryBytes === 0;
    const text = isIdle ? lines.toString(isAscii(lines) ? 'latin1' : 'utf8') : undefined;
    if (text === undefined || NOT_PLAIN.test(text)) return this.#sort(chunk.subarray(from));
    this.#screen.writePlain(text);
    this.#sort(chunk.subarray(to));
  }

  /** What follows the committed text, and may still change. */
  live(): string {
    const [text] = decode(this.#partial + this.#binary.rest() + (this.#utf16?.rest() ?? ''));
    const live = this.#screen.live(splitUnfinishedEscape(this.#unfinished + text)[0]);
    if (this.#binaryBytes === 0) return this.#withBreak(live);
    return this.#name() + (live.startsWith('\n') ? live : `\n${live}`);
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
    this.#binary.write(this.#utf16?.rest() ?? '');
    this.#utf16 = undefined;
    this.#binary.end();
    this.#show();
    this.#nameBinary();
    this.#flush();
    if (this.#afterName) this.#commit('\n');
  }

  #sort(chunk: Buffer): void {
    const bytes = chunk.toString('latin1');
    this.#binary.write(this.#utf16?.write(bytes) ?? bytes);
    this.#show();
  }

  #show(): void {
    const bytes = this.#unshown;
    if (bytes === '') return;
    this.#unshown = '';
    this.#nameBinary();
    const [text, partial] = decode(this.#partial + bytes);
    const [whole, unfinished] = splitUnfinishedEscape(this.#unfinished + text);
    [this.#partial, this.#unfinished] = [partial, unfinished];
    this.#screen.write(whole);
  }

  #flush(): void {
    this.#screen.write(this.#unfinished + Buffer.from(this.#partial, 'latin1').toString());
    this.#partial = this.#unfinished = '';
    const display = this.#screen.fullScreen();
    this.#screen.flush();
    if (display) this.#commit(`${this.#midLine ? '\n' : ''}${display}\n`);
  }

  /** The name stands on a line of its own. A line break that follows the data ends that line. */
  #withBreak(text: string): string {
    return this.#afterName && !text.startsWith('\n') ? `\n${text}` : text;
  }

  #name(): string {
    return `${this.#midLine ? '\n' : ''}[binary output: ${this.#binaryBytes} bytes]`;
  }

  #nameBinary(): void {
    if (this.#binaryBytes === 0) return;
    this.#commit(this.#name());
    this.#binaryBytes = 0;
    this.#afterName = true;
  }
}

/** The UTF-8 text of `bytes`, which are given as Latin-1, and the bytes of a last character that is not whole yet. */
function decode(bytes: string): [text: string, partial: string] {
  if (Buffer.byteLength(bytes) === bytes.length) return [bytes, ''];
  const buffer = Buffer.from(bytes, 'latin1');
  const end = buffer.length - partialAtEnd(buffer, 'utf8');
  return [buffer.toString('utf8', 0, end), bytes.slice(end)];
}
