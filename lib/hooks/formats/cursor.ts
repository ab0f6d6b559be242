import { workingDirectoryFor } from '../environment/directory';
import { valueAt } from '../answers/decisions';
import type { EventRule, Format, Reply } from './format';
import { all, among, boolean, faultOf, object, string } from './shape';
import { lastOf, replacedInput } from './shared';

const mcpTool: EventRule['subject'] = ({ tool_name: name }) => typeof name === 'string' && `MCP:${name}`;

const events: Record<string, EventRule> = {
  preToolUse: { block: 'deny', subject: 'tool_name' },
  postToolUse: { block: 'message', subject: 'tool_name' },
  postToolUseFailure: { block: 'message', subject: 'tool_name' },
  beforeShellExecution: { block: 'deny', subject: 'command' },
  afterShellExecution: { block: 'message', subject: 'command' },
  beforeMCPExecution: { block: 'deny', subject: mcpTool },
  afterMCPExecution: { block: 'message', subject: mcpTool },
  beforeReadFile: { block: 'deny', subject: () => 'Read' },
  afterFileEdit: { block: 'message', subject: () => 'Write' },
  beforeTabFileRead: { block: 'deny', subject: () => 'TabRead' },
  afterTabFileEdit: { block: 'message', subject: () => 'TabWrite' },
  beforeSubmitPrompt: { block: 'deny', subject: () => 'UserPromptSubmit' },
  afterAgentResponse: { block: 'message', subject: () => 'AgentResponse' },
  afterAgentThought: { block: 'message', subject: () => 'AgentThought' },
  subagentStart: { block: 'deny', subject: 'subagent_type' },
  subagentStop: { block: 'again', subject: 'subagent_type' },
  stop: { block: 'again', subject: () => 'Stop' },
  sessionStart: { block: 'message' },
  sessionEnd: { block: 'message' },
  preCompact: { block: 'message' },
  workspaceOpen: { block: 'message' },
};

const ANSWER = object({
  permission: among('allow', 'deny', 'ask'),
  continue: boolean,
  ...all(string, 'user_message agent_message userMessage agentMessage'),
  updated_input: object(),
});

export const cursor: Format = {
  title: 'Cursor',
  folder: '.cursor',
  files: [
    ['project', 'hooks.json'],
    ['user', 'hooks.json'],
  ],
  // Cursor cannot be run offline, so what its manual does not show is taken to be refused.
  liberties: () => [],
  faultOfAnswer: (output) => faultOf(ANSWER, output),
  grants: (output, event) => event !== 'beforeSubmitPrompt' && valueAt(output, ['permission']) === 'allow',
  projectVariables: ['CURSOR_PROJECT_DIR', 'CLAUDE_PROJECT_DIR'],
  grouped: false,
  keys: ['failClosed', 'loop_limit'],
  events,
  tools: ['Delete', 'Grep', 'Read', 'Shell', 'Task', 'Write'],

  switches(settings) {
    const version = settings.get('version');
    if (!version || version.value === 1 || version.value === '1') return {};
    version.report('must be 1, so no hook of this file was loaded');
    return { unreadable: true };
  },

  hook(entry, { rule, scope, file, projectDir }) {
    const limit = entry.get('loop_limit', { orNull: true });
    const limited = rule.block === 'again' && limit?.value !== null;
    return {
      cwd: workingDirectoryFor({ kind: scope, file }, projectDir),
      timeoutMs: 1000 * (entry.get('timeout')?.positive() ?? 60),
      failClosed: entry.get('failClosed')?.flag(),
      loopLimit: limited ? (limit?.positive() ?? 5) : undefined,
    };
  },

  matcher: (pattern) => ({ pattern }),

  decode(reply) {
    const { hook, rule, output, objects } = reply;
    const every = (...keys: string[]): unknown[] =>
      objects.flatMap((each) => keys.map((key) => valueAt(each, [key])));
    const messages = every('user_message', 'userMessage');
    const context = every('agent_message', 'agentMessage', 'additional_context');
    const said = { messages, context };
    if (hook.event === 'sessionStart') return { ...said, stop: false, env: valueAt(output, ['env']) };
    if (rule.block === 'again') return { ...said, block: every('followup_message').findLast(Boolean) };
    if (hook.event === 'postToolUse' && String(reply.payload.tool_name).startsWith('MCP:')) {
      return { ...said, stop: false, output: lastOf(reply, 'updated_mcp_tool_output') };
    }
    if (rule.block !== 'deny') return { ...said, stop: false };

    // Here `continue` is about the prompt, and `ask` is more than Cursor can do for a subagent.
    const aboutPrompt = hook.event === 'beforeSubmitPrompt';
    const refused = aboutPrompt
      ? every('continue').includes(false)
      : hook.event === 'subagentStart' && every('permission').includes('ask');
    return {
      ...said,
      block: refused ? (messages.find(Boolean) ?? '') : failure(reply, aboutPrompt),
      stop: aboutPrompt ? false : undefined,
      changes: hook.event === 'preToolUse' ? replacedInput(valueAt(output, ['updated_input'])) : undefined,
    };
  },
};

/** A permission hook that prints anything but JSON blocks. Under `failClosed` every gate does, and for silence too. */
function failure({ hook, exitCode, stdout, sound }: Reply, aboutPrompt: boolean): string | undefined {
  if (exitCode !== 0 || sound) return undefined;
  if (stdout.trim() === '') return hook.failClosed ? 'The hook gave no answer' : undefined;
  return hook.failClosed || !aboutPrompt ? "The hook's output is not one valid JSON answer" : undefined;
}
