// @part shell-durable
// The last task id of a folder is the name of a file. Only one of two shells can rename that file, so no id is given twice.
import { join } from 'node:path';
import { unlessMissing } from '../../durable/slot';
import { ownFolder } from '../../files/private-folder';
import { readdirSync, renameSync, writeFileSync } from '../../node-internals/fs';

const MOST_TRIES = 100;

const counterIn = (dir: string): string => ownFolder(dir, 'last-task');

export function lastId(dir: string): number {
  return Math.max(
    0,
    ...readdirSync(counterIn(dir))
      .filter((name) => /^\d{1,15}$/.test(name))
      .map(Number),
  );
}

/** An id above `least`, and above all that were taken from this folder. */
export function takeId(dir: string, least: number): number {
  const pathOf = (id: number): string => join(counterIn(dir), String(id));
  for (let count = 0; count < MOST_TRIES; count++) {
    const last = lastId(dir);
    const id = Math.max(last, least) + 1;
    if (last === 0) writeFileSync(pathOf(0), '');
    // A shell that was held up has made a second 0 if another has taken an id meanwhile.
    if (lastId(dir) === last && unlessMissing(() => (renameSync(pathOf(last), pathOf(id)), true))) return id;
  }
  throw new Error('other shells keep taking the next id');
}
