// What `fork` in node-pty's addon does, in a job. node-pty's JavaScript reads, writes, resizes and closes the master.
import { requireAddon } from '../addon/load';
import type { Run } from '../job/run';
import { errorCode, errorMessage } from '../support/errors';
import { nextTick } from '../support/timer';
import { numberOfExitSignal } from '../support/validate';
import { toCommand } from './command';
import { warnUncontained } from './warning';
import { statusOf } from './root';
import { isExempt } from './settings';
import { planFor, start } from './start';

type Known = [
  file: string,
  args: string[],
  env: string[],
  cwd: string,
  columns: number,
  rows: number,
  uid: number,
  gid: number,
];
const KINDS = 'string,object,object,string,number,number,number,number';

/** Undefined if node-pty is to do it itself. Releases differ in what follows the first eight parameters. */
export function forkInJob(parameters: unknown[]): { fd: number; pid: number; pty: string } | undefined {
  const onExit = parameters.find((each) => typeof each === 'function') as
    ((...exit: number[]) => void) | undefined;
  const kinds = parameters.slice(0, 8).map((each) => typeof each);
  if (!onExit || kinds.join() !== KINDS) return leaveToNodePty('this build of it is not supported');
  const [file, args, envPairs, cwd, columns, rows, uid, gid] = parameters as Known;
  const ids = uid >= 0 && gid >= 0 && { uid, gid };
  const request = { file, args: [file, ...args], envPairs, cwd, stdio: [], detached: true, ...ids };
  if (isExempt(request)) return undefined;

  let run: Run;
  try {
    const command = {
      ...toCommand(request),
      stdio: ['pipe', 'pipe', 'pipe'] as const,
      pty: { columns, rows },
    };
    run = start(command, planFor(false));
  } catch (error) {
    return leaveToNodePty(errorMessage(error));
  }
  const addon = requireAddon('pty');
  const { pid, failure } = run;
  const ends = run.launch.pty as Extract<Run['launch']['pty'], { master: number }> | undefined;
  if (pid === undefined || !ends) {
    for (const fd of ends ? [ends.master, ends.slave] : []) addon.closeDescriptor(fd);
    // What the command itself fails with, node-pty meets too, and shows in its own way.
    return errorCode(failure)?.startsWith('ERR_') ? leaveToNodePty(errorMessage(failure)) : undefined;
  }
  // Neither we nor the keeper keep a copy, so the terminal ends and hangs up as node-pty expects.
  ends.hangUp();
  addon.closeDescriptor(ends.slave);
  const name = addon.nameOfPty(ends.master);
  addon.disownDescriptor(ends.master);
  void run.exited.then((exit) => {
    const { exitCode, signalCode } = statusOf(exit);
    if (!run.isAwaited) run.holdEventLoop(false);
    nextTick(() => onExit(exitCode ?? 0, signalCode ? numberOfExitSignal(signalCode) : 0));
  });
  return { fd: ends.master, pid, pty: name };
}

function leaveToNodePty(because: string): undefined {
  warnUncontained(`those of node-pty run outside a job: ${because}`);
  return undefined;
}
