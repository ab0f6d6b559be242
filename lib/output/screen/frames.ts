// @part screen
// On a pipe, a carriage return either starts a progress bar's next frame, or is a stray byte in data. That is a guess.
// A frame that passes for data is shown, and only takes room. A frame is dropped unseen only if the next one erases it
// or is the same bar. Others that look like frames are dropped only from a long series, and go to `skip`.

/** Up to this many doubtful frames in a row are shown. */
const MOST_DOUBTFUL = 10;
/** No progress bar gets shorter by more than this from one frame to the next. */
const MOST_SHRINKING = 20;

/** A percentage, or a count such as 3/10 that is no date. */
const SHARE = /(?<![\d.])[\d.]+ ?%|(?<![\d/])\d+ ?\/ ?\d+(?![\d/])/g;
const DRAWN_BAR = /[\u2580-\u259f━]{2}|\[[#=>][#=>.\- ]{3,}\]|[\u2800-\u28ff]/;
const RATE = /(?:B|it|bits)\/s\b/;
/** A row of a table: fields between tabs, commas or semicolons. */
const FIELDS = /\t|[^\s\d][,;]\S|\S[,;][^\s\d]|^[^\s,;]+[,;]\S*$/;
/** A number with its unit, which changes as the number grows. */
const AMOUNT =
  /\d[\d.,:]*(?: ?(?:[kKMGT](?:i?B?|bits)|B|bytes|it|ms|min|[smhx])(?:\/(?:s|it))?\b)?|\?(?:it|B)\/s|N\/A/g;

function wordsOf(frame: string): string[] {
  return frame.replace(AMOUNT, ' ').match(/\p{L}+/gu) ?? [];
}

function withoutSymbols(frame: string): string {
  return frame.replace(/[^\p{L}\p{N}]+/gu, '');
}

/** Data can have one of these too, so only two make a progress bar. */
function signsOfProgress(frame: string): number {
  const shares = frame.match(SHARE) ?? [];
  const kinds = new Set(shares.map((share) => share.endsWith('%')));
  return kinds.size + Number(RATE.test(frame)) + Number(DRAWN_BAR.test(frame));
}

/** Progress only rises, so a share that falls may be data. */
function falls(frame: string, next: string): boolean {
  const shareOf = (text: string): number => Number.parseFloat(text.match(SHARE)?.[0] ?? '');
  return shareOf(next) < shareOf(frame);
}

/** `next` has a separator in front, as when `paste` or `xargs` joins the lines of a CRLF file. */
function isAppended(frame: string, next: string): boolean {
  const leadOf = (text: string): number => text.search(/[\p{L}\p{N}]|$/u);
  return /^[\s,;:|]/.test(next) && leadOf(next) > leadOf(frame);
}

/** The texts that were printed over each other on one line. */
export class Frames {
  /** Of the line's frames, those that stay. */
  #kept: string[] = [];
  #length = 0;
  #doubtful: string[] = [];
  #skipping = false;
  #hasSkipped = false;
  /** The line began with a carriage return, or a frame of it was evidently redrawn. */
  #isBar: boolean;

  constructor(isBar: boolean) {
    this.#isBar = isBar;
  }

  get length(): number {
    return this.#length;
  }

  /** What stands before the line's last frame. */
  get text(): string {
    const separator = this.#isBar || this.#hasSkipped ? '\n' : '\\x0d';
    return [...this.#kept, ...this.#doubtful, ''].join(separator);
  }

  copy(): Frames {
    const copy = new Frames(this.#isBar);
    [copy.#kept, copy.#length, copy.#doubtful] = [[...this.#kept], this.#length, [...this.#doubtful]];
    [copy.#skipping, copy.#hasSkipped] = [this.#skipping, this.#hasSkipped];
    return copy;
  }

  /**
   * `next` was printed over `frame`. `erases`: it came with an erase to the end of the line. `skip` gets frames that are
   * left out, and the kept ones before them, each on a line.
   */
  replace(frame: string, next: string, erases: boolean, skip: (kept: string, skipped: string) => void): void {
    if (frame.trim() === '') return;
    const kind = erases ? 'redraw' : this.#judge(frame.trimEnd(), next);
    if (kind === 'redraw') this.#isBar = true;
    else if (kind === 'data') {
      for (const each of [...this.#doubtful.splice(0), frame]) {
        this.#kept.push(each);
        this.#length += each.length;
      }
      this.#skipping = false;
    } else if (this.#doubtful.push(frame) > MOST_DOUBTFUL || this.#skipping) {
      this.#skipping = this.#hasSkipped = true;
      this.#length = 0;
      skip([...this.#kept.splice(0), ''].join('\n'), [...this.#doubtful.splice(0), ''].join('\n'));
    }
  }

  #judge(frame: string, next: string): 'redraw' | 'doubtful' | 'data' {
    const isBar = this.#isBar;
    const [signs, nextSigns] = [signsOfProgress(frame), signsOfProgress(next)];
    const isRow = FIELDS.test(frame);
    if (isRow && !isBar && !DRAWN_BAR.test(frame)) return 'data';
    if (next.length >= frame.length && next.trim() === '') return isBar || signs > 0 ? 'redraw' : 'data';
    if (!isBar && isAppended(frame, next)) return 'data';
    if (falls(frame, next)) return 'doubtful';
    // A terminal would still show this. It may be a message, unless it ends in a count, as rsync's frames do.
    const uncovered = /\d\/\d+\)$/.test(frame) ? '' : frame.slice(next.length);
    if (isBar && signs > 1 && nextSigns > 1 && uncovered === '') return 'redraw';
    const [words, nextWords] = [wordsOf(frame), wordsOf(next)];
    if (!words.every((word, index) => word === nextWords[index]))
      return (signs > 0 && nextSigns > 0) || (isBar && words[0] === nextWords[0]) ? 'doubtful' : 'data';
    // Such as the numbers that curl prints into its meter, but not a number's last decimals.
    const isDecimals = /^\d+$/.test(uncovered) && /\.\d+$/.test(frame);
    if (/\d/.test(uncovered) && !isDecimals && (isBar || signs > 0))
      return uncovered.length > MOST_SHRINKING ? 'data' : 'doubtful';
    if (isBar && /^ *[\d.]+$/.test(frame)) return 'doubtful';
    if (signs > 1 || (isBar && !isRow && (signs > 0 || /\d/.test(next)))) return 'redraw';
    // Only a share has moved, a spinner, or dots. That is no evidence in a line that has had data.
    const isSame = withoutSymbols(frame.replace(SHARE, '')) === withoutSymbols(next.replace(SHARE, ''));
    const hadData = this.#hasSkipped || this.#kept.length + this.#doubtful.length > 0;
    if (isSame && (isBar || (frame !== next && !hadData))) return 'redraw';
    return words.length > 0 || signs > 0 || /\d +\d/.test(frame) ? 'doubtful' : 'data';
  }
}
