// Whether a job that starts here will outlive its host. A wrong answer costs a warning, or the lack of one.
import { requireAddon } from '../addon/load';
import { readFileSync } from '../node-internals/fs';
import { unlessThrown } from '../support/errors';

const MOST_ANCESTORS = 1024;

const procText = (path: string): string => unlessThrown(() => readFileSync(`/proc/${path}`, 'utf8')) ?? '';

let risk: { because: string | undefined } | undefined;

/** For POSIX. Undefined if nothing is known that would end it. */
export function riskAround(): string | undefined {
  return (risk ??= { because: findRisk() }).because;
}

function findRisk(): string | undefined {
  const addon = requireAddon('spawn-in-job/durable');
  let ancestor = addon.processInfo(process.ppid);
  for (let count = 0; ancestor && count < MOST_ANCESTORS; count++) {
    // The mark of a keeper that spares such work: see native/keeper/outliving.h.
    if (ancestor.name === 'job-keeper' && !/^Max processes +0 +0 /m.test(procText(`${ancestor.pid}/limits`)))
      return `the host runs inside another job (its keeper is ${ancestor.pid}), whose end is this job's too`;
    ancestor = addon.processInfo(ancestor.ppid);
  }
  if (process.pid === 1) return "the host is its container's first process, whose exit ends all the others";
  const unit = /^(?:0:|\d+:name=systemd):.*\/([^/\n]+\.service)$/m.exec(procText('self/cgroup'))?.[1];
  return (
    unit && `the host runs in the systemd unit ${unit}, which by default ends all its processes when it stops`
  );
}
