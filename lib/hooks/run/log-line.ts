import { escapedTail } from '../../output/escapes';
import type { HookResult } from '../types';

const FIELD_BYTES = 500;

/** One invocation as one line. An error's message can quote the input or stdout, so only its code appears. */
export function logLine(result: HookResult, note?: string): string {
  const { hook, error, report } = result;
  const fields = [
    `event=${word(result.event)}`,
    `source=${word(hook.source)}`,
    `binding=${word(hook.binding)}`,
    `exit=${exitOf(result)}`,
    `duration_ms=${Math.round(result.durationMs)}`,
    `stderr_tail=${quoted(result.stderrTail)}`,
    hook.name !== undefined && `name=${word(hook.name)}`,
    error && `error=${word(error.code)}`,
    report?.cleanup === 'unconfirmed' && 'cleanup=unconfirmed',
    note && `note=${quoted(note)}`,
  ];
  return `hook invocation: ${fields.filter(Boolean).join(' ')}`;
}

function exitOf({ outcome, exitCode, signalCode }: HookResult): string {
  const exited = outcome === 'success' || outcome === 'blocking' || outcome === 'non_blocking_error';
  return exited ? String(exitCode ?? signalCode ?? 'unknown') : outcome;
}

/** Bare where that cannot be mistaken for another field. */
function word(value: unknown): string {
  if (typeof value !== 'string' && typeof value !== 'number') return '-';
  return /^[\w./:@~+-]{1,200}$/.test(String(value)) ? String(value) : quoted(String(value));
}

function quoted(text: string): string {
  return `"${escapedTail(text, FIELD_BYTES, escapeForLine)}"`;
}

/** As in a JSON string, which by itself leaves some controls and two line separators as they are. */
function escapeForLine(text: string): string {
  return JSON.stringify(text)
    .slice(1, -1)
    .replace(/[\p{Cc}\u2028\u2029]/gu, (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
