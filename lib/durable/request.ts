// What the start of a keeper takes and gives, on every system.
import { getSystemErrorName } from 'node:util';
import type { WindowsDurableAddon } from '../addon/durable-addon';
import type { Plan } from '../backends/backend';
import type { Command } from '../backends/command';
import type { KeeperMessage } from '../backends/keeper/protocol';
import { WINDOWS } from '../support/runtime';
import { durableAddon } from './slot';

export interface Request {
  /** Its stdin may be a number, and all descriptors above 2 are. The others are made here. */
  command: Command;
  plan: Plan;
  lock: number;
  /** The host's end of a socket to the job, for the keeper to read once this host has gone. POSIX only. */
  side?: number | undefined;
  /** The fields that make the job a durable one. */
  fields: string;
  interactive: boolean;
}

/** Tells the job's stdin from all other files, for as long as the job runs. */
export interface JobInput {
  readonly dev: number;
  readonly ino: number;
  /** A pty's path. */
  readonly tty?: string | undefined;
}

export interface Launched {
  /** Until this is called, the lease does not run. */
  letGo: () => void;
  atRisk: string | undefined;
  input?: JobInput | undefined;
}

/** Throws unless a keeper's first messages say that the job's events have its start, or the failure of that. */
export function requireAnswer(answers: Iterable<KeeperMessage | undefined>): void {
  for (const answer of answers) {
    if (answer?.type === 'ready') return;
    if (answer?.type === 'failed')
      throw new Error(`${answer.cgroupStep} failed with ${getSystemErrorName(errnoOf(-answer.errno))}`);
  }
  throw new Error('it gave no answer');
}

/** libuv's number for an error that a keeper has told. */
export function errnoOf(code: number): number {
  return WINDOWS ? durableAddon<WindowsDurableAddon>().errnoOf(code) : -code;
}
