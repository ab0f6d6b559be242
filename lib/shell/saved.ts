// The stored form of a shell's state. Folder and texts are strings with one character for each byte.
import { invalid } from '../support/errors';
import type { Bytes } from './bytes';
import type { ShellState } from './types';

export const SAVED_VERSION = 1;

export interface Saved extends ShellState {
  /** The dialect, in whose words the changes are. */
  readonly shell: string;
  /** Its lines ran under a `wrap`. */
  readonly wrapped: boolean;
  readonly lastId: number;
  readonly cwd: Bytes;
  readonly status: number;
  readonly changes: readonly (readonly [key: string, text: Bytes | null])[];
}

// oxlint-disable-next-line no-control-regex
const isBytes = (value: unknown): boolean => typeof value === 'string' && !/[^\x01-\xff]/.test(value);
const isCount = (value: unknown): boolean => Number.isSafeInteger(value) && (value as number) >= 0;

/** Errors show no part of the state, which can hold secrets. */
export function checkSaved(given: ShellState, shell: string, wrapped: boolean): Saved {
  const saved = given as Saved | null;
  if (typeof saved?.version !== 'number') throw invalid('restore', 'an object from save()', typeof saved);
  if (saved.version !== SAVED_VERSION) throw invalid('restore.version', `${SAVED_VERSION}`, saved.version);
  const isWhole =
    typeof saved.wrapped === 'boolean' &&
    [saved.lastId, saved.status].every(isCount) &&
    isBytes(saved.cwd) &&
    Array.isArray(saved.changes) &&
    saved.changes.every(
      (change) => Array.isArray(change) && isBytes(change[0]) && (change[1] === null || isBytes(change[1])),
    );
  if (!isWhole) throw invalid('restore', 'an object from save()', 'a damaged one');
  if (saved.shell !== shell)
    throw invalid('restore', `the state of ${shell}, which this shell is`, saved.shell);
  if (saved.wrapped && !wrapped)
    throw invalid(
      'wrap',
      'given with this restore: what sandboxed lines have defined must not run outside',
      undefined,
    );
  return saved;
}
