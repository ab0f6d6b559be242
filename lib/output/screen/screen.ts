// @part screen

/** Turns what a program prints into the text that a person would see. Text that can no longer change is committed. */
export interface Screen {
  /** The program has gone back to a line above the cursor, so it may do that again. */
  readonly redraws: boolean;
  /** `text` ends within no escape sequence, unless the stream does. */
  write(text: string): void;
  /** As `write`, for text that is known to have no command and no CR. Absent if that saves nothing. */
  writePlain?(text: string): void;
  /** What follows the committed text, and may still be redrawn. It is shown with `more`, which is not yet written. */
  live(more: string): string;
  /** The display of a full-screen program, which covers the rest while that runs. Otherwise empty. */
  fullScreen(): string;
  /** Commits the live text, and starts on an empty screen. */
  flush(): void;
}

export type Commit = (text: string) => void;

/**
 * An escape sequence, or a control character other than tab, LF and CRLF. A control sequence has three groups: its
 * parameters, its intermediates and its final character. Each length is bounded, and a string such as a title stays
 * within its line, so what is malformed or never closed hides nothing.
 */
export const COMMAND =
  // oxlint-disable-next-line no-control-regex
  /\x1b(?:\[([0-?]{0,128})([ -/]{0,2})([@-~])|[\]PX^_][^\x07\x1b\r\n]{0,4000}(?:\x07|\x1b\\)|[#%(-+][0-~]|[0-~])?|\r(?!\n)|[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]/g;

/** `text`, and `more` from the start of a line. */
export function onNewLine(text: string, more: string): string {
  return text === '' || more === '' || text.endsWith('\n') ? text + more : `${text}\n${more}`;
}
