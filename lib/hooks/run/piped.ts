import { collect } from '../../exec/collect';
import { Collector, Tail } from '../../output/collector';
import type { Request } from '../options/request';
import type { Settings } from '../options/settings';
import { endingOf, runningJob, type Running } from './running';

/** Starts a hook that ends with the host, and whose output is read. */
export function startPiped(
  { command, plan, input }: Request,
  timeoutMs: number,
  settings: Settings,
): Running {
  const kept = { stdout: new Collector(settings.stdoutLimit, 'head'), stderr: new Tail(settings.stderrTail) };
  const { run, done } = collect(command, { ...plan, timeoutMs }, { ...kept, input });
  // A part of an answer is no answer.
  const ended = done.then(({ report, error }) => ({
    ...endingOf(report),
    ...(error ? { error, exitCode: null } : kept),
  }));
  return runningJob(run, ended);
}
