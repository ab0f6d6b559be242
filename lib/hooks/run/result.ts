import { codedError, errorMessage } from '../../support/errors';
import type { JobReport } from '../../job/types';
import { describeEnd } from '../../job/describe';
import { holds } from '../../support/read-options';
import { escapeLine } from '../../output/escapes';
import { now } from '../../support/timer';
import { readAnswer, type Reading } from '../answers/read';
import { meaningOf, type Meaning } from '../answers/outcome';
import type { Ending } from './running';
import type { Hook, HookResult } from '../types';

/** Whose result it is. */
export interface Origin {
  readonly hook: Hook;
  readonly event: string;
  readonly calledAt: number;
}

/** For `dispatch`: what the stdout of each result says, and its stderr as it was written. */
export const readings = new WeakMap<HookResult, { reading: Reading; stderr: string }>();

/** A result with no output unless `facts` has some, and with `failClosed` applied. */
export function resultOf(origin: Origin, facts: Meaning & Partial<HookResult>): HookResult {
  const { hook, event, calledAt } = origin;
  return {
    hook,
    event,
    started: false,
    exitCode: null,
    signalCode: null,
    stdout: '',
    stdoutTruncated: false,
    stderrTail: '',
    durationMs: now() - calledAt,
    ...facts,
    ...(facts.error && own(hook, 'failClosed') ? closed(facts, facts.error) : undefined),
  };
}

function closed({ decision, reason }: Meaning, error: Error): Pick<Meaning, 'decision' | 'reason'> {
  return { decision: 'deny', reason: (decision === 'deny' && reason) || escapeLine(errorMessage(error)) };
}

function own<Key extends keyof Hook>(hook: Hook, key: Key): Hook[Key] | undefined {
  return holds(hook, key) ? hook[key] : undefined;
}

/** A command line can hold secrets, so it names no hook. */
function strayWarning({ hook, event }: Origin, stray: string): string {
  const label = own(hook, 'name') ?? own(hook, 'source');
  const who = escapeLine(`A ${event} hook${typeof label === 'string' ? ` (${label})` : ''}`);
  return `${who} printed ${stray}. Unless stdout is one JSON object alone, only a denial or an ask counts`;
}

export function timedOut(timeoutMs: number, detail = ''): Meaning {
  const error = codedError('ERR_HOOK_TIMEOUT', `The hook timed out after ${timeoutMs} ms${detail}`);
  return { outcome: 'timeout', error };
}

function overLimit(report: JobReport): Meaning {
  const error = codedError('ERR_HOOK_LIMIT', `The hook ${describeEnd(report)}`);
  return { outcome: 'non_blocking_error', error };
}

/** `cancellation` is the error of a cancellation that came before the hook's tree was gone. */
export function resultOfEnding(
  origin: Origin,
  ending: Ending,
  timeoutMs: number,
  cancellation: Error | undefined,
  warn: (message: string) => void,
): HookResult {
  const { reason, exitCode, signalCode, error, report } = ending;
  const facts = {
    started: reason !== 'spawn-error',
    exitCode,
    signalCode,
    stderrTail: ending.stderr?.text() ?? '',
    ...(report && { report }),
  };
  if (reason === 'spawn-error') return resultOf(origin, { ...facts, outcome: 'spawn_failed', error });
  const cutShort = report?.exceeded === 'lingerMs';
  if (reason === 'exit' || reason === 'keeper-lost' || cutShort) {
    const output = {
      stdout: ending.stdout?.text() ?? '',
      stdoutTruncated: ending.stdout?.truncated ?? false,
    };
    const whole = ending.stderr?.whole;
    const answer = {
      exitCode,
      signalCode,
      error,
      ...output,
      stderr: ending.stderr?.message() ?? '',
      tail: whole && facts.stderrTail.trim(),
    };
    const reading = readAnswer(output.stdout, output.stdoutTruncated);
    const meaning = meaningOf(answer, (stray) => warn(strayWarning(origin, stray)), reading);
    // Of an answer that was cut short, only what makes things stricter counts.
    if (!cutShort || meaning.decision === 'deny' || meaning.decision === 'ask') {
      const result = resultOf(origin, {
        ...facts,
        ...output,
        ...meaning,
        ...(cutShort && meaning.decision === 'ask' && overLimit(report)),
      });
      readings.set(result, { reading, stderr: whole ?? '' });
      return result;
    }
  }
  // What a hook prints once it is asked to stop is no answer, so these results have no stdout.
  if (reason === 'timeout' && !cancellation) return resultOf(origin, { ...facts, ...timedOut(timeoutMs) });
  if (reason === 'limit' && report && !cancellation)
    return resultOf(origin, { ...facts, ...overLimit(report) });
  const cause =
    cancellation ?? codedError('ERR_HOOK_CANCELLED', 'The hook was stopped from outside the runner');
  return resultOf(origin, { ...facts, outcome: 'cancelled', error: cause });
}
