// @part shell-durable
// What a shell keeps beside a task's job. docs/durable-format.md has the format.
import type { JobInput } from '../../durable/request';
import type { JobRecord, Slot } from '../../durable/slot';
import { readFileSync, renameSync, writeFileSync } from '../../node-internals/fs';
import { unlessThrown } from '../../support/errors';
import type { Wrapper } from '../leader';
import type { Finished, TaskStatus } from '../types';

export const NOTE_VERSION = 1;

export interface Note {
  readonly version: number;
  readonly id: number;
  readonly line: string;
  /** The temporary folder of a line that is given in files. */
  readonly folder?: string | undefined;
  /** Absent until the whole line has been written to its shell. */
  readonly sent?: { readonly input?: JobInput | undefined } | undefined;
  /** For a line under a leader. */
  readonly wrapper?: Wrapper | undefined;
  /** Replies have given the output up to this offset, and told of these exits. */
  readonly offset: number;
  readonly finished: readonly Finished[];
  /** The last reply found the line waiting for input. */
  readonly prompts?: boolean | undefined;
  /** The line's own exit, if a host has seen it. Under a leader, the job's events do not have it. */
  readonly exit?: Pick<TaskStatus, 'exitCode' | 'signalCode' | 'durationMs'> | undefined;
  /** A reply has told of the task's end. */
  readonly isSpent?: boolean | undefined;
}

interface Place {
  readonly slot: Slot;
  readonly record: JobRecord;
}

/** Undefined for a job that is no task of a shell, or whose note cannot be read. */
export function readNote({ slot, record }: Place): Note | undefined {
  const note = unlessThrown(() => JSON.parse(readFileSync(slot.file('note', record), 'utf8')) as Note | null);
  const isWhole =
    note?.version === NOTE_VERSION &&
    [note.id, note.offset].every((count) => Number.isSafeInteger(count) && count >= 0) &&
    typeof note.line === 'string' &&
    typeof (note.folder ?? '') === 'string' &&
    [note.finished, note.wrapper?.pids ?? [], note.wrapper?.aside ?? []].every(Array.isArray);
  return isWhole ? note : undefined;
}

/** If it fails, the earlier note stays, and the next shell repeats some output. */
export function writeNote({ slot, record }: Place, note: Note): void {
  const path = slot.file('note', record);
  const draft = `${path}.${process.pid}`;
  unlessThrown(() => {
    writeFileSync(draft, JSON.stringify(note), { mode: 0o600 });
    renameSync(draft, path);
  });
}
