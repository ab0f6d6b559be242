import { createHash } from 'node:crypto';
import { lstat, mkdir } from 'node:fs/promises';
import { basename } from 'node:path';
import { errorCode, errorMessage, invalid } from '../../support/errors';
import { readOptions } from '../../support/read-options';
import { record } from '../../support/validate';
import { escapeLine } from '../../output/escapes';
import { FORMATS } from '../formats';
import { discover, type Discovery } from './discover';
import { hooksIn, type Executors, type FilePlace } from './entries';
import { Json, type Report } from './json';
import { hookFilesOf, installedRoot, pluginAt } from './plugins';
import { decodeUtf8, isMissing, readSmallFile } from './read-file';
import { applySwitches, inPrecedence, type Ruler } from './switches';
import type { ConfiguredHook, HookProblem, HookSet, LoadHooksOptions } from './types';
import { unservedFiles } from './unserved';

type Trust = NonNullable<LoadHooksOptions['trustProject']>;

interface Loaded extends Ruler {
  readonly hooks: ConfiguredHook[];
  readonly problems: HookProblem[];
}

const MOST_PROBLEMS = 100;
/** A syntax tree takes hundreds of times its text, so a larger file is not parsed before it is trusted. */
const MOST_UNTRUSTED_BYTES = 16 * 1024;

export async function load(given: LoadHooksOptions): Promise<HookSet> {
  const options = readOptions("loadHooks' options", given, {
    known: ['projectDir', 'homeDir', 'formats', 'files', 'trustProject', 'plugins', 'executors'],
    mistaken: { cwd: 'projectDir', home: 'homeDir', trust: 'trustProject', trusted: 'trustProject' },
  });
  const trust = options.trustProject ?? false;
  if (typeof trust !== 'boolean' && typeof trust !== 'function') {
    throw invalid('trustProject', 'true, false or a function', trust);
  }
  const executors = new Map(Object.entries(record('executors', options.executors ?? {})));
  for (const [type, execute] of executors) {
    if (type === 'command')
      throw invalid('executors', "free of 'command', which the runner runs itself", type);
    if (typeof execute !== 'function') throw invalid(`executors.${type}`, 'a function', execute);
  }
  const discovery = await discover(options);
  const files: Loaded[] = [];
  // One at a time, since `trust` may ask the user.
  for (const place of discovery.places) files.push(await loadFile(place, trust, executors));
  files.push(...(await loadPlugins(files, discovery, executors)));
  const hooks = files.flatMap((file) => enabledHooks(file, files));
  for (const folder of new Set(hooks.map(({ env }) => env?.CLAUDE_PLUGIN_DATA))) {
    // A hook that needs it reports its own failure.
    if (files.some(({ plugin }) => folder && plugin?.data === folder))
      await mkdir(folder!, { recursive: true }).catch(() => {});
  }
  const unserved = [...(await unservedFiles(discovery))]
    .filter(([file]) => !files.some((loaded) => loaded.file === file))
    .map(([file, why]) => problem(file, `not loaded, as ${why}`));
  return { hooks, problems: [...files.flatMap(({ problems }) => problems), ...unserved] };
}

/** Only trusted files have switches, so a plugin is as trusted as whoever turned it on. */
async function loadPlugins(
  files: readonly Loaded[],
  discovery: Discovery,
  executors: Executors,
): Promise<Loaded[]> {
  const { projectDir, pluginsFolder } = discovery;
  const loaded: Loaded[] = [];
  const add = async (root: string, id: string, scope: FilePlace['scope']): Promise<void> => {
    const plugin = pluginAt(root, id, pluginsFolder);
    await lstat(root);
    for (const [index, file] of (await hookFilesOf(root)).entries()) {
      const place = { file, format: 'claude', scope, projectDir, plugin } as const;
      loaded.push(await loadFile(place, true, executors, index > 0));
    }
  };
  const why = (error: unknown): string =>
    isMissing(error) ? 'its folder does not exist' : errorMessage(error);
  const rulers = new Map<string, Loaded>();
  for (const file of inPrecedence(files, 'claude')) {
    for (const [id, on] of file.switches.plugins ?? []) {
      if (on) rulers.set(id, file);
      else if (rulers.get(id)?.scope === 'user' && file.scope === 'project') {
        file.problems.push(problem(file.file, `it turns off the user's plugin ${id}`));
      }
      if (!on) rulers.delete(id);
    }
  }
  for (const [id, { file, scope, problems }] of rulers) {
    try {
      if (pluginsFolder === undefined) throw new Error('there is no home directory');
      await add(await installedRoot(id, pluginsFolder, projectDir), id, scope);
    } catch (error) {
      if (problems.length < MOST_PROBLEMS)
        problems.push(problem(file, `the plugin ${id} was not loaded, as ${why(error)}`));
    }
  }
  for (const root of discovery.plugins) {
    await add(root, `${basename(root)}-inline`, 'user').catch((error: unknown) =>
      loaded.push(refused({ file: root, format: 'claude', scope: 'user', projectDir }, why(error))),
    );
  }
  return loaded;
}

function refused(place: FilePlace, why?: string): Loaded {
  return {
    ...place,
    hooks: [],
    switches: {},
    problems: why ? [problem(place.file, `not loaded, as ${why}`)] : [],
  };
}

async function loadFile(
  place: FilePlace,
  trust: Trust,
  executors: Executors,
  required = place.scope === 'explicit',
): Promise<Loaded> {
  const { file, scope } = place;
  let bytes: Buffer;
  try {
    bytes = await readSmallFile(file);
  } catch (error) {
    const code = errorCode(error);
    if (!isMissing(error)) return refused(place, code ? `it cannot be read (${code})` : errorMessage(error));
    // A link that leads nowhere was meant to be a file.
    return refused(
      place,
      required || (await lstat(file).catch(() => undefined)) ? 'it does not exist' : undefined,
    );
  }
  if (scope !== 'project' || trust === true) return interpret(bytes, place, executors);
  const early = bytes.length <= MOST_UNTRUSTED_BYTES ? interpret(bytes, place, executors) : undefined;
  if (early && !concernsHooks(early)) return early;
  try {
    // Only `true` will do: a prompt's "n" is truthy too.
    const answer: unknown = trust && (await trust(file, createHash('sha256').update(bytes).digest('hex')));
    if (answer !== true) return refused(place, "it is the project's and is not trusted");
  } catch (error) {
    return refused(place, `it is not trusted: trustProject failed: ${errorMessage(error)}`);
  }
  return early ?? interpret(bytes, place, executors);
}

function concernsHooks({ hooks, problems, switches }: Loaded): boolean {
  return (
    hooks.length > 0 || problems.length > 0 || Object.values(switches).some((each) => each !== undefined)
  );
}

/** Runs nothing, so it is safe before the file is trusted. */
function interpret(bytes: Buffer, place: FilePlace, executors: Executors): Loaded {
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
  const switches = settings && !place.plugin ? FORMATS[place.format].switches(settings, place.scope) : {};
  const hooks = settings && !switches.unreadable ? hooksIn(settings, place, executors) : [];
  return { ...place, hooks, switches, problems };
}

function enabledHooks(own: Loaded, files: readonly Loaded[]): ConfiguredHook[] {
  const { hooks, culprits } = applySwitches(own, files);
  // Whoever switches off their own hooks knows it.
  for (const { scope, file, problems, switches } of culprits) {
    if (switches.only || (scope === 'project' && own.scope === 'user'))
      problems.push(problem(file, `it turns off hooks of ${own.file}`));
  }
  return hooks;
}

function problem(file: string, message: string, line?: number): HookProblem {
  if (line === undefined) return { file, message: escapeLine(`${file}: ${message}`) };
  return { file, line, message: escapeLine(`${file}, line ${line}: ${message}`) };
}
