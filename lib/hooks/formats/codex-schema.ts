// What Codex accepts. It ignores a whole answer, and skips a whole file, for one member of the wrong type.
import {
  all,
  among,
  anything,
  boolean,
  byType,
  listOf,
  nothing,
  object,
  orNull,
  string,
  when,
} from './shape';
import type { Members, Shape } from './shape';

const unset = among(null);
const text = orNull(string);

/** It knows more members than it supports, and those must say nothing. */
export function answer(event: string): Shape {
  const decision = object(
    {
      behavior: among('allow', 'deny'),
      message: text,
      interrupt: among(false),
      ...all(unset, 'updatedInput updatedPermissions'),
    },
    { required: ['behavior'], others: nothing },
  );
  const isRequest = event === 'PermissionRequest';
  const own: Members = isRequest
    ? { decision: orNull(decision) }
    : {
        permissionDecision: among('allow', 'deny', null),
        ...all(text, 'permissionDecisionReason additionalContext'),
        updatedInput: anything,
      };
  const specific = { hookEventName: among(event), ...own };
  return object(
    {
      continue: among(true),
      suppressOutput: among(false),
      stopReason: unset,
      systemMessage: text,
      ...(!isRequest && { decision: among('approve', 'block', null), reason: text }),
      hookSpecificOutput: orNull(object(specific, { required: ['hookEventName'], others: nothing })),
    },
    { others: nothing },
  );
}

const common = {
  timeout: orNull(when((value) => Number.isInteger(value) && Number(value) >= 0)),
  statusMessage: text,
};
const hook = byType({
  command: object(
    { ...common, command: string, ...all(text, 'commandWindows command_windows'), async: boolean },
    { required: ['command'] },
  ),
  mcp_tool: object({ ...common, ...all(string, 'server tool') }, { required: ['server', 'tool'] }),
  ...all(anything, 'prompt agent'),
});
const groups = listOf(object({ matcher: text, hooks: listOf(hook) }));

export function file(events: readonly string[], isHooksOnly: boolean): Shape {
  const hooks = object(all(groups, events.join(' ')));
  return isHooksOnly ? object({ hooks, description: text }, { others: nothing }) : object({ hooks });
}
