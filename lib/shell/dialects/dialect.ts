/** A shell's folder and exported variables at one moment. */
export interface Snapshot {
  readonly cwd: string;
  readonly env: ReadonlyMap<string, string>;
}

/** The files of one line, which are removed after it. */
export interface LineFiles {
  /** The shell appends at least one record to it if the line exits. */
  readonly state: string;
  /** The shell is also to append one before the line. */
  readonly recordsStart: boolean;
  /** Writes a file whose name is that of `state` with `ending`, and returns its path. */
  add(ending: string, content: string): string;
}

export interface Invocation {
  readonly file: string;
  readonly args: readonly string[];
  readonly verbatim?: boolean;
}

/** How one family of shells is given a line, and how it tells what the line has changed. */
export interface Dialect {
  invoke(line: string, files: LineFiles, onPty: boolean): Invocation;
  /** What ends each record. */
  readonly terminator: string;
  parse(record: string): Snapshot;
}
