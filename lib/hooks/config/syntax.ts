// JSON, TOML and a Markdown file's YAML frontmatter, each as plain data with the lines of its values.
import { walkJson } from '../answers/json-walk';

/** Where a value stands in its file. */
export interface Position {
  readonly line?: number | undefined;
  /** The line of an earlier member with the same key, which this one has replaced. */
  readonly replaces?: number | undefined;
  of(key: string): Position;
}

export interface Parsed {
  /** Undefined for a file that holds nothing. */
  readonly value: unknown;
  readonly position: Position;
  /** What it has that strict JSON forbids, or that some readers refuse. */
  readonly liberties: readonly Liberty[];
}

export type Liberty = 'a comment' | 'a trailing comma' | 'a byte order mark' | 'a repeated key';

const NOWHERE: Position = { of: () => NOWHERE };
const STRING_OR_COMMENT = /"(?:[^"\\\n]+|\\.)*"?|\/\/.*|\/\*[^]*?(?:\*\/|$)/g;
const STRING_OR_COMMA = /"(?:[^"\\\n]+|\\.)*"?|,(?=\s*[\]}])/g;
/** No hook's field is deeper. */
const DEEPEST = 10;

/** By the file's name. Throws, with a `line` if it is known, for a text that is broken. */
export function parseFile(file: string, text: string): Parsed {
  if (!isMarkdown(file)) return isToml(file) ? parseToml(text) : parseJson(text);
  const frontmatter = frontmatterOf(text);
  if (frontmatter === undefined && /^hooks *:/m.test(text))
    throw new Error('it has no frontmatter between two lines of ---');
  return parseYaml(frontmatter ?? '');
}

export function isToml(file: string): boolean {
  return /\.toml$/i.test(file);
}

export function isMarkdown(file: string): boolean {
  return /\.md$/i.test(file);
}

/** It starts on the file's first line, so that its lines keep their numbers. */
export function frontmatterOf(markdown: string): string | undefined {
  return /^\s*---[^\S\n]*\n[^]*?(?=^---)/my.exec(markdown.replace(/\r\n?/g, '\n'))?.[0].replace('\ufeff', '');
}

function broken(language: string, why: string, line: number | undefined): Error {
  const [first = ''] = why.split('\n', 1);
  return Object.assign(new Error(`it is not valid ${language}: ${first.slice(0, 120)}`), { line });
}

/** `JSON.parse` gives the values, and a walk their lines. Comments and trailing commas become blanks first. */
function parseJson(source: string): Parsed {
  const liberties = new Set<Liberty>();
  const blanking = (liberty: Liberty) => (found: string) => {
    if (found[0] === '"') return found;
    liberties.add(liberty);
    return found.replace(/./g, ' ');
  };
  const text = source
    .replace(/^\ufeff/, blanking('a byte order mark'))
    .replace(STRING_OR_COMMENT, blanking('a comment'))
    .replace(STRING_OR_COMMA, blanking('a trailing comma'));
  const start = text.search(/\S/);
  if (start < 0) return { value: undefined, position: NOWHERE, liberties: [] };

  /** By where an object or an array starts: where each of its members does, and the one that it replaced. */
  const members = new Map<number, Map<string, [number, number | undefined]>>();
  const { end, whole } = walkJson(text, start, (at, _, path) => {
    const parent = path.at(-1);
    if (!parent || path.length > DEEPEST) return;
    const known = members.get(parent.start) ?? new Map<string, [number, number | undefined]>();
    const key = parent.key ?? String(known.size);
    if (known.has(key)) liberties.add('a repeated key');
    members.set(parent.start, known.set(key, [at, known.get(key)?.[0]]));
  });
  const lineAt = linesOf(text);
  const wrong = end + text.slice(end).search(/[^ \t\r\n]|$/);
  if (wrong < text.length) throw broken('JSON', `unexpected ${JSON.stringify(text[wrong])}`, lineAt(wrong));
  if (!whole) throw broken('JSON', 'it ends too early', lineAt(text.trimEnd().length));
  const positionAt = (at: number, earlier?: number): Position => ({
    line: lineAt(at),
    replaces: earlier && lineAt(earlier),
    of: (key) => positionAt(...(members.get(at)?.get(key) ?? ([at, undefined] as const))),
  });
  return { value: JSON.parse(text), position: positionAt(start), liberties: [...liberties] };
}

function linesOf(text: string): (offset: number) => number {
  const ends = Array.from(text.matchAll(/\r\n?|\n/g), ({ index }) => index);
  return (offset) => {
    let [low, high] = [0, ends.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (ends[middle]! < offset) low = middle + 1;
      else high = middle;
    }
    return low + 1;
  };
}

/** The parser tells the line of an error, but not of a value. */
function parseToml(text: string): Parsed {
  const { parse } = require('smol-toml') as { parse: (text: string, options: object) => unknown };
  try {
    const value = parse(text.replace('\ufeff', ''), { integersAsBigInt: 'asNeeded' });
    return { value, position: NOWHERE, liberties: [] };
  } catch (error) {
    const { message, line } = error as Error & { line?: number };
    throw broken('TOML', message.replace(/^Invalid TOML document: /, ''), line);
  }
}

function parseYaml(text: string): Parsed {
  const { isCollection, isNode, isPair, parseDocument } = require('yaml') as typeof import('yaml');
  // The check for repeated keys takes quadratic time. As in JSON, the last one counts.
  const options = { merge: true, uniqueKeys: false, prettyErrors: false, logLevel: 'error' } as const;
  let source = text;
  let document = parseDocument(source, options);
  if (document.errors.length > 0) {
    // People write `description: Use when: …`, and Claude Code then takes the rest of the line as text.
    const quote = (_: string, key: string, value: string): string => `${key}: ${JSON.stringify(value)}`;
    source = text.replace(/^(?!hooks:)([\w-]+): +([^\s|>&].*)$/gm, quote);
    document = parseDocument(source, options);
  }
  const lineAt = linesOf(source);
  const [error] = document.errors;
  if (error) throw broken('YAML', error.message, lineAt(error.pos[0]));
  const positionOf = (node: unknown, outer?: number): Position => {
    const line = isNode(node) && node.range ? lineAt(node.range[0]) : outer;
    let children: Map<string, unknown> | undefined;
    const of = (key: string): Position => {
      const items = isCollection(node) ? node.items : [];
      children ??= new Map(
        items.map((item, index) => (isPair(item) ? [String(item.key), item.value] : [String(index), item])),
      );
      return positionOf(children.get(key), line);
    };
    return { line, of };
  };
  return {
    value: (document.toJS() as unknown) ?? undefined,
    position: positionOf(document.contents),
    liberties: [],
  };
}
