import { join } from 'node:path';
import { escapeControl } from '../../output/escapes';
import type { EventRule, Format, Reply } from './format';
import { expandedEnv, lastOf, longerPrompt, merged } from './shared';
import { onThisSystem, POWERSHELL } from './shells';
import { WINDOWS } from '../../support/runtime';

const events: Record<string, EventRule> = {
  BeforeTool: { block: 'deny', subject: 'tool_name' },
  AfterTool: { block: 'output', subject: 'tool_name' },
  BeforeAgent: { block: 'deny' },
  AfterAgent: { block: 'again' },
  BeforeModel: { block: 'deny' },
  AfterModel: { block: 'deny' },
  BeforeToolSelection: { block: 'message' },
  SessionStart: { block: 'message', subject: 'source' },
  SessionEnd: { block: 'message', subject: 'reason' },
  PreCompress: { block: 'message', subject: 'trigger' },
  Notification: { block: 'message' },
};

export const gemini: Format = {
  title: 'Gemini CLI',
  folder: '.gemini',
  movedFolder: (env) => env.GEMINI_CLI_HOME && join(env.GEMINI_CLI_HOME, '.gemini'),
  managedFiles: (env) => [
    env.GEMINI_CLI_SYSTEM_SETTINGS_PATH ||
      join(
        onThisSystem(
          '/etc/gemini-cli',
          '/Library/Application Support/GeminiCli',
          'C:/ProgramData/gemini-cli',
        ),
        'settings.json',
      ),
  ],
  files: [
    ['user', 'settings.json'],
    ['project', 'settings.json'],
  ],
  liberties: () => ['a comment', 'a byte order mark', 'a repeated key'],
  projectVariables: ['GEMINI_PROJECT_DIR', 'CLAUDE_PROJECT_DIR'],
  grouped: true,
  keys: ['name', 'env', 'sequential'],
  notEvents: ['enabled', 'disabled', 'notifications'],
  events,
  textIsMessage: true,
  answersOnStderr: true,
  unquotes: true,
  rewritesAfterFailure: true,
  tools: 'glob grep_search list_directory read_file replace run_shell_command web_fetch write_file'.split(
    ' ',
  ),

  switches(settings) {
    const config = settings.get('hooksConfig');
    const redaction = settings.get('security')?.get('environmentVariableRedaction');
    return {
      enabled: config?.get('enabled')?.flag(),
      disabled: config?.get('disabled')?.texts(),
      redaction: redaction && {
        enabled: redaction.get('enabled')?.flag(),
        allowed: redaction.get('allowed')?.texts(),
        blocked: redaction.get('blocked')?.texts(),
      },
    };
  },

  hook(entry) {
    const timeout = entry.get('timeout');
    const timeoutMs = timeout?.positive() ?? 60_000;
    if (timeoutMs <= 120) timeout?.report(`is in milliseconds here, so this hook has ${timeoutMs} ms`);
    const shell = WINDOWS ? POWERSHELL : 'bash';
    return { name: entry.get('name')?.text(), timeoutMs, env: expandedEnv(entry), shell };
  },

  matcher(text, event) {
    return ['SessionStart', 'SessionEnd', 'PreCompress'].includes(event)
      ? { names: [text.trim()] }
      : { pattern: text.trim() };
  },

  variables({ session_id: id }, cwd) {
    return { GEMINI_CWD: cwd, ...(typeof id === 'string' && { GEMINI_SESSION_ID: id }) };
  },

  decode(reply) {
    const { hook, rule, exitCode, stdout, stderr, objects } = reply;
    // The agent itself blocks on every code above 1 that comes with words, though its manual names only 2.
    const blocks = (exitCode ?? 0) > 1 && objects.length === 0;
    const next = lastOf(reply, 'hookSpecificOutput', 'tailToolCallRequest');
    return {
      // The result of that call was to take the place of this one's.
      output: next
        ? "A hook asked for another tool's result in place of this one, which is withheld"
        : undefined,
      block: (blocks && (escapeControl(stdout).trim() || stderr.trim())) || undefined,
      stop: rule.block === 'message' ? false : undefined,
      changes: CHANGES.get(hook.event)?.(reply),
    };
  },
};

const CHANGES = new Map([
  ['BeforeTool', (reply: Reply) => merged(reply, 'tool_input')],
  ['BeforeModel', (reply: Reply) => merged(reply, 'llm_request')],
  ['BeforeAgent', longerPrompt],
]);
