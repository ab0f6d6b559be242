import { walkJson, type Step } from './json-walk';
import { isInventedDenial, isPayload, memberSeemsToDeny, seemingDenial } from './near-misses';
import type { HookDecision } from '../types';

export type Fields = Record<string, unknown>;

/** `'stop'` is `continue: false`. `'defer'` leaves the decision to the host. */
export type Choice = HookDecision | 'stop' | 'defer';

/** What one JSON object says. */
export interface ParsedObject {
  object: Fields;
  decisions: { choice: Choice; reason: string | undefined }[];
  /** A known field has an unknown value. */
  wrongValue: string | undefined;
  /** That value, if it seems to deny. */
  wrongDenial: string | undefined;
  /** It seems to deny in a field that nothing reads. */
  misplaced: string | undefined;
}

type Path = readonly string[];

const SPECIFIC = 'hookSpecificOutput';
const PERMISSIONS: [unknown, Choice | undefined][] = [
  ['deny', 'deny'],
  ['ask', 'ask'],
  ['allow', 'allow'],
];

/** The fields that decide. Of two that agree, the earlier gives the reason. */
const FIELDS: readonly { path: Path; values: ReadonlyMap<unknown, Choice | undefined>; reasons: Path[] }[] = [
  {
    path: [SPECIFIC, 'permissionDecision'],
    values: new Map([...PERMISSIONS, ['defer', 'defer']]),
    reasons: [[SPECIFIC, 'permissionDecisionReason']],
  },
  {
    path: [SPECIFIC, 'decision', 'behavior'],
    values: new Map(PERMISSIONS),
    reasons: [[SPECIFIC, 'decision', 'message']],
  },
  {
    path: ['decision'],
    values: new Map([...PERMISSIONS, ['block', 'deny'], ['approve', 'allow']]),
    reasons: [['reason']],
  },
  {
    path: ['permission'],
    values: new Map(PERMISSIONS),
    reasons: [['user_message'], ['agent_message'], ['userMessage'], ['agentMessage']],
  },
  {
    path: ['continue'],
    values: new Map([
      [true, undefined],
      [false, 'stop'],
    ]),
    reasons: [['stopReason']],
  },
];

/** How many steps of a path are looked at, so that depth costs nothing. */
const NEAR = 4;

/** `source` is a valid JSON object. */
export function parseObject(source: string): ParsedObject {
  const object = JSON.parse(source) as Fields;
  const { strict, misplaced } = strictMembers(source);
  const parsed: ParsedObject = {
    object,
    decisions: [],
    wrongValue: undefined,
    wrongDenial: undefined,
    misplaced,
  };
  for (const field of FIELDS) {
    const value = valueAt(object, field.path) ?? undefined;
    if (value !== undefined && !field.values.has(value)) {
      const known = [...field.values.keys()].join(', ');
      if (typeof value === 'string' && memberSeemsToDeny(field.path.join('.'), value))
        parsed.wrongDenial ??= value;
      parsed.wrongValue ??= `${field.path.join('.')} must be one of ${known}. Received ${shown(value)}`;
    }
    for (const choice of new Set([field.values.get(value), ...(strict.get(field) ?? [])])) {
      if (choice) parsed.decisions.push({ choice, reason: textAt(object, field.reasons) });
    }
  }
  return parsed;
}

/** The words of an object whose hook denied by its exit status. */
export function anyReason(object: Fields): string | undefined {
  // The words of an `allow` would argue against the denial.
  if (FIELDS.some(({ path, values }) => values.get(valueAt(object, path)) === 'allow')) return undefined;
  const paths = FIELDS.flatMap(({ reasons }) => reasons);
  return textAt(object, [...paths, ['permissionDecisionReason'], ['systemMessage']]);
}

/** What an object says where the field that decided gives no reason. */
export function generalReason(object: Fields, choice: Choice): string | undefined {
  // Beside a `decision` that lost, `reason` argues for that decision.
  const reason = (valueAt(object, ['decision']) ?? undefined) === undefined ? [['reason']] : [];
  return textAt(object, choice === 'allow' ? reason : [...reason, ['systemMessage']]);
}

/** Goes by the source: of a key that comes twice `JSON.parse` keeps the last, and an unescaped reason can add one. */
function strictMembers(source: string): { strict: Map<object, Set<Choice>>; misplaced: string | undefined } {
  const strict = new Map<object, Set<Choice>>();
  let misplaced: string | undefined;
  walkJson(source, 0, (start, end, path) => {
    const key = path.at(-1)?.key ?? path.at(-2)?.key;
    if (key === undefined || source[start] === '{' || source[start] === '[') return;
    const value = JSON.parse(source.slice(start, end)) as string | number | boolean | null;
    const field = FIELDS.find((each) => isAt(path, each.path));
    const choice = field?.values.get(value);
    if (field && choice) {
      if (choice !== 'allow') strict.set(field, (strict.get(field) ?? new Set<Choice>()).add(choice));
    } else if (misplaced === undefined && seemsToDeny(path, key, String(value))) {
      const keys = path.slice(-NEAR).map((step) => step.key?.slice(0, 40) ?? '[]');
      misplaced = `${keys.join('.')}: ${shown(value)}`;
    }
  });
  return { strict, misplaced };
}

function seemsToDeny(path: readonly Step[], key: string, value: string): boolean {
  if (isAt(path, [SPECIFIC])) return memberSeemsToDeny('decision', value) || !!seemingDenial(value);
  if (path.length === 1 && isInventedDenial(key, value)) return true;
  return memberSeemsToDeny(key, value) && !path.slice(0, NEAR).some((step) => isPayload(step.key));
}

function isAt(path: readonly Step[], keys: Path): boolean {
  return path.length === keys.length && keys.every((key, index) => path[index]?.key === key);
}

/** Own members only: nothing on `Object.prototype` is the hook's word. */
export function valueAt(object: Fields, path: Path): unknown {
  let value: unknown = object;
  for (const key of path) {
    if (typeof value !== 'object' || value === null || !Object.hasOwn(value, key)) return undefined;
    value = (value as Fields)[key];
  }
  return value;
}

/** The first of these that is a text, and not empty. */
export function textAt(object: Fields, paths: readonly Path[]): string | undefined {
  const values = paths.map((path) => valueAt(object, path));
  return values.find((value): value is string => typeof value === 'string' && value !== '');
}

function shown(value: unknown): string {
  if (typeof value === 'string') return `'${value.slice(0, 40)}'`;
  if (typeof value !== 'object' || value === null) return String(value);
  return Array.isArray(value) ? 'an array' : 'an object';
}
