// A backtracking engine can take time quadratic in a line's length for a pattern as plain as /.*ready/. So where a
// text has a long line, an engine that runs in linear time says where the match starts, if there is one.
import { unlessThrown } from '../support/errors';

const LONG_LINE = 1024;

/** The first match that starts at `from` or later. */
export type Matcher = (text: string, from: number) => RegExpExecArray | null;

type Finder = (text: string, from: number) => number;

export function matcherOf(wanted: string | RegExp): Matcher {
  if (typeof wanted === 'string') {
    return (input, from) => {
      const index = input.indexOf(wanted, from);
      return index < 0 ? null : Object.assign([wanted] as [string], { index, input, groups: undefined });
    };
  }
  // A copy, since the caller's own has a position that it may be using.
  const pattern = new RegExp(wanted.source, `${wanted.flags.replace(/[gy]/g, '')}g`);
  let find: Finder | null | undefined;
  return (text, from) => {
    pattern.lastIndex = from;
    if (!text.split('\n').some(({ length }) => length > LONG_LINE)) return pattern.exec(text);
    if (find === undefined) find = unlessThrown(() => linearFinder(pattern)) ?? null;
    if (!find) return pattern.exec(text.split('\n').map(bothEnds).join('\n'));
    const start = find(text, from);
    pattern.lastIndex = start;
    return start < 0 ? null : pattern.exec(text);
  };
}

/** Throws for what no linear engine can do, such as a lookahead or a back-reference. */
function linearFinder({ source, ignoreCase, multiline, dotAll }: RegExp): Finder {
  const { RE2JS } = require('re2js') as typeof import('re2js');
  const flags =
    (ignoreCase ? RE2JS.CASE_INSENSITIVE : 0) |
    (multiline ? RE2JS.MULTILINE : 0) |
    (dotAll ? RE2JS.DOTALL : 0);
  // To JavaScript a carriage return ends a line too.
  const ends = source.replace(/\\.|\[(?:\\.|[^\]])*\]|\$/gs, (token) =>
    multiline && token === '$' ? '\\r?$' : token,
  );
  const compiled = RE2JS.compile(RE2JS.translateRegExp(ends), flags);
  return (text, from) => {
    const matcher = compiled.matcher(text);
    return matcher.find(from) ? matcher.start() : -1;
  };
}

function bothEnds(line: string): string {
  return line.length > LONG_LINE ? `${line.slice(0, LONG_LINE / 2)}…${line.slice(-LONG_LINE / 2)}` : line;
}
