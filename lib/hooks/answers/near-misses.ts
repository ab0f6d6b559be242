// What seems to deny, or to ask, where no denial can be read.
import { withinOneSlip } from '../../support/read-options';

const VERDICT_NAMES = ['decision', 'permission', 'permissiondecision', 'behavior'];
const REFUSAL = /^(?:deny|denied|block|blocked|reject|rejected|ask)$/;
/** Members that carry a tool's or a model's data, in which any name may stand. */
const PAYLOAD = /^(?:updated|modified|tool|llm|permission_?suggestions$|env$)/i;
/** A name and a word, as JSON, a string of JSON, Python, YAML or a shell that ate the quotes writes them. */
const PAIR = /(?<![\w-])([a-z][\w-]{3,29})[\s\\"'“”‘’]*[:=](?=([\s\\"'“”‘’]*)([a-z]{3,8})(?![\w-]))/gi;
/** PowerShell prints what was not converted to JSON as a table: a hash table has a row a name, an object a column. */
const ROW = /^(\w+) {2,}(\w+) *$/gm;
const COLUMNS = /^(.*)\r?\n-[- ]*\r?\n(?=(.*))/gm;

/** Whether a field that decides, or one spelt nearly so, refuses. `value` is a string's content or a literal. */
export function memberSeemsToDeny(key: string, value: string): boolean {
  const word = value.trim().toLowerCase();
  const names = word === 'false' ? ['continue'] : REFUSAL.test(word) ? VERDICT_NAMES : [];
  if (names.length === 0 || key.length > 60) return false;
  // Of a dotted path, the last name.
  const bare = key.toLowerCase().replace(/^.*\.|[-_ ]/g, '');
  return names.some((name) => withinOneSlip(bare, name));
}

/** The refusals that people make up. Only an answer's own members are asked: deeper down these are ordinary words. */
export function isInventedDenial(key: string, value: string): boolean {
  if (value === 'true') return /^(?:deny|denied|block|blocked)$/i.test(key);
  if (value === 'false') return /^(?:allow|allowed|approve|approved)$/i.test(key);
  return /^(?:action|verdict)$/i.test(key) && REFUSAL.test(value.toLowerCase());
}

export function isPayload(key: string | undefined): boolean {
  return key !== undefined && PAYLOAD.test(key);
}

/** The first words of `text` that seem to deny. */
export function seemingDenial(text: string): string | undefined {
  for (const [start, key = '', gap = '', word = ''] of text.matchAll(PAIR)) {
    // "Permission: denied" is how programs report an error, unless it is quoted as data.
    const prose = /ed$/i.test(word) && !/["'“”‘’]/.test(start + gap);
    if (!prose && memberSeemsToDeny(key, word)) return `${start}${gap}${word}`;
  }
  for (const [, key = '', word = ''] of text.matchAll(ROW)) {
    if (!/ed$/i.test(word) && memberSeemsToDeny(key, word)) return `${key}=${word}`;
  }
  for (const [, heads = '', cells = ''] of text.matchAll(COLUMNS)) {
    for (const { 0: key, index } of heads.matchAll(/\w+/g)) {
      const word = /\w+/.exec(cells.slice(index, index + Math.max(key.length, 10)))?.[0] ?? '';
      if (memberSeemsToDeny(key, word)) return `${key}=${word}`;
    }
  }
  return undefined;
}
