import type { Backend, KnownState, Launch, Notify } from '../backends/backend';
import { spawnError, type Command } from '../backends/command';
import { firstBackend, selectBackend, usualMechanism } from '../backends/select';
import { fillStandardDescriptors } from '../backends/standard-descriptors';
import { withRealFs } from '../node-internals/fs';
import { abortError, isSystemError } from '../support/errors';
import { merged } from '../support/read-options';
import { channels } from './diagnostics';
import { isLimited, keepable } from './limits';
import { JOB_OPTIONS, readCall, toCommand, toPlan, type JobPlan } from './options';
import { requirePty } from './pty-option';
import { Run } from './run';
import type { Job, JobOptions } from './types';

/** `args` may be left out, which puts the options second. */
export function spawnInJob(file: string, second?: readonly string[] | JobOptions, third?: JobOptions): Job {
  const [args, options] = readCall<JobOptions>(second, third, JOB_OPTIONS);
  return startWithChild(toCommand(file, args, options, true), toPlan(options)).job;
}

/** For a caller who reads and writes the child's streams. */
export function startWithChild(command: Command, plan: JobPlan): Run {
  return start(command, plan, (run) => run.present());
}

/**
 * Starts a job. A failed spawn is in its report, and only what the caller has asked for wrongly throws. `connect` takes
 * the pipes, before anybody else can hear of the job.
 */
export function start(command: Command, plan: JobPlan, connect: (run: Run) => void): Run {
  const run = withRealFs(() => launchRun(command, plan));
  connect(run);
  if (plan.signal && run.launch.tree && !run.failure) run.follow(plan.signal);
  if (channels.spawn.hasSubscribers && run.pid !== undefined) channels.spawn.publish({ job: run.job });
  return run;
}

function launchRun(command: Command, plan: JobPlan): Run {
  let mechanism = plan.mechanism ?? usualMechanism();
  return new Run(command, plan, (notify, state) => {
    const launchOn = (backend: Backend): Launch => {
      mechanism = backend.capabilities.mechanism;
      // Without a prototype, where a program may have put one of its optional names.
      return merged(launch(backend, command, plan, notify, state));
    };
    try {
      const first = plan.mechanism === undefined && !isLimited(plan) && firstBackend();
      let launched = first && launchOn(first);
      if (!launched || launched.error?.code === 'ERR_KEEPER_FAILED')
        launched = launchOn(selectBackend(plan.mechanism));
      return [mechanism, launched];
    } catch (cause) {
      if (!isSystemError(cause)) throw cause;
      return [mechanism, merged({ error: spawnError(command, cause.errno) })];
    }
  });
}

function launch(
  backend: Backend,
  command: Command,
  plan: JobPlan,
  notify: Notify,
  state: KnownState,
): Launch {
  // For a keeper, the addon sees to it.
  if (backend.capabilities.mechanism === 'process-group') fillStandardDescriptors();
  if (command.pty) requirePty(backend.capabilities.mechanism);
  const kept = keepable(plan, backend.capabilities);
  if (plan.signal?.aborted) return { error: abortError(plan.signal) };
  if (!command.terminal || !command.restoresTerminal) return backend.launch(command, kept, notify, state);
  const { onTerminal } =
    require('../backends/terminal/restore') as typeof import('../backends/terminal/restore');
  return onTerminal(backend).launch(command, kept, notify, state);
}
