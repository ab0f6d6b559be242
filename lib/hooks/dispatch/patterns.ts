import { createContext, Script, type Context } from 'node:vm';
import { now } from '../../support/timer';

/** `'maybe'`: it could not be told. */
export type Match = 'yes' | 'no' | 'maybe';

/** A regular expression, with what bounds its backtracking. */
export interface Pattern {
  readonly expression: RegExp;
  /** On a text of n characters it takes at most `factor` × (n + 1) ^ `degree` steps. */
  readonly factor: number;
  readonly degree: number;
}

/** For all the patterns of one dispatch: some milliseconds of unwatched matching, and the time for the rest. */
const FREE_STEPS = 2e7;
const WATCHED_MS = 500;
const EACH_WATCHED_MS = 100;

/** Only a script can be interrupted in the middle of a match. That costs a thread each time, so few patterns get one. */
let watcher: { script: Script; context: Context } | undefined;

/** Throws for a source that is no regular expression. Counting escaped characters too only raises the bound. */
export function patternOf(source: string): Pattern {
  const count = (characters: RegExp): number => source.match(characters)?.length ?? 0;
  const unbounded = /\)[*+{]|\\[1-9k]/.test(source);
  const choices = count(/\?/g) + (source.includes('(') ? count(/\|/g) : 0);
  const factor = unbounded ? Infinity : (source.length + 1) * 2 ** choices;
  return { expression: new RegExp(source), factor, degree: 1 + count(/[*+{]/g) };
}

/** Tests patterns that users wrote, within a fixed time for all of them together. */
export class Tester {
  #steps = FREE_STEPS;
  #ms = WATCHED_MS;
  /** Whether a test was given up. */
  gaveUp = false;

  test({ expression, factor, degree }: Pattern, text: string): Match {
    const steps = factor * (text.length + 1) ** degree;
    if (steps <= this.#steps) {
      this.#steps -= steps;
      return expression.test(text) ? 'yes' : 'no';
    }
    const match = this.#ms > 0 ? this.#watched(expression, text) : 'maybe';
    this.gaveUp ||= match === 'maybe';
    return match;
  }

  #watched(expression: RegExp, text: string): Match {
    const { script, context } = (watcher ??= { script: new Script('test()'), context: createContext() });
    let match: Match = 'maybe';
    context.test = () => (match = expression.test(text) ? 'yes' : 'no');
    const start = now();
    try {
      script.runInContext(context, { timeout: EACH_WATCHED_MS });
    } catch {
      // Out of time or of stack. If that came after the match, its answer stands.
    }
    context.test = undefined;
    this.#ms -= now() - start;
    return match;
  }
}
