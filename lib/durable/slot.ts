// One name's folder: its lock, and the files of the last job that had the name. docs/durable-format.md has the format.
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import type { DurableAddon } from '../addon/durable-addon';
import { requireAddon } from '../addon/load';
import type { Plan } from '../backends/backend';
import type { PtySize } from '../backends/command';
import { discard } from '../files/private-folder';
import {
  readFileSync,
  readdirSync,
  renameSync,
  rmSync,
  rmdirSync,
  writeFileSync,
} from '../node-internals/fs';
import { codedError, errorCode, unlessThrown, type CodedError } from '../support/errors';
import { MECHANISMS, type Mechanism } from '../support/facts';
import { unframe } from './frames';

export const FORMAT_VERSION = 1;
export const SLOT_NAME = /^[0-9a-f]{24}$/;

/** Written at the start, so that a disk which fills up later still has room for the report and some output. */
const CLAIMED_BYTES = { events: 8192, log: 4096 };

export interface JobRecord {
  version: number;
  name: string;
  command: string;
  startedAt: number;
  /** In the names of this start's files. */
  id: string;
  /** The keeper serves only those who know it. */
  key: string;
  /** Where the job's pids mean something. */
  system: string;
  mechanism: Mechanism;
  allowBreakaway: boolean;
  interactive: boolean;
  pty?: PtySize | undefined;
  /** What a report needs of it. */
  plan: Pick<
    Plan,
    'leftovers' | 'stopSignal' | 'timeoutMs' | 'cgroup' | 'memoryBytes' | 'processes' | 'cpuMs'
  >;
}

export function durableAddon<Addon extends DurableAddon = DurableAddon>(): Addon {
  return requireAddon<Addon>('spawn-in-job/durable');
}

export function damaged(path: string): CodedError {
  return codedError('ERR_JOB_DAMAGED', `${path} is damaged. Remove its job, or start it again`);
}

/** What `read` returns, or undefined if its file is not there. */
export function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return undefined;
    throw error;
  }
}

export class Slot {
  readonly path: string;

  constructor(path: string) {
    this.path = path;
  }

  /** A name is text: it may be long, hold slashes, or differ from another in case alone. */
  static of(dir: string, name: string): Slot {
    return new Slot(join(dir, createHash('sha256').update(name, 'utf16le').digest('hex').slice(0, 24)));
  }

  file(kind: 'events' | 'log' | 'lost' | 'note', { id }: JobRecord): string {
    return join(this.path, `${id}.${kind}`);
  }

  /** Calls `action` as the name's only owner. Undefined if somebody else holds the lock. */
  own<T>(action: (lock: number) => T): T | undefined {
    const addon = durableAddon();
    const lock = unlessMissing(() => addon.lockFile(join(this.path, 'lock'), true));
    try {
      return lock ? action(lock) : undefined;
    } finally {
      if (lock) addon.letGo(lock);
    }
  }

  /** Tells `action` whether the name has an owner, which is its keeper as a rule. If not, it gets none meanwhile. */
  look<T>(action: (isOwned: boolean) => T): T {
    const addon = durableAddon();
    const lock = unlessMissing(() => addon.lockFile(join(this.path, 'lock'), false));
    try {
      return action(lock === 0);
    } finally {
      if (lock) addon.letGo(lock);
    }
  }

  record(): JobRecord | undefined {
    const path = join(this.path, 'job.json');
    const text = unlessMissing(() => readFileSync(path, 'utf8'));
    if (text === undefined) return undefined;
    const record = unlessThrown(() => JSON.parse(text) as JobRecord | null);
    if (Number.isInteger(record?.version) && record!.version > FORMAT_VERSION)
      throw codedError('ERR_JOB_VERSION', `${path} was written by a later release of spawn-in-job`);
    if (!record || !isWhole(record)) throw damaged(path);
    return record;
  }

  /** What the keeper has told so far. */
  events(record: JobRecord): string[] {
    const path = this.file('events', record);
    const bytes = unlessMissing(() => readFileSync(path));
    const found = bytes && unframe(bytes);
    if (!found || found.rest.length < 4 || found.rest.readUInt32LE() !== 0) throw damaged(path);
    return found.messages;
  }

  /** For the owner. The record comes last, and whole: without it there is no job. */
  create(record: JobRecord, note: string | undefined): void {
    const write = (path: string, data: string | Buffer): void => writeFileSync(path, data, { mode: 0o600 });
    for (const kind of ['events', 'log'] as const)
      write(this.file(kind, record), Buffer.alloc(CLAIMED_BYTES[kind]));
    if (note !== undefined) write(this.file('note', record), note);
    write(join(this.path, 'job.new'), `${JSON.stringify(record)}\n`);
    renameSync(join(this.path, 'job.new'), join(this.path, 'job.json'));
  }

  /** For the owner. */
  empty(): void {
    const names = readdirSync(this.path).filter((name) => name !== 'lock');
    if (names.includes('job.json')) rmSync(join(this.path, 'job.json'), { recursive: true });
    for (const name of names) discard(join(this.path, name));
  }

  /** For the owner. The folder stays if the name's next owner is in it already. */
  remove(): void {
    this.empty();
    discard(join(this.path, 'lock'));
    unlessThrown(() => rmdirSync(this.path));
  }
}

function isWhole({
  version,
  name,
  command,
  startedAt,
  id,
  key,
  system,
  mechanism,
  plan,
}: JobRecord): boolean {
  return (
    version === FORMAT_VERSION &&
    [name, command, id, key, system, plan?.leftovers].every((each) => typeof each === 'string') &&
    /^[0-9a-f]+$/.test(id) &&
    Number.isFinite(startedAt) &&
    MECHANISMS.includes(mechanism)
  );
}
