import { readFileSync, readdirSync, rmdirSync, writeFileSync } from '../../../node-internals/fs';
import { join } from 'node:path';
import { getSystemErrorName } from 'node:util';
import { errorCode, errorMessage, isSystemError } from '../../../support/errors';
import type { Capabilities } from '../../../support/facts';
import { now, pauseSync } from '../../../support/timer';
import type { Plan } from '../../backend';
import { placeCgroup, unavailable } from './find';

export { chooseParent, obstacleTo } from './find';

/** As long as the host blocks for any other sweep. */
const EMPTYING_MS = 1000;

/** The plan, with the path of the job's own cgroup in place of what the user gave. */
export function withCgroup(plan: Plan, given: string | true, { mechanism }: Capabilities): Plan {
  if (mechanism !== 'subreaper')
    throw unavailable(`that takes Linux and 'subreaper', and the mechanism is '${mechanism}'`);
  try {
    return { ...plan, cgroup: placeCgroup(given, plan) };
  } catch (error) {
    throw isSystemError(error) ? unavailable(errorMessage(error), error) : error;
  }
}

/** For a keeper that failed at this call or file. */
export function cgroupFailure(step: string, errno: number): Error {
  if (step === 'cgroup.kill') return unavailable('this kernel lacks cgroup.kill, which came with Linux 5.14');
  return unavailable(`${step} failed with ${getSystemErrorName(errno)}`);
}

/** For a keeper that is lost: kills all who are in the cgroup, and removes it. Says whether it was seen empty. */
export function endCgroup(path: string): boolean {
  try {
    writeFileSync(join(path, 'cgroup.kill'), '1');
    const deadline = now() + EMPTYING_MS;
    while (readFileSync(join(path, 'cgroup.events'), 'utf8').includes('populated 1')) {
      if (now() > deadline) return false;
      pauseSync(1);
    }
    remove(path);
    return true;
  } catch (error) {
    // A later job has swept it, and only an empty one can be removed.
    return errorCode(error) === 'ENOENT' || errorCode(error) === 'ENODEV';
  }
}

function remove(path: string): void {
  for (const entry of readdirSync(path, { withFileTypes: true })) {
    if (entry.isDirectory()) remove(join(path, entry.name));
  }
  rmdirSync(path);
}
