import type { Member } from '../../support/facts';
import type { Outcome, Plan } from '../backend';
import type { Link } from './link';

export const cgroups = () => require('./cgroup') as typeof import('./cgroup');

/** In place of a keeper that is dead or silent: kills what the host can prove to be the job's, and says how that went. */
export function rescue(link: Link, { cgroup }: Plan): { outcome: Outcome; stranded: Member[] } {
  const emptied = typeof cgroup === 'string' && cgroups().endCgroup(cgroup);
  const stranded = link.findMembers({ kill: true });
  const because = 'its keeper was killed, so orphans in other sessions can no longer be found';
  const rescued = emptied && stranded.length === 0;
  return { outcome: rescued ? { outcome: 'rescued' } : { outcome: 'keeper-lost', because }, stranded };
}
