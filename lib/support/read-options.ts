import { record } from './validate';

/** How the options of one call are read. */
export interface OptionNames<T> {
  readonly known: readonly (keyof T & string)[];
  /** Names that people write for a known option, and that no rule of spelling leads to. */
  readonly mistaken?: Readonly<Record<string, keyof T & string>>;
  /** Told of a name that looks misspelt. Default: a process warning, once for each. */
  readonly warn?: (message: string) => void;
}

const REMEMBERED_WARNINGS = 100;
const warned = new Set<string>();

/**
 * The known options of `given`, on an object without a prototype. What a class or a set of defaults hands down counts;
 * what somebody has put on `Object.prototype` does not. An unknown name is no error, since programs pass extras.
 */
export function readOptions<T extends object>(name: string, given: T, names: OptionNames<T>): T {
  const options = Object.create(null) as T;
  record(name, given);
  for (const key of names.known) if (holds(given, key)) options[key] = given[key];
  for (const key of Object.keys(given)) {
    const meant = key in options || given[key as keyof T] === undefined ? undefined : nearest(key, names);
    if (meant === undefined || options[meant] !== undefined) continue;
    (names.warn ?? warnOnce)(`Ignored ${JSON.stringify(key)} in ${name}: did you mean '${meant}'?`);
  }
  return options;
}

/** Options that the library has put together itself, on an object without a prototype as `readOptions` gives. */
export function merged<T extends object>(...parts: T[]): T {
  return Object.assign(Object.create(null) as T, ...parts) as T;
}

/** Whether `key` is the object's own, or comes from any prototype but `Object.prototype`, of whichever realm. */
export function holds(object: object, key: string): boolean {
  if (!(key in object)) return false;
  for (let link: object | null = object; link; link = Object.getPrototypeOf(link) as object | null) {
    if (Object.hasOwn(link, key)) return link === object || !Object.hasOwn(link, 'isPrototypeOf');
  }
  // Only a proxy has a key that nothing owns.
  return true;
}

function nearest<T>(key: string, { known, mistaken }: OptionNames<T>): (keyof T & string) | undefined {
  if (mistaken && Object.hasOwn(mistaken, key)) return mistaken[key];
  const bare = (word: string): string => word.toLowerCase().replace(/[-_]|(?<=...)ms$/g, '');
  return known.find((name) => withinOneSlip(bare(key), bare(name)));
}

/** Equal but for one letter added, dropped or changed, or two neighbours swapped. Short words must be equal. */
export function withinOneSlip(a: string, b: string): boolean {
  if (a === b || Math.max(a.length, b.length) < 5) return a === b;
  let at = 0;
  while (a[at] === b[at]) at++;
  const same = (skipA: number, skipB: number): boolean => a.slice(at + skipA) === b.slice(at + skipB);
  const swapped = a[at] === b[at + 1] && a[at + 1] === b[at];
  return same(1, 1) || same(1, 0) || same(0, 1) || (swapped && same(2, 2));
}

export function warnOnce(message: string): void {
  if (warned.has(message) || warned.size === REMEMBERED_WARNINGS) return;
  warned.add(message);
  process.emitWarning(message, { code: 'SPAWN_IN_JOB_UNKNOWN_OPTION' });
}
