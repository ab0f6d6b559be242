import { tapOf } from '../child/tap';
import { errorMessage } from '../errors';
import { describeCommand, describeEnd, mayBeLine } from '../job/describe';
import { outputsOf, type OutputName } from '../job/streams';
import type { Job } from '../job/types';
import { escapeLine } from '../text';
import { ExecError } from './error';
import type { Settings } from './options';
import type { ExecResult } from './types';

type Result = ExecResult<string | Buffer>;

/** What the report of a failed command does not tell. */
export interface Circumstances {
  readonly file: string;
  readonly args: readonly string[];
  readonly job: Job;
  readonly settings: Settings;
  readonly signal: AbortSignal | undefined;
  readonly overflowed: OutputName | undefined;
  readonly inputError: Error | undefined;
}

export function execError(result: Result, facts: Circumstances): ExecError<string | Buffer> {
  const unconfirmed =
    result.cleanup === 'unconfirmed'
      ? `, and may have left processes running: ${escapeLine(result.unconfirmedBecause ?? '')}`
      : '';
  const message = `${describeCommand(facts.file, facts.args)} ${causeOf(result, facts)}${unconfirmed}${lastWords(facts)}`;
  const cause: unknown = result.reason === 'abort' ? facts.signal?.reason : result.error;
  return new ExecError(message, codeOf(result), result, cause === undefined ? undefined : { cause });
}

function causeOf(result: Result, { file, args, settings, overflowed, inputError }: Circumstances): string {
  if (inputError) return `did not get all of its input (${escapeLine(errorMessage(inputError))})`;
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
  return (reason === 'spawn-error' ? error?.code : undefined) ?? 'ERR_COMMAND_FAILED';
}

/** The real end of stderr, whichever part of it the result keeps. */
function lastWords({ job, settings }: Circumstances): string {
  const tails = outputsOf(job).map(([name, stream]) =>
    name === 'stderr' || settings.mergeStderr || job.pty ? tapOf(stream).message() : '',
  );
  return tails.map((tail) => tail && `\n${tail}`).join('');
}
