// One moment of a host's work as each agent tells it to its hooks, and their answers back in the host's terms.
import { resolve } from 'node:path';
import { invalid } from '../../support/errors';
import { oneOf, record, text } from '../../support/validate';
import type { Fields } from '../answers/decisions';
import type { Dispatch, HookFormat, Moment, MomentContext, Tool } from '../config/types';
import { FORMAT_NAMES } from '../formats';
import { asFields } from '../formats/shared';

type Row = Readonly<Record<HookFormat, string | undefined>>;

const row = (claude: string, cursor: string, gemini: string, qwen = claude, codex = claude): Row => {
  return { claude, cursor, gemini, qwen, codex };
};

const EVENTS: Record<Moment['type'], Row> = {
  'session-start': row('SessionStart', 'sessionStart', 'SessionStart'),
  'session-end': row('SessionEnd', 'sessionEnd', 'SessionEnd'),
  'turn-end': row('Stop', 'stop', 'AfterAgent'),
  prompt: row('UserPromptSubmit', 'beforeSubmitPrompt', 'BeforeAgent'),
  'before-tool': row('PreToolUse', 'preToolUse', 'BeforeTool'),
  'after-tool': row('PostToolUse', 'postToolUse', 'AfterTool'),
};

/** For each kind of tool: its names, and what the agents call its fields. The first field is required. */
const TOOLS = {
  shell: {
    names: row('Bash', 'Shell', 'run_shell_command', 'run_shell_command'),
    fields: { command: 'command' },
  },
  read: {
    // Codex reads files through its shell.
    names: { ...row('Read', 'Read', 'read_file', 'read_file'), codex: undefined },
    fields: { path: 'file_path' },
  },
  write: {
    names: row('Write', 'Write', 'write_file', 'write_file', 'apply_patch'),
    fields: { path: 'file_path', content: 'content' },
  },
  edit: {
    names: row('Edit', 'Write', 'replace', 'edit', 'apply_patch'),
    fields: { path: 'file_path', oldText: 'old_string', newText: 'new_string' },
  },
};

export function callsFor(moment: Moment, common: MomentContext): Dispatch[] {
  oneOf('moment.type', record('moment', moment).type, Object.keys(EVENTS));
  const { sessionId, transcriptPath, ...call } = record('common', common);
  const cwd = resolve(text('cwd', call.cwd));
  const session = { session_id: text('sessionId', sessionId), transcript_path: transcriptPath ?? '', cwd };
  if (moment.type === 'prompt') text('moment.prompt', moment.prompt);
  if (moment.type === 'before-tool' || moment.type === 'after-tool') checkTool(moment.tool);
  const cursors = { conversation_id: sessionId, workspace_roots: [cwd] };
  return FORMAT_NAMES.flatMap((format) =>
    eventsOf(moment, format, cwd).map(([event, fields]) => {
      const input = { ...session, ...(format === 'cursor' && cursors), hook_event_name: event, ...fields };
      return { ...call, format, event, moment, input: { ...input, ...asFields(call.input) } };
    }),
  );
}

function checkTool(tool: Tool): void {
  oneOf('tool.kind', record('moment.tool', tool).kind, [...Object.keys(TOOLS), 'mcp', 'other']);
  if (tool.kind === 'shell') text('tool.command', tool.command);
  else if (tool.kind !== 'mcp' && tool.kind !== 'other') text('tool.path', tool.path);
  else {
    text('tool.name', tool.name);
    if (tool.kind === 'mcp') text('tool.server', tool.server);
    if (!asFields(tool.input)) throw invalid('tool.input', 'an object', tool.input);
  }
}

function eventsOf(moment: Moment, format: HookFormat, cwd: string): [string, Fields][] {
  const event = EVENTS[moment.type][format] ?? '';
  switch (moment.type) {
    case 'session-start':
      return [[event, { source: moment.source ?? 'startup' }]];
    case 'session-end':
      return [[event, { reason: moment.reason ?? 'other' }]];
    case 'prompt':
      return [[event, { prompt: moment.prompt }]];
    case 'turn-end': {
      const { continuations = 0, message = '' } = moment;
      if (format === 'cursor') return [[event, { status: 'completed', loop_count: continuations }]];
      const said = format === 'gemini' ? 'prompt_response' : 'last_assistant_message';
      return [[event, { stop_hook_active: continuations > 0, [said]: message }]];
    }
    case 'before-tool':
    case 'after-tool': {
      const { tool } = moment;
      const [name, input] = [nameOf(tool, format), inputOf(tool, format, cwd)];
      if (name === undefined) return [];
      const after = moment.type === 'after-tool' && responseOf(tool, moment.output, format);
      const general: [string, Fields] = [event, { tool_name: name, tool_input: input, ...after }];
      return format === 'cursor' ? [general, ...cursorsOwnEvent(moment, input)] : [general];
    }
  }
}

function nameOf(tool: Tool, format: HookFormat): string | undefined {
  if (tool.kind === 'other') return tool.name;
  if (tool.kind !== 'mcp') return TOOLS[tool.kind].names[format];
  if (format === 'cursor') return `MCP:${tool.name}`;
  return format === 'gemini' ? `mcp_${tool.server}_${tool.name}` : `mcp__${tool.server}__${tool.name}`;
}

function inputOf(tool: Tool, format: HookFormat, cwd: string): Fields {
  if (tool.kind === 'mcp' || tool.kind === 'other') return tool.input as Fields;
  const own: Fields = tool.kind === 'shell' ? tool : { ...tool, path: resolve(cwd, tool.path) };
  if (format === 'codex' && tool.kind !== 'shell') return { command: patchOf(own) };
  return Object.fromEntries(
    Object.entries(TOOLS[tool.kind].fields).map(([ours, theirs]) => [theirs, own[ours] ?? '']),
  );
}

function patchOf({ kind, path, content = '', oldText = '', newText = '' }: Fields): string {
  const marked = (mark: string, lines: unknown): string =>
    `${mark}${String(lines).replace(/\n$/, '').replaceAll('\n', `\n${mark}`)}\n`;
  const [verb, body] =
    kind === 'write'
      ? ['Add', marked('+', content)]
      : ['Update', `@@\n${marked('-', oldText)}${marked('+', newText)}`];
  return `*** Begin Patch\n*** ${verb} File: ${String(path)}\n${body}*** End Patch\n`;
}

/** Text is put where the format's hooks look for it. Anything else goes as it is. */
function responseOf(tool: Tool, output: unknown, format: HookFormat): Fields {
  if (format === 'cursor') return { tool_output: JSON.stringify(output ?? null) };
  if (typeof output !== 'string' || format === 'codex') return { tool_response: output };
  if (format !== 'claude') return { tool_response: { llmContent: output, returnDisplay: output } };
  if (tool.kind === 'shell') return { tool_response: { stdout: output, stderr: '', interrupted: false } };
  if (tool.kind !== 'read') return { tool_response: output };
  return { tool_response: { type: 'text', file: { filePath: tool.path, content: output } } };
}

/** Beside the event for any tool, Cursor has one for each kind. */
function cursorsOwnEvent(moment: Extract<Moment, { tool: Tool }>, input: Fields): [string, Fields][] {
  const { tool } = moment;
  const after = moment.type === 'after-tool';
  const output = after ? moment.output : undefined;
  const when = after ? 'after' : 'before';
  if (tool.kind === 'shell') return [[`${when}ShellExecution`, { ...input, ...(after && { output }) }]];
  if (tool.kind === 'mcp') {
    const result = after && { result_json: JSON.stringify(output ?? null) };
    return [[`${when}MCPExecution`, { tool_name: tool.name, tool_input: JSON.stringify(input), ...result }]];
  }
  if (tool.kind === 'read')
    return after ? [] : [['beforeReadFile', { ...input, content: tool.content ?? '' }]];
  if (tool.kind === 'other' || !after) return [];
  const { file_path, old_string = '', new_string = input.content } = input;
  return [['afterFileEdit', { file_path, edits: [{ old_string, new_string }] }]];
}

/** The tool's fields after a hook's rewrite. Undefined if they cannot be told from it. */
export function hostsInput(tool: Tool, format: HookFormat, rewritten: Fields): Fields | undefined {
  if (tool.kind === 'mcp' || tool.kind === 'other') return rewritten;
  if (format === 'codex' && tool.kind !== 'shell') return undefined;
  const fields = Object.entries(TOOLS[tool.kind].fields).map(
    ([ours, theirs]) => [ours, rewritten[theirs]] as const,
  );
  return fields.every(([, value]) => typeof value === 'string') ? Object.fromEntries(fields) : undefined;
}

/** Whoever gave text gets text back. */
export function hostsOutput(given: unknown, replaced: unknown): unknown {
  if (typeof given !== 'string' || typeof replaced === 'string') return replaced;
  const { stdout, stderr, file } = asFields(replaced) ?? {};
  const texts = [stdout, stderr, asFields(file)?.content].filter((each) => typeof each === 'string');
  return texts.length > 0 ? texts.filter(Boolean).join('\n') : JSON.stringify(replaced);
}
