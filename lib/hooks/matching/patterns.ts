// @part hook-files
// Users' patterns run on the host's thread, so each match has a bound that is known before it starts.
import type { RE2JS } from 're2js';
import { unlessThrown } from '../../support/errors';
import { linearPattern } from '../../support/linear-pattern';
import { now } from '../../support/timer';

/** `'maybe'`: it could not be told. */
export type Match = 'yes' | 'no' | 'maybe';

/** A regular expression, with what bounds its backtracking. */
export interface Pattern {
  readonly expression: RegExp;
  /** On a text of n characters it takes at most `factor` × (n + 1) ^ `degree` steps. */
  readonly factor: number;
  readonly degree: number;
  /** For an engine that runs in linear time, once that was needed. Null if it cannot take this one. */
  linear?: RE2JS | null;
}

/** For all the patterns of one dispatch: some milliseconds of backtracking, and the time for the rest. */
const FREE_STEPS = 2e7;
const TIMED_MS = 500;
/** A program's size times a text's length. */
const MOST_LINEAR_STEPS = 4e6;

/** Throws for a source that is no regular expression. Counting escaped characters too only raises the bound. */
export function patternOf(source: string, flags?: string): Pattern {
  const count = (characters: RegExp): number => source.match(characters)?.length ?? 0;
  const unbounded = /\)[*+{]|\\[1-9k]/.test(source);
  const choices = count(/\?/g) + (source.includes('(') ? count(/\|/g) : 0);
  const factor = unbounded ? Infinity : (source.length + 1) * 2 ** choices;
  return { expression: new RegExp(source, flags), factor, degree: 1 + count(/[*+{]/g) };
}

/** Tests patterns that users wrote, within a fixed time for all of them together. */
export class Tester {
  #steps = FREE_STEPS;
  #ms = TIMED_MS;
  /** Whether a test was given up. */
  gaveUp = false;

  test(pattern: Pattern, text: string): Match {
    const steps = pattern.factor * (text.length + 1) ** pattern.degree;
    if (steps > this.#steps) return this.timed(() => testLinearly(pattern, text));
    this.#steps -= steps;
    return pattern.expression.test(text) ? 'yes' : 'no';
  }

  /** Runs a test that is short by itself, while there is time. It may throw, as loading a parser can. */
  timed(test: () => Match | undefined): Match {
    const start = now();
    const match = this.#ms > 0 ? unlessThrown(test) : undefined;
    this.#ms -= now() - start;
    this.gaveUp ||= match === undefined;
    return match ?? 'maybe';
  }
}

function testLinearly(pattern: Pattern, text: string): Match | undefined {
  if (pattern.linear === undefined) pattern.linear = linearPattern(pattern.expression);
  const { linear } = pattern;
  if (!linear || linear.programSize() * text.length > MOST_LINEAR_STEPS) return undefined;
  return linear.test(text) ? 'yes' : 'no';
}

/** Tells whether all of a text fits a pattern in which `*` is any text, and `\` makes `*`, a parenthesis or itself plain. */
export function wildcards(pattern: string): (text: string) => boolean {
  const pieces = [''];
  for (const [token, plain] of pattern.matchAll(/\\([*()\\])|[^*\\]+|./gs)) {
    if (token === '*') pieces.push('');
    else pieces[pieces.length - 1] += plain ?? token;
  }
  const [first = '', ...middle] = pieces;
  const last = middle.pop();
  return (text) => {
    if (last === undefined) return text === first;
    if (!text.startsWith(first)) return false;
    let at = first.length;
    for (const piece of middle) {
      const found = text.indexOf(piece, at);
      if (found < 0) return false;
      at = found + piece.length;
    }
    return text.length - last.length >= at && text.endsWith(last);
  };
}
