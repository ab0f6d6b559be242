// What ACP agents and MCP servers share: both are programs that speak a protocol on stdin and stdout.
import { resolveScript } from '../backends/windows/command-line';
import { drainPipes } from '../facade/drain';
import { toCommand, toPlan } from '../job/options';
import { startWithChild } from '../job/start';
import type { Job, JobOptions, JobReport } from '../job/types';
import { escapeLine } from '../output/escapes';
import { codedError, type CodedError } from '../support/errors';
import { merged } from '../support/read-options';
import { WINDOWS } from '../support/runtime';
import { settlesWithin } from '../support/timer';

/** Starts a server. On Windows it may be any script, as it may for the protocols' own SDKs. */
export function spawnServer(command: string, args: readonly string[], given: JobOptions): Job {
  const options = merged(given);
  const call = toCommand(command, args, options);
  return startWithChild(WINDOWS ? resolveScript(call) : call, toPlan(options)).job;
}

/** Asks the root to exit by ending its input, and gives it `waitMs` to do so. */
export async function endInput(job: Job, waitMs: number): Promise<void> {
  // This mechanism finds other groups only through a living root, and remembers the ones that it has seen.
  if (job.mechanism === 'process-group') job.members();
  job.child.stdin?.end();
  await settlesWithin(job.exited, waitMs);
}

/** Resolves once the tree has ended and all that it wrote has left its pipes. */
export async function endedAndRead(job: Job): Promise<JobReport> {
  const report = await job.ended;
  await drainPipes(job.child);
  return report;
}

/** Something of `job` may still run. */
export function unconfirmedError(
  { pid, mechanism }: Pick<Job, 'pid' | 'mechanism'>,
  { survivors, unconfirmedBecause }: Pick<JobReport, 'survivors' | 'unconfirmedBecause'>,
): CodedError {
  const names = survivors.slice(0, 20).map((member) => `${escapeLine(member.name)} (${member.pid})`);
  if (survivors.length > names.length) names.push(`${survivors.length - names.length} more`);
  const message =
    `The clean-up of process ${pid} with '${mechanism}' is unconfirmed: ${escapeLine(String(unconfirmedBecause))}. ` +
    `Survivors: ${names.join(', ') || 'none seen'}`;
  return Object.assign(codedError('ERR_CLEANUP_UNCONFIRMED', message), { pid, mechanism, survivors });
}
