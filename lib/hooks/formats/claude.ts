import { basename, join } from 'node:path';
import type { Json } from '../config/json';
import { parseRule } from '../matching/condition';
import type { Decoded, EventRule, Format, Place, Reply, Switches } from './format';
import {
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

export const claude: Format = {
  title: 'Claude Code',
  folder: '.claude',
  movedFolder: (env) => env.CLAUDE_CONFIG_DIR,
  managedFile: () =>
    join(
      onThisSystem(
        '/etc/claude-code',
        '/Library/Application Support/ClaudeCode',
        'C:/Program Files/ClaudeCode',
      ),
      'managed-settings.json',
    ),
  files: [
    ['user', 'settings.json'],
    ['project', 'settings.json'],
    ['project', 'settings.local.json'],
  ],
  projectVariables: ['CLAUDE_PROJECT_DIR'],
  grouped: true,
  wantsEventName: true,
  keys: ['args', 'shell', 'async', 'asyncRewake', 'onFailure', 'if'],
  events,
  tools: 'Agent Bash Edit Glob Grep NotebookEdit Read Skill Task TodoWrite WebFetch WebSearch Write'.split(
    ' ',
  ),
  otherNames: new Map([['Agent', ['Task']]]),
  rewritesAfterFailure: true,
  switches,

  hook(entry, { event, rule, projectDir, plugin }) {
    const env = plugin && {
      CLAUDE_PLUGIN_ROOT: plugin.root,
      ...(plugin.data && { CLAUDE_PLUGIN_DATA: plugin.data }),
    };
    const folders: Record<string, string> = { CLAUDE_PROJECT_DIR: projectDir, ...env };
    const placed = (word: string): string =>
      word.replace(/\$\{(CLAUDE_\w+)\}/g, (whole, name: string) => folders[name] ?? whole);
    const command = entry.get('command');
    if (!plugin && command?.text()?.includes('${CLAUDE_PLUGIN_ROOT}')) {
      command.report("needs CLAUDE_PLUGIN_ROOT, which only a plugin's hooks get");
    }
    const args = entry.get('args')?.texts()?.map(placed);
    const rewake = entry.get('asyncRewake')?.flag();
    const inBackground = entry.get('async')?.flag() || rewake;
    // Any failure of a worktree hook is its operation's failure.
    const closed =
      entry.get('onFailure')?.oneOf(['block', 'continue']) === 'block' || event.startsWith('Worktree');
    return {
      ...(args
        ? { command: placed(command?.text() ?? ''), args }
        : { shell: namedShell(entry) ?? (WINDOWS ? (gitBash() ?? POWERSHELL) : undefined) }),
      timeoutMs: 1000 * (entry.get('timeout')?.positive() ?? SHORT_SECONDS.get(event) ?? 600),
      async: inBackground,
      failClosed: (closed && !inBackground) || undefined,
      if: conditionOf(entry.get('if'), rule),
      rewake,
      env,
    };
  },

  matcher(text, event) {
    const list = event === 'FileChanged' || event === 'StopFailure' ? /^[\w|]+$/ : /^[\w ,|-]+$/;
    return list.test(text) ? { names: text.split(/[|,]/).map((name) => name.trim()) } : { pattern: text };
  },

  decode,
};

function switches(settings: Json, scope: Place['scope']): Switches {
  const managedOnly = settings.get('allowManagedHooksOnly');
  const pluginsOnly = settings.get('strictPluginOnlyCustomization');
  let only: Switches['only'];
  if (scope !== 'explicit') {
    for (const each of [managedOnly, pluginsOnly])
      each?.report('is ignored: it counts only in managed settings');
  } else if (managedOnly?.flag()) only = 'managed';
  else if ([pluginsOnly?.plain].flat().some((each) => each === true || each === 'hooks')) only = 'plugins';
  for (const key of ['allowedHttpHookUrls', 'httpHookAllowedEnvVars']) {
    settings.get(key)?.report("is not applied: that is up to the host's executor of http hooks");
  }
  const plugins = settings.get('enabledPlugins')?.members();
  return {
    ...disableAllHooks(settings),
    only,
    env: envOf(settings),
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
