import { unlessThrown } from '../../support/errors';
import { oneOf, text } from '../../support/validate';
import type { Dispatch, HookFormat } from '../config/types';
import { readCall } from '../options/names';
import { FORMAT_NAMES } from '../formats';
import type { EventRule } from '../formats/format';
import { asFields } from '../formats/shared';
import type { HookCall } from '../types';
import { valueAt, type Fields } from '../answers/decisions';

/** One call of a dispatch, checked. What `run` checks for itself is left to it. */
export class Call {
  readonly fields: HookCall;
  readonly format: HookFormat | undefined;
  readonly #subject: string | undefined;
  #payload: Fields | undefined;

  constructor(given: Dispatch, warn: (message: string) => void) {
    const fields = readCall(given, warn, {
      known: ['format', 'subject'],
      mistaken: { tool: 'subject', toolName: 'subject', matcher: 'subject' },
    });
    const { event, format, subject } = (this.fields = fields);
    text('event', event);
    this.format = format === undefined ? undefined : oneOf('format', format, FORMAT_NAMES);
    this.#subject = typeof subject === 'string' || subject === undefined ? subject : text('subject', subject);
  }

  /** The input's fields, also where the host has serialized it. */
  get payload(): Fields {
    return (this.#payload ??= asFields(parsed(this.fields.input)) ?? {});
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
