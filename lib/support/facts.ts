// What every layer says of a job's processes.
/// <reference types="node" preserve="true" />
import type { Duplex } from 'node:stream';

export const MECHANISMS = [
  'subreaper',
  'watched-group',
  'responsibility',
  'process-group',
  'job-object',
  'taskkill',
] as const;

/** How a job's processes are held together. */
export type Mechanism = (typeof MECHANISMS)[number];

export const WINDOWS_STOPS = ['kill', 'ctrl-c'] as const;

/** What a stop request is on Windows. */
export type WindowsStop = (typeof WINDOWS_STOPS)[number];

/** What jobs can promise on this system. */
export interface Capabilities {
  mechanism: Mechanism;
  /** A descendant that leaves its session and loses its parent still ends with the job. */
  containsDaemons: boolean;
  /** Jobs end even when the host is killed outright. */
  endsOnHostKill: boolean;
  /** With `terminal: true`, descendants that have lost their parent still end with the job. */
  containsTerminalJobs: boolean;
  /** Who keeps `limits`, without the `cgroup` option: the kernel, the keeper, or nobody, and then they throw. */
  limits: 'enforced' | 'sampled' | 'none';
  /** Present when this system could do better: what stands in the way. */
  degradedBecause?: string;
  /** The same, for programs: no usable binaries, a refused subreaper call, or a `/proc` that cannot be used. */
  degradedCode?: 'NO_BINARIES' | 'NO_SUBREAPER' | 'NO_PROC';
  /** Present in Bun and Deno: what works in Node and not here. The second is a worker's jobs ending with it. */
  unsupported?: ('drop-in' | 'worker-termination')[];
}

/** What a job's whole tree may use. Passing a limit kills it, with no grace. */
export interface Limits {
  /** Held at one time. Pages that members share count once, and cached files do not. */
  memoryBytes?: number | undefined;
  /** Running at one time. With `cgroup`, each thread counts. */
  processes?: number | undefined;
  /** User and system time, with that of members that have exited. */
  cpuMs?: number | undefined;
}

export const LIMITS = ['memoryBytes', 'processes', 'cpuMs'] as const;

/** A live process of a job. */
export interface Member {
  pid: number;
  ppid: number;
  name: string;
  residentBytes: number;
  /** User and system time of this process alone. */
  cpuMs: number;
  /** Only from `members({ argv: true })`, and only if the host may read it. */
  argv?: string[];
}

/** A TCP port that a member listens on. */
export interface Port {
  port: number;
  /** `'0.0.0.0'` and `'::'` stand for every interface. */
  address: string;
  pid: number;
}

/** What a job's whole tree uses. */
export interface Usage {
  /** User and system time. */
  cpuMs: number;
  /** Summed over the live members. */
  residentBytes: number;
  /** The most that any one member was seen to hold. */
  peakResidentBytes: number;
  /** The most that the whole tree was seen to hold at once. Only with `limits.memoryBytes`, or where the kernel counts it. */
  peakTotalBytes?: number;
  /** False where the mechanism cannot count every finished member, so the figures are lower bounds. */
  complete: boolean;
}

/** How the root ended. Both are null, with an `error`, if it never started or its exit was not seen. */
export interface RootExit {
  exitCode: number | null;
  signalCode: NodeJS.Signals | null;
  error?: NodeJS.ErrnoException;
}

/** The first cause of a job's end. */
export type Reason =
  'exit' | 'terminate' | 'kill' | 'timeout' | 'abort' | 'limit' | 'lease' | 'spawn-error' | 'keeper-lost';

/** A job's terminal: read what it shows, and write what is typed. `end()` types end-of-file; `destroy()` hangs up. */
export interface Pty extends Duplex {
  readonly columns: number;
  readonly rows: number;
  resize(columns: number, rows: number): void;
}

export const LEFTOVERS = ['stop', 'kill', 'wait', 'keep', 'release'] as const;

/** What becomes of background work, once the root has exited by itself and its helpers have finished. */
export type Leftovers = (typeof LEFTOVERS)[number];

/** What the members that have outlived their root are doing. native/ending/ending.h explains both. */
export type Activity = 'busy' | 'idle' | 'stalled' | 'unseen';
export type Helpers = 'none' | 'settling' | 'working' | 'resting' | 'stalled' | 'unseen';

/** Who gets the stop request when. */
export type StopOrder = 'all' | 'parents-first';

/** What becomes of a job when its host ends. */
export type OnHostExit = 'stop' | 'kill' | 'continue';

/** A row of a process table, without what only the library needs. */
export function toMember({ pid, ppid, name, residentBytes, cpuMs }: Member): Member {
  return { pid, ppid, name, residentBytes, cpuMs };
}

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
