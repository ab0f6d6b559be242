// Just enough of a schema language to say what an agent accepts.
import { asFields } from './shared';

/** Undefined if the value fits. Otherwise the keys that lead to what does not. */
export type Shape = (value: unknown) => string[] | undefined;
export type Members = Readonly<Record<string, Shape>>;

export function when(test: (value: unknown) => boolean): Shape {
  return (value) => (test(value) ? undefined : []);
}

export const anything = when(() => true);
export const nothing = when(() => false);
export const string = when((value) => typeof value === 'string');
export const boolean = when((value) => typeof value === 'boolean');
export const number = when((value) => typeof value === 'number');
export const strings = listOf(string);

export function among(...choices: unknown[]): Shape {
  return when((value) => choices.includes(value));
}

/** A value that fits none is described by the first. */
export function either(first: Shape, ...others: Shape[]): Shape {
  return (value) => (others.some((shape) => !shape(value)) ? undefined : first(value));
}

export function orNull(shape: Shape): Shape {
  return either(shape, among(null));
}

export function listOf(item: Shape): Shape {
  return (value) => (Array.isArray(value) ? value.map(item).find(Boolean) : []);
}

/** `others` is for the members that are not listed. */
export function object(
  members: Members = {},
  { required = [], others = anything }: { required?: readonly string[]; others?: Shape } = {},
): Shape {
  return (value) => {
    const fields = asFields(value);
    if (!fields) return [];
    for (const [key, member] of Object.entries(fields)) {
      const fault = (Object.hasOwn(members, key) ? members[key]! : others)(member);
      if (fault) return [key, ...fault];
    }
    const missing = required.find((key) => !Object.hasOwn(fields, key));
    return missing === undefined ? undefined : [missing];
  };
}

/** An object whose `type` names its shape. */
export function byType(shapes: Members): Shape {
  return (value) => {
    const type = asFields(value)?.type;
    return typeof type === 'string' && Object.hasOwn(shapes, type) ? shapes[type]!(value) : ['type'];
  };
}

/** Members of one shape, from their names with spaces between. */
export function all(shape: Shape, names: string): Members {
  return Object.fromEntries(names.split(/\s+/).map((name) => [name, shape]));
}

/** What is wrong, in words that follow "as". */
export function faultOf(shape: Shape, value: unknown): string | undefined {
  const keys = shape(value);
  if (!keys) return undefined;
  return keys.length > 0 ? `"${keys.join('.').slice(0, 100)}" is missing or not valid` : 'it is no object';
}
