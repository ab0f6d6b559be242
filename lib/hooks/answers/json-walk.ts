/** An object or an array that is still open. */
export interface Step {
  readonly start: number;
  /** The name of the member being read; undefined in an array. */
  key: string | undefined;
}

/** Told of each value once it is complete, so of members before what holds them. `path` is valid during the call. */
export type Visit = (start: number, end: number, path: readonly Step[]) => void;

const SPACE = /[ \t\r\n]*/y;
const LITERAL = /true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const UNESCAPED = /[ !#-[\]-\uffff]*/y;
const ESCAPE = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y;

/**
 * Follows the JSON value at `start` to its end or, if it is not `whole`, to the start of its first wrong token. It
 * accepts what `JSON.parse` does, which can tell neither where a value ends in other text nor that a key came twice.
 * One pass, with no recursion and no exception.
 */
export function walkJson(text: string, start: number, visit: Visit): { end: number; whole: boolean } {
  const path: Step[] = [];
  let expected: 'value' | 'key' | ':' | ',' = 'value';
  for (let at = start; ; at = after(SPACE, text, at)) {
    const character = text[at];
    const open = path.at(-1);
    let completed: number | undefined;
    let next = at + 1;
    if (open && character === (text[open.start] === '{' ? '}' : ']')) {
      if (expected !== ',' && at !== after(SPACE, text, open.start + 1)) return { end: at, whole: false };
      path.pop();
      completed = open.start;
    } else if (expected === ':' || expected === ',') {
      if (character !== expected) return { end: at, whole: false };
      expected = expected === ',' && open?.key !== undefined ? 'key' : 'value';
    } else if (expected === 'value' && (character === '{' || character === '[')) {
      path.push({ start: at, key: undefined });
      if (character === '{') expected = 'key';
    } else {
      next = character === '"' ? afterString(text, at) : expected === 'key' ? at : after(LITERAL, text, at);
      if (next === at) return { end: at, whole: false };
      if (open && expected === 'key') {
        open.key = JSON.parse(text.slice(at, next)) as string;
        expected = ':';
      } else {
        completed = at;
      }
    }
    if (completed !== undefined) {
      visit(completed, next, path);
      if (path.length === 0) return { end: next, whole: true };
      expected = ',';
    }
    at = next;
  }
}

/** The end of a sticky pattern's match at `at`, or `at` if there is none. */
export function after(pattern: RegExp, text: string, at: number): number {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : at;
}

/** One pattern for a whole string would need stack for each of its escapes. */
function afterString(text: string, start: number): number {
  for (let at = start + 1; ;) {
    const stop = after(UNESCAPED, text, at);
    if (text[stop] === '"') return stop + 1;
    at = after(ESCAPE, text, stop);
    if (at === stop) return start;
  }
}
