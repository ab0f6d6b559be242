import { AssertionError } from 'node:assert';
import { invalid } from '../support/errors';
import { collect } from '../exec/collect';
import { Collector } from '../output/collector';
import { escapeLine } from '../output/escapes';
import { describeCommand, describeEnd } from '../job/describe';
import { JOB_OPTIONS, readCall, toCommand, toPlan } from '../job/options';
import type { JobOptions, JobReport, Member } from '../job/types';

/**
 * As for `spawnInJob`, but by default stdin is empty and the command has 60 s. What ends by itself while the job lingers
 * (`lingerMs`) is no leak.
 */
export type LeakCheckOptions = Omit<JobOptions, 'leftovers'>;

export interface LeakCheckResult extends JobReport {
  /** The first 16 MiB of each. */
  stdout: string;
  stderr: string;
}

/** The failure of a leak check. */
export interface LeakError extends AssertionError {
  result: LeakCheckResult;
}

const OUTPUT_BYTES = 16 * 1024 * 1024;
const DEFAULT_TIMEOUT_MS = 60_000;
const MOST_LISTED = 50;

/**
 * Runs a command, ends whatever it left behind, and then rejects with a `LeakError` that lists those processes. It
 * also rejects if the command did not start or did not end by itself. The exit status is the caller's to judge.
 */
export function assertNoLeaks(command: string, options?: LeakCheckOptions): Promise<LeakCheckResult>;
export function assertNoLeaks(
  command: string,
  args?: readonly string[],
  options?: LeakCheckOptions,
): Promise<LeakCheckResult>;
export async function assertNoLeaks(
  command: string,
  second?: readonly string[] | LeakCheckOptions,
  third?: LeakCheckOptions,
): Promise<LeakCheckResult> {
  const [args, options] = readCall<JobOptions>(second, third, JOB_OPTIONS);
  if (options.leftovers !== undefined)
    throw invalid('leftovers', 'left out of a leak check', options.leftovers);

  const timeoutMs = options.timeoutMs ?? options.timeout ?? DEFAULT_TIMEOUT_MS;
  Object.assign(options, { realPipes: options.realPipes ?? true, timeoutMs });
  const [stdout, stderr] = [new Collector(OUTPUT_BYTES, 'head'), new Collector(OUTPUT_BYTES, 'head')];
  const { run, done } = collect(toCommand(command, args, options), toPlan(options), { stdout, stderr });
  const [report, { pipesClosed, error }] = await Promise.all([run.ended, done]);
  if (error) throw error;
  if (report.reason === 'spawn-error' && report.error) throw report.error;

  const result = { ...report, stdout: stdout.text(), stderr: stderr.text() };
  const fault = faultOf(report, pipesClosed, timeoutMs);
  if (fault === undefined) return result;
  const message = `${describeCommand(command, args)} ${fault}`;
  throw Object.assign(new AssertionError({ message }), { result });
}

function faultOf(report: JobReport, pipesClosed: boolean, timeoutMs: number): string | undefined {
  const { reason, leftovers, survivors } = report;
  if (report.cleanup === 'unconfirmed') {
    return `may have left processes running, since ${escapeLine(report.unconfirmedBecause ?? '')}${list(survivors)}`;
  }
  if (reason === 'timeout') return `did not exit within ${timeoutMs} ms`;
  if (report.exceeded === 'lingerMs') return `${describeEnd(report)}:${list(leftovers)}`;
  if (reason !== 'exit') return `was stopped before it exited (${reason})`;
  if (leftovers.length > 0) {
    return `left ${leftovers.length} ${leftovers.length === 1 ? 'process' : 'processes'} running, now ended:${list(leftovers)}`;
  }
  if (pipesClosed) return undefined;
  return 'left a process running that holds its output open, and that this mechanism can neither list nor end';
}

function list(members: readonly Member[]): string {
  const lines = members.slice(0, MOST_LISTED).map(({ name, pid, ppid, residentBytes }) => {
    return `\n  ${escapeLine(name)} (pid ${pid}, parent ${ppid}, ${(residentBytes / 2 ** 20).toFixed(1)} MiB)`;
  });
  return (
    lines.join('') + (members.length > MOST_LISTED ? `\n  and ${members.length - MOST_LISTED} more` : '')
  );
}
