import { usersShell } from '../environment/directory';
import type { EventRule, Format } from './format';
import { COMMON_EVENTS, permissionRequest, replacedInput, specific } from './shared';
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
  files: [
    ['user', 'hooks.json'],
    ['project', 'hooks.json'],
  ],
  projectVariables: [],
  grouped: true,
  wantsEventName: true,
  keys: ['async', 'commandWindows'],
  events,
  tools: ['Bash', 'apply_patch', 'Edit', 'Write'],
  otherNames: new Map([
    ['apply_patch', ['Edit', 'Write']],
    ['spawn_agent', ['Agent']],
  ]),
  switches: () => ({}),

  hook(entry, { event }) {
    const command = WINDOWS && entry.get('commandWindows')?.text();
    return {
      ...(command && { command }),
      shell: WINDOWS ? undefined : usersShell(),
      timeoutMs: 1000 * (entry.get('timeout')?.positive() ?? (event === 'SessionEnd' ? 1 : 600)),
      async: entry.get('async')?.flag(),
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
