import { codedError, errorMessage, invalid } from '../errors';
import type { RootExit } from '../job/types';
import type { HookDecision, HookResult } from './types';

/** What a hook that ended by itself left behind. */
export interface Answer extends RootExit {
  stdout: string;
  stdoutTruncated: boolean;
  /** Trimmed. */
  stderr: string;
}

export type Meaning = Pick<HookResult, 'outcome' | 'decision' | 'reason' | 'output' | 'error'>;

type Fields = Record<string, unknown>;
type Vocabulary = ReadonlyMap<unknown, HookDecision | undefined>;

const STRICTEST_FIRST: readonly HookDecision[] = ['deny', 'ask', 'allow'];
const PERMISSIONS: Vocabulary = new Map(STRICTEST_FIRST.map((decision) => [decision, decision]));
const DECISIONS: Vocabulary = new Map([...PERMISSIONS, ['block', 'deny'], ['approve', 'allow']]);
const CONTINUES: Vocabulary = new Map([
  [true, undefined],
  [false, 'deny'],
]);

/** Reads a hook's exit status and output by the convention that agent CLIs share. */
export function meaningOf(answer: Answer): Meaning {
  const { exitCode, signalCode, stderr } = answer;
  if (exitCode === 2) {
    return { outcome: 'blocking', decision: 'deny', reason: stderr || 'The hook exited with code 2' };
  }
  if (exitCode !== 0) {
    const how = signalCode ? `was ended by ${signalCode}` : `exited with code ${exitCode}`;
    const error = answer.error ?? codedError('ERR_HOOK_EXIT', `The hook ${how}${stderr && `: ${stderr}`}`);
    return { outcome: 'non_blocking_error', error };
  }
  try {
    const output = parse(answer);
    return output ? { outcome: 'success', output, ...verdictOf(output) } : { outcome: 'success' };
  } catch (cause) {
    const message = `The hook's output is malformed: ${errorMessage(cause)}`;
    return { outcome: 'non_blocking_error', error: codedError('ERR_HOOK_OUTPUT', message, { cause }) };
  }
}

function parse({ stdout, stdoutTruncated }: Answer): Fields | undefined {
  // What was dropped might have said otherwise, so a prefix that parses is not believed.
  if (stdoutTruncated) throw new RangeError('it is longer than stdoutLimit');
  // A byte order mark counts as white space here.
  const text = stdout.trim();
  return text.startsWith('{') ? (JSON.parse(text) as Fields) : undefined;
}

function verdictOf(output: Fields): Pick<Meaning, 'decision' | 'reason'> {
  const specific = (output.hookSpecificOutput ?? {}) as Fields;
  const votes = [
    {
      decision: read('hookSpecificOutput.permissionDecision', specific.permissionDecision, PERMISSIONS),
      reasons: [specific.permissionDecisionReason],
    },
    { decision: read('decision', output.decision, DECISIONS), reasons: [output.reason] },
    {
      decision: read('permission', output.permission, PERMISSIONS),
      reasons: [output.user_message, output.agent_message],
    },
    { decision: read('continue', output.continue, CONTINUES), reasons: [output.stopReason] },
  ];
  const decision = STRICTEST_FIRST.find((each) => votes.some((vote) => vote.decision === each));
  if (decision === undefined) return {};
  const reasons = votes.flatMap((vote) => (vote.decision === decision ? vote.reasons : []));
  // Beside a `decision` that lost, `reason` argues for that decision.
  if ((output.decision ?? undefined) === undefined) reasons.push(output.reason);
  const reason = reasons.find((each): each is string => typeof each === 'string' && each !== '');
  return reason === undefined ? { decision } : { decision, reason };
}

function read(field: string, value: unknown, vocabulary: Vocabulary): HookDecision | undefined {
  if (value === undefined || value === null || vocabulary.has(value)) return vocabulary.get(value);
  throw invalid(field, `one of ${[...vocabulary.keys()].join(', ')}`, value);
}
