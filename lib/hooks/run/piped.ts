import { closeSync } from '../../node-internals/fs';
import { optionalAddon } from '../../addon/load';
import type { Command } from '../../backends/command';
import { collect, type CollectOptions, type Collection } from '../../exec/collect';
import type { JobPlan } from '../../job/options';
import { Collector, Tail } from '../../output/collector';
import { unlessThrown } from '../../support/errors';
import type { Request } from '../options/request';
import type { Settings } from '../options/settings';
import { stageInput } from '../surviving/staged-input';
import { endingOf, runningJob, type Running } from './running';

/** Starts a hook that ends with the host, and whose output is read. */
export function startPiped(
  { command, plan, input }: Request,
  timeoutMs: number,
  settings: Settings,
): Running {
  const kept = { stdout: new Collector(settings.stdoutLimit, 'head'), stderr: new Tail(settings.stderrTail) };
  const getsSocket = process.platform === 'linux' && unlessThrown(() => !optionalAddon());
  const { run, done } = (getsSocket ? collectWithoutSocket : collect)(
    command,
    { ...plan, timeoutMs },
    { ...kept, input },
  );
  // A part of an answer is no answer.
  const ended = done.then(({ report, error }) => ({
    ...endingOf(report),
    ...(error ? { error, exitCode: null } : kept),
  }));
  return runningJob(run, ended);
}

/**
 * Without the addon stdin would be a socket, which Linux does not open as /dev/stdin: a guard would read nothing, and
 * object to nothing. A FIFO is no better, since opening one waits for a writer.
 */
function collectWithoutSocket(
  command: Command,
  plan: JobPlan,
  { input, ...kept }: CollectOptions,
): Collection {
  const file = unlessThrown(() => stageInput(input as string | Uint8Array));
  if (file === undefined) {
    // There is nowhere to write, so a shell makes the pipe.
    const args = ['-c', 'command -p cat | exec "$@"', 'sh', command.file, ...command.args];
    return collect({ ...command, file: '/bin/sh', argv0: 'sh', args }, plan, { ...kept, input });
  }
  try {
    return collect({ ...command, stdio: command.stdio.with(0, file) }, plan, kept);
  } finally {
    closeSync(file);
  }
}
