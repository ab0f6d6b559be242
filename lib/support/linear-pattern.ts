// @part each
import type { RE2JS } from 're2js';
import { unlessThrown } from './errors';

const LARGEST_PROGRAM = 1e5;

/**
 * A regular expression for an engine that runs in linear time. Null for one that is too large, or has what no such engine
 * can do: a lookahead or a back-reference.
 */
export function linearPattern({ source, ignoreCase, multiline, dotAll }: RegExp): RE2JS | null {
  // A counted repeat is compiled to that many copies.
  const copies = Array.from(source.matchAll(/[{,](\d+)/g), ([, count]) => Number(count));
  if (source.length * Math.max(1, ...copies) >= LARGEST_PROGRAM) return null;
  // To JavaScript a carriage return ends a line too.
  const ends = source.replace(/\\.|\[(?:\\.|[^\]])*\]|\$/gs, (token) =>
    multiline && token === '$' ? '\\r?$' : token,
  );
  const compile = (): RE2JS => {
    const { RE2JS: Engine } = require('re2js') as typeof import('re2js');
    const flags =
      (ignoreCase ? Engine.CASE_INSENSITIVE : 0) |
      (multiline ? Engine.MULTILINE : 0) |
      (dotAll ? Engine.DOTALL : 0);
    return Engine.compile(Engine.translateRegExp(ends), flags);
  };
  return unlessThrown(compile) ?? null;
}
