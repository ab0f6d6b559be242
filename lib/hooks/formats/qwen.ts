import { join } from 'node:path';
import type { EventRule, Format } from './format';
import {
  COMMON_EVENTS,
  disableAllHooks,
  expandedEnv,
  longerPrompt,
  merged,
  permissionRequest,
  replacedInput,
  specific,
} from './shared';
import { namedShell, onThisSystem } from './shells';
import { WINDOWS } from '../../support/runtime';

const events: Record<string, EventRule> = {
  ...COMMON_EVENTS,
  TodoCreated: { block: 'deny' },
  TodoCompleted: { block: 'deny' },
  SessionStart: { block: 'message', subject: 'source', textIsContext: true },
  SessionDelete: { block: 'message' },
  InstructionsLoaded: { block: 'message', subject: 'file_path' },
  PreCompact: { block: 'message', subject: 'trigger' },
};

/** A tool's other names, where its id is not just the name in snake case. */
const IRREGULAR = Object.entries({
  run_shell_command: ['Bash', 'Shell'],
  write_file: ['Write'],
  read_file: ['Read'],
  grep_search: ['Grep', 'SearchFiles', 'search_file_content'],
  glob: ['FindFiles'],
  list_directory: ['ListFiles', 'ReadFolder'],
  todo_write: ['TodoList'],
  agent: ['Task', 'task'],
  edit: ['replace'],
  get_goal: ['Goal'],
});

export const qwen: Format = {
  title: 'Qwen Code',
  folder: '.qwen',
  movedFolder: (env) => env.QWEN_HOME,
  managedFiles: (env) => [
    env.QWEN_CODE_SYSTEM_SETTINGS_PATH ||
      join(
        onThisSystem('/etc/qwen-code', '/Library/Application Support/QwenCode', 'C:/ProgramData/qwen-code'),
        'settings.json',
      ),
  ],
  files: [
    ['project', 'settings.json'],
    ['user', 'settings.json'],
  ],
  liberties: () => ['a comment', 'a byte order mark', 'a repeated key'],
  projectVariables: ['QWEN_PROJECT_DIR', 'GEMINI_PROJECT_DIR', 'CLAUDE_PROJECT_DIR'],
  grouped: true,
  keys: ['name', 'env', 'shell', 'async', 'sequential'],
  notEvents: ['enabled', 'disabled', 'notifications'],
  events,
  textIsMessage: true,
  answersOnStderr: true,
  unquotes: true,
  tools: IRREGULAR.flatMap(([id, names]) => [id, ...names]),

  switches(settings) {
    settings
      .get('security')
      ?.get('allowedHttpHookUrls')
      ?.report("is not applied: that is up to the host's executor of http hooks");
    // Its settings only fill in what the environment lacks.
    const env = Object.entries(expandedEnv(settings)).filter(([name]) => process.env[name] === undefined);
    return { ...disableAllHooks(settings), env: env.length > 0 ? Object.fromEntries(env) : undefined };
  },

  hook(entry) {
    const timeout = entry.get('timeout')?.positive() ?? 60;
    return {
      name: entry.get('name')?.text(),
      // Timeouts were once in milliseconds, and Qwen still reads large ones so.
      timeoutMs: timeout >= 1000 ? timeout : timeout * 1000,
      env: expandedEnv(entry),
      shell: namedShell(entry) ?? (WINDOWS ? undefined : 'bash'),
      async: entry.get('async')?.flag(),
    };
  },

  matcher(text, event) {
    const entries = /^\s*[(^]/.test(text) ? [text.trim()] : listEntries(text);
    if (entries.includes('*') || entries.includes('.*')) return undefined;
    const ids = events[event]?.subject === 'tool_name' ? entries.map(toolId) : [];
    return { names: [...entries, ...ids], ...(entries.length > 0 && { pattern: entries.join('|') }) };
  },

  variables: ({ session_id: id }) => ({ ...(typeof id === 'string' && { QWEN_CODE_SESSION_ID: id }) }),

  decode(reply) {
    const { hook, rule, output } = reply;
    if (hook.event === 'PermissionRequest') return permissionRequest(reply);
    if (hook.event.startsWith('UserPrompt')) return { changes: longerPrompt(reply) };
    if (hook.event !== 'PreToolUse') return { stop: rule.block === 'message' ? false : undefined };
    return { changes: replacedInput(specific(output, 'updatedInput')) ?? merged(reply, 'tool_input') };
  },
};

/** Splits at each `|` that is outside groups and classes. An entry loses the spaces around it, unless escaped. */
function listEntries(text: string): string[] {
  const entries: string[][] = [[]];
  let depth = 0;
  for (const [token] of text.matchAll(/\\.|\[(?:\\.|[^\\\]])*\]?|./gs)) {
    if (token === '(' || token === ')') depth += token === '(' ? 1 : -1;
    if (token === '|' && depth === 0) entries.push([]);
    else entries.at(-1)?.push(token);
  }
  const shows = (token: string): boolean => token.trim() !== '';
  const trimmed = entries.map((tokens) => tokens.slice(0, tokens.findLastIndex(shows) + 1).join(''));
  return trimmed.map((entry) => entry.trimStart()).filter(Boolean);
}

function toolId(name: string): string {
  const bare = name.replace(/(?<=.)Tool$/, '');
  const irregular = IRREGULAR.find(([, names]) => names.includes(bare));
  return irregular?.[0] ?? bare.replace(/(?<=[a-z])(?=[A-Z])/g, '_').toLowerCase();
}
