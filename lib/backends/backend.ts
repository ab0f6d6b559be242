import type { ChildProcess } from 'node:child_process';
import type { Duplex } from 'node:stream';
import type { JobLink } from '../addon/windows-addon';
import type {
  Capabilities,
  Leftovers,
  Limits,
  Member,
  OnHostExit,
  Reason,
  RootExit,
  StopOrder,
  Usage,
  WindowsStop,
} from '../support/facts';
import type { Command } from './command';
import type { TakenOutput } from './keeper/taken-output';

/** How the job is to end. */
export interface Plan extends Readonly<Limits> {
  /** 0: none. */
  readonly timeoutMs: number;
  readonly stopSignal: NodeJS.Signals;
  readonly stopOrder: StopOrder;
  readonly windowsStop: WindowsStop;
  readonly graceMs: number;
  readonly confirmMs: number;
  /** After the root's exit: how long busy background work may go on, and how long helpers may. */
  readonly lingerMs: number;
  readonly helperMs: number;
  /** The program knows nothing of the job, and takes the owner of its ending for the root's parent. */
  readonly standsIn?: boolean | undefined;
  /** With `standsIn`: how long a tree that was signalled along with its host gets to finish by itself. */
  readonly interruptMs?: number | undefined;
  /** The owner tells `finished`, where it can see that. */
  readonly tellsExits?: boolean | undefined;
  readonly leftovers: Leftovers;
  readonly onHostExit: OnHostExit;
  /** As the user gave it. A backend gets the path of the job's own. */
  readonly cgroup?: string | true | undefined;
}

/** What can change in the plan of a running job. A grace that has begun keeps its length. */
export type Amendment = Partial<Pick<Plan, 'graceMs' | 'helperMs' | 'leftovers' | 'onHostExit'>>;

/** What the host asks of the owner of a job's ending. */
export type Order =
  | { type: 'stop'; reason: Reason; graceMs: number | undefined; confirmMs: number | undefined }
  /** Terminates a job that has not ended by itself after this long. */
  | { type: 'stop-later'; timeoutMs: number }
  /** A stop that lets helpers finish first, and whose times also bind an ending that is under way. */
  | { type: 'shut-down'; graceMs: number; confirmMs: number }
  | { type: 'kill'; reason: Reason }
  /** Counted from now. 0: none. */
  | { type: 'set-timeout'; timeoutMs: number }
  | ({ type: 'amend' } & Amendment)
  /**
   * These members wrap the others, as a sandbox does. They get no `signal`, and the stop request only once no other
   * member runs. KILL reaches them as ever. POSIX only.
   */
  | { type: 'spare'; pids: readonly number[] }
  /** The root has exited, and nobody holds the host's pipes from the job any more. */
  | { type: 'output-closed' };

/** What the owner tells the job. */
export type TreeEvent =
  /** Only after a launch that had neither a pid nor an error. A failure is the last event. */
  | { type: 'started'; pid: number }
  | { type: 'failed'; error: NodeJS.ErrnoException }
  | { type: 'root-exit'; exit: RootExit }
  /** With `tellsExits`: an orphaned member has exited before the ending began. A job tells a bounded number. */
  | { type: 'finished'; member: Finished }
  /** A helper has become background work, so the output so far may be short. `drained` follows. */
  | { type: 'unfinished' }
  /** The root and its helpers have exited, and background work remains. */
  | { type: 'drained'; members: Member[]; usage: Usage }
  /** The ending has begun, with the stop request or with KILL. Told once at most. */
  | { type: 'stop' | 'kill'; reason: Reason; overrun?: Overrun | undefined }
  /** The grace has run out. */
  | { type: 'escalation' }
  /** The last event: afterwards the tree holds the event loop no longer. */
  | ({ type: 'end' } & Outcome & TreeSummary);

export interface Finished extends Pick<RootExit, 'exitCode' | 'signalCode'> {
  pid: number;
  name: string;
}

/** A limit of the plan that is the cause of the end. */
export interface Overrun {
  limit: keyof Limits | 'lingerMs';
  used: number;
}

export type Notify = (event: TreeEvent) => void;

/** In the order in which a job passes them. It can skip some. */
export const PHASES = ['running', 'stopping', 'killing', 'ended'] as const;
export type Phase = (typeof PHASES)[number];

/** What a tree may read of its job's `JobState`, which explains each member. */
export interface KnownState {
  readonly starting: boolean;
  readonly pid: number | undefined;
  readonly exit: RootExit | undefined;
  readonly reason: Reason | undefined;
  isBefore(phase: Phase): boolean;
}

/** `'rescued'`: the keeper was lost, and the host has emptied the job's cgroup. */
export type Outcome =
  { outcome: 'gone' | 'released' | 'rescued' } | { outcome: 'unconfirmed' | 'keeper-lost'; because: string };

/** The last look at a tree. */
export interface TreeSummary {
  /** Members that still run, as far as can be seen. */
  survivors: Member[];
  /** Who was there when the ending began, if the root had exited by then. */
  leftovers: Member[];
  usage: Usage;
}

/** The processes of one job, and the way to the owner of their ending. No method throws, or is called after `end`. */
export interface Tree {
  /** Blocks until it has told `started` or `failed`. Absent where a launch always knows. */
  awaitStart?(): void;
  /** Delivers, synchronously, what has already happened. */
  catchUp(): void;
  /** Blocks until there is something to deliver, for `waitMs` at most. Only where the owner needs no event loop. */
  awaitNews?(waitMs: number): void;
  order(order: Order): void;
  /** After `kill`: blocks until each member has been sent KILL, or until `now()` passes `deadline`. */
  sweepSync(deadline: number): void;
  /** False once the tree is being killed. */
  signal(name: NodeJS.Signals): boolean;
  /** Signals the root alone; 0 only asks whether it is there. */
  signalRoot(signal: number): boolean;
  isAlive(): boolean;
  members(): Member[];
  usage(): Usage;
  /** Whether the tree and its root keep the event loop alive, as they do at first. */
  setReferenced(referenced: boolean): void;
}

/** The host's end of a pipe: a descriptor from the addon, or a stream of the runtime's. */
export type PipeEnd = number | Duplex | null;

/** A job's terminal. The keeper has a copy of the master, so closing ours hangs up only along with `hangUp`. */
export type PtyEnd =
  { master: number; slave: number; taken?: TakenOutput | undefined; hangUp(): void } | { console: JobLink };

/** A job that has been started, or has failed to be. With neither `pid` nor `error`, an event will tell which. */
export interface Launch {
  pid?: number | undefined;
  error?: NodeJS.ErrnoException;
  tree?: Tree | undefined;
  /** By the root's descriptor. Absent if none were made, or they are those of `root`. */
  pipes?: PipeEnd[];
  /** With `watchesInput`: the bytes that are waiting in the root's stdin. */
  unreadInput?: (() => number) | undefined;
  pty?: PtyEnd | undefined;
  /** The runtime's child for the root, if the runtime started it. */
  root?: ChildProcess;
  /** The child that holds the ipc channel. */
  carrier?: ChildProcess | undefined;
}

export interface Backend {
  readonly capabilities: Capabilities;
  /** Never calls `notify` before it returns, and `state` hears what that is told. A system error that it throws is a failed spawn too. */
  launch(command: Command, plan: Plan, notify: Notify, state: KnownState): Launch;
}

/** Why a backend cannot be had. */
export type Obstacle = Required<Pick<Capabilities, 'degradedCode' | 'degradedBecause'>>;

export function noBinaries(degradedBecause: string): Obstacle {
  return { degradedCode: 'NO_BINARIES', degradedBecause };
}

/** Whether the root's exit is the end of its background work. */
export function endsLeftovers({ leftovers }: Pick<Plan, 'leftovers'>): boolean {
  return leftovers === 'stop' || leftovers === 'kill';
}

/** Background work that held a helper's input open is listed before the rest. */
export function withLeftovers(earlier: Member[], later: Member[]): Member[] {
  const listed = new Set(earlier.map(({ pid }) => pid));
  return [...earlier, ...later.filter(({ pid }) => !listed.has(pid))];
}

/** The outcome when the wait after KILL has run out. */
export const GIVEN_UP = {
  outcome: 'unconfirmed',
  because: 'the tree was not gone in time after KILL',
} as const;
