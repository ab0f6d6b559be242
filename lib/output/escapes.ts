// Other programs' text, made safe for logs and error messages.

/** Writes control characters other than newline and tab as `\xNN`. */
export function escapeControl(text: string): string {
  return text.replace(
    // oxlint-disable-next-line no-control-regex
    /[\0-\x08\x0b-\x1f\x7f-\x9f]/g,
    (found) => `\\x${found.charCodeAt(0).toString(16).padStart(2, '0')}`,
  );
}

/** The end of `text`, escaped, in at most `limit` bytes. The cut splits neither a character nor an escape. */
export function escapedTail(text: string, limit: number, escape: (text: string) => string): string {
  const whole = escape(text);
  if (Buffer.byteLength(whole) <= limit) return whole;
  let tail = '';
  let room = limit;
  for (const character of Array.from(text).reverse()) {
    const piece = escape(character);
    room -= Buffer.byteLength(piece);
    if (room < 0) break;
    tail = piece + tail;
  }
  return tail;
}

/** As `escapeControl`, for text that must stay on its line, such as a process's name. */
export function escapeLine(text: string): string {
  return escapeControl(text).replaceAll('\n', '\\x0a');
}

/* oxlint-disable no-control-regex */
/** A title, a link or the like. It stays within its line, so one that is never closed hides nothing. */
export const CONTROL_STRING = /\x1b[\]P_^X][^\x07\x1b\r\n]*(?:\x07|\x1b\\)/g;
/** Colours, cursor moves, character sets and the bell. None ends in a brace, which may open JSON. */
const CONTROL = /\x1b\[[0-?]*[ -/]*[@-z~]|\x1b[ -/]*[0-z~]|[\x07\x0e\x0f]+/g;
/** A move to the right, unless the line ends there. */
const CURSOR_FORWARD = /\x1b\[(\d{0,3})C(?!(?:\x1b\[[0-?]{0,32}[@-~]){0,8}[\r\n])/g;
/** The start of a control sequence, of a string such as a title or a link, or of a short escape. */
const UNFINISHED_ESCAPE = /\x1b(?:\[[0-?]*[ -/]*|[\]PX^_][^\x07\x1b\r\n]*\x1b?|[ -/]*)$/;
/* oxlint-enable no-control-regex */
/** An escape that has not ended after this many characters is text. */
const LONGEST_ESCAPE = 4096;

/** Splits off an escape sequence that the end of `text` has cut, which belongs before the stream's next text. */
export function splitUnfinishedEscape(text: string): [whole: string, unfinished: string] {
  const end = text.slice(-LONGEST_ESCAPE);
  const unfinished = (end.includes('\x1b') && UNFINISHED_ESCAPE.exec(end)?.[0]) || '';
  return [text.slice(0, text.length - unfinished.length), unfinished];
}

/** Removes a terminal's escape sequences, in linear time. Valid JSON has none, and comes back as it was. */
export function withoutEscapes(text: string): string {
  return text.replace(CONTROL_STRING, '').replace(CONTROL, '');
}

/** Writes moves to the right as the spaces that they show. That is how ConPTY paints the end of `Password: `. */
export function withMovesAsSpaces(text: string): string {
  return text.replace(CURSOR_FORWARD, (_, columns: string) => ' '.repeat(Number(columns) || 1));
}
