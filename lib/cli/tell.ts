// What the command says of a job that has ended.
import { getSystemErrorMap } from 'node:util';
import { errorMessage } from '../support/errors';
import { describeEnd, mayBeLine } from '../job/describe';
import type { JobReport, Member } from '../job/types';
import type { RunArguments } from './arguments';
import { say } from './say';
import { scriptFault } from './script';

const MOST_LISTED = 20;
/** How `env` fails on the name in a bad `#!` line, and how an interpreter fails on the option in one. */
const REFUSALS: readonly unknown[] = [127, 2];

export function tell({ command, args, options, quiet, failOnLeak }: RunArguments, report: JobReport): void {
  const { reason, error, survivors } = report;
  const mayBeScript = !options.shell && (error?.code === 'ENOENT' || REFUSALS.includes(report.exitCode));
  const fault = mayBeScript ? scriptFault(command) : undefined;
  if (fault !== undefined) {
    say(`${command}: ${fault}`);
  } else if (reason === 'spawn-error') {
    const cause = getSystemErrorMap().get(error?.errno ?? 0)?.[1] ?? errorMessage(error);
    const advice = mayBeLine(command, args, report) ? '; a whole command line needs --shell' : '';
    say(`${command}: ${error?.code === 'ENOENT' ? 'command not found' : cause}${advice}`);
  }
  if (!quiet && reason === 'timeout') say(`${command} timed out`);
  if (reason === 'limit') say(`${command} ${describeEnd(report)}`);
  if (failOnLeak) tellLeaks(command, report);
  else if (!quiet) tellLeftovers(report);
  // A broken promise is told even when quiet.
  if (report.cleanup === 'unconfirmed') {
    const who = survivors.length > 0 ? `; still running: ${list(survivors)}` : '';
    say(`the clean-up is unconfirmed: ${report.unconfirmedBecause}${who}`);
  }
}

/** All that outlived the command, whether it was ended since or still runs. */
export function leaksOf(report: JobReport): Member[] {
  return [...endedLeftovers(report), ...report.survivors];
}

function tellLeaks(command: string, report: JobReport): void {
  const leaks = leaksOf(report);
  if (leaks.length > 0) say(`${command} leaked ${leaks.length} ${processes(leaks)}:`);
  for (const leak of leaks)
    say(`  ${named(leak)}, ${report.survivors.includes(leak) ? 'still running' : 'ended'}`);
}

export function tellLeftovers(report: JobReport): void {
  const ended = endedLeftovers(report);
  if (ended.length > 0) say(`ended ${ended.length} leftover ${processes(ended)}: ${list(ended)}`);
}

function endedLeftovers({ leftovers, survivors }: JobReport): Member[] {
  const running = new Set(survivors.map(({ pid }) => pid));
  return leftovers.filter(({ pid }) => !running.has(pid));
}

function processes(members: readonly Member[]): string {
  return members.length === 1 ? 'process' : 'processes';
}

function named({ name, pid }: Member): string {
  return `${name} (pid ${pid})`;
}

function list(members: readonly Member[]): string {
  const shown = members.slice(0, MOST_LISTED).map(named);
  return shown.join(', ') + (members.length > MOST_LISTED ? ` and ${members.length - MOST_LISTED} more` : '');
}
