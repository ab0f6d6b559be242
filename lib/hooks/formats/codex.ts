import { join } from 'node:path';
import type { Json } from '../config/json';
import * as schema from './codex-schema';
import { faultOf } from './shape';
import { usersShell } from '../environment/directory';
import type { EventRule, Format } from './format';
import {
  COMMON_EVENTS,
  grantsRequest,
  permissionRequest,
  pluginVariables,
  replacedInput,
  specific,
} from './shared';
import { WINDOWS } from '../../support/runtime';

const SHARED = [
  'PreToolUse',
  'PermissionRequest',
  'UserPromptSubmit',
  'Stop',
  'SubagentStop',
  'SessionEnd',
  'PostCompact',
];

const events: Record<string, EventRule> = {
  ...Object.fromEntries(Object.entries(COMMON_EVENTS).filter(([event]) => SHARED.includes(event))),
  PostToolUse: { block: 'output', subject: 'tool_name' },
  SessionStart: { block: 'message', subject: 'source', textIsContext: true },
  SubagentStart: { block: 'message', subject: 'agent_type', textIsContext: true },
  PreCompact: { block: 'message', subject: 'trigger' },
  Interrupt: { block: 'message' },
};

export const codex: Format = {
  title: 'Codex',
  folder: '.codex',
  movedFolder: (env) => env.CODEX_HOME,
  managedFiles: ({ ProgramData = 'C:/ProgramData' }) =>
    ['hooks.json', 'config.toml', 'managed_config.toml', 'requirements.toml'].map((name) =>
      join(WINDOWS ? join(ProgramData, 'OpenAI', 'Codex') : '/etc/codex', name),
    ),
  files: [
    ['user', 'hooks.json', 'config.toml'],
    ['ancestors', 'hooks.json', 'config.toml'],
  ],
  liberties: () => [],
  faultOfFile: (content, kind) =>
    kind === 'manifest' ? undefined : faultOf(schema.file(Object.keys(events), kind === 'hooks'), content),
  faultOfAnswer: (output, event, stdout) =>
    stdout.startsWith('\ufeff') ? 'it has a byte order mark' : faultOf(schema.answer(event), output),
  // Before a tool, an allow only makes a rewrite count.
  grants: grantsRequest,
  projectVariables: [],
  grouped: true,
  notEvents: ['state', 'managed_dir', 'windows_managed_dir'],
  keys: ['async', 'commandWindows', 'command_windows'],
  events,
  tools: ['Bash', 'apply_patch', 'Edit', 'Write'],
  otherNames: new Map([
    ['apply_patch', ['Edit', 'Write']],
    ['spawn_agent', ['Agent']],
  ]),

  switches(settings, scope) {
    const features = settings.get('features');
    const plugins = settings.get('plugins')?.members();
    const isOn = (table: Json): boolean => table.get('enabled')?.flag() !== false;
    const state = scope === 'project' ? undefined : settings.get('hooks')?.get('state')?.members();
    return {
      enabled: (features?.get('hooks') ?? features?.get('codex_hooks'))?.flag(),
      pluginsEnabled: features?.get('plugins')?.flag(),
      disabled: state?.filter((table) => !isOn(table)).map(({ key }) => key),
      only: scope === 'explicit' && settings.get('allow_managed_hooks_only')?.flag() ? 'managed' : undefined,
      plugins: plugins && new Map(plugins.map((table) => [table.key, isOn(table)])),
    };
  },

  hook(entry, { event, plugin }) {
    const command = WINDOWS && (entry.get('commandWindows') ?? entry.get('command_windows'))?.text();
    return {
      ...(command && { command }),
      shell: WINDOWS ? undefined : usersShell(),
      timeoutMs: 1000 * (entry.get('timeout')?.positive() ?? (event === 'SessionEnd' ? 1 : 600)),
      async: entry.get('async')?.flag(),
      env: plugin && pluginVariables(plugin, 'PLUGIN_', 'CLAUDE_PLUGIN_'),
    };
  },

  matcher(text) {
    if (/^[\w|]+$/.test(text)) return { names: text.split('|') };
    // Its patterns are Rust's.
    if (/\(\?<?[=!]/.test(text)) throw new Error('Codex has no lookahead or lookbehind');
    return text.startsWith('(?i)') ? { pattern: text.slice(4), flags: 'i' } : { pattern: text };
  },

  decode(reply) {
    const { hook, output } = reply;
    if (hook.event === 'PermissionRequest') return permissionRequest(reply);
    const rewrites = hook.event === 'PreToolUse' && specific(output, 'permissionDecision') === 'allow';
    const input = rewrites ? (specific(output, 'updatedInput') ?? undefined) : undefined;
    if (input === undefined) return {};
    const changes = replacedInput(input);
    return changes ? { changes } : { block: "A hook's updatedInput is no object" };
  },
};
