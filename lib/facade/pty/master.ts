import { requireAddon } from '../../addon/load';
import type { PtySize } from '../../backends/command';
import { Descriptor, SOURCE } from '../../backends/descriptor';
import type { TakenOutput } from '../../backends/keeper/taken-output';
import { Poll } from '../../support/poll';
import { numberOfSignal } from '../../support/validate';
import { PtyStream } from './stream';

const END_OF_FILE_PACE = { firstMs: 2, longestMs: 250 };
/** Of a line that the terminal gathers, with room to spare. It throws the rest of a longer one away. */
const LONGEST_LINE = process.platform === 'linux' ? 4000 : 1000;
/** An emulator can take 20 µs for each byte, as for a flood of scrolls. */
const CHUNK_BYTES = 8192;
const LINE_FEED = 0x0a;
const CARRIAGE_RETURN = 0x0d;
const MACOS = process.platform === 'darwin';
/** How macOS echoes the end-of-file character. */
const END_OF_FILE_ECHO = Buffer.from('^D\b\b');

interface Ends {
  master: number;
  slave: number;
  taken?: TakenOutput | undefined;
  hangUp(): void;
}

/** A POSIX pty. Its slave stays open until the job has ended, since a member can still open /dev/tty. */
export class MasterStream extends PtyStream {
  readonly #addon = requireAddon('pty');
  readonly #master: Descriptor;
  readonly #ends: Ends;
  #lineBytes = 0;
  #endOfFile: Poll | undefined;
  #takesInput = true;
  /** The end-of-file characters that were typed here, and not by the caller, whose echo may still come. */
  #unechoed = 0;
  #outputEnded = false;
  #jobEnded = false;

  constructor(size: PtySize, ends: Ends) {
    super(size);
    this.#ends = ends;
    this.#master = new Descriptor(
      ends.master,
      (chunk) => (chunk ? this.#show(chunk) : this.#endOutput()),
      CHUNK_BYTES,
    );
    ends.taken?.read((chunk) => this.#show(chunk));
  }

  get [SOURCE](): Descriptor {
    return this.#master;
  }

  override jobEnded(): void {
    if (this.#jobEnded) return;
    this.#jobEnded = true;
    this.#closeInput();
    if (this.#outputEnded) this.push(null);
  }

  ref(): void {
    this.#master.ref();
  }

  unref(): void {
    this.#master.unref();
  }

  override foregroundPid(): number | undefined {
    const group = this.#master.open ? this.#addon.foregroundOfPty(this.#ends.master) : 0;
    return group > 0 ? group : undefined;
  }

  override interrupt(signal: NodeJS.Signals): void {
    // macOS throws unread output away with the signal.
    if (MACOS) this.#master.takePending();
    if (this.#master.open) this.#addon.signalForeground(this.#ends.master, numberOfSignal(signal));
  }

  override _read(): void {
    this.#master.setReading(true);
  }

  override _write(bytes: Buffer, _encoding: string, done: () => void): void {
    if (this.#takesInput && this.#master.open) this.#master.write(this.#inShortLines(bytes), done);
    else done();
  }

  override _final(done: () => void): void {
    if (!this.#typeEndOfFile())
      this.#endOfFile = new Poll(END_OF_FILE_PACE, () => this.#typeEndOfFile()).setReferenced(false);
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    // The master first: on macOS the slave's last close waits for a master that is open.
    this.#master.close();
    this.#closeInput();
    // On macOS the output ends with the root, and others may still linger.
    if (!this.#outputEnded) this.#ends.hangUp();
    done(error);
  }

  protected applySize({ columns, rows }: PtySize): void {
    if (this.#master.open) this.#addon.resizePty(this.#ends.master, columns, rows);
  }

  #show(chunk: Buffer): void {
    if (this.destroyed) return;
    const parts: Buffer[] = [];
    let from = 0;
    for (let at; MACOS && this.#unechoed > 0 && (at = chunk.indexOf(END_OF_FILE_ECHO, from)) >= 0;) {
      parts.push(chunk.subarray(from, at));
      from = at + END_OF_FILE_ECHO.length;
      this.#unechoed--;
    }
    if (!this.push(Buffer.concat([...parts, chunk.subarray(from)]))) this.#master.setReading(false);
  }

  /** On macOS the master ends with the root, and the last of the output may still be on its way from the keeper. */
  #endOutput(): void {
    this.#outputEnded = true;
    this.#closeInput();
    if (this.#jobEnded) this.push(null);
  }

  #closeInput(): void {
    if (!this.#takesInput) return;
    this.#takesInput = false;
    this.#addon.closeDescriptor(this.#ends.slave);
    this.#endOfFile?.cancel();
    this.#master.dropWrite();
  }

  /** In the middle of a line the end-of-file character hands on what has been typed, and adds nothing to it. */
  #inShortLines(bytes: Buffer): Buffer {
    const key = this.#addon.lineEndingKey(this.#ends.slave);
    if (key < 0) this.#lineBytes = 0;
    const parts: Buffer[] = [];
    let from = 0;
    for (let at = 0; key >= 0 && at < bytes.length; at++) {
      const byte = bytes[at];
      if (byte === LINE_FEED || byte === CARRIAGE_RETURN || byte === key) this.#lineBytes = 0;
      else if (++this.#lineBytes > LONGEST_LINE) {
        parts.push(bytes.subarray(from, at), Buffer.of(key));
        this.#unechoed++;
        from = at;
        this.#lineBytes = 1;
      }
    }
    return parts.length === 0 ? bytes : Buffer.concat([...parts, bytes.subarray(from)]);
  }

  /**
   * A terminal's end of file is a key, which one read uses up and a change of modes can spoil. A pipe's lasts, so the key
   * is offered again and again. True once the terminal takes no more input.
   */
  #typeEndOfFile(): boolean {
    if (!this.#takesInput || !this.#master.open) return true;
    if (this.#addon.offerEndOfFile(this.#ends.master, this.#ends.slave)) this.#unechoed++;
    return false;
  }
}
