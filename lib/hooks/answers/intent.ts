// @part hook-files
// Whether stdout that seems to deny was meant as the hook's answer, or only shows a command or a file.
// A wrong "yes" refuses a call that the agent would run. A wrong "no" gives what the agent gives: no decision.
import { withoutEscapes } from '../../output/escapes';
import { withinOneSlip } from '../../support/read-options';
import type { Fields } from './decisions';
import { seemingDenial } from './near-misses';
import type { Reading } from './read';

/** In lower case, and without separators. They include the words that people make up. */
const ANSWER_NAMES =
  `action agentmessage allow allowed approve approved behavior block blocked continue decision denied deny
  hookeventname hookspecificoutput message permission permissiondecision permissiondecisionreason reason result stopreason
  suppressoutput systemmessage usermessage verdict`.split(/\s+/);
/** An object that starts a line: also in an array, in a string or as PowerShell prints it. */
const OBJECT = /^[ \t]*(?:\[[ \t]*)?["@]?\{/m;
/** The member in which a long answer was cut, if that is where a denial or a rewrite has its text. */
const LONG_MEMBER =
  /^\{[^]*"(?:\w*[Rr]eason|message|user_message|agent_message|updatedInput|updated_input)"\s*:/;
const SHORTEST_ECHO = 8;
const MOST_ECHOES = 100;

/** Stdout less the texts that the hook was given. What a model writes in a command is never the hook's word. */
export function withoutEchoes(stdout: string, payload: Fields): string {
  const given = [payload.tool_input, payload.prompt];
  let rest = stdout;
  for (const value of given) {
    if (typeof value === 'object' && value !== null) {
      given.push(...Object.values(value).slice(0, Math.max(0, MOST_ECHOES - given.length)));
    } else if (typeof value === 'string' && value.length >= SHORTEST_ECHO && seemingDenial(value)) {
      rest = rest.replaceAll(value.trim(), '').replaceAll(JSON.stringify(value.trim()).slice(1, -1), '');
    }
  }
  return rest;
}

/** What a malformed answer meant. Undefined if no decision, or if it was no answer. */
export function intentOf(stdout: string, truncated: boolean, reading: Reading): Reading['meant'] {
  const visible = withoutEscapes(stdout.replace(/[\0\ufffd]/g, '')).trim();
  if (truncated && reading.objects.length === 0 && !reading.meant) {
    // The decision may have been in the part that was dropped.
    const start = visible.slice(0, 4096);
    return LONG_MEMBER.test(start) && !/"additionalContext"\s*:\s*"(?:[^"\\]|\\.)*\\?$/.test(start)
      ? 'deny'
      : undefined;
  }
  if (!reading.meant) return undefined;
  const at = visible.search(OBJECT);
  const isAtEdge = at >= 0 && (/^[[\s]*$/.test(visible.slice(0, at)) || /[\]}"]$/.test(visible));
  if (isAtEdge) {
    const { objects, text } = reading;
    if (objects.length > 0 && !OBJECT.test(text))
      return objects.some(isLikeAnswer) ? reading.meant : undefined;
    return seemingDenial(visible.slice(at)) || objects.some(isLikeAnswer) ? reading.meant : undefined;
  }
  return hasOnlyAnswerFields(visible) || reading.objects.some(isLikeAnswer) ? reading.meant : undefined;
}

function isAnswerName(name: string): boolean {
  const bare = name
    .slice(0, 60)
    .toLowerCase()
    .replace(/^.*\.|[-_ ]/g, '');
  return ANSWER_NAMES.some((each) => withinOneSlip(bare, each));
}

function isLikeAnswer(object: Fields): boolean {
  return Object.keys(object).some(isAnswerName);
}

/** As YAML or as one of PowerShell's tables. A lone `continue: false` is as likely a file's. */
function hasOnlyAnswerFields(text: string): boolean {
  const lines = text.split(/\r?\n/, 20);
  const isTable = /^-[- ]*$/.test(lines[1] ?? '');
  const names =
    isTable && !/^Name +Value/.test(text)
      ? (lines[0]?.match(/\w+/g) ?? [])
      : lines.slice(isTable ? 2 : 0).map((line) => /^\s*(\w+)(?:\s*[:=]| {2})/.exec(line)?.[1] ?? '');
  return names.every(isAnswerName) && (isTable || names.some((name) => name !== 'continue'));
}
