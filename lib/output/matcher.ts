// A backtracking engine can take time quadratic in a line's length for a pattern as plain as /.*ready/. So where a
// text has a long line, an engine that runs in linear time says where the match starts, if there is one.
import type { RE2JS } from 're2js';
import { linearPattern } from '../support/linear-pattern';

const LONG_LINE = 1024;

/** The first match that starts at `from` or later. */
export type Matcher = (text: string, from: number) => RegExpExecArray | null;

export function matcherOf(wanted: string | RegExp): Matcher {
  if (typeof wanted === 'string') {
    return (input, from) => {
      const index = input.indexOf(wanted, from);
      return index < 0 ? null : Object.assign([wanted] as [string], { index, input, groups: undefined });
    };
  }
  // A copy, since the caller's own has a position that it may be using.
  const pattern = new RegExp(wanted.source, `${wanted.flags.replace(/[gy]/g, '')}g`);
  let linear: RE2JS | null | undefined;
  return (text, from) => {
    pattern.lastIndex = from;
    if (!text.split('\n').some(({ length }) => length > LONG_LINE)) return pattern.exec(text);
    if (linear === undefined) linear = linearPattern(pattern);
    if (!linear) return pattern.exec(text.split('\n').map(bothEnds).join('\n'));
    const found = linear.matcher(text);
    if (!found.find(from)) return null;
    pattern.lastIndex = found.start();
    return pattern.exec(text);
  };
}

function bothEnds(line: string): string {
  return line.length > LONG_LINE ? `${line.slice(0, LONG_LINE / 2)}…${line.slice(-LONG_LINE / 2)}` : line;
}
