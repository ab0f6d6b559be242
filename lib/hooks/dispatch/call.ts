import { isDeepStrictEqual } from 'node:util';
import { LEFTOVERS } from '../../support/facts';
import { unlessThrown } from '../../support/errors';
import { oneOf, text } from '../../support/validate';
import type { Dispatch, HookFormat } from '../config/types';
import { readCall } from '../options/names';
import { FORMAT_NAMES, FORMATS, ruleOf } from '../formats';
import type { EventRule } from '../formats/format';
import { asFields } from '../formats/shared';
import { ToolCall } from '../matching/condition';
import type { HookCall } from '../types';
import { valueAt, type Fields } from '../answers/decisions';

/** One call of a dispatch, checked. What `run` checks for itself is left to it. */
export class Call {
  readonly fields: HookCall;
  readonly leftovers: Dispatch['leftovers'];
  readonly moment: Dispatch['moment'];
  /** Undefined: all. */
  readonly #format: HookFormat | undefined;
  #tool: ToolCall | undefined;
  readonly #subject: string | undefined;
  #payload: Fields | undefined;

  constructor(given: Dispatch, warn: (message: string) => void) {
    const fields = readCall(given, warn, {
      known: ['format', 'subject', 'leftovers', 'moment'],
      mistaken: { tool: 'subject', toolName: 'subject', matcher: 'subject' },
    });
    const { event, format, subject } = (this.fields = fields);
    text('event', event);
    this.#format = format === undefined ? undefined : oneOf('format', format, FORMAT_NAMES);
    this.leftovers = oneOf('leftovers', fields.leftovers ?? 'keep', LEFTOVERS);
    this.moment = fields.moment;
    this.#subject = typeof subject === 'string' || subject === undefined ? subject : text('subject', subject);
  }

  /** The input's fields, also where the host has serialized it. */
  get payload(): Fields {
    return (this.#payload ??= asFields(parsed(this.fields.input)) ?? {});
  }

  get tool(): ToolCall {
    return (this.#tool ??= new ToolCall(this.payload.tool_input, String(this.fields.cwd)));
  }

  isFor(format: HookFormat): boolean {
    return (this.#format ?? format) === format;
  }

  /**
   * Whether it tells another format what `other` does, so that a command which both list need run only once. A guard
   * must see its own agent's payload. A notifier or a formatter must not act twice.
   */
  repeats(other: Call): boolean {
    const [ours, theirs] = [this.#format, other.#format];
    const { event, signal } = this.fields;
    if (!ours || !theirs || ours === theirs) return false;
    if (event !== other.fields.event || signal !== other.fields.signal) return false;
    const guards = [ours, theirs].some((format) => ruleOf(FORMATS[format], event).block === 'deny');
    if (this.moment && this.moment === other.moment && !guards)
      return this.payload.tool_name === other.payload.tool_name;
    const rest = ({ fields }: Call): object => ({ ...fields, format: undefined, signal: undefined });
    return isDeepStrictEqual(rest(this), rest(other));
  }

  subjectFor({ subject }: EventRule): string | undefined {
    if (this.#subject !== undefined || subject === undefined) return this.#subject;
    const value = typeof subject === 'string' ? valueAt(this.payload, [subject]) : subject(this.payload);
    return typeof value === 'string' ? value : undefined;
  }
}

function parsed(input: unknown): unknown {
  if (typeof input !== 'string' && !ArrayBuffer.isView(input)) return input;
  const json = (): string =>
    typeof input === 'string' ? input : new TextDecoder().decode(input as Uint8Array);
  return unlessThrown((): unknown => JSON.parse(json()));
}
