import { headOf } from '../../output/characters';
import { CONTROL_STRING, escapeLine, withoutEscapes } from '../../output/escapes';
import { piecesOf, type Pieces } from './objects';
import { seemingDenial } from './near-misses';
import type { HookDecision } from '../types';
import { parseObject, generalReason, type ParsedObject, type Choice, type Fields } from './decisions';

/** What a hook's stdout says. Doubt may have made it stricter, never looser. */
export interface Reading {
  /** On the action. `continue: false` is not in it. */
  decision: HookDecision | undefined;
  reason: string | undefined;
  /** `continue: false`: the whole turn is to end. */
  stop: { reason: string | undefined } | undefined;
  /** The object, if it is all of stdout and has no fault. Nothing else may allow or rewrite. */
  output: Fields | undefined;
  /** Every object that starts a line. */
  objects: Fields[];
  /** What is outside them, trimmed and without terminal escapes. */
  text: string;
  /** Why it is malformed, on one line. A denial or an `ask` that could be read still counts. */
  fault: string | undefined;
  /** What a malformed answer, in which no such decision could be read, plainly meant. */
  meant: 'deny' | 'ask' | undefined;
  /** The decision is left to the host. */
  deferred: boolean;
  /** The start, quoted, of what keeps an object from being all of stdout. */
  stray: string | undefined;
}

const DECIDING_KEY = /"(?:decision|permission|permissionDecision|continue)"/;
const EXCERPT = 60;

/** Takes time linear in `stdout`, whatever it holds. */
export function readAnswer(stdout: string, truncated: boolean): Reading {
  const visible = withoutEscapes(stdout).trim();
  const pieces = piecesOf(visible);
  const parsed = pieces.objects.map(parseObject);
  const [deny, ask, stop] = (['deny', 'ask', 'stop'] as const).map((choice) => decided(choice, parsed));
  const fault =
    // What was dropped might have said otherwise.
    (truncated ? 'it is longer than stdoutLimit' : undefined) ??
    parsed.find(({ wrongValue }) => wrongValue)?.wrongValue ??
    // Nothing that went unread could be stricter than these.
    (deny || stop ? undefined : unreadable(stdout, visible, pieces, parsed));
  const alone = parsed.length === 1 && pieces.text === '';
  const output = alone && !fault ? parsed[0]?.object : undefined;
  const deferred = decided('defer', parsed) !== undefined;
  const allow = output && !stop && !deferred ? decided('allow', parsed) : undefined;
  return {
    decision: deny ? 'deny' : ask ? 'ask' : allow ? 'allow' : undefined,
    reason: (deny ?? ask ?? allow)?.reason,
    stop,
    output,
    objects: parsed.map(({ object }) => object),
    text: pieces.text,
    fault: fault && escapeLine(fault),
    meant: fault && !deny && !stop ? meantBy(stdout, pieces, parsed) : undefined,
    deferred,
    stray: alone || parsed.length === 0 ? undefined : quote(pieces.text || visible),
  };
}

function decided(
  choice: Choice,
  parsed: readonly ParsedObject[],
): { reason: string | undefined } | undefined {
  const deciding = parsed.filter(({ decisions }) => decisions.some((each) => each.choice === choice));
  if (deciding.length === 0) return undefined;
  const reasons = deciding.flatMap(({ decisions, object }) => [
    ...decisions.map((each) => (each.choice === choice ? each.reason : undefined)),
    generalReason(object, choice),
  ]);
  return { reason: reasons.find((reason) => reason !== undefined) };
}

function meantBy(stdout: string, { text }: Pieces, parsed: ParsedObject[]): Reading['meant'] {
  const words =
    parsed.map(({ misplaced, wrongDenial }) => wrongDenial ?? misplaced).find(Boolean) ??
    seemingDenial(withoutEscapes(text.replace(/[\0\ufffd]/g, ''))) ??
    seemingDenial(stdout.match(CONTROL_STRING)?.join('\n') ?? '');
  if (words === undefined) return undefined;
  return /\bask\W*$/i.test(words) ? 'ask' : 'deny';
}

/** Why an answer in which no denial was read may yet have been one. */
function unreadable(
  stdout: string,
  visible: string,
  pieces: Pieces,
  parsed: ParsedObject[],
): string | undefined {
  if (stdout === '') return undefined;
  const { text, arrays, broken } = pieces;
  if (text.includes('\0')) {
    // A UTF-16 byte order mark is no UTF-8, and has become replacement characters.
    const narrow = withoutEscapes(text.replace(/[\0\ufffd]/g, ''));
    if (seemingDenial(narrow) || /^\s*\{\s*"/.test(narrow)) {
      return 'it holds NUL bytes, as UTF-16 does: write JSON in UTF-8';
    }
  }
  const misplaced = parsed.find((each) => each.misplaced)?.misplaced;
  if (misplaced) return `${misplaced} seems to deny, but that field is misplaced or misspelt`;

  // Among other text, broken JSON may be a quotation. At the start, or with a field that decides, it is an answer.
  const attempt = broken.find(
    ({ start, end }) => visible[0] === '{' || DECIDING_KEY.test(visible.slice(start, end)),
  );
  if (attempt?.end === visible.length) return 'its JSON ends too early';
  if (attempt) return `its JSON goes wrong at ${quote(visible.slice(attempt.end))}`;

  const words = seemingDenial(text) ?? seemingDenial(stdout.match(CONTROL_STRING)?.join('\n') ?? '');
  if (words === undefined) return undefined;
  let where = 'is not in a JSON object that starts a line';
  if (words.includes('\\"')) where = 'is inside a string: write the JSON object itself';
  else if (arrays.some((array) => array.includes(words))) where = 'is in an array: write the object alone';
  return `${quote(words.replace(/[^\w:=-]/g, ''))} seems to deny, but ${where}`;
}

function quote(text: string): string {
  return `\`${escapeLine(headOf(text, EXCERPT))}${text.length > EXCERPT ? '…' : ''}\``;
}
