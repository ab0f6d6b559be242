import { dirname } from 'node:path';
import { loadBinaries } from '../../addon/load';
import { errorMessage } from '../../support/errors';
import { capabilities } from '../../backends/select';
import { describeCgroupSupport } from './cgroup';
import type { Capabilities } from '../../job/types';
import { STILL_RAN, ends } from './self-test';
import { PROMISES } from './shapes';
import { survey } from './survey';

const REMEDIES: Record<NonNullable<Capabilities['degradedCode']>, string> = {
  NO_BINARIES:
    'install the package again, so that its prebuilt binaries are whole and job-keeper is executable; or build ' +
    'them in its folder with "npx node-gyp rebuild"; or, for a bundle, see docs/shipping.md',
  NO_SUBREAPER:
    'allow prctl(PR_SET_CHILD_SUBREAPER) in the seccomp profile or sandbox, or use an emulator that passes it on',
  NO_PROC:
    process.platform === 'darwin'
      ? 'allow (sysctl-name-prefix "kern.proc.pid.") in the sandbox profile'
      : "mount this pid namespace's own /proc, and let this user read it",
};

const { bun, deno, node } = process.versions;
const RUNTIME = bun ? `Bun ${bun}` : deno ? `Deno ${deno}` : `Node ${node}`;

/** Prints what jobs can promise here, and tests each promise. Resolves with 1 if one is not kept, else 0. */
export async function doctor({ full }: { full: boolean }): Promise<number> {
  const found = capabilities();
  const row = (label: string, value: string | boolean): void => {
    console.log(`${label}:`.padEnd(36) + (value === true ? 'yes' : value || 'no'));
  };
  row('system', `${process.platform} ${process.arch}, ${RUNTIME}`);
  const binaries = loadBinaries();
  if (typeof binaries === 'object') row('binaries', dirname(binaries.keeperPath));
  row('mechanism', found.mechanism);
  row('contains daemons', found.containsDaemons);
  row('contains terminal jobs', found.containsTerminalJobs);
  row('ends jobs if the host is killed', found.endsOnHostKill);
  row('limits', found.limits);
  if (process.platform === 'linux') row('cgroup', describeCgroupSupport(found));
  if (found.degradedBecause !== undefined) row('degraded because', found.degradedBecause);
  if (found.degradedCode !== undefined) row('to mend it', REMEDIES[found.degradedCode]);

  console.log();
  if (full) return survey();

  console.log('self-test');
  let status = 0;
  for (const shape of PROMISES) {
    const promised = shape.promised(found);
    const failure = promised && (await ends(shape, found).then((ended) => !ended && STILL_RAN, errorMessage));
    row(`  ${shape.name}`, failure ? `FAILED: ${failure}` : promised ? 'ok' : 'not promised here');
    if (failure) status = 1;
  }
  return status;
}
