import { existsSync } from '../../node-internals/fs';
import { join, sep } from 'node:path';
import { errorMessage, invalid } from '../../support/errors';
import { readOptions } from '../../support/read-options';
import { record } from '../../support/validate';
import { asFields } from '../formats/shared';
import { discover, type Discovery } from './discover';
import { addProblem, loadFile, problem, refused, type Loaded, type Source } from './file';
import { subagentFile } from './markdown';
import { readRecord } from './read-file';
import { applySwitches, inPrecedence } from './switches';
import type { ConfiguredHook, HookSet, LoadHooksOptions } from './types';
import { unservedFiles } from './unserved';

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
  const discovery = discover(options);
  const files: Loaded[] = [];
  // One at a time, since `trust` may ask the user.
  for (const source of discovery.sources) files.push(await loadFile(source, trust, executors));
  for (const format of mayHavePlugins(files, discovery) ? (['claude', 'codex'] as const) : []) {
    const { loadPlugins } = require('./load-plugins') as typeof import('./load-plugins');
    files.push(...(await loadPlugins(format, files, discovery, trust, executors)));
  }
  for (const source of markdownSources(files, discovery))
    files.push(await loadFile(source, trust, executors));
  if (files.some(({ format, hooks }) => format === 'claude' && hooks.length > 0)) {
    files.unshift(...claudesOwnRecord(discovery));
  }
  const hooks = files.flatMap((file) => enabledHooks(file, files));
  const unserved = [...unservedFiles(discovery, files)].map(([file, why]) =>
    problem(file, `not loaded, as ${why}`),
  );
  return { hooks, problems: [...files.flatMap(({ problems }) => problems), ...unserved] };
}

function mayHavePlugins(files: readonly Loaded[], { plugins, claudeFolders }: Discovery): boolean {
  const hasSkills = claudeFolders.some(({ folder }) => existsSync(join(folder, 'skills')));
  return hasSkills || plugins.length > 0 || files.some(({ switches }) => switches.plugins);
}

/** Those that the host has named, and the subagent as which the settings run the session. */
function markdownSources(
  files: readonly Loaded[],
  { markdown, claudeFolders, projectDir }: Discovery,
): Source[] {
  const common = { format: 'claude', kind: 'markdown', projectDir } as const;
  const sources = markdown.map((file): Source => {
    const owner = files.find(({ plugin }) => plugin && file.startsWith(plugin.root + sep))?.plugin;
    // A skill is a plugin's root to its own hooks.
    const skill = /[\\/]SKILL\.md$/i.test(file) ? { root: join(file, '..'), data: undefined } : undefined;
    return { ...common, file, scope: 'user', required: true, plugin: owner ?? skill };
  });
  const naming = inPrecedence(files, 'claude').filter(({ switches }) => switches.agent);
  const ruler = naming.findLast(({ skipped }) => !skipped) ?? naming.at(-1);
  for (const { folder, scope } of ruler ? claudeFolders : []) {
    const file = subagentFile(folder, ruler!.switches.agent!);
    if (file === undefined) continue;
    const skipped = ruler!.skipped && `it skips ${ruler!.file}, which names this agent`;
    return markdown.includes(file) ? sources : [...sources, { ...common, file, scope, skipped }];
  }
  return sources;
}

/** `~/.claude.json` has no hooks, but an `env` that all settings override. */
function claudesOwnRecord({ claudeRecord: file, projectDir }: Discovery): Loaded[] {
  if (file === undefined) return [];
  const empty = refused({ file, format: 'claude', kind: 'settings', scope: 'user', projectDir });
  try {
    const variables = Object.entries(asFields(readRecord(file)?.env) ?? {});
    const env = Object.fromEntries(variables.map(([name, value]) => [name, String(value)]));
    return [{ ...empty, switches: { env } }];
  } catch (error) {
    addProblem(empty, `its "env" was not loaded, as ${errorMessage(error)}`);
    return [empty];
  }
}

function enabledHooks(own: Loaded, files: readonly Loaded[]): ConfiguredHook[] {
  if (own.hooks.length === 0) return [];
  const { hooks, culprits } = applySwitches(own, files);
  // Whoever switches off their own hooks knows it.
  for (const culprit of culprits) {
    if (culprit.switches.only || (culprit.scope === 'project' && own.scope === 'user'))
      addProblem(culprit, `it turns off hooks of ${own.file}`);
  }
  return hooks;
}
