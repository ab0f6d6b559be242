// The quoting of POSIX shells. They print their state as statements that they can read again, and the host needs only to
// know where each one ends. Nothing here recurses or backtracks, whatever the size of a value.
import type { Bytes } from '../../bytes';

const NAMED: Readonly<Record<string, string>> = {
  a: '\x07',
  b: '\b',
  E: '\x1b',
  e: '\x1b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
};

export function quote(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}

/** Where the quoted part or escape that `opening` begins is over. `from` is just after `opening`. */
function endOf(opening: string, text: Bytes, from: number): number {
  if (opening === '\\') return from + 1;
  const next = opening === "'" ? /'/g : opening === '"' ? /["\\]/g : /['\\]/g;
  for (next.lastIndex = from; next.test(text); next.lastIndex++) {
    if (text[next.lastIndex - 1] !== '\\') return next.lastIndex;
  }
  return text.length;
}

/** Cuts at each line feed that is not quoted. */
export function statementsOf(text: Bytes): Bytes[] {
  const statements: Bytes[] = [];
  const special = /\$'|[\n'"\\]/g;
  let start = 0;
  for (let found; (found = special.exec(text));) {
    if (found[0] !== '\n') special.lastIndex = endOf(found[0], text, special.lastIndex);
    else statements.push(text.slice(start, (start = special.lastIndex) - 1));
  }
  return statements;
}

export function unquote(word: Bytes): Bytes {
  const special = /\$'|['"\\]/g;
  let value = '';
  let start = 0;
  for (let found; (found = special.exec(word));) {
    const [opening] = found;
    const from = special.lastIndex;
    value += word.slice(start, found.index);
    special.lastIndex = start = endOf(opening, word, from);
    const inside = word.slice(from, opening === '\\' ? start : start - 1);
    if (opening === '"') value += inside.replace(/\\([$`"\\])/g, '$1');
    else value += opening === "$'" ? inside.replace(/\\([0-7]{1,3}|.)/gs, unescaped) : inside;
  }
  return value + word.slice(start);
}

function unescaped(_escape: string, code: string): Bytes {
  return /[0-7]/.test(code) ? String.fromCharCode(Number.parseInt(code, 8) & 0xff) : (NAMED[code] ?? code);
}
