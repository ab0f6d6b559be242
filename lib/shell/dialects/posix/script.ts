// The text that a POSIX shell is sent: one short row, and then the body which that row reads and evaluates. The line
// itself runs under `eval` on that first row, so that the shell parses it alone and its messages count the line's rows.
import { toBytes, type Bytes } from '../../bytes';
import type { LineRequest, Snapshot } from '../dialect';
import { fieldOf, named, type Flavour, type Replay } from './flavour';
import { quote, unquote } from './words';

/** What no line carries over: the wrapper's own names, and what belongs to one shell or one terminal. */
const NOT_CARRIED = /^(v(_|__|PWD|SHLVL|GPG_TTY)|[vf]__job_\w+)$/;
const EXPORTED = /^(?:export|declare -[^\saA]*x[^\saA]*) (\w+)=/;
const ALIAS = /^(?:alias (?:-[gs] )?(?:-- )?)?([^=\s]+)=/;

export interface Surroundings {
  /** Gives the line its stdin. */
  readonly input: string;
  readonly pty: boolean;
  readonly stays: boolean;
  readonly enters: boolean;
}

export function bodyOf(flavour: Flavour, request: LineRequest, around: Surroundings): Bytes {
  const { line, cwd, recordsStart } = request;
  return [
    around.input,
    around.pty ? flavour.onPty : '',
    around.enters ? entering(flavour, cwd) : '',
    flavour.prelude(around.stays),
    `__job_line=${quote(toBytes(line))}`,
    replayOf(flavour, request),
    `unset __${recordsStart ? `; ${flavour.recordStart} 2>/dev/null` : ''}`,
  ].join('\n');
}

/** A line never runs in another folder than its own. Only this shell can tell, if it is in a sandbox. */
function entering(flavour: Flavour, cwd: Bytes): Bytes {
  const above = `__=${quote(cwd)}; until __=\${__%/*}; ${flavour.enter('"$__/"')} || [ -z "$__" ]; do :; done`;
  const lost = String.raw`{ ${above}; printf 'L%s\0\0' "$PWD" >&3; exit 1; }`;
  return `[ "$PWD" = ${quote(cwd)} ] || { ${flavour.enter(quote(cwd))} || ${lost}; unset OLDPWD; } 2>/dev/null`;
}

/** Each entry is evaluated by itself, so that one which the shell cannot read back costs no other. */
function replayOf(flavour: Flavour, { changes, readBack }: LineRequest): Bytes {
  const replay: Replay = { variables: [], plainFunctions: [], functions: [], settings: [] };
  const { variables, plainFunctions, functions, settings } = replay;
  const aliases: Bytes[] = [];
  const { builtin, attempt } = flavour;
  for (const [key, text] of changes) {
    const [kind, name] = [key[0]!, key.slice(1)];
    const add = (list: Bytes[], statement: Bytes): unknown => list.push(`${attempt} ${quote(statement)}`);
    if (kind === 'v') add(variables, `${builtin} unset -v ${name}\n${text ?? ''}`);
    // Quoting and `eval` double the time that bash takes over a large profile.
    else if (flavour.name === 'bash' && text && readBack?.get(key) === text) plainFunctions.push(text);
    else if (kind === 'f') add(functions, text ?? `${builtin} unset -f -- ${quote(name)}`);
    else if (kind === 'a') add(aliases, `${builtin} ${text ?? `unalias -- ${name}`}`);
    // A module of zsh brings variables of its own.
    else if (text !== null) add(kind === 'm' ? variables : settings, text);
    else if (kind === 'o' || kind === 's') add(settings, flavour.withoutOption(kind, name));
  }
  if (changes.get('vOLDPWD')) variables.push(flavour.previous);
  return flavour.apply({ ...replay, settings: [...settings, ...aliases] });
}

export function parse(flavour: Flavour, record: Bytes): Snapshot {
  const fields = record.split('\0');
  const entries = new Map<string, Bytes>();
  flavour.collect(fields, entries);
  for (const key of entries.keys()) if (NOT_CARRIED.test(key)) entries.delete(key);
  // The shell sets these on a terminal.
  for (const key of ['vCOLUMNS', 'vLINES']) if (!EXPORTED.test(entries.get(key) ?? '')) entries.delete(key);
  for (const [name, statement] of named(fieldOf(fields, 'a'), ALIAS))
    entries.set(`a${name}`, statement.startsWith('alias ') ? statement : `alias ${statement}`);
  entries.set('u', `${flavour.builtin} umask ${fieldOf(fields, 'u').trim()}`);
  return { cwd: fieldOf(fields, 'c').slice(0, -1), entries, isNested: fieldOf(fields, 'i') !== '' };
}

/** Each line's shell has another parent. */
export function steady(record: Bytes): Bytes {
  return record.replace(/^(?:declare -ir )?PPID=.*/m, '');
}

export function exporting(name: string, value: string): Bytes {
  return `export ${name}=${quote(toBytes(value))}`;
}

export function exported(text: Bytes): [Bytes, Bytes] | undefined {
  const found = EXPORTED.exec(text);
  return found ? [found[1]!, unquote(text.slice(found[0].length))] : undefined;
}
