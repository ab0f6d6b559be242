import { invalid } from './errors';

// Each check returns its value with the type that it proved, or throws an error that names the option.

export function milliseconds(name: string, value: unknown): number {
  if (typeof value === 'number' && value >= 0 && value <= Number.MAX_SAFE_INTEGER) return value;
  throw invalid(name, 'a finite number of milliseconds, 0 or more', value);
}

export function integer(name: string, value: unknown, min: number, max = 2 ** 31 - 1): number {
  if (typeof value === 'number' && Number.isInteger(value) && value >= min && value <= max) return value;
  throw invalid(name, `an integer from ${min} to ${max}`, value);
}

export function flag(name: string, value: unknown): boolean {
  if (typeof value === 'boolean') return value;
  throw invalid(name, 'true or false', value);
}

/** A string that the OS can carry: a NUL would cut it short. */
export function text(name: string, value: unknown): string {
  if (typeof value === 'string' && !value.includes('\0')) return value;
  throw invalid(name, 'a string without NUL characters', value);
}

export function texts(name: string, value: unknown): string[] {
  if (!Array.isArray(value)) throw invalid(name, 'an array of strings', value);
  return value.map((item, index) => text(`${name}[${index}]`, item));
}

export function oneOf<const T extends string>(name: string, value: unknown, choices: readonly T[]): T {
  if (choices.includes(value as T)) return value as T;
  throw invalid(name, `one of ${choices.map((choice) => `'${choice}'`).join(', ')}`, value);
}

export function record<T>(name: string, value: T): T {
  if (typeof value === 'object' && value !== null && !Array.isArray(value)) return value;
  throw invalid(name, 'an object', value);
}

export function abortSignal(name: string, value: unknown): AbortSignal {
  if (
    typeof (value as AbortSignal | null)?.addEventListener === 'function' &&
    'aborted' in (value as object)
  ) {
    return value as AbortSignal;
  }
  throw invalid(name, 'an AbortSignal', value);
}

/** The name of a signal given by name or by number, as `child_process` takes them. */
export function signalName(name: string, value: unknown): NodeJS.Signals {
  const found = typeof value === 'number' ? nameOfSignal(value) : String(value).toUpperCase();
  if (found !== undefined && Object.hasOwn(signals(), found)) return found as NodeJS.Signals;
  throw Object.assign(invalid(name, "a signal, such as 'SIGTERM'", value), { code: 'ERR_UNKNOWN_SIGNAL' });
}

/** Undefined for a signal that Node has no name for, such as a real-time one. */
export function nameOfSignal(number: number): NodeJS.Signals | undefined {
  const names = Object.keys(signals()) as NodeJS.Signals[];
  return names.find((name) => signals()[name] === number);
}

/** TERM has one number on every system, which spares the plain case the loading of `node:os`. */
export function numberOfSignal(name: NodeJS.Signals): number {
  return name === 'SIGTERM' ? 15 : signals()[name];
}

function signals(): Record<NodeJS.Signals, number> {
  return (require('node:os') as typeof import('node:os')).constants.signals;
}

/** For the `signalCode` of an exit. A signal that Node has no name for is reported by its number, as in SIG34. */
export function numberOfExitSignal(name: NodeJS.Signals): number {
  return numberOfSignal(name) ?? Number(name.slice(3));
}
