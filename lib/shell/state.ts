import {
  closeSync,
  constants,
  openSync,
  readFileSync,
  unlinkSync,
  writeFileSync,
} from '../node-internals/fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { childEnvironment } from '../framing/layered-environment';
import { unlessThrown } from '../support/errors';
import { WINDOWS } from '../support/runtime';
import type { Dialect, LineFiles, Snapshot } from './dialects/dialect';
import { PrivateFolder } from './folder';
import { isFolder, type Settings } from './options';

/** The shell's own bookkeeping, and options such as `set -e`, with which one line would wedge the next. */
const NOT_CARRIED = /^(_|PWD|SHLVL|SHELLOPTS|BASHOPTS|__job_\w+)$/;
/** With more than this, no later line could be started: Linux takes 128 KiB in one variable, and macOS 1 MiB in all. */
const LARGEST_VARIABLE = 128_000;
const LARGEST_ENVIRONMENT = 768_000;
/** No variable has this name. */
const FOLDER = '=';

/** The hand-over of one line's state. */
export interface Handover extends LineFiles {
  /** Takes over what the line has changed, if it `exited`, and removes its files. Returns remarks for its reply. */
  finish(exited: boolean): string[];
}

/** What carries over from line to line. Of two lines that change the same thing, the one that started later wins. */
export class State {
  cwd: string;
  env: NodeJS.ProcessEnv;
  readonly #dialect: Dialect;
  readonly #folder: PrivateFolder;
  /** The last line to have changed each variable, and the folder. */
  readonly #changedBy = new Map<string, number>();
  /** How the shell last saw its start, which it need not record again while that is the same. */
  #start: { cwd: string; env: NodeJS.ProcessEnv; onPty: boolean; record: string } | undefined;

  constructor({ cwd, env, job }: Settings, dialect: Dialect) {
    this.cwd = cwd;
    this.env = env;
    this.#dialect = dialect;
    // In memory where that can be had: variables hold secrets, and the disk may be full.
    this.#folder = new PrivateFolder(
      [...(process.platform === 'linux' ? ['/dev/shm'] : []), tmpdir()],
      job.uid,
    );
  }

  /** If the folder has gone, moves to the nearest one above it, and says so. */
  leaveLostFolder(): string | undefined {
    const lost = this.cwd;
    while (!isFolder(this.cwd) && dirname(this.cwd) !== this.cwd) this.cwd = dirname(this.cwd);
    if (this.cwd === lost) return undefined;
    return `The line did not run: the folder ${lost} no longer exists, or may not be entered. The shell is now in ${this.cwd}`;
  }

  begin(id: number, onPty: boolean): Handover {
    const { cwd, env } = this;
    const known = this.#start;
    const start = known?.cwd === cwd && known.env === env && known.onPty === onPty ? known.record : undefined;
    const folder = unlessThrown(() => this.#folder.ensure());
    // A line can still run, as on a read-only system, if it needs no file of its own.
    const state = folder === undefined ? '/dev/null' : join(folder, String(id));
    const files = folder === undefined ? [] : [state];
    return {
      state,
      recordsStart: start === undefined,
      add: (ending, content) => {
        const path = join(this.#folder.ensure(), id + ending);
        files.push(path);
        writeFileSync(path, content, { flag: 'wx' });
        return path;
      },
      finish: (exited) => {
        const text = (exited && unlessThrown(() => readOwnFile(state))) || '';
        const records = text.split(this.#dialect.terminator).slice(0, -1);
        const record = start ?? records.shift();
        if (record !== undefined) this.#start = { cwd, env, onPty, record };
        const remarks = exited ? this.#adopt(id, record, records.at(-1)) : [];
        for (const file of files) unlessThrown(() => unlinkSync(file));
        return remarks;
      },
    };
  }

  close(): void {
    this.#folder.remove();
  }

  #adopt(id: number, first: string | undefined, last: string | undefined): string[] {
    if (first === undefined || last === undefined)
      return ['The folder and variables of this line could not be saved, and do not carry over'];
    if (first === last) return [];
    const [before, after] = [this.#dialect.parse(first), this.#dialect.parse(last)];
    if (after.cwd !== before.cwd && after.cwd !== '' && this.#claim(FOLDER, id))
      this.cwd = resolve(after.cwd);
    return this.#adoptVariables(id, before.env, after.env);
  }

  #adoptVariables(id: number, before: Snapshot['env'], after: Snapshot['env']): string[] {
    const changes: [string, string | undefined][] = [];
    const remarks: string[] = [];
    let room = LARGEST_ENVIRONMENT - Buffer.byteLength(Object.entries(this.env).join());
    for (const name of new Set([...before.keys(), ...after.keys()])) {
      const value = after.get(name);
      if (value === before.get(name) || NOT_CARRIED.test(name)) continue;
      const bytes = value === undefined ? 0 : Buffer.byteLength(`${name}=${value}`);
      const growth = bytes - Buffer.byteLength(this.env[name] ?? '');
      if (bytes > LARGEST_VARIABLE || growth > Math.max(room, 0)) {
        remarks.push(`${name} is too large for an environment, and does not carry over`);
      } else if (this.#claim(WINDOWS ? name.toUpperCase() : name, id)) {
        changes.push([name, value]);
        room -= growth;
      }
    }
    this.env = childEnvironment(this.env, Object.fromEntries(changes), []);
    return remarks;
  }

  #claim(name: string, id: number): boolean {
    if ((this.#changedBy.get(name) ?? 0) > id) return false;
    this.#changedBy.set(name, id);
    return true;
  }
}

/** The line may be another user's, and must not make the host read a link's target or wait at a named pipe. */
function readOwnFile(path: string): string {
  const fd = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    return readFileSync(fd, 'utf8');
  } finally {
    closeSync(fd);
  }
}
