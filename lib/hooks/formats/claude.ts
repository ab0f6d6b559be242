import { basename, join } from 'node:path';
import type { Json } from '../config/json';
import { parseRule } from '../matching/condition';
import { valueAt } from '../answers/decisions';
import type { ConfiguredHook } from '../config/types';
import * as schema from './claude-schema';
import type { Decoded, EventRule, FileKind, Format, Place, Reply, Switches } from './format';
import { faultOf, type Shape } from './shape';
import {
  asFields,
  grantsRequest,
  pluginVariables,
  COMMON_EVENTS,
  disableAllHooks,
  envOf,
  lastOf,
  permissionRequest,
  replacedInput,
  specific,
} from './shared';
import { gitBash, namedShell, onThisSystem, POWERSHELL } from './shells';
import { WINDOWS } from '../../support/runtime';

const events: Record<string, EventRule> = {
  ...COMMON_EVENTS,
  TeammateIdle: { block: 'again' },
  TaskCreated: { block: 'deny' },
  TaskCompleted: { block: 'again' },
  SessionStart: { block: 'message', subject: 'source', textIsContext: true, envFile: true },
  Setup: { block: 'message', subject: 'trigger', envFile: true },
  InstructionsLoaded: { block: 'message', subject: 'load_reason' },
  ConfigChange: { block: 'deny', subject: 'source' },
  CwdChanged: { block: 'message', envFile: true },
  DirectoryAdded: { block: 'message', subject: 'source' },
  FileChanged: {
    block: 'message',
    subject: ({ file_path: file }) => typeof file === 'string' && basename(file),
    envFile: true,
  },
  PreCompact: { block: 'deny', subject: 'trigger' },
  PreModelSwitch: { block: 'deny', subject: 'to_model' },
  PostModelSwitch: { block: 'message', subject: 'to_model', textIsContext: true },
  Elicitation: { block: 'deny', subject: 'mcp_server_name' },
  ElicitationResult: { block: 'deny', subject: 'mcp_server_name' },
  WorktreeCreate: { block: 'deny' },
  WorktreeRemove: { block: 'deny' },
};

/** The events whose default timeout is not 600 s. */
const SHORT_SECONDS = new Map([
  ['UserPromptSubmit', 30],
  ['PreModelSwitch', 30],
  ['PostModelSwitch', 30],
  ['MessageDisplay', 10],
  ['SessionEnd', 1.5],
]);

const FILES: Record<FileKind, Shape> = {
  settings: schema.settings,
  hooks: schema.hookFile,
  markdown: schema.hookFile,
  manifest: schema.manifest,
  marketplace: schema.marketplaceEntry,
};

export const claude: Format = {
  title: 'Claude Code',
  folder: '.claude',
  movedFolder: (env) => env.CLAUDE_CONFIG_DIR,
  managedFiles: () => [
    join(
      onThisSystem(
        '/etc/claude-code',
        '/Library/Application Support/ClaudeCode',
        'C:/Program Files/ClaudeCode',
      ),
      'managed-settings.json',
    ),
  ],
  files: [
    ['user', 'settings.json'],
    ['project', 'settings.json', 'settings.local.json'],
    ['repository', 'settings.local.json'],
  ],
  liberties: (kind) => (kind === 'settings' ? ['a byte order mark', 'a repeated key'] : ['a repeated key']),
  faultOfFile: (content, kind) => faultOf(FILES[kind], content),
  faultOfAnswer: (output, event) => faultOf(schema.answer(event), output),
  grants: (output, event) =>
    event === 'PreToolUse' || event === 'PreModelSwitch'
      ? specific(output, 'permissionDecision') === 'allow' || valueAt(output, ['decision']) === 'approve'
      : grantsRequest(output, event),
  permissions: (settings, root) =>
    (['deny', 'ask'] as const).flatMap((behavior) =>
      [valueAt(settings, ['permissions', behavior])]
        .flat()
        .flatMap((rule) => (typeof rule === 'string' ? { behavior, rule, root } : [])),
    ),
  projectVariables: ['CLAUDE_PROJECT_DIR'],
  grouped: true,
  keys: ['args', 'shell', 'async', 'asyncRewake', 'onFailure', 'if'],
  events,
  tools: 'Agent Bash Edit Glob Grep NotebookEdit Read Skill Task TodoWrite WebFetch WebSearch Write'.split(
    ' ',
  ),
  otherNames: new Map([['Agent', ['Task']]]),
  rewritesAfterFailure: true,
  switches,

  hook,
  variables: ({ session_id: id }) => ({
    CLAUDECODE: '1',
    CLAUDE_CODE_ENTRYPOINT: process.env.CLAUDE_CODE_ENTRYPOINT ?? 'cli',
    CLAUDE_PID: String(process.pid),
    COREPACK_ENABLE_AUTO_PIN: '0',
    NoDefaultCurrentDirectoryInExePath: '1',
    ...(typeof id === 'string' && { CLAUDE_CODE_SESSION_ID: id }),
  }),

  matcher(text, event) {
    const list = event === 'FileChanged' || event === 'StopFailure' ? /^[\w|]+$/ : /^[\w ,|-]+$/;
    return list.test(text) ? { names: text.split(/[|,]/).map((name) => name.trim()) } : { pattern: text };
  },

  decode,
};

const OPTION = /\$\{user_config\.([^}]*)\}/g;
/** Unless an inner shell gets the text, and expands it. */
const QUOTED_FOLDER = /(?<!-\w*c\s+)'\$\{?CLAUDE_PLUGIN_(?:ROOT|DATA)/;

function hook(entry: Json, { event, rule, projectDir, plugin }: Place): Partial<ConfiguredHook> | undefined {
  const command = entry.get('command');
  const line = command?.text() ?? '';
  const args = entry.get('args')?.texts();
  const options = new Map(Object.entries(plugin?.options ?? {}).map(([key, value]) => [key, String(value)]));
  for (const [, key = ''] of plugin ? [line, ...(args ?? [])].join(' ').matchAll(OPTION) : []) {
    if (!args)
      return command?.report('is not run: ${user_config.…} is refused in a shell line, so use "args"');
    if (!options.has(key)) return command?.report(`is not run: the option ${key.slice(0, 60)} is not set`);
  }
  const env = plugin && pluginVariables(plugin, 'CLAUDE_PLUGIN_');
  const folders: Record<string, string> = { CLAUDE_PROJECT_DIR: projectDir, ...env };
  const placed = (word: string): string =>
    word.replace(
      /\$\{(?:(CLAUDE_\w+)|user_config\.([^}]*))\}/g,
      (whole, name?: string, key = '') => (name ? folders[name] : options.get(String(key))) ?? whole,
    );
  for (const [key, value] of options)
    env![`CLAUDE_PLUGIN_OPTION_${key.replace(/\W/g, '_').toUpperCase()}`] = value;
  if (!plugin && line.includes('${CLAUDE_PLUGIN_ROOT}')) {
    command?.report("needs CLAUDE_PLUGIN_ROOT, which only a plugin's hooks get");
  }
  const restricted = plugin && !args && QUOTED_FOLDER.test(line.replace(/\s+/g, ' '));
  if (restricted)
    command?.report('cannot allow or rewrite: Claude Code expands no folder between single quotes');
  const rewake = entry.get('asyncRewake')?.flag();
  const inBackground = entry.get('async')?.flag() || rewake;
  // Any failure of a worktree hook is its operation's failure.
  const closed =
    entry.get('onFailure')?.oneOf(['block', 'continue']) === 'block' || event.startsWith('Worktree');
  return {
    ...(args
      ? { command: placed(line), args: args.map(placed) }
      : { shell: namedShell(entry) ?? (WINDOWS ? (gitBash() ?? POWERSHELL) : undefined) }),
    timeoutMs: 1000 * (entry.get('timeout')?.positive() ?? SHORT_SECONDS.get(event) ?? 600),
    async: inBackground,
    failClosed: (closed && !inBackground) || undefined,
    if: conditionOf(entry.get('if'), rule),
    restricted: restricted || undefined,
    rewake,
    env,
  };
}

function switches(settings: Json, scope: Place['scope']): Switches {
  const managedOnly = settings.get('allowManagedHooksOnly');
  const pluginsOnly = settings.get('strictPluginOnlyCustomization');
  let only: Switches['only'];
  if (scope !== 'explicit') {
    for (const each of [managedOnly, pluginsOnly])
      each?.report('is ignored: it counts only in managed settings');
  } else if (managedOnly?.flag()) only = 'managed';
  else if ([pluginsOnly?.value].flat().some((each) => each === true || each === 'hooks')) only = 'plugins';
  for (const key of ['allowedHttpHookUrls', 'httpHookAllowedEnvVars']) {
    settings.get(key)?.report("is not applied: that is up to the host's executor of http hooks");
  }
  const plugins = settings.get('enabledPlugins')?.members();
  return {
    ...disableAllHooks(settings),
    only,
    env: envOf(settings),
    agent: settings.get('agent')?.text(),
    pluginConfigs: scope === 'project' ? undefined : asFields(settings.get('pluginConfigs')?.value),
    plugins: plugins && new Map(plugins.map(({ key, value }) => [key, value !== false && value !== null])),
  };
}

function conditionOf(given: Json | undefined, { subject }: EventRule): string | undefined {
  const text = given?.text();
  if (!given || !text) return undefined;
  const tool = parseRule(text)?.tool;
  const meant = claude.tools.find((name) => name !== tool && name.toLowerCase() === tool?.toLowerCase());
  if (subject !== 'tool_name') given.report('is only for tool events, so this hook never runs');
  else if (tool === undefined || /\)\s*(?:\|\|?|,)\s*\w+\(/.test(text)) {
    given.report('must be one rule, such as Bash(git *), or this hook never runs');
  } else if (/\*|^mcp__(?!.*__)/.test(tool)) given.report("never matches: it needs a tool's whole name");
  else if (meant) given.report(`never matches: the tool is spelt ${meant}`);
  return text;
}

function decode(reply: Reply): Decoded {
  const { hook, output, payload } = reply;
  const said = (key: string): unknown => lastOf(reply, 'hookSpecificOutput', key);
  switch (hook.event) {
    case 'PermissionRequest':
      return permissionRequest(reply);
    case 'PreToolUse':
      return { changes: replacedInput(specific(output, 'updatedInput')) };
    case 'PostToolUse': {
      const isMcp = String(payload.tool_name).startsWith('mcp__');
      return { output: said('updatedToolOutput') ?? (isMcp ? said('updatedMCPToolOutput') : undefined) };
    }
    case 'Stop':
    case 'SubagentStop':
      // The model can only be told by going on.
      return { block: said('additionalContext') || undefined };
    case 'Elicitation':
    case 'ElicitationResult':
      return { block: said('action') === 'decline' || said('action') === 'cancel' ? '' : undefined };
    default:
      return {};
  }
}
