// @part screen
// Tells binary data from text. Strings in this file are bytes, read as Latin-1.
//
// Binary data is a stretch from one control byte to another, with no text in the gaps between them. That is a guess.
// Binary data that passes for text is shown with escapes. What passes for binary is counted and handed to `skip`, and
// is never a line of text.

/* oxlint-disable no-control-regex */
/** Bytes that no program prints for a terminal. Text in a legacy encoding has none either. */
const CONTROLS = /[\0-\x06\x10-\x1a\x1c-\x1f]+/g;
const WIDE = String.raw`[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}`;
const LETTER = String.raw`(?:[\w .,:=/-]|${WIDE})`;
/** A line, the end of a line, or an escape sequence. A program may be waiting for the answer to that. */
const LINE = new RegExp(
  String.raw`\n(?:[\t -~]|${WIDE})+\r*\n|${LETTER}{5}\r*\n|\x1b\[(?:[0-9;?>]+[A-Za-z]|[cHJKm])`,
);
/** Ten letters, of which some are a word or stand beside a space. Machine code is often capitals alone. */
const WORDS = new RegExp(
  String.raw`(?=${LETTER}{0,7}(?:[a-z]{3}|\w \w|(?:${WIDE}){3}))${LETTER}{10}|[ -~]{16}`,
);
/** What is left of binary data after its last control byte. */
const RAGGED_END = new RegExp(String.raw`^(?:[ -~]{0,4}(?!${WIDE}|\r*\n|\x1b\[)[^\t\n -~]){0,32}`);
/* oxlint-enable no-control-regex */

/** Compressed data has a control byte in every 12, unless it repeats itself. */
const LONG_GAP = 256;
const LONGEST_GAP = 16 * 1024;
/** A shorter stretch is shown, since its name would save little. */
const SHORTEST_DATA = 64;
const LONGEST_UNDECIDED = 256;
/** Text has few kinds of control byte, such as NUL and the four separators, which do not count. */
const FEWEST_KINDS = 4;
const SHORTEST_PADDING = 32;

export interface BinarySink {
  text(bytes: string): void;
  skip(bytes: string): void;
}

/** Sorts a stream's bytes into text and binary data. The result does not depend on where the stream was cut. */
export class Binary {
  readonly #sink: BinarySink;
  /** `'padding'` is control bytes alone, so any other byte ends it. */
  #state: 'text' | 'undecided' | 'data' | 'padding' = 'text';
  /** Up to its last control byte. Of binary data, only what `skip` has yet to get. */
  #stretch = '';
  #gap = '';
  #afterNul = false;
  readonly #kinds = new Set<string>();
  #controlsInRow = 0;

  constructor(sink: BinarySink) {
    this.#sink = sink;
  }

  /** Nothing is held back, and no binary data is passing. */
  get isIdle(): boolean {
    return this.#state === 'text';
  }

  write(bytes: string): void {
    let from = 0;
    for (const { 0: controls, index } of bytes.matchAll(CONTROLS)) {
      this.#addToGap(bytes.slice(from, index));
      if (this.#gap !== '') this.#closeGap(controls[0]!);
      this.#addControls(controls);
      from = index + controls.length;
    }
    this.#addToGap(bytes.slice(from));
    this.#skipStretch();
  }

  /** What is held back, as it would be shown if the stream ended here. */
  rest(): string {
    return this.#stretch + this.#gap.slice(this.#raggedLength());
  }

  end(): void {
    this.#backToText();
  }

  #addToGap(bytes: string): void {
    if (bytes === '') return;
    if (this.#state === 'padding') this.#backToText();
    if (this.#state === 'text') return this.#sink.text(bytes);
    const gap = (this.#gap += bytes);
    if (gap.length >= 3 && (LINE.test(gap) || this.#isText(gap))) this.#backToText();
  }

  /** Once it holds for a gap, it holds however that grows. */
  #isText(gap: string): boolean {
    if (gap.length < LONG_GAP) return !this.#mayBeInProgram() && WORDS.test(gap);
    if (this.#state !== 'data' || gap.length >= LONGEST_GAP || WORDS.test(gap)) return true;
    // Text in a legacy encoding has no words that we know, but it has lines or spaces.
    const start = gap.slice(0, LONG_GAP);
    return start.split('\n').length > 3 || start.split(' ').length > 8;
  }

  /** Words between two NULs, amid binary data, are one of a program's or an archive's names. */
  #mayBeInProgram(): boolean {
    return this.#state === 'data' && this.#afterNul;
  }

  #closeGap(control: string): void {
    if (this.#mayBeInProgram() && control !== '\0' && WORDS.test(this.#gap)) return this.#backToText();
    this.#stretch += this.#gap;
    this.#gap = '';
    this.#controlsInRow = 0;
  }

  #addControls(controls: string): void {
    this.#afterNul = controls.endsWith('\0');
    let at = 0;
    while (at < controls.length && (this.#state === 'text' || this.#state === 'undecided'))
      this.#weigh(controls[at++]!);
    this.#stretch += controls.slice(at);
  }

  #weigh(control: string): void {
    this.#state = 'undecided';
    const { length } = (this.#stretch += control);
    if (control < '\x1c') this.#kinds.add(control);
    this.#controlsInRow++;
    if (length >= SHORTEST_DATA && this.#kinds.size >= FEWEST_KINDS) this.#state = 'data';
    else if (this.#controlsInRow >= SHORTEST_PADDING && this.#kinds.size < FEWEST_KINDS) {
      this.#sink.text(this.#stretch.slice(0, -this.#controlsInRow));
      this.#stretch = this.#stretch.slice(-this.#controlsInRow);
      this.#state = 'padding';
    } else if (length >= LONGEST_UNDECIDED && this.#controlsInRow === 1) this.#backToText();
  }

  #raggedLength(): number {
    return this.#state === 'data' ? RAGGED_END.exec(this.#gap.slice(0, LONG_GAP))![0].length : 0;
  }

  #skipStretch(): void {
    if (this.#state === 'undecided' || this.#stretch === '') return;
    this.#sink.skip(this.#stretch);
    this.#stretch = '';
  }

  #backToText(): void {
    const ragged = this.#raggedLength();
    this.#stretch += this.#gap.slice(0, ragged);
    this.#skipStretch();
    this.#sink.text(this.#stretch + this.#gap.slice(ragged));
    this.#state = 'text';
    this.#stretch = this.#gap = '';
    this.#kinds.clear();
    this.#controlsInRow = 0;
  }
}
