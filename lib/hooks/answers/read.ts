import { CONTROL_STRING, escapeLine, withoutEscapes } from '../../output/escapes';
import { piecesOf, type Pieces } from './objects';
import { seemingDenial } from './near-misses';
import type { HookDecision } from '../types';
import { ballotOf, generalReason, type Ballot, type Choice, type Fields } from './decisions';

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
  /** The start, quoted, of what keeps an object from being all of stdout. */
  stray: string | undefined;
}

const DECIDING_KEY = /"(?:decision|permission|permissionDecision|continue)"/;
const EXCERPT = 60;

/** Takes time linear in `stdout`, whatever it holds. */
export function readAnswer(stdout: string, truncated: boolean): Reading {
  const visible = withoutEscapes(stdout).trim();
  const pieces = piecesOf(visible);
  const ballots = pieces.objects.map(ballotOf);
  const [deny, ask, stop] = (['deny', 'ask', 'stop'] as const).map((choice) => voteFor(choice, ballots));
  const fault =
    // What was dropped might have said otherwise.
    (truncated ? 'it is longer than stdoutLimit' : undefined) ??
    ballots.find(({ wrongValue }) => wrongValue)?.wrongValue ??
    // Nothing that went unread could be stricter than these.
    (deny || stop ? undefined : unreadable(stdout, visible, pieces, ballots));
  const alone = ballots.length === 1 && pieces.text === '';
  const output = alone && !fault ? ballots[0]?.object : undefined;
  const allow = output && !stop && !voteFor('defer', ballots) ? voteFor('allow', ballots) : undefined;
  return {
    decision: deny ? 'deny' : ask ? 'ask' : allow ? 'allow' : undefined,
    reason: (deny ?? ask ?? allow)?.reason,
    stop,
    output,
    objects: ballots.map(({ object }) => object),
    text: pieces.text,
    fault: fault && escapeLine(fault),
    stray: alone || ballots.length === 0 ? undefined : quote(pieces.text || visible),
  };
}

function voteFor(choice: Choice, ballots: readonly Ballot[]): { reason: string | undefined } | undefined {
  const voters = ballots.filter(({ votes }) => votes.some((vote) => vote.choice === choice));
  if (voters.length === 0) return undefined;
  const reasons = voters.flatMap(({ votes, object }) => [
    ...votes.map((vote) => (vote.choice === choice ? vote.reason : undefined)),
    generalReason(object, choice),
  ]);
  return { reason: reasons.find((reason) => reason !== undefined) };
}

/** Why an answer in which no denial was read may yet have been one. */
function unreadable(stdout: string, visible: string, pieces: Pieces, ballots: Ballot[]): string | undefined {
  if (stdout === '') return undefined;
  const { text, arrays, broken } = pieces;
  if (text.includes('\0')) {
    // A UTF-16 byte order mark is no UTF-8, and has become replacement characters.
    const narrow = withoutEscapes(text.replace(/[\0\ufffd]/g, ''));
    if (seemingDenial(narrow) || /^\s*\{\s*"/.test(narrow)) {
      return 'it holds NUL bytes, as UTF-16 does: write JSON in UTF-8';
    }
  }
  const misplaced = ballots.find((ballot) => ballot.misplaced)?.misplaced;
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
  const start = text.slice(0, EXCERPT).replace(/[\ud800-\udbff]$/, '');
  return `\`${escapeLine(start)}${text.length > EXCERPT ? '…' : ''}\``;
}
