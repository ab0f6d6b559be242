import { describeExit } from '../framing/exit-error';
import { codedError, type CodedError } from '../support/errors';
import { hasExited } from '../backends/hosted/child';
import { runOf } from '../job/run';
import type { Job, JobReport } from '../job/types';
import { endInput, unconfirmedError } from '../framing/stdio-server';
import { now } from '../support/timer';

export interface ProcessExit {
  exitCode: number | null;
  signalCode: NodeJS.Signals | null;
}

/** A child in a registry. */
export interface TrackedProcess {
  /** The root alone, never delayed by clean-up. Undefined if it never spawned. Never rejects. */
  readonly exited: Promise<ProcessExit | undefined>;
  /** The registry counts this child no longer. Never rejects. */
  readonly registryReleased: Promise<void>;
  /** TERM, the grace, KILL. Rejects with `ERR_CLEANUP_UNCONFIRMED`, or with `ERR_UNCLEAN_EXIT` once the tree is gone. */
  terminate(): Promise<void>;
  /** Sends KILL before it returns. */
  killSync(): void;
}

export interface Teardown {
  readonly eofGraceMs: number;
  readonly graceMs: number;
  readonly deadlineMs: number;
  readonly acceptStopSignal: boolean;
  readonly acceptAnyExit: boolean;
}

/** The end of the deadline that waiting for EOF may not use up: it is for seeing KILL take effect. */
const CONFIRM_RESERVE_MS = 1000;

/** Ends `job` by the registry's rules. `onRelease` is called once, before anybody hears that the teardown is over. */
export function track(job: Job, teardown: Teardown, onRelease: () => void): TrackedProcess {
  let release!: () => void;
  const registryReleased = new Promise<void>((resolve) => (release = resolve)).then(onRelease);
  const exited = job.exited.then(({ exitCode, signalCode }) =>
    job.pid === undefined ? undefined : { exitCode, signalCode },
  );
  void job.ended.then(release);

  async function terminate(): Promise<void> {
    try {
      await tearDown(job, teardown);
    } finally {
      release();
      await registryReleased;
    }
  }

  let terminating: Promise<void> | undefined;
  return {
    exited,
    registryReleased,
    terminate: () => (terminating ??= terminate()),
    killSync: () => job.killSync(),
  };
}

async function tearDown(job: Job, teardown: Teardown): Promise<void> {
  const run = runOf(job);
  const ranAtFirst = job.pid !== undefined && !hasExited(job.child);
  const reserveMs = Math.min(CONFIRM_RESERVE_MS, teardown.deadlineMs - teardown.graceMs);
  const usableMs = teardown.deadlineMs - reserveMs;
  const waitsForEof = ranAtFirst && teardown.eofGraceMs > 0;
  let spentMs = 0;
  if (waitsForEof) {
    const startedAt = now();
    await endInput(job, Math.min(teardown.eofGraceMs, usableMs));
    spentMs = Math.min(now() - startedAt, usableMs);
  }
  const graceMs = Math.min(teardown.graceMs, Math.floor(usableMs - spentMs));
  const times = { graceMs, confirmMs: Math.floor(teardown.deadlineMs - spentMs - graceMs) };
  const report = await (run?.endBy({ type: 'shut-down', ...times }) ?? job.terminate(times));

  if (report.cleanup === 'unconfirmed') throw Object.assign(unconfirmedError(job, report), { report });
  // A root that had gone or been killed before it was asked is a matter for `exited`, not a failed shutdown.
  const wasAsked = ranAtFirst && report.reason !== 'kill' && (waitsForEof || report.reason !== 'exit');
  if (wasAsked && !isClean(report, teardown)) throw uncleanError(job, report);
}

function isClean(report: JobReport, teardown: Teardown): boolean {
  const { exitCode, signalCode, reason, escalated } = report;
  if (teardown.acceptAnyExit) return true;
  if (report.exceeded === 'lingerMs') return false;
  if (exitCode === 0) return true;
  if (reason === 'exit') return false;
  // On Windows a stop is a kill, or Ctrl-C, for which no exit code is the agreed answer.
  if (process.platform === 'win32') return !escalated;
  return teardown.acceptStopSignal && diedByTerm({ exitCode, signalCode });
}

function diedByTerm({ exitCode, signalCode }: ProcessExit): boolean {
  return signalCode === 'SIGTERM' || exitCode === 143;
}

function uncleanError({ pid, mechanism }: Job, report: JobReport): CodedError {
  const { exitCode, signalCode, escalated } = report;
  const hint =
    diedByTerm(report) && report.reason !== 'exit'
      ? '. To count this as a clean exit, set acceptStopSignal on the registry'
      : '';
  const cut = report.exceeded === 'lingerMs' ? ', and a helper had not finished its output in time' : '';
  const message = `Process ${pid} ${describeExit(report)}${escalated ? ' after the grace ran out' : ''}${cut}; its clean-up is complete${hint}`;
  return Object.assign(codedError('ERR_UNCLEAN_EXIT', message), {
    pid,
    mechanism,
    exitCode,
    signalCode,
    report,
  });
}
