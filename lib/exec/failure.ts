import { describeCommand, describeEnd, mayBeLine } from '../job/describe';
import { escapeLine } from '../output/escapes';
import type { OutputName } from '../output/output';
import { errorMessage, unlessThrown } from '../support/errors';
import type { Collection } from './collect';
import type { Settings } from './options';
import type { ExecResult } from './types';

type Result = ExecResult<string | Buffer>;

/** What the report of a failed command does not tell. */
export interface Circumstances {
  readonly file: string;
  readonly args: readonly string[];
  readonly collection: Collection;
  readonly settings: Settings;
  readonly signal: AbortSignal | undefined;
  readonly overflowed: OutputName | undefined;
  /** The input broke off, or memory ran out. */
  readonly error: Error | undefined;
}

export function describeFailure(
  result: Result,
  facts: Circumstances,
): { message: string; code: string; cause: unknown } {
  const unconfirmed =
    result.cleanup === 'unconfirmed'
      ? `, and may have left processes running: ${escapeLine(result.unconfirmedBecause ?? '')}`
      : '';
  const message = `${describeCommand(facts.file, facts.args)} ${causeOf(result, facts)}${unconfirmed}${lastWords(facts)}`;
  const cause: unknown = result.reason === 'abort' ? facts.signal?.reason : result.error;
  return { message, code: codeOf(result), cause };
}

function causeOf(result: Result, { file, args, settings, overflowed, error }: Circumstances): string {
  if (error) {
    const what = isOutOfMemory(error) ? 'lost its output' : 'did not get all of its input';
    return `${what} (${escapeLine(errorMessage(error))})`;
  }
  if (result.exceeded === 'idleTimeoutMs')
    return `printed nothing for ${settings.idleTimeoutMs} ms (idleTimeoutMs)`;
  if (result.exceeded === 'maxBuffer')
    return `printed more than ${settings.maxBuffer} bytes on ${overflowed} (maxBuffer)`;
  const advice = mayBeLine(file, args, result) ? '. A whole command line needs shell: true' : '';
  return describeEnd(result) + advice;
}

function codeOf({ reason, error, cleanup }: Result): string {
  if (cleanup === 'unconfirmed') return 'ERR_CLEANUP_UNCONFIRMED';
  if (reason === 'abort') return 'ABORT_ERR';
  if (error && isOutOfMemory(error)) return 'ENOMEM';
  return (reason === 'spawn-error' ? error?.code : undefined) ?? 'ERR_COMMAND_FAILED';
}

/** The real end of stderr, whichever part of it the result keeps. */
function lastWords({ collection, settings }: Circumstances): string {
  const output = settings.mergeStderr || collection.run.command.pty ? collection.stdout : collection.stderr;
  const tail = unlessThrown(() => output.message());
  return tail ? `\n${tail}` : '';
}

function isOutOfMemory(error: NodeJS.ErrnoException): boolean {
  return error.code === 'ENOMEM' || /allocation failed/i.test(error.message);
}
