// @part hook-files
import { resolve } from 'node:path';
import { oneOf } from '../../support/validate';
import type { ConfiguredHook, HookFormat } from '../config/types';
import { FORMAT_NAMES, FORMATS, matcherOf, ruleOf } from '../formats';
import type { EventRule } from '../formats/format';
import type { Call } from '../dispatch/call';
import { patternOf, type Match, type Pattern, type Tester } from './patterns';

/** One command to run for a call. */
export interface Selected {
  /** The first of `copies`, or the first that fails closed. */
  hook: ConfiguredHook;
  /** Every matching hook with this command. */
  readonly copies: ConfiguredHook[];
  /** The formats whose agent would surely run it. In any other it can only make the verdict stricter. */
  readonly certain: Set<HookFormat>;
}

interface Compiled extends Pick<ConfiguredHook, 'matcher' | 'event' | 'format'> {
  readonly rule: EventRule;
  /** Absent: it matches all. */
  readonly test?: { names: readonly string[]; pattern: Pattern | undefined };
}

const compiled = new WeakMap<ConfiguredHook, Compiled>();

/**
 * The hooks that match, in their order, with each command once. One that is among `earlier`, which holds by command
 * what runs for the calls that this one repeats, joins that run.
 */
export function select(
  hooks: readonly ConfiguredHook[],
  call: Call,
  tester: Tester,
  earlier: readonly ReadonlyMap<string, Selected>[],
): Map<string, Selected> {
  const { event } = call.fields;
  const commands = new Map<string, Selected>();
  for (const hook of hooks) {
    if (hook.event !== event || !call.isFor(hook.format)) continue;
    const match = matches(hook, call, tester);
    if (match === 'no') continue;
    const key = keyOf(hook, call);
    let selected = [...earlier, commands].find((each) => each.has(key))?.get(key);
    if (!selected) commands.set(key, (selected = { copies: [], hook, certain: new Set() }));
    selected.copies.push(hook);
    if (match === 'yes' && !hook.restricted) selected.certain.add(hook.format);
    if (hook.failClosed && !selected.hook.failClosed) selected.hook = hook;
  }
  return commands;
}

function matches(hook: ConfiguredHook, call: Call, tester: Tester): Match {
  const { rule, test } = compile(hook);
  if (hook.if !== undefined && rule.subject !== 'tool_name') return 'no';
  if (!test && hook.if === undefined) return 'yes';
  const subject = call.subjectFor(rule);
  if (subject === undefined) return 'maybe';
  const others = rule.subject === 'tool_name' ? FORMATS[hook.format].otherNames?.get(subject) : undefined;
  const names = others ? [subject, ...others] : [subject];
  let match: Match = !test || names.some((name) => test.names.includes(name)) ? 'yes' : 'no';
  for (const name of names) {
    const found: Match = match !== 'yes' && test?.pattern ? tester.test(test.pattern, name) : 'no';
    if (found !== 'no') match = found;
  }
  if (match === 'no' || hook.if === undefined) return match;
  const met = call.tool.meets(hook.if, names, hook.env?.CLAUDE_PROJECT_DIR, tester);
  return met === 'yes' ? match : met;
}

/** A set is plain data, which a host may edit between calls. */
function compile(hook: ConfiguredHook): Compiled {
  const { matcher, event, format: name } = hook;
  const known = compiled.get(hook);
  if (known && known.matcher === matcher && known.event === event && known.format === name) return known;
  const format = FORMATS[oneOf("a hook's format", name, FORMAT_NAMES)];
  const found = matcherOf(format, event, matcher);
  const pattern = found?.pattern === undefined ? undefined : patternOf(found.pattern, found.flags);
  const test = found && { names: found.names ?? [], pattern };
  const fresh = { matcher, event, format: name, rule: ruleOf(format, event), ...(test && { test }) };
  compiled.set(hook, fresh);
  return fresh;
}

/** The same words in another folder, or with other variables of its own, are another command. */
function keyOf(hook: ConfiguredHook, call: Call): string {
  const { projectVariables } = FORMATS[hook.format];
  const env = Object.entries(hook.env ?? {}).filter(([name]) => !projectVariables.includes(name));
  const cwd = resolve(String(call.fields.cwd), hook.cwd ?? '');
  const { command, args, definition, settingsEnv, redaction, async = false } = hook;
  return JSON.stringify([command, args, definition, cwd, env, settingsEnv, redaction, async]);
}
