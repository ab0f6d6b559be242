import { onNewLine, type Cleaner } from '../output/screen/cleaner';
import { Ends } from './ends';
import type { Log } from './log';
import { news } from './news';

/** A task's clean output, of which each reply takes what is new. A line that was redrawn since is new again. */
export class Transcript {
  /** Absent before the line's start and after the task's end. */
  cleaner: Cleaner | undefined;
  readonly #log: Log;
  readonly #limit: number;
  #unread: Ends;
  #remarks: string[] = [];
  #skippedBytes = 0;
  /** The live text and the full-screen display, as the last reply had them. */
  #given = '';
  #givenDisplay = '';
  /** What has been committed in the place of `#given`, until there is enough to compare. */
  #replacing = '';

  constructor(log: Log, limit: number) {
    this.#log = log;
    this.#limit = limit;
    this.#unread = new Ends(limit);
  }

  commit(text: string): void {
    this.#log.append(text);
    this.#replacing += text;
    if (this.#replacing.length >= this.#given.length) this.#advance('');
  }

  skip(bytes: Buffer): void {
    this.#log.append(Buffer.from(bytes));
    this.#skippedBytes += bytes.length;
  }

  /** Adds lines of the shell's own to the end of the next reply. */
  remark(remarks: readonly string[]): void {
    this.#remarks.push(...remarks);
  }

  /** No more output will come. From now on it holds no more than one reply. */
  end(): void {
    this.cleaner?.end();
    this.cleaner = undefined;
    this.#gather();
    this.#log.close();
    this.#unread.shrink();
  }

  /** What the next reply would have, to be searched. */
  peek(): string {
    const live = this.cleaner?.live() ?? '';
    return onNewLine(this.#unread.kept + news(this.#given, this.#replacing + live), this.#newDisplay());
  }

  take(): { output: string; omitted: number } {
    this.#gather();
    const { text, omitted } = this.#unread.within(
      this.#limit,
      (count) => `${count} characters left out; ${this.#log.where()}`,
    );
    const skippedBytes = this.#skippedBytes;
    this.#unread = new Ends(this.#limit);
    this.#skippedBytes = 0;
    return { output: text, omitted: omitted + skippedBytes };
  }

  /** Puts all that is new into `#unread`, and brings the log up to date if that is needed. */
  #gather(): void {
    const [live, display, unread] = [this.cleaner?.live() ?? '', this.#newDisplay(), this.#unread];
    this.#advance(live);
    this.#givenDisplay = this.cleaner?.fullScreen() ?? '';
    const extra = [display, ...this.#remarks.splice(0).map((remark) => `[${remark}]\n`)].reduce(onNewLine);
    const last = unread.kept.slice(-1);
    unread.push(onNewLine(last, extra).slice(last.length));
    if (unread.overflows || this.#skippedBytes > 0 || this.#log.path !== undefined)
      this.#log.publish(onNewLine(live, display));
  }

  #advance(live: string): void {
    this.#unread.push(news(this.#given, this.#replacing + live));
    this.#replacing = '';
    this.#given = live;
  }

  #newDisplay(): string {
    const display = this.cleaner?.fullScreen() ?? '';
    return display === this.#givenDisplay ? '' : display;
  }
}
