import { EventEmitter } from 'node:events';
import { tailOf } from '../output/characters';
import { onNewLine, type Cleaner } from '../output/screen/cleaner';
import { errorMessage } from '../support/errors';
import { now, Timer } from '../support/timer';
import { Ends } from './ends';
import { news } from './news';
import type { ShellEvents } from './types';

const PAUSE_MS = 50;
/** Listeners that are slow get fewer events, and so take no more than a fifth of the host's time. */
const PAUSE_PER_COST = 4;

/** The shell's events. A listener's failure becomes a warning, and keeps no other listener from its event. */
export class Events extends EventEmitter {
  /** `make` is called only if somebody listens. */
  tell<Name extends keyof ShellEvents>(name: Name, make: () => ShellEvents[Name]): void {
    const listeners = this.rawListeners(name) as ((event: ShellEvents[Name]) => unknown)[];
    if (listeners.length === 0) return;
    const event = make();
    const warn = (error: unknown): void =>
      process.emitWarning(`A listener for the shell's '${name}' event failed: ${errorMessage(error)}`, {
        code: 'SPAWN_IN_JOB_LISTENER',
      });
    for (const listener of listeners) {
      try {
        Promise.resolve(listener(event)).catch(warn);
      } catch (error) {
        warn(error);
      }
    }
  }
}

/** One task's `'output'` events. It reads beside the replies, and takes nothing from them. */
export class LiveOutput {
  readonly #id: number;
  readonly #events: Events;
  readonly #limit: number;
  #text: Ends;
  /** Lines that were given as finished while the cleaner could still redraw them, and what it has committed of them. */
  #early = '';
  #replacing = '';
  #current = '';
  #timer: Timer | undefined;
  #nextAt = 0;

  constructor(id: number, events: Events, limit: number) {
    this.#id = id;
    this.#events = events;
    this.#limit = limit;
    this.#text = new Ends(limit);
  }

  get #isHeard(): boolean {
    return this.#events.listenerCount('output') > 0;
  }

  commit(text: string): void {
    if (!this.#isHeard && this.#early === '') return;
    this.#replacing += text;
    if (this.#replacing.length < this.#early.length) return;
    this.#text.push(news(this.#early, this.#replacing));
    this.#early = this.#replacing = '';
  }

  /** The cleaner's lines so far are not to be told. */
  skip(cleaner: Cleaner): void {
    const live = cleaner.live();
    this.#timer?.cancel();
    this.#timer = undefined;
    this.#text = new Ends(this.#limit);
    this.#replacing = '';
    this.#early = cleaner.redraws ? '' : live.slice(0, live.lastIndexOf('\n') + 1);
  }

  /** The cleaner has had more output. */
  changed(cleaner: Cleaner): void {
    if (this.#timer || !this.#isHeard) return;
    this.#timer = new Timer(this.#nextAt - now(), () => this.flush(cleaner)).setReferenced(false);
  }

  /** Without a cleaner, all has been committed. */
  flush(cleaner: Cleaner | undefined): void {
    this.#timer?.cancel();
    this.#timer = undefined;
    if (!this.#isHeard) return;
    const live = this.#replacing + (cleaner?.live() ?? '');
    const unseen = news(this.#early, live);
    // Once a program has moved the cursor up, any line on its screen may still change.
    const finished = !cleaner ? unseen.length : cleaner.redraws ? 0 : unseen.lastIndexOf('\n') + 1;
    this.#text.push(unseen.slice(0, finished));
    this.#early = live.slice(0, live.length - unseen.length + finished);

    const shown = onNewLine(unseen.slice(finished), cleaner?.fullScreen() ?? '');
    const current = tailOf(shown, this.#text.kept === '' ? this.#limit : this.#limit >> 1);
    const { text } = this.#text.within(
      this.#limit - current.length,
      (count) => `${count} characters left out`,
    );
    if (text === '' && current === this.#current) return;
    this.#text = new Ends(this.#limit);
    this.#current = current;
    const startedAt = now();
    this.#events.tell('output', () => ({ id: this.#id, text, current }));
    this.#nextAt = now() + Math.max(PAUSE_MS, (now() - startedAt) * PAUSE_PER_COST);
  }
}
