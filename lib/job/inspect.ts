// What a job's members were started with, and what they listen on. The host asks the system, given their pids.
import { codedError, errorCode, errorMessage } from '../support/errors';
import type { Member, Port } from '../support/facts';
import { requireAddon } from '../addon/load';
import type { Inspector } from '../addon/inspector';
import { escapeLine } from '../output/escapes';
import type { Job } from './types';

type Listed = Pick<Job, 'members' | 'isAlive'>;

export function membersWithArgv(job: Job): Member[] {
  const members = job.members();
  if (members.length === 0 && !job.isAlive()) return [];
  const lists = ask('members({ argv })', (addon) => addon.argvOf(pidsOf(members)));
  const remains = stillMembers(job);
  return members.flatMap((member, index) => {
    const argv = lists[index];
    return remains.has(member.pid) ? [{ ...member, ...(argv && { argv }) }] : [];
  });
}

export function portsOf(job: Job): Port[] {
  const { found, hidden } = findListeners(job);
  if (hidden.length > 0) throw codedError('EACCES', `ports() cannot tell. ${hiddenText(hidden)}`);
  return found;
}

/**
 * The ports, lowest first, and the members that may have more. `isolated` takes in those of other network namespaces,
 * to which the host cannot connect.
 */
export function findListeners(job: Listed, { isolated = false } = {}): { found: Port[]; hidden: Member[] } {
  const members = job.members();
  if (members.length === 0 && !job.isAlive()) return { found: [], hidden: [] };
  const { found, hidden } = ask('ports()', (addon) => addon.listenersOf(pidsOf(members)));
  if (found.length + hidden.length === 0) return { found: [], hidden: [] };
  const remains = stillMembers(job);
  const rows = found
    .filter((row) => isolated || !row.isolated)
    .map(({ port, address, pid }) => ({ port, address: toAddress(address), pid }));
  // A process can hold one socket twice, or share a port among several.
  const distinct = new Map(rows.map((row) => [`${row.port} ${row.address} ${row.pid}`, row]));
  return {
    found: [...distinct.values()]
      .filter(({ pid }) => remains.has(pid))
      .sort((a, b) => a.port - b.port || a.pid - b.pid || (a.address < b.address ? -1 : 1)),
    // Linux also hides a process that is exiting, from the moment when it has no memory left.
    hidden: hidden.flatMap((pid) => remains.get(pid) ?? []).filter((member) => member.residentBytes > 0),
  };
}

export function hiddenText(hidden: readonly Member[]): string {
  const names = hidden.slice(0, 5).map(({ name, pid }) => `${escapeLine(name)} (${pid})`);
  return `The system hides the sockets of ${names.join(', ')}${hidden.length > names.length ? ' and others' : ''}`;
}

/** A pid that was a member's both before and after a look was not a stranger's in between. */
function stillMembers(job: Listed): Map<number, Member> {
  return new Map(job.members().map((member) => [member.pid, member]));
}

/** As Node's own servers write theirs. */
function toAddress(bytes: readonly number[]): string {
  if (bytes.length === 4) return bytes.join('.');
  const address = Buffer.from(bytes)
    .toString('hex')
    .replace(/.{4}(?!$)/g, '$&:');
  const { SocketAddress } = require('node:net') as typeof import('node:net');
  // Bun's gives back what it was given, so the URL parser takes the zeros out.
  const short = new URL(`http://[${address}]`).hostname.slice(1, -1);
  return new SocketAddress({ address: short, family: 'ipv6' }).address;
}

function pidsOf(members: readonly Member[]): Int32Array {
  return Int32Array.from(members, ({ pid }) => pid);
}

function ask<T>(call: string, question: (addon: Inspector) => T): T {
  const addon = requireAddon<Inspector>(call);
  try {
    return question(addon);
  } catch (cause) {
    if (['EMFILE', 'ENFILE', 'ENOMEM'].includes(errorCode(cause) ?? '')) throw cause;
    throw codedError(
      'ENOTSUP',
      `${call} is unavailable: the system does not show it (${errorMessage(cause)})`,
      { cause },
    );
  }
}
