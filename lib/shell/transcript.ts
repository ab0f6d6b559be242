import { onNewLine, type Cleaner } from '../output/screen/cleaner';
import { Ends } from './ends';
import type { Log } from './log';

/** A task's clean output, of which each reply takes what is new. A line that was redrawn since is new again. */
export class Transcript {
  readonly #log: Log;
  readonly #limit: number;
  #cleaner: Cleaner | undefined;
  #unread: Ends;
  #binaryBytes = 0;
  /** The live text and the full-screen display, as the last reply had them. */
  #given = '';
  #givenDisplay = '';
  /** What has been committed in the place of `#given`, until there is enough to compare. */
  #replacing = '';

  /** `open` makes the cleaner that feeds it. */
  constructor(
    log: Log,
    limit: number,
    open: (sink: { commit: (text: string) => void; skip: (bytes: Buffer) => void }) => Cleaner,
  ) {
    this.#log = log;
    this.#limit = limit;
    this.#unread = new Ends(limit);
    this.#cleaner = open({
      commit: (text) => {
        log.append(text);
        this.#replacing += text;
        if (this.#replacing.length >= this.#given.length) this.#advance('');
      },
      skip: (bytes) => {
        log.append(bytes);
        this.#binaryBytes += bytes.length;
      },
    });
  }

  /** No more output will come. */
  end(): void {
    this.#cleaner?.end();
    this.#cleaner = undefined;
  }

  /** What the next reply would have, to be searched. */
  peek(): string {
    const live = this.#cleaner?.live() ?? '';
    return onNewLine(this.#unread.kept + news(this.#given, this.#replacing + live), this.#newDisplay());
  }

  take(remarks: readonly string[]): { output: string; omitted: number } {
    const live = this.#cleaner?.live() ?? '';
    this.#advance(live);
    const [unread, binaryBytes, display] = [this.#unread, this.#binaryBytes, this.#newDisplay()];
    const extra = [display, ...remarks.map((remark) => `[${remark}]\n`)].reduce(onNewLine);
    unread.push(onNewLine(unread.kept.slice(-1), extra).slice(unread.kept.slice(-1).length));
    this.#unread = new Ends(this.#limit);
    this.#binaryBytes = 0;
    this.#givenDisplay = this.#cleaner?.fullScreen() ?? '';

    const needsLog = unread.overflows || binaryBytes > 0 || this.#log.path !== undefined;
    const where = needsLog ? this.#log.publish(onNewLine(live, display)) : '';
    if (!this.#cleaner) this.#log.close();
    if (!unread.overflows) return { output: unread.kept, omitted: binaryBytes };
    const { text, omitted } = unread.cut((count) => `${count} characters left out; ${where}`);
    return { output: text, omitted: omitted + binaryBytes };
  }

  #advance(live: string): void {
    this.#unread.push(news(this.#given, this.#replacing + live));
    this.#replacing = '';
    this.#given = live;
  }

  #newDisplay(): string {
    const display = this.#cleaner?.fullScreen() ?? '';
    return display === this.#givenDisplay ? '' : display;
  }
}

/** What a reader who has seen `given` lacks of `text`: what follows it, or all from the first line that differs. */
function news(given: string, text: string): string {
  if (text.startsWith(given)) return text.slice(given.length);
  let same = 0;
  while (given[same] === text[same]) same++;
  return text.slice(same === 0 ? 0 : text.lastIndexOf('\n', same - 1) + 1);
}
