import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { unlessThrown } from '../../support/errors';
import { escapeControl, escapeLine, withoutEscapes } from '../../output/escapes';
import { readAnswer, type Reading } from '../answers/read';
import type { ConfiguredHook, LateAnswer, Moment, Tool } from '../config/types';
import { FORMATS, ruleOf } from '../formats';
import type { Decoded, EventRule, Format } from '../formats/format';
import { asFields, specific } from '../formats/shared';
import { readings } from '../run/result';
import type { HookDecision, HookResult } from '../types';
import { valueAt, type Fields } from '../answers/decisions';
import type { Selected } from '../matching/select';
import { intentOf, withoutEchoes } from '../answers/intent';
import { mayBeOverruled } from '../matching/permissions';
import { hostsOutput } from './responses';
import { hostsInput, inputOf } from './tools';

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
  /** Whether its agent's own rules may outrank its allow, given the verdict's `input`. */
  isOverruled?: (input: Fields | undefined) => boolean;
  /** For `warn`: why its allow or its rewrite counts for nothing. */
  ignored?: string;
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
  { moment, survives, cwd }: { moment: Moment | undefined; survives: boolean; cwd: string },
): Opinion {
  const { hook, copies, certain } = selected;
  const as = (copy: ConfiguredHook): Opinion => opinionAs(copy, certain.has(copy.format), result, payload);
  const opinion = as(hook);
  for (const other of copies.filter(({ format }) => format !== hook.format).map(as)) {
    if (other.decision === 'deny' && opinion.decision !== 'deny')
      Object.assign(opinion, { decision: 'deny', reason: other.reason });
    opinion.output ??= other.output;
  }
  if (result.completion && !survives) {
    opinion.late = result.completion.then((final) => lateAnswer(hook, final, payload));
  }
  const tool = moment && 'tool' in moment ? moment.tool : undefined;
  if (hook.format === 'claude') opinion.isOverruled = (input) => isOverruled(hook, payload, cwd, tool, input);
  const rewritten = (opinion.input = asFields(opinion.changes?.tool_input));
  if (moment?.type === 'after-tool' && opinion.output !== undefined) {
    opinion.output = hostsOutput(moment.tool, moment.output, opinion.output);
  }
  if (!tool || !rewritten) return opinion;
  const input = hostsInput(tool, payload, rewritten);
  opinion.input = asFields(input);
  if (typeof input !== 'string' || opinion.decision === 'deny') return opinion;
  if (isDeepStrictEqual(rewritten, payload.tool_input)) return opinion;
  // To run the original would be looser than the hook's own agent.
  const reason = escapeLine(
    `The ${opinion.label} rewrote the input to one that this tool cannot take: ${input}`,
  );
  return { ...opinion, decision: 'deny', reason };
}

/** `rewrite` is the verdict's. The rules count for the call as it was made, and as it would run. */
function isOverruled(
  hook: ConfiguredHook,
  payload: Fields,
  cwd: string,
  tool: Tool | undefined,
  rewrite: Fields | undefined,
): boolean {
  const isWhole = !tool || tool.kind === 'mcp' || tool.kind === 'other';
  const final = rewrite && (isWhole ? rewrite : inputOf({ ...tool, ...rewrite }, 'claude', cwd));
  const call = {
    tool: String(payload.tool_name),
    cwd: resolve(cwd),
    projectDir: hook.env?.CLAUDE_PROJECT_DIR ?? cwd,
    asking: hook.event === 'PermissionRequest',
  };
  const rules = hook.permissions ?? [];
  if (mayBeOverruled(rules, { ...call, input: payload.tool_input })) return true;
  // The user was not about to be asked about the rewrite.
  const isNew = final !== undefined && !isDeepStrictEqual(final, payload.tool_input);
  return isNew && mayBeOverruled(rules, { ...call, input: final, asking: false });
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
  payload: Fields,
): { reading: Reading; text: string; stderr: string; onStderr: boolean } {
  const { reading: first = SILENCE, stderr = '' } = readings.get(result) ?? {};
  const onStderr = format.answersOnStderr === true && result.stdout.trim() === '' && /^\s*"?\{/.test(stderr);
  let text = onStderr ? stderr : result.stdout;
  if (format.unquotes && /^\s*"\{/.test(text)) text = unlessThrown(() => JSON.parse(text) as string) ?? text;
  const read = (): Reading => readAnswer(text, result.stdoutTruncated);
  const reading = text === result.stdout ? first : read();
  // The agent itself would take an object that stands alone, whoever wrote it.
  const seemsToDecide = reading.decision ?? reading.stop ?? reading.meant;
  if (reading.output || !seemsToDecide) return { reading, text, stderr, onStderr };
  if (reading.text === '' && isDeepStrictEqual(reading.objects, [payload.tool_input])) text = '';
  text = withoutEchoes(text, payload);
  return { reading: { ...read(), output: undefined }, text, stderr, onStderr };
}

/** Why the format's agent would ignore an object that stands alone. */
function faultOf(format: Format, output: Fields, event: string, text: string): string | undefined {
  if (unlessThrown(() => JSON.parse(text.trim()) as unknown) === undefined) return 'it has terminal escapes';
  return format.faultOfAnswer?.(output, event, text);
}

function opinionAs(hook: ConfiguredHook, certain: boolean, result: HookResult, payload: Fields): Opinion {
  const format = FORMATS[hook.format];
  const rule = ruleOf(format, hook.event);
  const { exitCode, stdout, outcome, stdoutTruncated } = result;
  const answered = ['success', 'blocking', 'non_blocking_error'].includes(outcome);
  const { reading, text, stderr, onStderr } = answerOf(format, result, payload);
  // After any other exit, and on stderr, an answer cannot allow. A rewrite may be what makes a call safe.
  const isClean = exitCode === 0 && !onStderr;
  const alone =
    isClean || (format.rewritesAfterFailure && exitCode !== null && exitCode !== 2)
      ? reading.output
      : undefined;
  const fault = alone && faultOf(format, alone, hook.event, text);
  const output = fault ? undefined : alone;
  const { objects } = reading;
  const reply = { hook, rule, payload, exitCode, stdout, stderr: escapeControl(stderr), objects };
  const decoded = answered ? format.decode({ ...reply, output: output ?? {}, sound: !!alone }) : {};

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
  if (answered && isClean && !stdoutTruncated) {
    const plain = texts([plainText(stdout, reading)]);
    if (rule.textIsContext) opinion.context.push(...plain);
    else if (format.textIsMessage) opinion.messages.push(...plain);
  }

  // Where text is context, a file that the hook shows may have such words in it.
  const isText = rule.textIsContext && !/^\s*["[{]/.test(withoutEscapes(stdout));
  const intent = reading.fault && !isText ? intentOf(text, stdoutTruncated, reading) : undefined;
  const meant = ['deny', 'output'].includes(rule.block) ? intent : undefined;
  // Text that only shows a denial is no failure of the hook.
  const isLog = !intent && !stdoutTruncated && (!reading.fault || (reading.meant && !/^\s*\{/.test(text)));
  const error = result.error?.code === 'ERR_HOOK_OUTPUT' && isLog ? undefined : result.error;
  const malformed = `The ${opinion.label} seems to ${meant}, but its output is malformed: ${reading.fault}`;
  const block =
    blockOf(hook, rule, { ...result, error }, reading, decoded, onStderr) ??
    (meant === 'deny' ? malformed : undefined);
  const looped = rule.block === 'again' && Number(payload.loop_count) >= (hook.loopLimit ?? Infinity);
  if (block !== undefined) {
    if (!looped) applyBlock(opinion, rule, block);
  } else {
    // A guard that fails must not fail unseen.
    if (error && outcome !== 'cancelled') opinion.messages.push(`${opinion.label}: ${error.message}`);
    const { decision, reason, deferred } = reading;
    const isGranted =
      certain && isClean && decision === 'allow' && output && format.grants?.(output, hook.event);
    let said: Pick<Opinion, 'decision' | 'reason'> | undefined = isGranted ? { decision, reason } : undefined;
    if (fault && rule.block === 'deny' && (decision === 'allow' || /"updated_?input"/i.test(text))) {
      opinion.ignored = escapeLine(
        `${format.title} would ignore the answer of the ${opinion.label}, as ${fault}`,
      );
    }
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
  result: Pick<HookResult, 'outcome' | 'reason'> & { error: Error | undefined },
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
