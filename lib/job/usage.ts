import type { Member, Usage } from './types';

/** The usage of live members alone: all that a mechanism which reaps nobody can count. */
export function usageOf(members: readonly Member[]): Usage {
  const usage = { cpuMs: 0, residentBytes: 0, peakResidentBytes: 0, complete: false };
  for (const member of members) {
    usage.cpuMs += member.cpuMs;
    usage.residentBytes += member.residentBytes;
    usage.peakResidentBytes = Math.max(usage.peakResidentBytes, member.residentBytes);
  }
  return usage;
}
