import type { Bytes } from '../bytes';

/**
 * What a shell holds at one moment. An entry is one variable, function, alias or option, in the shell's own words. Its
 * key is a letter for its kind, and then its name. Only `v`, a variable, and `f`, a function, mean anything to the host.
 */
export interface Snapshot {
  readonly cwd: Bytes;
  /** In a record of a line's start, a function may have an empty text: the host has just sent it. */
  readonly entries: ReadonlyMap<string, Bytes>;
  /** The shell was ending within a function or a sourced file, whose own variables look like the others. */
  readonly isNested?: boolean;
}

/** How a state differs from that of a shell which has just started. Null: the entry has been removed. */
export type Changes = ReadonlyMap<string, Bytes | null>;

/** One line, and the state to run it in. */
export interface LineRequest {
  readonly line: string;
  readonly cwd: Bytes;
  readonly changes: Changes;
  /** The functions that a shell has been seen to read back as they are. */
  readonly readBack?: Changes;
  /** Of the line before, for `$?`. */
  readonly status: number;
  /** The shell writes a record after the line in any case, and with this also one before it. */
  readonly recordsStart: boolean;
}

/** How a line's processes are arranged. All of it is known before the state is. */
export interface Shape {
  readonly pty: boolean;
  readonly hasInput: boolean;
  /** The shell may get the descriptor as its stdin too, which saves it a process. */
  readonly direct: boolean;
  /** A leader outlives the line's shell, until it is dismissed or, without a host, for this long. */
  readonly leaderMs: number | undefined;
  /** The shell is an interactive login shell that has read no start-up file yet. */
  readonly login: boolean;
}

export interface Invocation {
  readonly file: string;
  readonly args: readonly string[];
  readonly argv0?: string;
  readonly verbatim?: boolean;
  /** Laid over the shell's first environment. */
  readonly env?: NodeJS.ProcessEnv;
}

/** The files of one line, which are removed after it. */
export interface LineFiles {
  /** The shell appends its records to it. */
  readonly state: string;
  /** Writes a file whose name is that of `state` with `ending`, and returns its path. */
  add(ending: string, content: string | Buffer): string;
}

interface Language {
  /** A saved state can be restored only in a shell of this name. */
  readonly name: string;
  /** What ends each record. */
  readonly terminator: string;
  parse(record: Bytes): Snapshot;
  /** A record without what differs at each start, so that two can be compared unparsed. */
  steady?(record: Bytes): Bytes;
  /** The key and the text of an exported variable. */
  keyOf(name: string): string;
  exporting(name: string, value: string): Bytes;
  /** The name and value that programs get from a variable's entry, if they get any. */
  exported(text: Bytes): [name: Bytes, value: Bytes] | undefined;
}

/** A shell that talks to the host on descriptor 3. */
export interface DescriptorDialect extends Language {
  readonly transport: 'descriptor';
  /** `opening` is sent first. With a leader that stays, the script follows once that has greeted. */
  command(shape: Shape): Invocation & { readonly opening: Bytes; readonly readsStdin: boolean };
  /** Without `enters`, the shell has been started in the request's folder. */
  script(request: LineRequest, shape: Shape, enters: boolean): Bytes;
  /** The line that reads the user's start-up files. It fails if one of them cannot be parsed. */
  readonly profile: string;
}

/** A shell that gets its line, and gives its state, in files. It is started in the request's folder. */
export interface FileDialect extends Language {
  readonly transport: 'files';
  invoke(request: LineRequest, files: LineFiles, hasInput: boolean): Invocation;
}

/** How one family of shells is given a line, and how it tells what the line has changed. */
export type Dialect = DescriptorDialect | FileDialect;
