import { once } from 'node:events';
import { drainPipes } from '../../facade/drain';
import { spawn } from '../../backends/uncontained';
import { collect } from '../../exec/collect';
import { tapOf } from '../../facade/tap';
import { toCommand, toPlan } from '../../job/options';
import type { Output } from '../../output/output';
import { merged } from '../../support/read-options';
import type { Capabilities, JobOptions, Mechanism } from '../../job/types';
import { settlesWithin } from '../../support/timer';
import { PROBE, type Shape } from './shapes';

const START_MS = 20_000;
const END_MS = 5000;
/** For an end that was not promised, where giving up early blames nobody. */
const UNPROMISED_END_MS = 1500;

/**
 * Runs a shape on real processes, and resolves with whether all of them ended. Rejects with what else went wrong. Every
 * process holds stdout open, so its end proves theirs without a report's word.
 */
export async function ends(shape: Shape, found: Capabilities): Promise<boolean> {
  const endMs = shape.promised(found) ? END_MS : UNPROMISED_END_MS;
  const { tree, endedBy } = shape;
  if (endedBy === 'host-kill' && 'probe' in tree) return inKilledHost(tree.probe, found.mechanism, endMs);

  const { file, args } = 'file' in tree ? tree : { file: process.execPath, args: [PROBE, ...tree.probe] };
  const options = merged<JobOptions>({
    mechanism: found.mechanism,
    graceMs: 100,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const { run, stdout, done } = collect(toCommand(file, args, options), toPlan(options), { closeMs: endMs });
  try {
    await whenReady(stdout, done);
    if (endedBy === 'terminate') void run.job.terminate();
    if (!(await settlesWithin(run.ended, END_MS))) return false;
    const { report, pipesClosed } = await done;
    if (pipesClosed && report.cleanup === 'unconfirmed') throw new Error(report.unconfirmedBecause);
    return pipesClosed;
  } catch (error) {
    throw run.failure ?? error;
  } finally {
    await run.job.kill();
  }
}

/** Why a promised end counts as failed. */
export const STILL_RAN = `a process still ran ${END_MS} ms later`;

async function inKilledHost(words: string[], mechanism: Mechanism, endMs: number): Promise<boolean> {
  const host = spawn(process.execPath, [PROBE, 'host', mechanism, ...words], {
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  await once(host, 'spawn');
  const stdout = host.stdout!.resume();
  try {
    await whenReady(tapOf(stdout), once(stdout, 'close')).finally(() => host.kill('SIGKILL'));
    return await drainPipes(host, { waitMs: endMs });
  } finally {
    stdout.destroy();
  }
}

async function whenReady(output: Output, over: Promise<unknown>): Promise<void> {
  const isReady = (): boolean => output.recent().includes('ready');
  const ready = new Promise<void>((resolve) => output.watchers.add(() => isReady() && resolve()));
  await settlesWithin(Promise.race([ready, over]), START_MS);
  if (!isReady()) throw new Error('the test processes did not start');
}
