// The jobs of one folder. Every call is synchronous, and none waits for a lock.
import { randomBytes } from 'node:crypto';
import type { Stats } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { spawnError, type Command } from '../backends/command';
import { selectBackend } from '../backends/select';
import { fillStandardDescriptors } from '../backends/standard-descriptors';
import { guarded, isOwn, isOwnFolder, ownFolder } from '../files/private-folder';
import { blameDirectory } from '../job/bad-directory';
import { keepable } from '../job/limits';
import type { JobPlan } from '../job/options';
import { lstatSync, mkdirSync, readdirSync, statSync, writeFileSync } from '../node-internals/fs';
import {
  codedError,
  errorCode,
  errorMessage,
  invalid,
  isSystemError,
  ptyUnavailable,
  unlessThrown,
} from '../support/errors';
import type { Capabilities, Mechanism } from '../support/facts';
import { WINDOWS } from '../support/runtime';
import { Attachment, storedReport } from './attachment';
import { launch, type Keeping } from './launch';
import type { Launched, Request } from './request';
import { isLast, type Snapshot } from './link';
import { isOwnGroup } from './own-group';
import { durableAddon, FORMAT_VERSION, Slot, SLOT_NAME, unlessMissing, type JobRecord } from './slot';
import { thisSystem } from './traces';
import type { JobEntry } from './types';

/** How long the log and the report of a job stay after its end. */
const KEPT_MS = 7 * 24 * 60 * 60 * 1000;

export interface Start extends Keeping {
  name: string;
  /** What `list` shows as the command. */
  title: string;
  command: Command;
  plan: JobPlan;
  interactive: boolean;
  /** A front's own text, to be kept beside the job. */
  note?: string;
  side?: Request['side'];
}

export interface Started {
  attachment: Attachment;
  atRisk: string | undefined;
}

export class Store {
  readonly #dir: string;
  #hasExpired = false;

  constructor(dir: string) {
    this.#dir = resolve(dir);
  }

  /** Undefined while another host is busy with the name, or its last keeper is exiting. */
  start(start: Start): Started | undefined {
    const [dir, { name, command }] = [this.open(), start];
    const { record, plan } = prepare(start);
    const slot = Slot.of(dir, name);
    if (!this.#hasExpired) this.#unexpired(dir);
    if (!makeSlot(dir, slot)) return undefined;
    const launched = whileIdle(slot, name, (lock): Launched => {
      slot.empty();
      try {
        slot.create(record, start.note);
        return launch(slot, record, start, { command, plan, lock, side: start.side });
      } catch (error) {
        slot.remove();
        if (!isSystemError(error) || !error.syscall?.startsWith('spawn')) throw error;
        const failure = spawnError(command, error.errno);
        blameDirectory(failure, command.cwd);
        throw failure;
      }
    });
    if (!launched) return undefined;
    const events = unlessThrown(() => slot.events(record)) ?? [];
    const hasSide = start.side !== undefined;
    const attachment = new Attachment({ slot, record, events, state: 'running', hasSide }, command);
    attachment.input = launched.input;
    void attachment.link.attached.then(launched.letGo);
    return { attachment, atRisk: launched.atRisk };
  }

  attach(name: string): Attachment {
    const snapshot = snapshotOf(this.#slotOf(name));
    if (!snapshot) throw noSuchJob(name);
    return new Attachment(snapshot);
  }

  /** One that cannot be read is left out, with a warning. */
  snapshots(): Snapshot[] {
    const found = this.#unexpired(this.open()).flatMap((slot) => {
      try {
        return snapshotOf(slot) ?? [];
      } catch (error) {
        if (isSystemError(error) && /^E[MN]FILE$/.test(error.code ?? '')) throw error;
        process.emitWarning(`A job is not listed: ${errorMessage(error)}`, { code: 'SPAWN_IN_JOB_DAMAGED' });
        return [];
      }
    });
    return found.sort((a, b) => a.record.startedAt - b.record.startedAt);
  }

  list(): JobEntry[] {
    return this.snapshots().map((snapshot) => {
      const { name, command, startedAt } = snapshot.record;
      const { state } = snapshot;
      return {
        name,
        command,
        startedAt,
        state,
        ...(state !== 'running' && { report: storedReport(snapshot) }),
      };
    });
  }

  /** Undefined as for `start`. */
  remove(name: string): true | undefined {
    const slot = this.#slotOf(name);
    return whileIdle(slot, name, () => (slot.remove(), true));
  }

  /** The folder's real path. It is checked at each use, since it can be removed and made again by anybody. */
  open(): string {
    durableAddon();
    try {
      mkdirSync(this.#dir, { recursive: true, mode: 0o700 });
      const dir = guarded(this.#dir, isOwnGroup);
      if (isOwn(lstatSync(dir), undefined, isOwnGroup)) return dir;
      throw new Error("it is not this user's, or others can write to it");
    } catch (cause) {
      const refusal = (code: string, why: string): Error =>
        codedError(code, `${this.#dir} cannot hold jobs: ${why}`, { cause });
      if (errorCode(cause) === 'EEXIST') throw refusal('ENOTDIR', 'it is not a folder');
      if (isSystemError(cause)) throw cause;
      throw refusal('ERR_UNSAFE_FOLDER', `${errorMessage(cause)}. Use chmod go-w, or another folder`);
    }
  }

  #slotOf(name: string): Slot {
    const slot = Slot.of(this.open(), name);
    if (!isOwnFolder(slot.path)) throw noSuchJob(name);
    return slot;
  }

  /** The folder's slots, after the removal of those whose jobs have ended long ago. */
  #unexpired(dir: string): Slot[] {
    this.#hasExpired = true;
    return readdirSync(dir).flatMap((name) => {
      const slot = new Slot(join(dir, name));
      const stats = SLOT_NAME.test(name) ? unlessMissing(() => lstatSync(slot.path)) : undefined;
      if (!stats?.isDirectory() || !isOwn(stats)) return [];
      return isOld(stats) && unlessThrown(() => expire(slot)) ? [] : slot;
    });
  }
}

const isOld = ({ mtimeMs }: Stats): boolean => Date.now() - mtimeMs > KEPT_MS;

/** Removes the slot if nothing in it has changed for a long time. */
function expire(slot: Slot): boolean | undefined {
  const hasExpired = (): boolean =>
    ['.', ...readdirSync(slot.path)].every(
      (name) => name === 'lock' || isOld(statSync(join(slot.path, name))),
    );
  // This dates a job that is found to be lost.
  unlessThrown(() => snapshotOf(slot));
  return hasExpired() && slot.own(() => hasExpired() && (sweep(slot), slot.remove(), true));
}

/** False if another host has removed it meanwhile. */
function makeSlot(dir: string, { path }: Slot): boolean {
  try {
    return ownFolder(dir, basename(path)) === path;
  } catch (error) {
    if (isSystemError(error) || unlessMissing(() => lstatSync(path))) throw error;
    return false;
  }
}

function snapshotOf(slot: Slot): Snapshot | undefined {
  return slot.look((isOwned) => read(slot, isOwned));
}

function read(slot: Slot, isOwned: boolean): Snapshot | undefined {
  const record = slot.record();
  if (!record) return undefined;
  // A keeper that runs tells its events itself.
  const events = isOwned ? (unlessThrown(() => slot.events(record)) ?? []) : slot.events(record);
  const state = events.some(isLast) ? 'ended' : isOwned ? 'running' : 'lost';
  if (state === 'lost')
    unlessThrown(() => writeFileSync(slot.file('lost', record), '', { flag: 'wx', mode: 0o600 }));
  return { slot, record, events, state };
}

/** For the owner: what a lost job has left must be ended before its traces go. */
function sweep(slot: Slot): void {
  const earlier = unlessThrown(() => read(slot, false));
  if (earlier?.state === 'lost') storedReport(earlier);
}

/** Calls `action` as the name's owner. Throws if its job runs, and is undefined if somebody else has the lock. */
function whileIdle<T>(slot: Slot, name: string, action: (lock: number) => T): T | undefined {
  const result = slot.own((lock) => (sweep(slot), action(lock)));
  const found = result === undefined ? unlessThrown(() => snapshotOf(slot)) : undefined;
  // A keeper holds the lock a moment longer than its job runs, and only its events tell the two apart.
  if (found?.state === 'running' && found.events.length > 0) throw jobExists(name);
  return result;
}

/** Throws unless the mechanism, or the system's default, has a keeper that can hold a durable job. */
export function requireKeeper(chosen: Mechanism | undefined): Capabilities {
  const { capabilities } = selectBackend(chosen);
  const { mechanism, degradedBecause } = capabilities;
  if (['subreaper', 'watched-group', 'job-object'].includes(mechanism)) return capabilities;
  const because = degradedBecause ? `, and ${degradedBecause}` : '';
  throw codedError('ENOTSUP', `The mechanism '${mechanism}' cannot keep a durable job${because}`);
}

function prepare({ name, title, command, plan: given, interactive }: Start): {
  record: JobRecord;
  plan: JobPlan;
} {
  if (given.leftovers === 'release')
    throw invalid(
      'leftovers',
      "'keep' or 'wait' to let background work run, which the lease then bounds",
      'release',
    );
  if (command.pty && WINDOWS) throw ptyUnavailable('on Windows a durable job cannot have one');
  fillStandardDescriptors();
  const capabilities = requireKeeper(given.mechanism);
  const { mechanism } = capabilities;
  const plan = { ...given, ...keepable(given, capabilities), onHostExit: 'continue' as const };
  const { leftovers, stopSignal, timeoutMs, cgroup, memoryBytes, processes, cpuMs } = plan;
  const random = randomBytes(24).toString('hex');
  const record: JobRecord = {
    version: FORMAT_VERSION,
    name,
    command: title,
    startedAt: Date.now(),
    id: random.slice(0, 16),
    key: random.slice(16),
    system: thisSystem(),
    mechanism,
    allowBreakaway: command.allowBreakaway,
    interactive: interactive || command.pty !== undefined,
    pty: command.pty,
    plan: { leftovers, stopSignal, timeoutMs, cgroup, memoryBytes, processes, cpuMs },
  };
  return { record, plan };
}

function jobExists(name: string): Error {
  return codedError('ERR_JOB_EXISTS', `The job ${JSON.stringify(name)} is running`);
}

function noSuchJob(name: string): Error {
  return codedError('ERR_NO_SUCH_JOB', `There is no job ${JSON.stringify(name)}`);
}
