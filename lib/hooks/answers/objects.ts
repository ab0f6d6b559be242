import { after, walkJson } from './json-walk';

interface Span {
  start: number;
  end: number;
}

/** A hook's stdout, taken apart. */
export interface Pieces {
  /** The source of each JSON object that starts a line or follows such an object, but not of those inside them. */
  objects: string[];
  /** Everything else, trimmed. */
  text: string;
  /** The JSON arrays in `text` that start a line. */
  arrays: string[];
  /** What starts a line like a JSON object and is none. Each ends where it goes wrong. */
  broken: Span[];
}

/** A byte order mark is blank too. */
const BLANKS = /\s*/y;
const REST_OF_LINE = /[^\r\n]*/y;
const BLANK_IN_LINE = /[^\S\r\n]/;
/** Such as `{lint}` or `{{name}}`, which nobody meant as JSON. */
const WORDS_IN_BRACES = /\{+[^{}:"']*\}/y;

/** Linear: reading goes on from where a value ended or went wrong, and never from inside it. */
export function piecesOf(stdout: string): Pieces {
  const found: Span[] = [];
  const arrays: string[] = [];
  const broken: Span[] = [];
  for (let at = after(BLANKS, stdout, 0); at < stdout.length; at = after(BLANKS, stdout, at)) {
    const first = stdout[at];
    if (first !== '{' && first !== '[') {
      at = after(REST_OF_LINE, stdout, at);
      continue;
    }
    const before = found.length;
    // A stray bracket may have taken the next line's answer for its own member, so those are kept until it closes.
    const { end, whole } = walkJson(stdout, at, (start, end, path) => {
      if (path.length === 0) found.length = before;
      if (stdout[start] !== '{' || (path.length > 0 && !startsLine(stdout, start))) return;
      while ((found.at(-1)?.start ?? -1) > start) found.pop();
      found.push({ start, end });
    });
    if (whole && first === '[') arrays.push(stdout.slice(at, end));
    if (!whole && first === '{' && after(WORDS_IN_BRACES, stdout, at) === at) broken.push({ start: at, end });
    at = (whole && first === '{') || startsLine(stdout, end) ? end : after(REST_OF_LINE, stdout, end);
  }
  const objects = found.map(({ start, end }) => stdout.slice(start, end));
  return { objects, text: around(found, stdout), arrays, broken };
}

function startsLine(text: string, at: number): boolean {
  let before = at - 1;
  while (BLANK_IN_LINE.test(text.charAt(before))) before--;
  return text[before] === '\n' || text[before] === '\r';
}

function around(spans: readonly Span[], text: string): string {
  const gaps = spans.map(({ start }, index) => text.slice(spans[index - 1]?.end, start));
  return [...gaps, text.slice(spans.at(-1)?.end)].join('').trim();
}
