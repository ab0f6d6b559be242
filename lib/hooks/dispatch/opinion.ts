import { escapeControl, escapeLine, withoutEscapes } from '../../output/escapes';
import { readAnswer, type Reading } from '../answers/read';
import type { ConfiguredHook } from '../config/types';
import { FORMATS, ruleOf } from '../formats';
import type { Decoded, EventRule } from '../formats/format';
import { asFields, specific } from '../formats/shared';
import { readings } from '../run/result';
import type { HookDecision, HookResult } from '../types';
import { valueAt, type Fields } from '../answers/decisions';
import type { Selected } from './select';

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
  readonly context: string[];
  readonly messages: string[];
  env?: Record<string, string>;
}

const ANSWER_KEYS = ['hookSpecificOutput', 'decision', 'continue', 'systemMessage'];
const SILENCE = readAnswer('', false);

export function opinionOf({ hook, certain }: Selected, result: HookResult, payload: Fields): Opinion {
  const format = FORMATS[hook.format];
  const rule = ruleOf(format, hook.event);
  const { exitCode, stdout, stderrTail: stderr, outcome, error } = result;
  const answered = ['success', 'blocking', 'non_blocking_error'].includes(outcome);
  const onStderr = format.answersOnStderr && stdout.trim() === '' && stderr.trimStart().startsWith('{');
  const reading =
    answered && onStderr ? readAnswer(stderr, result.stdoutTruncated) : (readings.get(result) ?? SILENCE);
  // After any other exit, and on stderr, an answer can only make things stricter.
  const output = exitCode === 0 && !onStderr ? reading.output : undefined;
  const { objects } = reading;
  const reply = {
    hook,
    rule,
    payload,
    exitCode,
    stdout,
    stderr,
    objects,
    output: output ?? {},
    sound: !!output,
  };
  const decoded = answered ? format.decode(reply) : {};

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
  };
  if (answered && exitCode === 0 && !onStderr && !result.stdoutTruncated) {
    const text = texts([plainText(stdout, reading)]);
    if (rule.textIsContext) opinion.context.push(...text);
    else if (format.textIsMessage) opinion.messages.push(...text);
  }

  const block = blockOf(hook, rule, result, reading, decoded, onStderr);
  const looped = rule.block === 'again' && Number(payload.loop_count) >= (hook.loopLimit ?? Infinity);
  if (block !== undefined) {
    if (!looped) applyBlock(opinion, rule, block);
  } else {
    // A guard that fails must not fail unseen.
    if (error && outcome !== 'cancelled') opinion.messages.push(`${opinion.label}: ${error.message}`);
    const counts = reading.decision === 'ask' || (certain && output);
    if (rule.block === 'deny' && counts)
      Object.assign(opinion, { decision: reading.decision, reason: reading.reason });
  }
  if (certain && output) Object.assign(opinion, { changes: decoded.changes, env: variablesOf(decoded.env) });
  // These are for a terminal.
  opinion.messages.forEach((text, index, all) => (all[index] = escapeControl(text.replaceAll('\r\n', '\n'))));
  return opinion;
}

/** JSON that follows other text and answers nothing, such as a file that was shown, is part of the text. */
function plainText(stdout: string, { objects, text }: Reading): string {
  const visible = withoutEscapes(stdout).trim();
  if (visible.startsWith('{')) return '';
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
  if (result.outcome === 'blocking') return (onStderr ? denial : undefined) ?? result.reason ?? '';
  if (reading.decision === 'deny') return denial ?? '';
  // A turn that a broken hook kept going would never end.
  if (result.error && hook.failClosed && rule.block !== 'again') return result.reason ?? '';
  return typeof decoded.block === 'string' ? decoded.block : undefined;
}

function applyBlock(opinion: Opinion, { block }: EventRule, reason: string): void {
  if (block === 'deny' || block === 'again') Object.assign(opinion, { decision: 'deny', reason });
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
