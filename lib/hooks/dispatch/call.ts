import { isDeepStrictEqual } from 'node:util';
import { LEFTOVERS } from '../../support/facts';
import { unlessThrown } from '../../support/errors';
import { oneOf, text } from '../../support/validate';
import type { Dispatch, HookFormat } from '../config/types';
import { readCall } from '../options/names';
import { FORMAT_NAMES } from '../formats';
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
  #formats: HookFormat[] | undefined;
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
    this.#formats = format === undefined ? undefined : [oneOf('format', format, FORMAT_NAMES)];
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
    return this.#formats?.includes(format) ?? true;
  }

  /** Takes over a call that differs only in its format, so that a command which both list runs once. */
  absorb(other: Call): boolean {
    const [ours, theirs] = [this.#formats, other.#formats];
    if (!ours || !theirs || theirs.some((format) => ours.includes(format))) return false;
    const { event, signal } = this.fields;
    if (event !== other.fields.event || signal !== other.fields.signal) return false;
    const rest = ({ fields }: Call): object => ({ ...fields, format: undefined, signal: undefined });
    if (!isDeepStrictEqual(rest(this), rest(other))) return false;
    ours.push(...theirs);
    return true;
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
