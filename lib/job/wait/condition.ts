/** Watches for one thing, and calls back when it is there, possibly before it has been returned. */
export interface Condition {
  /** The wait is about to fail. */
  checkOnceMore?(): void;
  /** Sentences for the error. */
  remarks?(): string[];
  stop(): void;
}
