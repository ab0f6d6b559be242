// What more than one format reads in the same way.
import type { Json } from '../config/json';
import { valueAt, type Fields } from '../answers/decisions';
import type { EventRule, Plugin, Reply, Switches } from './format';

/** Those that Claude Code and Qwen Code have alike. */
export const COMMON_EVENTS: Readonly<Record<string, EventRule>> = {
  PreToolUse: { block: 'deny', subject: 'tool_name' },
  PermissionRequest: { block: 'deny', subject: 'tool_name' },
  PermissionDenied: { block: 'message', subject: 'tool_name' },
  PostToolUse: { block: 'context', subject: 'tool_name' },
  PostToolUseFailure: { block: 'context', subject: 'tool_name' },
  PostToolBatch: { block: 'stop' },
  UserPromptSubmit: { block: 'deny', textIsContext: true },
  UserPromptExpansion: { block: 'deny', subject: 'command_name', textIsContext: true },
  Stop: { block: 'again' },
  StopFailure: { block: 'message', subject: 'error' },
  SubagentStart: { block: 'message', subject: 'agent_type' },
  SubagentStop: { block: 'again', subject: 'agent_type' },
  SessionEnd: { block: 'message', subject: 'reason' },
  Notification: { block: 'message', subject: 'notification_type' },
  MessageDisplay: { block: 'message' },
  PostCompact: { block: 'message', subject: 'trigger' },
};

export function asFields(value: unknown): Fields | undefined {
  return typeof value === 'object' && value !== null && !Array.isArray(value) ? (value as Fields) : undefined;
}

export function specific(output: Fields, ...path: string[]): unknown {
  return valueAt(output, ['hookSpecificOutput', ...path]);
}

export function disableAllHooks(settings: Json): Switches {
  const off = settings.get('disableAllHooks')?.flag();
  return { enabled: off === undefined ? undefined : !off };
}

/** A hook's `env`. Gemini and Qwen expand `$NAME` and `${NAME}` in their settings, and leave what is not set. */
export function expandedEnv(entry: Json): Record<string, string> {
  const expand = (whole: string, bare?: string, braced?: string, fallback?: string): string => {
    const value = valueAt(process.env, [bare ?? braced ?? '']) as string | undefined;
    return (fallback === undefined ? value : value || fallback) ?? whole;
  };
  return envOf(entry, (value) => value.replace(/\$(?:(\w+)|\{(\w+)(?::-([^{}]*))?\})/g, expand)) ?? {};
}

export function envOf(
  entry: Json,
  expand = (value: string): string => value,
): Record<string, string> | undefined {
  const variables = entry
    .get('env')
    ?.members()
    ?.flatMap((member): [string, string][] => {
      const value = member.scalar();
      return value === undefined ? [] : [[member.key, expand(value)]];
    });
  return variables && Object.fromEntries(variables);
}

/** The last value at a path in any of a reply's objects. */
export function lastOf({ objects }: Reply, ...path: string[]): unknown {
  return objects
    .map((object) => valueAt(object, path))
    .findLast((value) => value !== undefined && value !== null);
}

/** The change that `hookSpecificOutput[key]` makes by overriding members of the payload's `key`. */
export function merged({ output, payload }: Reply, key: string): Fields | undefined {
  const patch = asFields(specific(output, key));
  return patch && { [key]: { ...asFields(payload[key]), ...patch } };
}

/** The next hook of a sequence finds the context so far at the end of the prompt. */
export function longerPrompt({ output, payload: { prompt } }: Reply): Fields | undefined {
  const context = specific(output, 'additionalContext');
  if (typeof prompt !== 'string' || typeof context !== 'string') return undefined;
  return { prompt: `${prompt}\n\n${context}` };
}

export function replacedInput(input: unknown): Fields | undefined {
  return asFields(input) && { tool_input: input };
}

/** A `PermissionRequest` hook answers in an object of its own. */
export function permissionRequest(reply: Reply): { changes: Fields | undefined; stop?: string } {
  const decision = (key: string): unknown => lastOf(reply, 'hookSpecificOutput', 'decision', key);
  const message = decision('message');
  const interrupts = decision('behavior') === 'deny' && decision('interrupt') === true;
  const input = asFields(specific(reply.output, 'decision', 'updatedInput')) ?? {};
  return {
    changes: Object.keys(input).length > 0 ? replacedInput(input) : undefined,
    ...(interrupts && { stop: typeof message === 'string' ? message : '' }),
  };
}

export function grantsRequest(output: Fields, event: string): boolean {
  return event === 'PermissionRequest' && specific(output, 'decision', 'behavior') === 'allow';
}

/** A plugin's folders, each under the names that `prefixes` give. */
export function pluginVariables({ root, data }: Plugin, ...prefixes: string[]): Record<string, string> {
  const folders = Object.entries({ ROOT: root, ...(data && { DATA: data }) });
  return Object.fromEntries(
    prefixes.flatMap((prefix) => folders.map(([name, folder]) => [prefix + name, folder])),
  );
}
