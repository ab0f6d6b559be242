import type { Bytes } from '../../bytes';
import { statementsOf } from './words';

/** A dollar sign before a brace, in a template. */
export const D = '$';

/**
 * Some sandboxes give the terminal's descriptors, but no controlling terminal. With job control, bash 3.2 would go on
 * with its line after Ctrl-C.
 */
export const JOB_CONTROL = 'case $BASH_VERSION in 3.*) ;; *) (: </dev/tty) 2>/dev/null && set -m;; esac';

/** The statements that bring back a state, by kind, in the order in which they are to run. */
export interface Replay {
  readonly variables: Bytes[];
  /** Definitions that are known to parse. */
  readonly plainFunctions: Bytes[];
  readonly functions: Bytes[];
  /** Options, the umask, the folder stack and aliases. */
  readonly settings: Bytes[];
}

/**
 * What differs between bash, zsh and sh. A record is fields that each begin with a letter and end with NUL. Only
 * builtins write it, so it costs no process, and a line's limits, PATH and functions do not get in its way.
 */
export interface Flavour {
  readonly name: 'bash' | 'zsh' | 'sh';
  readonly flags: readonly string[];
  readonly ptyFlags: readonly string[];
  readonly loginFlags: readonly string[];
  readonly profile: string;
  /** Reads `length` bytes from descriptor 3 into `__`. */
  read(length: number, isAscii: boolean): string;
  /** Defines `__job_record start|end`, which prints a record, and `__job_exit`, and has the latter run at the exit. */
  prelude(stays: boolean): string;
  readonly recordStart: string;
  /** Runs first on a pty. As in a terminal, each job then gets the foreground, which `timeout` would otherwise lose. */
  readonly onPty: string;
  /** How to call a builtin, whatever functions there are. */
  readonly builtin: string;
  /** Evaluates one word, and goes on after any error in it. */
  readonly attempt: string;
  /** Enters `folder`, a quoted word. `previous` makes the value of OLDPWD the target of `cd -`. */
  enter(folder: Bytes): Bytes;
  readonly previous: string;
  apply(replay: Replay): Bytes;
  /** The statement that removes an option, for the key's letter and name. */
  withoutOption(kind: string, name: Bytes): Bytes;
  /** One row that runs `__job_line` with `$?` set, without descriptor 3, and then saves the state. */
  run(status: number): string;
  /** Adds what a record's fields hold, but for the folder, the umask and aliases. */
  collect(fields: readonly Bytes[], entries: Map<string, Bytes>): void;
}

/** Runs the statements, and drops what they print. */
export function quietly(statements: readonly Bytes[]): Bytes {
  return statements.length === 0 ? '' : `{ ${statements.join('\n')}\n} >/dev/null 2>&1`;
}

/** The text of the first field with this letter. */
export function fieldOf(fields: readonly Bytes[], letter: string): Bytes {
  return fields.find((field) => field[0] === letter)?.slice(1) ?? '';
}

/** Each statement in `text` that `pattern` matches, with its name: the first group. */
export function named(text: Bytes, pattern: RegExp): [name: Bytes, statement: Bytes][] {
  return statementsOf(text).flatMap((statement) => {
    const name = pattern.exec(statement)?.[1];
    return name === undefined ? [] : [[name, statement]];
  });
}

/** For a leader that stays: the line has exited, and its shell waits for its jobs, whose statuses no one else can see. */
export function staying(builtin: string, jobs: string): string {
  return String.raw`for __ in ${jobs}; do ${builtin} wait $__; ${builtin} printf 'W%s %s\0\0' $__ $?; done`;
}
