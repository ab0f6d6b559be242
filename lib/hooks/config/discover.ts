import { existsSync, realpathNative } from '../../node-internals/fs';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { invalid, unlessThrown } from '../../support/errors';
import { readOptions } from '../../support/read-options';
import { oneOf, text } from '../../support/validate';
import { knownHome } from '../environment/directory';
import { FORMAT_NAMES, FORMATS } from '../formats';
import type { FileKind, Search } from '../formats/format';
import { asFields } from '../formats/shared';
import type { Source } from './file';
import { peek } from './read-file';
import { asAgentsSee, fromRootDown, inMainCheckout } from './repository';
import { isMarkdown, isToml, parseFile } from './syntax';
import type { HookFormat, LoadHooksOptions } from './types';

export interface Discovery {
  /** The files to read, each once and in the order of their hooks. */
  readonly sources: Source[];
  /** The skills, commands and subagents that the host names. */
  readonly markdown: string[];
  readonly projectDir: string;
  readonly formats: HookFormat[];
  /** Where other tools' files are looked for, unless the host has chosen its formats. */
  readonly roots: string[];
  readonly userFolders: Readonly<Partial<Record<HookFormat, string>>>;
  /** Where Claude Code's skills, commands and subagents are. Of two with one name, the earlier counts. */
  readonly claudeFolders: { folder: string; scope: 'user' | 'project' }[];
  readonly claudeRecord: string | undefined;
  /** The folders of the plugins that the host names. */
  readonly plugins: string[];
  /** Administrators' settings, which only the host may choose to load. */
  readonly managed: string[];
}

/** Throws for a wrong option. */
export function discover(options: LoadHooksOptions): Discovery {
  const spelled = path('projectDir', options.projectDir);
  const projectDir = asAgentsSee(spelled);
  const homeDir = options.homeDir === undefined ? undefined : path('homeDir', options.homeDir);
  const formats = list('formats', options.formats ?? FORMAT_NAMES, (format, name) =>
    oneOf(name, format, FORMAT_NAMES),
  );
  const named = list('files', options.files ?? [], (given, name) => namedSource(given, name, projectDir));
  const plugins = list('plugins', options.plugins ?? [], (folder, name) => path(name, folder));

  const home = homeDir ?? knownHome();
  const moved = (format: HookFormat): string | undefined =>
    (homeDir === undefined && FORMATS[format].movedFolder?.(process.env)) || undefined;
  const userFolders: Partial<Record<HookFormat, string>> = {};
  for (const format of FORMAT_NAMES) {
    const folder = moved(format) ?? (home && join(home, FORMATS[format].folder));
    if (folder) userFolders[format] = resolve(folder);
  }
  const ancestors = fromRootDown(projectDir);
  const foldersOf = (format: HookFormat, search: Search): string[] => {
    if (search === 'user') return userFolders[format] ? [userFolders[format]] : [];
    // A host may know the files that it trusts by their paths.
    let bases = [spelled];
    if (search === 'repository')
      bases = [inMainCheckout(ancestors[0])].filter((root) => root !== asAgentsSee(home ?? ''));
    if (search === 'ancestors') bases = codexLayers(projectDir, userFolders[format]);
    return bases.map((base) => join(base, FORMATS[format].folder));
  };
  const found = formats.flatMap((format) =>
    FORMATS[format].files.flatMap(([search, ...names]) =>
      foldersOf(format, search)
        .filter((folder) => existsSync(folder))
        .flatMap((folder) => {
          const scope = search === 'user' ? search : 'project';
          const at = (place: string, name: string, part?: Source['part']): Source => {
            return { file: join(place, name), format, kind: kindOf(name, format), scope, projectDir, part };
          };
          // In a linked worktree Codex takes the main checkout's hooks, and its own settings.
          const main = search === 'ancestors' ? inMainCheckout(folder) : folder;
          if (main === folder) return names.map((name) => at(folder, name));
          return [...names.map((name) => at(main, name, 'hooks')), at(folder, 'config.toml', 'settings')];
        }),
    ),
  );
  const claudeFolders = [
    ...ancestors
      .toReversed()
      .map((base) => join(base, '.claude'))
      .filter((folder) => asAgentsSee(folder) !== asAgentsSee(userFolders.claude ?? '')),
    ...foldersOf('claude', 'user'),
  ]
    .filter((folder) => existsSync(folder))
    .map((folder) => ({
      folder,
      scope: folder === userFolders.claude ? ('user' as const) : ('project' as const),
    }));
  const recordFolder = moved('claude') ?? home;
  return {
    sources: withoutRepeats([...found, ...named.filter(({ kind }) => kind !== 'markdown')]),
    markdown: [...new Set(named.filter(({ kind }) => kind === 'markdown').map(({ file }) => file))],
    projectDir,
    formats,
    roots: options.formats ? [] : [...new Set([projectDir, ancestors[0], home ?? projectDir])],
    userFolders,
    claudeFolders: formats.includes('claude') ? claudeFolders : [],
    claudeRecord: recordFolder && resolve(recordFolder, '.claude.json'),
    plugins,
    managed:
      homeDir === undefined
        ? formats.flatMap((format) => FORMATS[format].managedFiles?.(process.env) ?? [])
        : [],
  };
}

function namedSource(given: { file: string; format: HookFormat }, name: string, projectDir: string): Source {
  const fields = readOptions(name, given, { known: ['file', 'format'] });
  const file = path(`${name}.file`, fields.file);
  const format = oneOf(
    `${name}.format`,
    fields.format,
    isMarkdown(file) ? ['claude' as const] : FORMAT_NAMES,
  );
  const source = { file, format, scope: 'explicit', projectDir, required: true } as const;
  // Where a plugin keeps its hooks.
  if (format === 'claude' && file.endsWith(join(sep, 'hooks', 'hooks.json'))) {
    return { ...source, kind: 'hooks', plugin: { root: dirname(dirname(file)), data: undefined } };
  }
  return { ...source, kind: kindOf(file, format) };
}

function kindOf(file: string, format: HookFormat): FileKind {
  if (isMarkdown(file)) return 'markdown';
  return format === 'codex' && !isToml(file) ? 'hooks' : 'settings';
}

/** The user's config.toml can say what marks a project's root. */
function codexLayers(projectDir: string, userFolder: string | undefined): string[] {
  const config = userFolder === undefined ? '' : peek(join(userFolder, 'config.toml'));
  const markers = config.includes('project_root_markers')
    ? unlessThrown(() => asFields(parseFile('config.toml', config).value)?.project_root_markers)
    : undefined;
  return fromRootDown(projectDir, Array.isArray(markers) ? markers.map(String) : undefined);
}

/** A project can be the home directory, and a host can name a project's file. Neither is then the project's. */
function withoutRepeats(sources: Source[]): Source[] {
  const keys = sources.map(({ file, format }) => {
    const folder = unlessThrown(() => realpathNative(dirname(file))) ?? dirname(file);
    return `${format} ${join(folder, basename(file))}`;
  });
  const kept = new Map<string | undefined, Source>();
  for (const scope of ['explicit', 'user', 'project']) {
    for (const [index, source] of sources.entries()) {
      if (source.scope === scope && !kept.has(keys[index])) kept.set(keys[index], source);
    }
  }
  return sources.filter((source, index) => kept.get(keys[index]) === source);
}

function path(name: string, value: unknown): string {
  if (text(name, value) === '') throw invalid(name, 'a path', value);
  return resolve(value as string);
}

function list<T, U>(name: string, items: readonly T[], check: (item: T, name: string) => U): U[] {
  if (!Array.isArray(items as unknown)) throw invalid(name, 'an array', items);
  return items.map((item, index) => check(item, `${name}[${index}]`));
}
