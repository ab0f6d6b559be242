import { codedError } from '../../support/errors';
import type { RootExit } from '../../job/types';
import { escapeLine } from '../../output/escapes';
import { readAnswer, type Reading } from './read';
import type { HookResult } from '../types';
import { anyReason } from './decisions';

/** What a hook that ended by itself left behind. */
export interface Answer extends RootExit {
  stdout: string;
  stdoutTruncated: boolean;
  /** Trimmed. */
  stderr: string;
  /** What an error quotes of it, if not all. */
  tail?: string | undefined;
}

export type Meaning = Pick<HookResult, 'outcome' | 'decision' | 'reason' | 'output' | 'error'>;

/**
 * Reads a hook's exit status and output by the convention that agent CLIs share. `onStray` is told of text that
 * keeps its JSON from being believed in full.
 */
export function meaningOf(
  answer: Answer,
  onStray?: (quoted: string) => void,
  reading = readAnswer(answer.stdout, answer.stdoutTruncated),
): Meaning {
  const { exitCode, signalCode, stderr, tail = stderr } = answer;
  if (exitCode === 2) {
    const reason = stderr || reasonOnStdout(reading) || 'The hook exited with code 2';
    return { outcome: 'blocking', decision: 'deny', reason };
  }
  if (exitCode !== 0) {
    const how = signalCode ? `was ended by ${signalCode}` : `exited with code ${exitCode}`;
    const message = `The hook ${how}${stderr && `: ${escapeLine(tail)}`}`;
    return { outcome: 'non_blocking_error', error: answer.error ?? codedError('ERR_HOOK_EXIT', message) };
  }
  const { stop, output, fault, stray } = reading;
  // One hook's result has no word for the turn's end but a denial.
  const decision = stop ? 'deny' : reading.decision;
  const reason = (reading.decision === decision ? reading.reason : undefined) ?? stop?.reason;
  const verdict = { ...(decision && { decision }), ...(reason && { reason }) };
  if (fault) {
    const error = codedError('ERR_HOOK_OUTPUT', `The hook's output is malformed: ${fault}`);
    return { outcome: 'non_blocking_error', error, ...verdict };
  }
  if (stray) onStray?.(stray);
  return { outcome: 'success', ...(output && { output }), ...verdict };
}

function reasonOnStdout({ decision, reason, stop, objects }: Reading): string | undefined {
  const last = objects.at(-1);
  return (decision === 'deny' ? reason : undefined) ?? stop?.reason ?? (last && anyReason(last));
}
