import { dirname, isAbsolute, resolve } from 'node:path';
import { UNATTENDED_NAMES } from '../exec/unattended';
import { childEnvironment } from '../framing/layered-environment';
import { WINDOWS } from '../support/runtime';
import { isText, toBytes, toText, type Bytes } from './bytes';
import type { Changes, Dialect, LineRequest, Snapshot } from './dialects/dialect';
import { environmentOf } from './dialects/environment';
import { isFolder, type Settings } from './options';
import { checkSaved, SAVED_VERSION, type Saved } from './saved';

/** With more than this, no later program could be started: Linux takes 128 KiB in one variable, and macOS 1 MiB in all. */
const LARGEST_VARIABLE = 128_000;
const LARGEST_ENVIRONMENT = 768_000;
/** Every line reads and writes the whole state. */
const LARGEST_STATE = 12 * 1024 * 1024;
/** No entry has these keys. */
const [FOLDER, STATUS] = ['/', '?'];
/** They go with the folder: the previous one, and the stack of `pushd`. */
const FOLDER_KEYS = ['vOLDPWD', 'd'];

export const UNSAVED = 'The folder and variables of this line could not be saved, and do not carry over';
const NESTED =
  'The variables of this line do not carry over, since it ended within a function or a sourced file';

/** What sets one line apart from the others. */
export interface Own {
  /** Absolute. */
  readonly cwd?: string | undefined;
  readonly env?: NodeJS.ProcessEnv | undefined;
  /** It starts from the first state, and changes none. */
  readonly isolated: boolean;
  /** Lines with the same value here find a shell that has just started in the same state. */
  readonly startsLike: string | undefined;
}

/** One line's turn with the state. */
export interface Turn extends Omit<LineRequest, 'line'> {
  /** Takes over what the records of a line that has exited show it to have changed. Returns remarks for its reply. */
  finish(records: readonly Bytes[], status: number, isLate: boolean): string[];
  /** Only the line's shell could see that the folder has gone. Returns the remark. */
  lose(above: Bytes): string;
}

/** A record of a line's start, and one of its end that is known to show no change. */
interface Start {
  readonly record: Bytes;
  unchanged?: Bytes;
}

/** What carries over from line to line. Of two lines that change the same thing, the one that started later wins. */
export class State {
  lastId = 0;
  readonly #settings: Settings;
  readonly #dialect: Dialect;
  #cwd: Bytes;
  #status = 0;
  /** What the profile has set, and our defaults where a start-up file could override them. */
  #first: Changes;
  /** What lines have set since. */
  readonly #changes = new Map<string, Bytes | null>();
  readonly #readBack = new Map<string, Bytes | null>();
  /** The last line to have changed each entry. */
  readonly #changedBy = new Map<string, number>();
  /** What follows from the above, until that changes. */
  #derived: { all: Changes; env?: NodeJS.ProcessEnv; starts: Map<string, Start> } | undefined;

  constructor(settings: Settings, dialect: Dialect) {
    this.#settings = settings;
    this.#dialect = dialect;
    this.#cwd = toBytes(settings.cwd);
    const readsFile = dialect.name === 'zsh' || (dialect.name === 'bash' && settings.env.BASH_ENV);
    this.#first = new Map(
      readsFile ? UNATTENDED_NAMES.map((name) => this.#entryOf(name, settings.env[name])) : [],
    );
    if (settings.restore === undefined) return;
    const saved = checkSaved(settings.restore, dialect.name, settings.wrap !== undefined);
    [this.lastId, this.#cwd, this.#status] = [saved.lastId, saved.cwd, saved.status];
    for (const [key, text] of saved.changes) this.#changes.set(key, text);
  }

  get cwd(): string {
    return toText(this.#cwd);
  }

  get env(): Readonly<NodeJS.ProcessEnv> {
    const derived = this.#derive();
    if (derived.env) return derived.env;
    const changed = environmentOf(derived.all, (text) => this.#dialect.exported(text));
    const all = childEnvironment(this.#settings.env, { ...changed, ...(!WINDOWS && { PWD: this.cwd }) }, []);
    return (derived.env = Object.freeze(
      Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined)),
    ));
  }

  save(): Saved {
    return {
      version: SAVED_VERSION,
      shell: this.#dialect.name,
      wrapped: this.#settings.wrap !== undefined,
      lastId: this.lastId,
      cwd: this.#cwd,
      status: this.#status,
      changes: [...this.#changes],
    };
  }

  /** If the folder has gone, says so, and with `moves` goes to the nearest one above it. */
  checkFolder(moves: boolean): string | undefined {
    let above = this.#cwd;
    while (!isFolder(pathOf(above)) && dirname(above) !== above) above = dirname(above);
    if (above === this.#cwd) return undefined;
    return moves ? this.#leave(this.#cwd, above) : lostFolder(this.cwd);
  }

  /** The turn of the line that reads the profile. What it sets becomes the first state, but for our defaults. */
  beginProfile(): Turn {
    return {
      cwd: toBytes(this.#settings.cwd),
      changes: new Map(),
      status: 0,
      recordsStart: true,
      lose: () => lostFolder(this.#settings.cwd),
      finish: (records) => {
        if (records.length < 2) return [UNSAVED];
        const [before, after] = [records[0]!, records.at(-1)!].map((record) => this.#dialect.parse(record));
        const changes = difference(before!, after!, new Map());
        for (const key of [...FOLDER_KEYS, ...UNATTENDED_NAMES.map((name) => this.#dialect.keyOf(name))])
          changes.delete(key);
        const remarks = this.#dropOversized(changes);
        [this.#first, this.#derived] = [new Map([...this.#first, ...changes]), undefined];
        return remarks;
      },
    };
  }

  begin(id: number, { cwd: ownCwd, env: ownEnv = {}, isolated, startsLike }: Own): Turn {
    const { all, starts } = this.#derive();
    const cwd = ownCwd === undefined ? this.#cwd : toBytes(ownCwd);
    const own = Object.entries(ownEnv).map(([name, value]) => this.#entryOf(name, value));
    const base = isolated ? this.#first : all;
    const changes = own.length > 0 ? new Map([...base, ...own]) : base;
    const kind = own.length > 0 || ownCwd !== undefined ? undefined : startsLike;
    const known = kind === undefined ? undefined : starts.get(kind);
    return {
      cwd,
      changes,
      readBack: this.#readBack,
      status: isolated ? 0 : this.#status,
      recordsStart: !known && !isolated,
      lose: (above) => (isolated || ownCwd !== undefined ? lostFolder(toText(cwd)) : this.#leave(cwd, above)),
      finish: (records, status, isLate) => {
        if (isolated) return [];
        if (!isLate && this.#claim(STATUS, id)) this.#status = status;
        if (records.length < (known ? 1 : 2)) return isLate ? [] : [UNSAVED];
        const [start, last] = [known ?? { record: records[0]! }, records.at(-1)!];
        if (kind !== undefined) starts.set(kind, start);
        const steady = this.#dialect.steady?.(last) ?? last;
        if (steady === start.unchanged) return [];

        const [before, after] = [this.#dialect.parse(start.record), this.#dialect.parse(last)];
        const changed = difference(before, after, changes);
        const lost: string[] = [];
        for (const [key, text] of changes) {
          if (key[0] !== 'f' || text === null || changed.has(key)) continue;
          if (before.entries.has(key)) this.#readBack.set(key, text);
          else lost.push(key);
        }
        for (const key of lost) changed.set(key, null);
        const remarks = lost
          .slice(0, 10)
          .map(
            (key) =>
              `The function ${toText(key.slice(1, 100))} was lost: this shell cannot read back what it prints for it`,
          );
        for (const key of [...own.map(([name]) => name), ...(ownCwd === undefined ? [] : FOLDER_KEYS)])
          changed.delete(key);
        // A signal can end the shell within `IFS= read`.
        if (status > 128) changed.delete('vIFS');
        const doubtful = after.isNested
          ? [...changed.keys()].filter((key) => key[0] === 'v' && key !== 'vOLDPWD')
          : [];
        for (const key of doubtful) changed.delete(key);
        if (doubtful.length > 0) remarks.push(NESTED);
        const moved =
          ownCwd === undefined && after.cwd !== before.cwd && isAbsolute(after.cwd) ? after.cwd : undefined;
        // A shell that has just started may have this very value by chance, and another in the next folder.
        const previous = after.entries.get('vOLDPWD');
        if (moved !== undefined && previous) changed.set('vOLDPWD', previous);
        if (changed.size + remarks.length === 0 && moved === undefined) start.unchanged = steady;
        else if (!isLate) return [...remarks, ...this.#adopt(id, changed, moved)];
        else
          return ['The folder and variables of this line do not carry over, since a later line has started'];
        return [];
      },
    };
  }

  #entryOf(name: string, value: string | undefined): [key: string, text: Bytes | null] {
    return [this.#dialect.keyOf(name), value === undefined ? null : this.#dialect.exporting(name, value)];
  }

  #derive(): { all: Changes; env?: NodeJS.ProcessEnv; starts: Map<string, Start> } {
    return (this.#derived ??= { all: new Map([...this.#first, ...this.#changes]), starts: new Map() });
  }

  #leave(lost: Bytes, above: Bytes): string {
    if (this.#cwd === lost && isAbsolute(above)) [this.#cwd, this.#derived] = [above, undefined];
    return `${lostFolder(toText(lost))}. The shell is now in ${this.cwd}`;
  }

  #adopt(id: number, changed: Map<string, Bytes | null>, cwd: Bytes | undefined): string[] {
    const remarks = this.#dropOversized(changed);
    if (cwd !== undefined && this.#claim(FOLDER, id)) this.#cwd = resolve(cwd);
    // A copy, since a slice keeps the whole record in memory.
    for (const [key, text] of changed)
      if (this.#claim(key, id))
        this.#changes.set(key, text && Buffer.from(text, 'latin1').toString('latin1'));
    this.#derived = undefined;
    return remarks;
  }

  #dropOversized(changed: Map<string, Bytes | null>): string[] {
    const { all } = this.#derive();
    const remarks: string[] = [];
    let stateRoom = LARGEST_STATE;
    for (const [key, text] of all) stateRoom -= key.length + (text?.length ?? 0);
    let envRoom: number | undefined;
    for (const [key, text] of changed) {
      const old = all.get(key);
      const growth = (text?.length ?? 0) - (old === undefined ? -key.length : (old?.length ?? 0));
      const [name, value] = (key[0] === 'v' && text !== null && this.#dialect.exported(text)) || [];
      const bytes = value === undefined ? 0 : name!.length + value.length;
      envRoom ??= LARGEST_ENVIRONMENT - Buffer.byteLength(Object.entries(this.env).join());
      const envGrowth = bytes && bytes - Buffer.byteLength(this.env[toText(name!)] ?? '');
      const fitsEnv = bytes <= LARGEST_VARIABLE && envGrowth <= Math.max(envRoom, 0);
      if (fitsEnv && growth <= stateRoom) {
        envRoom -= envGrowth;
        stateRoom -= growth;
        continue;
      }
      changed.delete(key);
      const what = toText(key.slice(1, 100));
      if (remarks.length < 10)
        remarks.push(`${what} is too large${fitsEnv ? '' : ' for an environment'}, and does not carry over`);
    }
    return remarks;
  }

  #claim(key: string, id: number): boolean {
    if ((this.#changedBy.get(key) ?? 0) > id) return false;
    this.#changedBy.set(key, id);
    return true;
  }
}

/** `sent` has the texts of the functions that `before` only names. */
function difference(before: Snapshot, after: Snapshot, sent: Changes): Map<string, Bytes | null> {
  const changed = new Map<string, Bytes | null>();
  for (const key of before.entries.keys()) if (!after.entries.has(key)) changed.set(key, null);
  for (const [key, text] of after.entries) {
    const old = before.entries.get(key);
    if (text !== (old === '' ? sent.get(key) : old)) changed.set(key, text);
  }
  return changed;
}

export function lostFolder(path: string): string {
  return `The line did not run: the folder ${path} no longer exists, or may not be entered`;
}

/** Bytes only where they are no text, since not every runtime takes them for a path. */
function pathOf(bytes: Bytes): string | Buffer {
  return isText(bytes) ? toText(bytes) : Buffer.from(bytes, 'latin1');
}
