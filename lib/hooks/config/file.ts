// One file: read, trusted, parsed, and held to what its agent would accept.
import { lstatSync } from '../../node-internals/fs';
import { dirname } from 'node:path';
import { errorCode, errorMessage, unlessThrown } from '../../support/errors';
import { escapeLine } from '../../output/escapes';
import { FORMATS } from '../formats';
import type { Switches } from '../formats/format';
import { asFields } from '../formats/shared';
import { hooksIn, type Executors, type FilePlace } from './entries';
import { Json, type Report } from './json';
import { decodeUtf8, readSmallFile } from './read-file';
import { isToml, parseFile, type Parsed } from './syntax';
import type { ConfiguredHook, HookProblem, LoadHooksOptions, PermissionRule } from './types';

export type Trust = NonNullable<LoadHooksOptions['trustProject']>;

export interface Source extends FilePlace {
  /** Only this much of it counts. */
  readonly part?: 'hooks' | 'settings' | undefined;
  /** Its absence is a problem. */
  readonly required?: boolean;
  /** Why its agent would not load it, whatever it holds. */
  readonly skipped?: string | undefined;
}

export interface Loaded extends Source {
  readonly hooks: ConfiguredHook[];
  readonly switches: Switches;
  readonly permissions: PermissionRule[];
  readonly problems: HookProblem[];
}

const MOST_PROBLEMS = 100;
/** Parsing can take hundreds of times a text's size, so a larger file is not parsed before it is trusted. */
const MOST_UNTRUSTED_BYTES = 16 * 1024;
/** Most of Codex's config.toml is about other things. An escape can spell any key. */
const CONCERNS_CODEX_HOOKS = /hooks|plugins|\\[ux]/i;

export async function loadFile(source: Source, trust: Trust, executors: Executors): Promise<Loaded> {
  const { file, scope } = source;
  let bytes: Buffer | undefined;
  try {
    bytes = readSmallFile(file);
  } catch (error) {
    const code = errorCode(error);
    return refused(source, code ? `it cannot be read (${code})` : errorMessage(error));
  }
  if (!bytes) {
    // A link that leads nowhere was meant to be a file.
    const isMeant = source.required || unlessThrown(() => lstatSync(file, { throwIfNoEntry: false }));
    return refused(source, isMeant ? 'it does not exist' : undefined);
  }
  if (isToml(file) && !bytes.includes(0) && !CONCERNS_CODEX_HOOKS.test(bytes.toString())) {
    return refused(source);
  }
  if (scope !== 'project' || trust === true) return interpret(bytes, source, executors);
  const early = bytes.length <= MOST_UNTRUSTED_BYTES ? interpret(bytes, source, executors) : undefined;
  if (early && !concernsHooks(early)) return early;
  // Rules that withhold an allow need no trust.
  const distrust = (why: string): Loaded => ({
    ...refused(source, why),
    permissions:
      early?.permissions ??
      permissionsOf(
        unlessThrown(() => JSON.parse(bytes.toString())),
        source,
      ),
  });
  try {
    // Only `true` will do: a prompt's "n" is truthy too.
    const answer: unknown = trust && (await trust(file, sha256(bytes)));
    if (answer !== true) return distrust("it is the project's and is not trusted");
  } catch (error) {
    return distrust(`it is not trusted: trustProject failed: ${errorMessage(error)}`);
  }
  return early ?? interpret(bytes, source, executors);
}

export function refused(source: Source, why?: string): Loaded {
  const problems = why ? [problem(source.file, `not loaded, as ${why}`)] : [];
  return { ...source, hooks: [], switches: {}, permissions: [], problems };
}

export function problem(file: string, message: string, line?: number): HookProblem {
  if (line === undefined) return { file, message: escapeLine(`${file}: ${message}`) };
  return { file, line, message: escapeLine(`${file}, line ${line}: ${message}`) };
}

export function addProblem(
  { file, problems }: Pick<Loaded, 'file' | 'problems'>,
  message: string,
  line?: number,
): void {
  if (problems.length < MOST_PROBLEMS) problems.push(problem(file, message, line));
  else problems[MOST_PROBLEMS] ??= problem(file, 'it has more problems than are listed');
}

function sha256(bytes: Buffer): string {
  return (require('node:crypto') as typeof import('node:crypto'))
    .createHash('sha256')
    .update(bytes)
    .digest('hex');
}

function concernsHooks({ hooks, problems, switches }: Loaded): boolean {
  return (
    hooks.length > 0 || problems.length > 0 || Object.values(switches).some((each) => each !== undefined)
  );
}

/** Runs nothing, so it is safe before the file is trusted. */
function interpret(bytes: Buffer, source: Source, executors: Executors): Loaded {
  const { file, kind, scope } = source;
  const format = FORMATS[source.format];
  const loaded = refused(source);
  const report: Report = (message, line) => addProblem(loaded, message, line);
  let parsed: Parsed;
  try {
    parsed = parseFile(file, decodeUtf8(bytes));
  } catch (error) {
    report(`not loaded, as ${errorMessage(error)}`, (error as { line?: number }).line);
    return loaded;
  }
  const whole = parsed.value === undefined ? undefined : new Json(parsed.value, parsed.position, report);
  const content = kind === 'marketplace' ? entryOf(whole, source) : whole;
  if (!content) return loaded;
  content.checkSpelling(['hooks', 'hooksConfig', 'disableAllHooks']);
  const switches = kind === 'settings' && source.part !== 'hooks' ? format.switches(content, scope) : {};
  const hooks = switches.unreadable || source.part === 'settings' ? [] : hooksIn(content, source, executors);
  const liberty = parsed.liberties.find((each) => !format.liberties(kind).includes(each));
  const skipped =
    source.skipped ?? (liberty && `it has ${liberty}`) ?? format.faultOfFile?.(content.value, kind);
  const result = { ...loaded, hooks, switches, skipped, permissions: permissionsOf(content.value, source) };
  if (skipped === undefined) return result;
  if (hooks.length > 0 || Object.values(switches).some((each) => each !== undefined)) {
    report(
      `${format.title} would skip it, as ${skipped}. Its hooks run, but it cannot allow, rewrite or turn anything off`,
    );
  }
  for (const hook of hooks) hook.restricted = true;
  return result;
}

function entryOf(marketplace: Json | undefined, { plugin }: Source): Json | undefined {
  const name = plugin?.id?.replace(/@[^@]*$/, '');
  return marketplace
    ?.get('plugins')
    ?.items()
    ?.find(({ value }) => asFields(value)?.name === name);
}

function permissionsOf(content: unknown, { format, kind, scope, file }: Source): PermissionRule[] {
  const root = scope === 'project' ? dirname(dirname(file)) : dirname(file);
  return (kind === 'settings' && FORMATS[format].permissions?.(asFields(content) ?? {}, root)) || [];
}
