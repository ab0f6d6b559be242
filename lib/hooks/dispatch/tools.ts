// A host's tool call under each agent's names, and a hook's rewrite of it under the host's.
import { join, resolve, sep } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { invalid } from '../../support/errors';
import { oneOf, record, text } from '../../support/validate';
import type { Fields } from '../answers/decisions';
import { asAgentsSee } from '../config/repository';
import { knownHome } from '../environment/directory';
import type { HookFormat, Tool } from '../config/types';
import { all, boolean, faultOf, number, object, string } from '../formats/shape';
import { asFields } from '../formats/shared';

export type Row = Readonly<Record<HookFormat, string | undefined>>;

export function row(claude: string, cursor: string, gemini: string, qwen = claude, codex = claude): Row {
  return { claude, cursor, gemini, qwen, codex };
}

/** For each kind of tool: its names, and what the agents call its fields. */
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

const EXTRA = object({
  description: string,
  ...all(number, 'timeout offset limit'),
  ...all(boolean, 'run_in_background replace_all dangerouslyDisableSandbox'),
});

export function checkTool(tool: Tool): void {
  oneOf('tool.kind', record('moment.tool', tool).kind, [...Object.keys(TOOLS), 'mcp', 'other']);
  if (tool.kind === 'mcp' || tool.kind === 'other') {
    text('tool.name', tool.name);
    if (tool.kind === 'mcp') text('tool.server', tool.server);
    if (!asFields(tool.input)) throw invalid('tool.input', 'an object', tool.input);
    return;
  }
  if (tool.kind === 'shell') text('tool.command', tool.command);
  else text('tool.path', tool.path);
  if (tool.extra !== undefined && !asFields(tool.extra)) throw invalid('tool.extra', 'an object', tool.extra);
}

export function nameOf(tool: Tool, format: HookFormat): string | undefined {
  if (tool.kind === 'other') return tool.name;
  return tool.kind === 'mcp' ? MCP_NAMES[format](tool.server, tool.name) : TOOLS[tool.kind].names[format];
}

/** Each agent makes a name that its model's API accepts, and matchers see that one. */
const MCP_NAMES: Record<HookFormat, (server: string, name: string) => string> = {
  claude: (server, name) => `mcp__${server}__${name}`.replace(/[^\w-]/g, '_'),
  codex: (server, name) => `mcp__${server}__${name}`.replace(/\W/gu, '_'),
  cursor: (_, name) => `MCP:${name}`,
  gemini(server, name) {
    const whole = `${server}_${name}`.replace(/^(?!mcp_)/, 'mcp_').replace(/[^\w.:-]/g, '_');
    return whole.length > 63 ? `${whole.slice(0, 30)}...${whole.slice(-30)}` : whole;
  },
  qwen(server, name) {
    const whole = `mcp__${server}__${name}`;
    if (/^[\w-]{1,63}$/.test(whole)) return whole;
    // FNV-1a keeps apart the names that would become one.
    const digest = whole
      .split('')
      .reduce((sum, unit) => Math.imul(sum ^ unit.charCodeAt(0), 0x1000193), 0x811c9dc5);
    return `${whole.replace(/[^\w-]/g, '_').slice(0, 55)}_${(digest >>> 0).toString(36).padStart(7, '0')}`;
  },
};

export function inputOf(tool: Tool, format: HookFormat, cwd: string): Fields {
  if (tool.kind === 'mcp' || tool.kind === 'other') return tool.input as Fields;
  const own: Fields = tool.kind === 'shell' ? { ...tool } : { ...tool, path: placed(tool.path, cwd) };
  if (format === 'codex' && tool.kind !== 'shell') return { command: patchOf(own) };
  const fields = Object.entries(TOOLS[tool.kind].fields).map(([ours, theirs]) => [theirs, own[ours] ?? '']);
  const named = Object.fromEntries(fields) as Fields;
  return {
    ...named,
    ...(format === 'claude' && tool.kind === 'edit' && { replace_all: false }),
    ...tool.extra,
    ...named,
  };
}

/** Absolute, and spelt as the folders that hooks compare it with. */
function placed(path: string, cwd: string): string {
  const absolute = resolve(
    cwd,
    path.replace(/^~(?=\/|$)/, () => knownHome() ?? '~'),
  );
  const start = resolve(cwd) + sep;
  return absolute.startsWith(start) ? join(asAgentsSee(cwd), absolute.slice(start.length)) : absolute;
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

/** The tool's fields after a hook has rewritten the payload's input, or else what the tool cannot take. */
export function hostsInput(tool: Tool, payload: Fields, rewritten: Fields): Fields | string {
  if (tool.kind === 'mcp' || tool.kind === 'other') return rewritten;
  if (payload.tool_name === 'apply_patch') return 'a patch';
  const names = Object.entries(TOOLS[tool.kind].fields);
  const lacking = names.find(([, theirs]) => typeof rewritten[theirs] !== 'string');
  if (lacking) return `it has no text for "${lacking[1]}"`;
  const fields = Object.fromEntries(names.map(([ours, theirs]) => [ours, rewritten[theirs]]));
  const others = Object.entries(rewritten).filter(([key]) => !names.some(([, theirs]) => theirs === key));
  const fault = faultOf(EXTRA, rewritten);
  if (fault) return fault;
  if (tool.extra) return { ...fields, extra: Object.fromEntries(others) };
  // A host that knows of no further fields would drop a limit unseen. A description changes nothing.
  const added = others.find(
    ([key, value]) => key !== 'description' && !isDeepStrictEqual(value, asFields(payload.tool_input)?.[key]),
  );
  return added ? `it adds "${added[0].slice(0, 60)}", and the tool has no 'extra'` : fields;
}
