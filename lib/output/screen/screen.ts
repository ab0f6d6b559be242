/** Turns what a program prints into the text that a person would see. Text that can no longer change is committed. */
export interface Screen {
  write(text: string): void;
  /** What follows the committed text, and may still be redrawn. */
  live(): string;
  /** The display of a full-screen program, which covers the rest while that runs. Otherwise empty. */
  fullScreen(): string;
  /** Commits the live text. */
  flush(): void;
}

export type Commit = (text: string) => void;
