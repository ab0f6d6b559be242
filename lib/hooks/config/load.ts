import { createHash } from 'node:crypto';
import { lstat } from 'node:fs/promises';
import { errorCode, errorMessage, invalid } from '../../support/errors';
import { readOptions } from '../../support/read-options';
import { escapeLine } from '../../output/escapes';
import { FORMATS } from '../formats';
import type { Switches } from '../formats/format';
import { discover } from './discover';
import { hooksIn, type FilePlace } from './entries';
import { Json, type Report } from './json';
import { decodeUtf8, readSmallFile } from './read-file';
import type { ConfiguredHook, HookProblem, HookSet, LoadHooksOptions } from './types';

type Trust = NonNullable<LoadHooksOptions['trustProject']>;

interface Loaded extends FilePlace {
  readonly hooks: ConfiguredHook[];
  readonly switches: Switches;
  readonly problems: HookProblem[];
}

const MOST_PROBLEMS = 100;
/** Of two switches, the later here wins. */
const PRECEDENCE = ['user', 'project', 'explicit'];

export async function load(given: LoadHooksOptions): Promise<HookSet> {
  const options = readOptions("loadHooks' options", given, {
    known: ['projectDir', 'homeDir', 'formats', 'files', 'trustProject'],
    mistaken: { cwd: 'projectDir', home: 'homeDir', trust: 'trustProject', trusted: 'trustProject' },
  });
  const trust = options.trustProject ?? false;
  if (typeof trust !== 'boolean' && typeof trust !== 'function') {
    throw invalid('trustProject', 'true, false or a function', trust);
  }
  const files: Loaded[] = [];
  // One at a time, since `trust` may ask the user.
  for (const place of await discover(options)) files.push(await loadFile(place, trust));
  const hooks = files.flatMap((file) => enabledHooks(file, files));
  return { hooks, problems: files.flatMap(({ problems }) => problems) };
}

async function loadFile(place: FilePlace, trust: Trust): Promise<Loaded> {
  const { file, scope } = place;
  const refused = (why: string): Loaded => {
    return { ...place, hooks: [], switches: {}, problems: [problem(file, `not loaded, as ${why}`)] };
  };
  let bytes: Buffer;
  try {
    bytes = await readSmallFile(file);
  } catch (error) {
    const missing = ['ENOENT', 'ENOTDIR'].includes(errorCode(error) ?? '');
    // A link that leads nowhere was meant to be a file.
    if (missing && scope !== 'explicit' && !(await lstat(file).catch(() => undefined))) {
      return { ...place, hooks: [], switches: {}, problems: [] };
    }
    const code = errorCode(error);
    return refused(
      missing ? 'it does not exist' : code ? `it cannot be read (${code})` : errorMessage(error),
    );
  }
  const loaded = interpret(bytes, place);
  const { hooks, problems, switches } = loaded;
  const matters =
    hooks.length > 0 || problems.length > 0 || Object.values(switches).some((each) => each !== undefined);
  if (scope !== 'project' || !matters) return loaded;
  try {
    // Only `true` will do: a prompt's "n" is truthy too.
    const answer: unknown =
      typeof trust === 'function'
        ? await trust(file, createHash('sha256').update(bytes).digest('hex'))
        : trust;
    return answer === true ? loaded : refused("it is the project's and is not trusted");
  } catch (error) {
    return refused(`it is not trusted: trustProject failed: ${errorMessage(error)}`);
  }
}

/** Runs nothing, so it is safe before the file is trusted. */
function interpret(bytes: Buffer, place: FilePlace): Loaded {
  const problems: HookProblem[] = [];
  const report: Report = (message, line) => {
    if (problems.length < MOST_PROBLEMS) problems.push(problem(place.file, message, line));
    else problems[MOST_PROBLEMS] ??= problem(place.file, 'it has more problems than are listed');
  };
  let settings: Json | undefined;
  try {
    settings = Json.parse(decodeUtf8(bytes), report);
  } catch (error) {
    report(`not loaded, as ${errorMessage(error)}`);
  }
  settings?.checkSpelling(['hooks', 'hooksConfig', 'disableAllHooks']);
  const switches = settings ? FORMATS[place.format].switches(settings) : {};
  const hooks = settings && !switches.unreadable ? hooksIn(settings, place) : [];
  return { ...place, hooks, switches, problems };
}

/** A file's hooks, less those that are switched off. Files that the host names obey only each other. */
function enabledHooks(own: Loaded, files: readonly Loaded[]): ConfiguredHook[] {
  const rulers = files
    .filter(
      ({ format, scope }) => format === own.format && (own.scope !== 'explicit' || scope === 'explicit'),
    )
    .sort((a, b) => PRECEDENCE.indexOf(a.scope) - PRECEDENCE.indexOf(b.scope));
  const last = rulers.findLast(({ switches }) => switches.enabled !== undefined);
  const lists = rulers.map((ruler) => ({ ruler, disabled: new Set(ruler.switches.disabled) }));
  const culprits = new Set<Loaded>();
  const hooks = own.hooks.filter(({ name, command }) => {
    const listed = lists.find(({ disabled }) => disabled.has(name || command))?.ruler;
    const culprit = last?.switches.enabled === false ? last : listed;
    if (culprit) culprits.add(culprit);
    return !culprit;
  });
  // Whoever switches off their own hooks knows it.
  for (const { scope, file, problems } of culprits) {
    if (scope === 'project' && own.scope === 'user')
      problems.push(problem(file, `it turns off hooks of ${own.file}`));
  }
  return hooks;
}

function problem(file: string, message: string, line?: number): HookProblem {
  if (line === undefined) return { file, message: escapeLine(`${file}: ${message}`) };
  return { file, line, message: escapeLine(`${file}, line ${line}: ${message}`) };
}
