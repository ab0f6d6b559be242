// @part hook-plugins
// Which plugins are on, and their hooks. Only trusted files have switches, so a plugin is as trusted as whoever
// turned it on. One that lies in the project is on by itself, so its files need trust.
import { mkdirSync } from '../../node-internals/fs';
import { join } from 'node:path';
import { errorMessage, unlessThrown } from '../../support/errors';
import { textAt, valueAt } from '../answers/decisions';
import { asFields } from '../formats/shared';
import type { Discovery } from './discover';
import type { Executors } from './entries';
import { addProblem, loadFile, refused, type Loaded, type Source, type Trust } from './file';
import { ClaudePlugins, claudePluginAt, findCodexPlugin, pluginsAmongSkills, type Found } from './plugins';
import { asAgentsSee } from './repository';
import { inPrecedence } from './switches';

type Format = 'claude' | 'codex';

interface Enabled {
  readonly found: Found;
  readonly scope: Source['scope'];
  readonly trust: Trust;
  /** Why its agent would not have turned it on. */
  readonly skipped?: string | undefined;
}

const AMONG_SKILLS = '@skills-dir';

export async function loadPlugins(
  format: Format,
  files: readonly Loaded[],
  discovery: Discovery,
  trust: Trust,
  executors: Executors,
): Promise<Loaded[]> {
  const { projectDir } = discovery;
  const rulers = inPrecedence(files, format);
  const loaded: Loaded[] = [];
  const inForce = rulers.filter(({ skipped }) => !skipped).map(({ switches }) => switches.pluginsEnabled);
  if (inForce.findLast((on) => on !== undefined) === false) return loaded;
  const plugins = enabledPlugins(format, rulers, discovery, trust, loaded);
  const names = new Set(plugins.map(({ found }) => found.id.split('@')[0]));
  const home = discovery.userFolders[format];
  for (const { found, scope, ...how } of plugins) {
    const { id, root, manifest } = found;
    const configs = rulers.map(({ switches, skipped }) => (skipped ? {} : (switches.pluginConfigs ?? {})));
    const options = Object.fromEntries(
      configs.flatMap((all) => Object.entries(asFields(valueAt(all, [id, 'options'])) ?? {})),
    );
    const data = home && join(home, 'plugins', 'data', id.replace(/[^\w-]/g, '-'));
    const needed = [manifest?.dependencies ?? []]
      .flat()
      .map((each) => textAt({ each }, [['each'], ['each', 'name']]) ?? '');
    const lacksOne = format === 'claude' && needed.some((name) => !names.has(name.split('@')[0]));
    const skipped =
      how.skipped ?? found.skipped ?? (lacksOne ? 'a plugin that it depends on is off' : undefined);
    const plugin = { id, root, data, options, parts: found.parts };
    const own: Loaded[] = [];
    for (const each of found.files) {
      const source = { format, scope, projectDir, plugin, skipped, ...each };
      own.push(await loadFile(source, how.trust, executors));
    }
    loaded.push(...own);
    const first = own.find(({ hooks }) => hooks.length > 0);
    if (!first) continue;
    // A hook that needs the folder reports its own failure.
    if (data) unlessThrown(() => mkdirSync(data, { recursive: true }));
    for (const [key, option] of Object.entries(asFields(manifest?.userConfig) ?? {})) {
      if (format === 'claude' && asFields(option)?.sensitive && !Object.hasOwn(options, key))
        addProblem(first, `its hooks lack the option ${key}, as Claude Code's stored secrets are not read`);
    }
  }
  return loaded;
}

/** A folder that cannot be loaded is added to `failed`. */
function enabledPlugins(
  format: Format,
  rulers: readonly Loaded[],
  { projectDir, userFolders, formats, plugins: named }: Discovery,
  trust: Trust,
  failed: Loaded[],
): Enabled[] {
  const choices = choicesOf(rulers);
  const home = userFolders[format];
  const enabled: Enabled[] = [];
  const catalog = home && new ClaudePlugins(join(home, 'plugins'), projectDir);
  for (const [id, ruler] of choices) {
    if (!ruler || id.endsWith(AMONG_SKILLS) || /@(?:builtin|inline)$/.test(id)) continue;
    try {
      if (!catalog) throw new Error('there is no home directory');
      const found = format === 'claude' ? catalog.find(id) : findCodexPlugin(id, join(home, 'plugins'));
      const skipped = ruler.skipped && `it skips ${ruler.file}, which turns the plugin on`;
      enabled.push({ found, scope: ruler.scope, trust: true, skipped });
    } catch (error) {
      addProblem(ruler, `the plugin ${id} was not loaded, as ${errorMessage(error)}`);
    }
  }
  if (format !== 'claude') return enabled;

  const add = (root: string, marketplace: string, scope: Source['scope']): void => {
    try {
      const found = claudePluginAt(root, marketplace);
      const isOn = choices.has(found.id) ? choices.get(found.id) : found.manifest?.defaultEnabled !== false;
      if (isOn || marketplace !== AMONG_SKILLS) enabled.push({ found, scope, trust });
    } catch (error) {
      failed.push(refused({ file: root, format, kind: 'manifest', scope, projectDir }, errorMessage(error)));
    }
  };
  if (formats.includes(format)) {
    const inProject = join(projectDir, '.claude');
    for (const root of home ? pluginsAmongSkills(home) : []) add(root, AMONG_SKILLS, 'user');
    for (const root of asAgentsSee(inProject) === asAgentsSee(home ?? '')
      ? []
      : pluginsAmongSkills(inProject))
      add(root, AMONG_SKILLS, 'project');
  }
  for (const root of named) add(root, '@inline', 'user');
  return enabled;
}

/** By a plugin's id, the file that turns it on, or undefined if it is turned off. */
function choicesOf(rulers: readonly Loaded[]): Map<string, Loaded | undefined> {
  const choices = new Map<string, Loaded | undefined>();
  for (const ruler of rulers) {
    for (const [id, on] of ruler.switches.plugins ?? []) {
      const earlier = choices.get(id);
      if (ruler.skipped && (!on || earlier)) continue;
      if (!on && earlier?.scope === 'user' && ruler.scope === 'project') {
        addProblem(ruler, `it turns off the user's plugin ${id}`);
      }
      choices.set(id, on ? ruler : undefined);
    }
  }
  return choices;
}
