import { usageOf, type Member, type Usage } from '../../support/facts';
import { withLeftovers } from '../backend';
import type { Census, KeeperMessage } from './protocol';

/** What a keeper has counted so far. */
export class Tally {
  /** The keeper's last word, which is the proof: nothing waits for its own exit. */
  last: { type: 'gone' | 'released'; census: Census } | undefined;
  /** The answer to the latest request for members. */
  latest: Census | undefined;
  /** Requests for members that the keeper has yet to answer. */
  unanswered = 0;
  leftovers: Member[] = [];
  #peakTotalBytes: number | undefined;

  /** False if the message is none of its business. */
  take(message: KeeperMessage): boolean {
    switch (message.type) {
      case 'gone':
      case 'released':
        this.last = { type: message.type, census: message.census };
        return true;
      case 'members':
        this.latest = message.census;
        this.unanswered--;
        return true;
      case 'leftovers':
        this.leftovers = withLeftovers(this.leftovers, message.census.members);
        return true;
      case 'peak':
        this.#peakTotalBytes = message.bytes;
        return true;
      default:
        return false;
    }
  }

  usageOf(census: Census, complete: boolean): Usage {
    const usage = usageOf(census.members);
    usage.cpuMs += census.finishedCpuMs;
    usage.peakResidentBytes = Math.max(usage.peakResidentBytes, census.finishedPeakBytes);
    usage.complete = complete && !census.byHost;
    if (this.#peakTotalBytes !== undefined) usage.peakTotalBytes = this.#peakTotalBytes;
    return usage;
  }
}

/** For members that the host has found without the keeper. */
export function hostsCensus(members: Member[]): Census {
  return { members, finishedCpuMs: 0, finishedPeakBytes: 0, byHost: true };
}
