// A tool's output where each agent's hooks look for it, and a hook's replacement in the form that the host gave.
import type { Fields } from '../answers/decisions';
import type { HookFormat, Tool } from '../config/types';
import { asFields } from '../formats/shared';

/** Text, a shell's reply, a command's result or an MCP result, as text. Undefined for anything else. */
export function textOf(output: unknown): string | undefined {
  if (typeof output === 'string') return output;
  const { output: reply, stdout, stderr, file, content = output } = asFields(output) ?? {};
  const parts = Array.isArray(content)
    ? content.map((block) => asFields(block)?.text)
    : [reply, stdout, stderr, asFields(file)?.content];
  const texts = parts.filter((each) => typeof each === 'string');
  return texts.length > 0 ? texts.filter(Boolean).join('\n') : undefined;
}

/** `input` is the tool's, in the same format. An object that is not understood goes as it is. */
export function responseOf(tool: Tool, input: Fields, output: unknown, format: HookFormat): unknown {
  const isKnown = tool.kind === 'shell' || (tool.kind === 'mcp' && Array.isArray(asFields(output)?.content));
  const text = isKnown || typeof output === 'string' ? textOf(output) : undefined;
  if (format === 'claude') return claudesResponse(tool, input, output, text);
  if (format === 'codex' && tool.kind === 'mcp') {
    return typeof output === 'string' ? { content: [{ type: 'text', text }] } : (output ?? { content: [] });
  }
  const shown = text ?? output ?? '';
  if (format === 'codex' || typeof shown !== 'string') return shown;
  return { llmContent: tool.kind === 'mcp' ? [{ text: shown }] : shown, returnDisplay: shown };
}

function claudesResponse(tool: Tool, input: Fields, output: unknown, text: string | undefined): unknown {
  const given = asFields(output);
  if (tool.kind === 'other') return output ?? '';
  if (tool.kind === 'mcp') {
    if (Array.isArray(given?.content)) return given.content;
    return text === undefined ? (output ?? []) : [{ type: 'text', text }];
  }
  if (tool.kind === 'shell') {
    const stdout = typeof given?.stdout === 'string' ? given.stdout : (text ?? '').trimEnd();
    const stderr = typeof given?.stderr === 'string' ? given.stderr : '';
    return { interrupted: false, isImage: false, noOutputExpected: false, ...given, stdout, stderr };
  }
  const { file_path: filePath, content, old_string: oldString, new_string: newString } = input;
  if (tool.kind === 'read') {
    if (text === undefined) return output ?? '';
    const numLines = text.split('\n').length;
    return { type: 'text', file: { filePath, content: text, numLines, startLine: 1, totalLines: numLines } };
  }
  const change =
    tool.kind === 'write'
      ? { type: 'create', content }
      : { oldString, newString, replaceAll: input.replace_all };
  return { filePath, ...change, structuredPatch: [], originalFile: null, userModified: false, ...given };
}

/** Whoever gave text, a shell's reply or an MCP result gets the same form back. */
export function hostsOutput(tool: Tool, given: unknown, replaced: unknown): unknown {
  const text = (): string => textOf(replaced) ?? JSON.stringify(replaced);
  const fields = asFields(given);
  if (typeof given === 'string') return text();
  if (tool.kind === 'shell' && typeof fields?.output === 'string') return { ...fields, output: text() };
  if (tool.kind !== 'mcp' || !Array.isArray(fields?.content)) return replaced;
  // Its other members may hold what the hook removed.
  if (Array.isArray(replaced)) return { content: replaced };
  return Array.isArray(asFields(replaced)?.content)
    ? replaced
    : { content: [{ type: 'text', text: text() }] };
}
