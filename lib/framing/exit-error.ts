import { codedError, type CodedError } from '../support/errors';
import type { RootExit } from '../support/facts';

/** How much of a server's stderr explains its exit. */
export const STDERR_TAIL_BYTES = 8192;

export interface ExitFacts extends Pick<RootExit, 'exitCode' | 'signalCode'> {
  /** Safe to log. */
  stderrTail: string;
}

export function describeExit({ exitCode, signalCode }: Pick<RootExit, 'exitCode' | 'signalCode'>): string {
  if (signalCode !== null) return `was ended by ${signalCode}`;
  return exitCode === null ? 'has ended' : `exited with code ${exitCode}`;
}

/** Tells a server's caller why no answer will come. `subject` begins the sentence. */
export function exitError(subject: string, facts: ExitFacts): CodedError {
  const said = facts.stderrTail && `. Its stderr ends with:\n${facts.stderrTail}`;
  return Object.assign(codedError('ERR_PROCESS_EXITED', `${subject} ${describeExit(facts)}${said}`), facts);
}
