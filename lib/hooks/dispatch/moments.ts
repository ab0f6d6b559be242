// Turns one moment of a host's work into the payload that each agent would send.
import { resolve } from 'node:path';
import { oneOf, record, text } from '../../support/validate';
import type { Fields } from '../answers/decisions';
import type { Dispatch, HookFormat, Moment, MomentContext, Tool } from '../config/types';
import { asAgentsSee } from '../config/repository';
import { FORMAT_NAMES } from '../formats';
import { asFields } from '../formats/shared';
import { responseOf, textOf } from './responses';
import { checkTool, inputOf, nameOf, row, type Row } from './tools';

type ToolMoment = Extract<Moment, { tool: Tool }>;
type Event = [name: string, fields: Fields];

const EVENTS: Record<Moment['type'], Row> = {
  'session-start': row('SessionStart', 'sessionStart', 'SessionStart'),
  'session-end': row('SessionEnd', 'sessionEnd', 'SessionEnd'),
  'turn-end': row('Stop', 'stop', 'AfterAgent'),
  prompt: row('UserPromptSubmit', 'beforeSubmitPrompt', 'BeforeAgent'),
  'before-tool': row('PreToolUse', 'preToolUse', 'BeforeTool'),
  permission: row('PermissionRequest', '', ''),
  'after-tool': row('PostToolUse', 'postToolUse', 'AfterTool'),
};

/** By the host's object for a tool call, so that the moments of one call have one id. */
const toolUseIds = new WeakMap<Tool, string>();
/** By session, oldest first. A prompt starts the next turn. */
const turnIds = new Map<string, string>();
const MOST_SESSIONS = 1000;

export function callsFor(moment: Moment, common: MomentContext): Dispatch[] {
  oneOf('moment.type', record('moment', moment).type, Object.keys(EVENTS));
  const { sessionId, transcriptPath, ...call } = record('common', common);
  const cwd = resolve(text('cwd', call.cwd));
  const session = {
    session_id: text('sessionId', sessionId),
    transcript_path: transcriptPath ?? '',
    cwd: asAgentsSee(cwd),
  };
  if (moment.type === 'prompt') text('moment.prompt', moment.prompt);
  if (moment.type === 'after-tool' && moment.error !== undefined) text('moment.error', moment.error);
  if (moment.type === 'before-tool' || moment.type === 'permission' || moment.type === 'after-tool') {
    checkTool(moment.tool);
    if (moment.type === 'before-tool' || !toolUseIds.has(moment.tool)) toolUseIds.set(moment.tool, newId());
  }
  const turn = turnOf(moment, sessionId);
  return FORMAT_NAMES.flatMap((format) =>
    eventsOf(moment, format, cwd).map(([event, fields]) => {
      const input = {
        ...session,
        ...contextOf(moment, format, session, turn),
        hook_event_name: event,
        ...fields,
      };
      return { ...call, format, event, moment, input: { ...input, ...asFields(call.input) } };
    }),
  );
}

/** In a UUID's form. It need not be secret, and loading `crypto` would take longer than a hook. */
function newId(): string {
  return 'xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx'.replace(/x/g, () =>
    Math.floor(Math.random() * 16).toString(16),
  );
}

function turnOf({ type }: Moment, sessionId: string): string {
  const id = (type !== 'prompt' && turnIds.get(sessionId)) || newId();
  turnIds.delete(sessionId);
  if (turnIds.set(sessionId, id).size > MOST_SESSIONS) turnIds.delete(turnIds.keys().next().value!);
  return id;
}

/** What the agent says of its session in each payload. Only the host knows the model, so that is empty. */
function contextOf({ type }: Moment, format: HookFormat, session: Fields, turn: string): Fields {
  const [starts, ends] = [type === 'session-start', type === 'session-end'];
  const mode = { permission_mode: 'default' };
  const timestamp = new Date().toISOString();
  switch (format) {
    case 'claude': {
      const model =
        type === 'before-tool' || type === 'permission' || type === 'after-tool' || type === 'turn-end';
      return starts ? {} : { prompt_id: turn, ...(!ends && mode), ...(model && { model: '' }) };
    }
    case 'codex':
      return ends ? {} : { ...(!starts && { turn_id: turn }), model: '', ...mode };
    case 'cursor':
      return {
        conversation_id: session.session_id,
        generation_id: turn,
        model: '',
        workspace_roots: [session.cwd],
      };
    case 'gemini':
      return { timestamp };
    case 'qwen':
      return { timestamp, ...mode, ...(starts ? { model: '' } : { prompt_id: turn }) };
  }
}

function eventsOf(moment: Moment, format: HookFormat, cwd: string): Event[] {
  const event = EVENTS[moment.type][format];
  if (!event) return [];
  switch (moment.type) {
    case 'session-start':
      return [[event, { source: moment.source ?? 'startup' }]];
    case 'session-end':
      return [[event, { reason: moment.reason ?? (format === 'gemini' ? 'exit' : 'other') }]];
    case 'prompt':
      return [
        [event, { prompt: moment.prompt, ...(format === 'qwen' && { submitted_prompt: moment.prompt }) }],
      ];
    case 'turn-end': {
      const { continuations = 0, message = '' } = moment;
      if (format === 'cursor') return [[event, { status: 'completed', loop_count: continuations }]];
      const active = { stop_hook_active: continuations > 0 };
      if (format === 'gemini') return [[event, { ...active, prompt: '', prompt_response: message }]];
      const crons = format === 'claude' ? 'session_crons' : 'crons';
      const pending = format !== 'codex' && { background_tasks: [], [crons]: [] };
      return [[event, { ...active, last_assistant_message: message, ...pending }]];
    }
    case 'before-tool':
    case 'permission':
    case 'after-tool':
      return toolEvents(moment, format, event, cwd);
  }
}

function toolEvents(moment: ToolMoment, format: HookFormat, event: string, cwd: string): Event[] {
  const { tool } = moment;
  const [name, input] = [nameOf(tool, format), inputOf(tool, format, cwd)];
  if (name === undefined) return [];
  const id = toolUseIds.get(tool);
  const fields: Fields = { tool_name: name, tool_input: input };
  if (moment.type !== 'permission' && format !== 'gemini') fields.tool_use_id = id;
  if (moment.type !== 'permission' && format === 'qwen') fields.tool_call_id = id;
  if (moment.type === 'permission' && format === 'claude') fields.permission_suggestions = [];
  if (name === 'apply_patch' && format === 'codex') fields.tool_target_is_remote = false;
  if (tool.kind === 'mcp' && format === 'claude') fields.mcp_server = { name: tool.server };
  if (tool.kind === 'mcp' && format === 'gemini')
    fields.mcp_context = { server_name: tool.server, tool_name: tool.name };
  const own = format === 'cursor' ? cursorsOwnEvent(moment, input) : [];
  const patch = format === 'codex' && tool.kind === 'shell' ? patchIn(tool.command) : undefined;
  if (patch !== undefined && moment.type !== 'permission') {
    const response = moment.type === 'after-tool' && { tool_response: textOf(moment.output) ?? '' };
    own.push([event, { ...fields, tool_name: 'apply_patch', tool_input: { command: patch }, ...response }]);
  }
  if (moment.type !== 'after-tool') return [[event, fields], ...own];

  const { output, error } = moment;
  if (error !== undefined && format !== 'gemini' && format !== 'codex') {
    const printed = (tool.kind === 'shell' && textOf(output)?.trim()) || '';
    const told = error.includes(printed) ? error : `${error}\n${printed}`;
    const failure = format === 'cursor' ? { error_message: told, failure_type: 'error' } : { error: told };
    return [[`${event}Failure`, { ...fields, ...failure, is_interrupt: false }], ...own];
  }
  if (format === 'cursor')
    return [[event, { ...fields, tool_output: JSON.stringify(output ?? null) }], ...own];
  // To Gemini and Codex, a command that exits with an error has run. Codex tells of no other failure.
  const failed = error !== undefined && tool.kind !== 'shell';
  if (failed && format === 'codex') return [];
  const response = responseOf(tool, input, output ?? error, format);
  const tool_response = failed ? { ...asFields(response), error: { message: error } } : response;
  return [[event, { ...fields, tool_response }], ...own];
}

/** Codex also shows its guards of edits a patch that a command gives to `apply_patch`. A wrong guess runs them in vain. */
function patchIn(command: string): string | undefined {
  const start = /\bapply_?patch\b/.test(command) ? command.indexOf('*** Begin Patch') : -1;
  const end = command.lastIndexOf('*** End Patch');
  return start >= 0 && end > start ? `${command.slice(start, end)}*** End Patch` : undefined;
}

/** Beside the event for any tool, Cursor has one for each kind. */
function cursorsOwnEvent(moment: ToolMoment, input: Fields): Event[] {
  const { tool } = moment;
  const after = moment.type === 'after-tool';
  const output = after ? moment.output : undefined;
  const when = after ? 'after' : 'before';
  if (tool.kind === 'shell') {
    return [[`${when}ShellExecution`, { ...input, ...(after && { output: textOf(output) ?? output }) }]];
  }
  if (after && moment.error !== undefined) return [];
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
