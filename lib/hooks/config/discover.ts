import { realpath } from 'node:fs/promises';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { invalid } from '../../support/errors';
import { readOptions } from '../../support/read-options';
import { oneOf, text } from '../../support/validate';
import { knownHome } from '../environment/directory';
import { FORMAT_NAMES, FORMATS } from '../formats';
import type { FilePlace } from './entries';
import type { HookFormat, LoadHooksOptions } from './types';

export interface Discovery {
  /** The files to read, each once and in the order of their hooks. */
  readonly places: FilePlace[];
  readonly projectDir: string;
  /** Where other tools' files are looked for, unless the host has chosen its formats. */
  readonly roots: string[];
  /** Claude Code's folder of installed plugins. */
  readonly pluginsFolder: string | undefined;
  /** The folders of those that the host names. */
  readonly plugins: string[];
  /** Administrators' settings, which only the host may choose to load. */
  readonly managed: string[];
}

/** Throws for a wrong option. */
export async function discover(options: LoadHooksOptions): Promise<Discovery> {
  const projectDir = path('projectDir', options.projectDir);
  const homeDir = options.homeDir === undefined ? undefined : path('homeDir', options.homeDir);
  const formats = list('formats', options.formats ?? FORMAT_NAMES, (format, name) =>
    oneOf(name, format, FORMAT_NAMES),
  );
  const explicit = list('files', options.files ?? [], (given, name): FilePlace => {
    const { file, format } = readOptions(name, given, { known: ['file', 'format'] });
    const absolute = path(`${name}.file`, file);
    // Where a plugin keeps its hooks.
    const isPlugins = format === 'claude' && absolute.endsWith(join(sep, 'hooks', 'hooks.json'));
    return {
      file: absolute,
      ...(isPlugins && { plugin: { root: dirname(dirname(absolute)), data: undefined } }),
      format: oneOf(`${name}.format`, format, FORMAT_NAMES),
      scope: 'explicit',
      projectDir,
    };
  });
  const found = formats.flatMap((format) =>
    FORMATS[format].files.flatMap(([scope, name]): FilePlace[] => {
      const folder =
        scope === 'user' ? userFolder(format, homeDir) : join(projectDir, FORMATS[format].folder);
      return folder === undefined ? [] : [{ file: join(folder, name), format, scope, projectDir }];
    }),
  );
  const plugins = list('plugins', options.plugins ?? [], (folder, name) => path(name, folder));
  const claudeFolder = userFolder('claude', homeDir);
  return {
    places: await withoutRepeats([...found, ...explicit]),
    projectDir,
    roots: options.formats ? [] : [projectDir, homeDir ?? knownHome() ?? projectDir],
    pluginsFolder: claudeFolder && join(claudeFolder, 'plugins'),
    plugins,
    managed:
      homeDir === undefined
        ? formats.flatMap((format) => FORMATS[format].managedFile?.(process.env) ?? [])
        : [],
  };
}

function userFolder(name: HookFormat, homeDir: string | undefined): string | undefined {
  const format = FORMATS[name];
  const moved = homeDir === undefined && format.movedFolder?.(process.env);
  if (moved) return resolve(moved);
  const home = homeDir ?? knownHome();
  return home === undefined ? undefined : resolve(home, format.folder);
}

/** A project can be the home directory, and a host can name a project's file. Neither is then the project's. */
async function withoutRepeats(places: FilePlace[]): Promise<FilePlace[]> {
  const keys = await Promise.all(
    places.map(async ({ file, format }) => {
      const folder = await realpath(dirname(file)).catch(() => dirname(file));
      return `${format} ${join(folder, basename(file))}`;
    }),
  );
  const kept = new Map<string | undefined, FilePlace>();
  for (const scope of ['explicit', 'user', 'project']) {
    for (const [index, place] of places.entries()) {
      if (place.scope === scope && !kept.has(keys[index])) kept.set(keys[index], place);
    }
  }
  return places.filter((place, index) => kept.get(keys[index]) === place);
}

function path(name: string, value: unknown): string {
  if (text(name, value) === '') throw invalid(name, 'a path', value);
  return resolve(value as string);
}

function list<T, U>(name: string, items: readonly T[], check: (item: T, name: string) => U): U[] {
  if (!Array.isArray(items as unknown)) throw invalid(name, 'an array', items);
  return items.map((item, index) => check(item, `${name}[${index}]`));
}
