import { closeSync } from '../../node-internals/fs';
import { selectBackend } from '../../backends/select';
import { start } from '../../job/start';
import type { Request } from '../options/request';
import { endingOf, runningJob, type Running } from '../run/running';
import { stageInput } from './staged-input';

/** It holds a copy of the library as text, so only a host that needs it loads it. */
export const deputyCode = () => require('./deputy') as typeof import('./deputy');

/** Starts a hook that needs nothing more from the host once this returns, and does not keep it alive. */
export function startSurviving({ command, plan, input: bytes }: Request, timeoutMs: number): Running {
  const { capabilities } = selectBackend(plan.mechanism);
  const input = stageInput(bytes);
  try {
    // Only a mechanism that can act after the host's death can hold the deadline then.
    if (!capabilities.endsOnHostKill)
      return deputyCode().startUnderDeputy(command, plan, capabilities, timeoutMs, input);
    const run = start({ ...command, stdio: [input, 'ignore', 'ignore'] }, { ...plan, timeoutMs }, (job) =>
      job.outputClosed(),
    );
    if (run.pid !== undefined) run.setReferenced(false);
    return runningJob(run, run.ended.then(endingOf));
  } finally {
    closeSync(input);
  }
}
