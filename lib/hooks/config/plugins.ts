// @part hook-plugins
// From the plugins that settings turn on to the files that hold their hooks.
import { existsSync } from '../../node-internals/fs';
import { basename, join, resolve } from 'node:path';
import { unlessThrown } from '../../support/errors';
import { textAt, valueAt, type Fields } from '../answers/decisions';
import { FORMATS } from '../formats';
import type { FileKind } from '../formats/format';
import { asFields } from '../formats/shared';
import { namesIn, readRecord } from './read-file';

/** A plugin on the disk. */
export interface Found {
  readonly id: string;
  readonly root: string;
  readonly manifest: Fields | undefined;
  readonly parts?: readonly string[];
  /** Only the usual file need not exist. */
  readonly files: readonly { file: string; kind: FileKind; required?: boolean; skipped?: string }[];
  /** Why its agent would not load it. */
  readonly skipped: string | undefined;
}

const USUAL = join('hooks', 'hooks.json');
const PARTS = ['agents', 'commands', 'hooks', 'outputStyles', 'skills'];
const MANIFEST = 'plugin.json';

/** Claude Code's plugins, from the records in the user's `plugins` folder. Its methods throw why one cannot be loaded. */
export class ClaudePlugins {
  readonly #folder: string;
  readonly #projectDir: string;
  readonly #records = new Map<string, Fields>();

  constructor(folder: string, projectDir: string) {
    this.#folder = folder;
    this.#projectDir = projectDir;
  }

  find(id: string): Found {
    const [name, market] = splitId(id);
    const known =
      asFields(valueAt(this.#record(join(this.#folder, 'known_marketplaces.json')), [market])) ?? {};
    const location = textAt(known, [['installLocation']]) ?? join(this.#folder, 'marketplaces', market);
    const catalog = location.endsWith('.json')
      ? location
      : join(location, '.claude-plugin', 'marketplace.json');
    const { plugins, metadata } = unlessThrown(() => this.#record(catalog)) ?? {};
    const entry = [plugins]
      .flat()
      .map(asFields)
      .find((each) => each?.name === name);
    // A marketplace on this disk is not read through the cache, so an edit counts at once.
    const isLocal = ['directory', 'file'].includes(String(valueAt(known, ['source', 'source'])));
    const path = isLocal && typeof entry?.source === 'string' ? entry.source : undefined;
    const base = path?.startsWith('.') ? '' : (textAt({ metadata }, [['metadata', 'pluginRoot']]) ?? '');
    const top = location.endsWith('.json') ? resolve(location, '..', '..') : location;
    const found = claudePluginAt(path === undefined ? this.#installed(id) : resolve(top, base, path), id);
    const skipped = 'only hooks that are written out count in a marketplace';
    const listed = namedFiles(entry, found.root, catalog, 'marketplace').map((each) =>
      each.kind === 'hooks' ? { ...each, skipped } : each,
    );
    return {
      ...found,
      parts: [...(found.parts ?? []), ...partsIn(entry, found.root)],
      files: withoutRepeats([...found.files, ...listed]),
      skipped: faultOfEntry(entry, found, base) ?? found.skipped,
    };
  }

  #installed(id: string): string {
    const entries = valueAt(this.#record(join(this.#folder, 'installed_plugins.json')), ['plugins', id]);
    const installs = [entries].flat().map((entry) => asFields(entry) ?? {});
    const here = installs.find(({ projectPath }) => projectPath === this.#projectDir);
    const root = (here ?? installs.find(({ projectPath }) => !projectPath) ?? installs[0])?.installPath;
    if (typeof root !== 'string') throw new Error('it is not installed');
    return root;
  }

  #record(file: string): Fields {
    if (!this.#records.has(file)) this.#records.set(file, readRecord(file) ?? {});
    return this.#records.get(file)!;
  }
}

/** Why Claude Code would not load a plugin that a marketplace lists so. `base` is where bare sources start. */
function faultOfEntry(entry: Fields | undefined, { manifest }: Found, base: string): string | undefined {
  if (!entry) return 'its marketplace does not list the plugin';
  if (typeof entry.source === 'string' && !/^\.(?:\/|$)/.test(entry.source) && base === '') {
    return `the plugin's "source" does not start with ./`;
  }
  if (entry.strict === false && manifest && PARTS.some((key) => Object.hasOwn(entry, key))) {
    return 'the plugin has a manifest, and its marketplace defines it too';
  }
  return FORMATS.claude.faultOfFile?.({ ...entry, hooks: {} }, 'manifest');
}

/** `id` may be just `@marketplace`, for the plugin's own name to complete. */
export function claudePluginAt(root: string, id: string): Found {
  if (!existsSync(root)) throw new Error('its folder does not exist');
  const file = join(root, '.claude-plugin', MANIFEST);
  const manifest = readRecord(file);
  const fault = manifest && FORMATS.claude.faultOfFile?.(manifest, 'manifest');
  const name = typeof manifest?.name === 'string' ? manifest.name : basename(root);
  return {
    id: id.startsWith('@') ? name + id : id,
    root,
    manifest,
    parts: partsIn(manifest, root),
    files: withoutRepeats([{ file: join(root, USUAL), kind: 'hooks' }, ...namedFiles(manifest, root, file)]),
    skipped: fault && `${fault} in the plugin's manifest`,
  };
}

/** The folders in a `skills` folder that are plugins. */
export function pluginsAmongSkills(folder: string): string[] {
  const roots = namesIn(join(folder, 'skills')).map((name) => join(folder, 'skills', name));
  return roots.filter((root) => existsSync(join(root, '.claude-plugin', MANIFEST)));
}

/** Codex keeps no record: the version `local` is in use, or else the highest. */
export function findCodexPlugin(id: string, folder: string): Found {
  const [name, market] = splitId(id);
  const cache = join(folder, 'cache', basename(market), basename(name));
  const versions = namesIn(cache).filter((each) => !each.startsWith('.'));
  const version = versions.includes('local') ? 'local' : versions.sort(byVersion).at(-1);
  if (version === undefined) throw new Error('it is not installed');
  const root = join(cache, version);
  const file = ['.codex-plugin', '.claude-plugin', '.cursor-plugin']
    .map((each) => join(root, each, MANIFEST))
    .find((each) => existsSync(each));
  const manifest = file === undefined ? undefined : readRecord(file);
  // What the manifest names takes the place of the usual file.
  const entries = [manifest?.hooks].flat().filter(namesHooks);
  const named = namedFiles({ hooks: entries }, root, file ?? '');
  const files = named.length > 0 ? named : [{ file: join(root, USUAL), kind: 'hooks' as const }];
  return {
    id,
    root,
    manifest,
    files: withoutRepeats(files),
    skipped: file ? undefined : 'the plugin has no manifest',
  };
}

function partsIn(holder: Fields | undefined, root: string): string[] {
  return [holder?.skills, holder?.commands]
    .flat()
    .flatMap((each) => (typeof each === 'string' ? resolve(root, each) : []));
}

/** Codex ignores a path that does not start with `./`, and events that are not inside "hooks". */
function namesHooks(entry: unknown): boolean {
  if (typeof entry === 'string') return entry.startsWith('./');
  const fields = asFields(entry);
  return fields !== undefined && Object.keys(fields).every((key) => key === 'hooks' || key === 'description');
}

function byVersion(a: string, b: string): number {
  const padded = (version: string): string =>
    `${version.replace(/\d+/g, (digits) => digits.padStart(20, '0'))}~`;
  return padded(a) < padded(b) ? -1 : 1;
}

function splitId(id: string): [name: string, marketplace: string] {
  const at = id.lastIndexOf('@');
  return at < 0 ? [id, ''] : [id.slice(0, at), id.slice(at + 1)];
}

/** The `hooks` of a manifest or a marketplace's entry are names of files, or stand in `own` itself. */
function namedFiles(
  holder: Fields | undefined,
  root: string,
  own: string,
  kind: FileKind = 'manifest',
): Found['files'] {
  return [holder?.hooks ?? []]
    .flat()
    .map((entry) =>
      typeof entry === 'string'
        ? { file: resolve(root, entry), kind: 'hooks', required: true }
        : { file: own, kind },
    );
}

function withoutRepeats(files: Found['files']): Found['files'] {
  const byPath = new Map(files.toReversed().map((each) => [each.file, each]));
  return files.filter((each) => byPath.get(each.file) === each);
}
