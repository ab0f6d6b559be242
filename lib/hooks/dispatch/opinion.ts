import { isDeepStrictEqual } from 'node:util';
import { unlessThrown } from '../../support/errors';
import { escapeControl, escapeLine, withoutEscapes } from '../../output/escapes';
import { readAnswer, type Reading } from '../answers/read';
import type { ConfiguredHook, LateAnswer, Moment } from '../config/types';
import { FORMATS, ruleOf } from '../formats';
import type { Decoded, EventRule, Format } from '../formats/format';
import { asFields, specific } from '../formats/shared';
import { readings } from '../run/result';
import type { HookDecision, HookResult } from '../types';
import { valueAt, type Fields } from '../answers/decisions';
import type { Selected } from '../matching/select';
import { hostsInput, hostsOutput } from './moments';

/** What one hook's result means for its event. */
export interface Opinion {
  readonly result: HookResult;
  /** Names the hook without its command, which can hold secrets. */
  readonly label: string;
  decision?: HookDecision | undefined;
  reason?: string | undefined;
  stop?: { reason: string | undefined } | undefined;
  /** The payload's fields that it changes, each with its whole new value. */
  changes?: Fields | undefined;
  /** The tool's new input and output, in the host's terms. */
  input?: Fields | undefined;
  output?: unknown;
  deferred?: boolean;
  late?: Promise<LateAnswer>;
  readonly context: string[];
  readonly messages: string[];
  env?: Record<string, string>;
}

const ANSWER_KEYS = ['hookSpecificOutput', 'decision', 'continue', 'systemMessage'];
const SILENCE = readAnswer('', false);

/** A command that several formats list has run once, and means what the strictest of them makes of it. */
export function opinionOf(
  selected: Selected,
  result: HookResult,
  payload: Fields,
  { moment, survives }: { moment: Moment | undefined; survives: boolean },
): Opinion {
  const { hook, copies, certain } = selected;
  const opinion = opinionAs(hook, certain, result, payload);
  const others = copies.filter(({ format }) => format !== hook.format);
  for (const other of others.map((copy) => opinionAs(copy, certain, result, payload))) {
    if (other.decision === 'deny' && opinion.decision !== 'deny')
      Object.assign(opinion, { decision: 'deny', reason: other.reason });
    opinion.output ??= other.output;
  }
  if (result.completion && !survives) {
    opinion.late = result.completion.then((final) => lateAnswer(hook, final, payload));
  }
  opinion.input = asFields(opinion.changes?.tool_input);
  if (moment?.type === 'after-tool' && opinion.output !== undefined) {
    opinion.output = hostsOutput(moment.output, opinion.output);
  }
  if (moment?.type !== 'before-tool' || !opinion.input) return opinion;
  const isSame = isDeepStrictEqual(opinion.input, payload.tool_input);
  opinion.input = hostsInput(moment.tool, hook.format, opinion.input);
  if (opinion.input || isSame || opinion.decision === 'deny') return opinion;
  // To run the original would be looser than the hook's own agent.
  return {
    ...opinion,
    decision: 'deny',
    reason: `The ${opinion.label} rewrote the input to one that this tool cannot take`,
  };
}

function lateAnswer(hook: ConfiguredHook, result: HookResult, payload: Fields): LateAnswer {
  const wake = hook.rewake === true && result.outcome === 'blocking';
  const feedback = (result.stderrTail.trim() === '' && result.stdout.trim()) || result.reason;
  if (wake) return { wake, result, context: texts([feedback]), messages: [] };
  const { context, messages } = opinionAs(hook, false, result, payload);
  return { wake, result, context, messages };
}

/** Where the format's agent finds the answer: on stdout or else on stderr, and perhaps encoded twice. */
function answerOf(
  format: Format,
  result: HookResult,
): { reading: Reading; stderr: string; onStderr: boolean } {
  const { reading = SILENCE, stderr = '' } = readings.get(result) ?? {};
  const onStderr = format.answersOnStderr === true && result.stdout.trim() === '' && /^\s*"?\{/.test(stderr);
  const text = onStderr ? stderr : result.stdout;
  const inner =
    format.unquotes && /^\s*"\{/.test(text) ? unlessThrown(() => JSON.parse(text) as string) : undefined;
  const isElsewhere = onStderr || inner !== undefined;
  return {
    reading: isElsewhere ? readAnswer(inner ?? text, result.stdoutTruncated) : reading,
    stderr,
    onStderr,
  };
}

function opinionAs(hook: ConfiguredHook, certain: boolean, result: HookResult, payload: Fields): Opinion {
  const format = FORMATS[hook.format];
  const rule = ruleOf(format, hook.event);
  const { exitCode, stdout, outcome, error } = result;
  const answered = ['success', 'blocking', 'non_blocking_error'].includes(outcome);
  const { reading, stderr, onStderr } = answerOf(format, result);
  // After any other exit, and on stderr, an answer cannot allow. A rewrite may be what makes a call safe.
  const isClean = exitCode === 0 && !onStderr;
  const output =
    isClean || (format.rewritesAfterFailure && exitCode !== null && exitCode !== 2)
      ? reading.output
      : undefined;
  const { objects } = reading;
  const reply = { hook, rule, payload, exitCode, stdout, stderr: escapeControl(stderr), objects };
  const decoded = answered ? format.decode({ ...reply, output: output ?? {}, sound: !!output }) : {};

  const opinion: Opinion = {
    result,
    label: labelOf(hook),
    context: texts([
      ...objects.map((object) => specific(object, 'additionalContext')),
      ...(decoded.context ?? []),
    ]),
    messages: texts([
      ...objects.map((object) => valueAt(object, ['systemMessage'])),
      ...(decoded.messages ?? []),
    ]),
    stop:
      decoded.stop === undefined
        ? reading.stop
        : decoded.stop === false
          ? undefined
          : { reason: decoded.stop },
    // It may be a redaction, so doubt does not drop it.
    output: decoded.output,
  };
  if (answered && isClean && !result.stdoutTruncated) {
    const text = texts([plainText(stdout, reading)]);
    if (rule.textIsContext) opinion.context.push(...text);
    else if (format.textIsMessage) opinion.messages.push(...text);
  }

  // Where text is context, a file that the hook shows may have such words in it.
  const isText = rule.textIsContext && !/^\s*["[{]/.test(withoutEscapes(stdout));
  const meant = ['deny', 'output'].includes(rule.block) && !isText ? reading.meant : undefined;
  const malformed = `The ${opinion.label} seems to ${meant}, but its output is malformed: ${reading.fault}`;
  const block =
    blockOf(hook, rule, result, reading, decoded, onStderr) ?? (meant === 'deny' ? malformed : undefined);
  const looped = rule.block === 'again' && Number(payload.loop_count) >= (hook.loopLimit ?? Infinity);
  if (block !== undefined) {
    if (!looped) applyBlock(opinion, rule, block);
  } else {
    // A guard that fails must not fail unseen.
    if (error && outcome !== 'cancelled') opinion.messages.push(`${opinion.label}: ${error.message}`);
    const { decision, reason, deferred } = reading;
    const isMisnamed =
      format.wantsEventName && output?.hookSpecificOutput && specific(output, 'hookEventName') !== hook.event;
    let said = certain && output && isClean && !isMisnamed ? { decision, reason } : undefined;
    if (decision === 'ask' || deferred) said = { decision: 'ask', reason };
    else if (meant) said = { decision: meant, reason: malformed };
    if (rule.block === 'deny') Object.assign(opinion, said, { deferred });
  }
  if (certain && output) Object.assign(opinion, { changes: decoded.changes, env: variablesOf(decoded.env) });
  // These are for a terminal.
  opinion.messages.forEach((text, index, all) => (all[index] = escapeControl(text.replaceAll('\r\n', '\n'))));
  return opinion;
}

/** JSON that follows other text and answers nothing, such as a file that was shown, is part of the text. */
function plainText(stdout: string, { objects, text }: Reading): string {
  const visible = withoutEscapes(stdout).trim();
  if (/^"?\{/.test(visible)) return '';
  return objects.some((object) => ANSWER_KEYS.some((key) => Object.hasOwn(object, key))) ? text : visible;
}

/** The reason, which may be empty, if the hook blocks. */
function blockOf(
  hook: ConfiguredHook,
  rule: EventRule,
  result: HookResult,
  reading: Reading,
  decoded: Decoded,
  onStderr: boolean | undefined,
): string | undefined {
  const denial = reading.decision === 'deny' ? reading.reason : undefined;
  const own = typeof decoded.block === 'string' ? decoded.block : undefined;
  if (result.outcome === 'blocking') {
    // Only Claude Code prefers the reason in the JSON on stdout to stderr.
    const inJson = onStderr || hook.format === 'claude' ? denial : undefined;
    return inJson ?? (hook.format === 'gemini' ? own : undefined) ?? result.reason ?? '';
  }
  if (reading.decision === 'deny') return denial ?? '';
  // A turn that a broken hook kept going would never end.
  if (result.error && hook.failClosed && rule.block !== 'again') return result.reason ?? '';
  return own;
}

function applyBlock(opinion: Opinion, { block }: EventRule, reason: string): void {
  if (block === 'output') opinion.output = reason || "A hook withheld the tool's output";
  if (block === 'deny' || block === 'again' || block === 'output')
    Object.assign(opinion, { decision: 'deny', reason });
  else if (block === 'stop') opinion.stop ??= { reason };
  else {
    const list = block === 'context' ? opinion.context : opinion.messages;
    if (reason !== '' && !list.includes(reason)) list.push(reason);
  }
}

function labelOf({ event, name, source, line }: ConfiguredHook): string {
  return escapeLine(`${event} hook${name ? ` "${name}"` : ''} in ${source}${line ? `, line ${line}` : ''}`);
}

function texts(values: readonly unknown[]): string[] {
  return values.filter((value): value is string => typeof value === 'string' && value !== '');
}

function variablesOf(env: unknown): Record<string, string> {
  const entries = Object.entries(asFields(env) ?? {}).filter(([, value]) => typeof value !== 'object');
  return Object.fromEntries(entries.map(([name, value]) => [name, String(value)]));
}
