import type { Socket } from 'node:net';
import type { Notify } from '../backends/backend';
import type { Command, PtySize } from '../backends/command';
import { KeeperTree } from '../backends/keeper/tree';
import { JobState } from '../backends/state';
import { encode } from '../backends/wire';
import { toCommand, toPlan, type JobPlan } from '../job/options';
import { neverStarted, reportOf, type Reported } from '../job/report';
import { Run } from '../job/run';
import type { JobOptions, JobReport } from '../job/types';
import { statSync } from '../node-internals/fs';
import { boundedWait } from '../support/bounded-wait';
import { codedError, unlessThrown } from '../support/errors';
import { merged } from '../support/read-options';
import { nextTick } from '../support/timer';
import { dial } from './address';
import { frame } from './frames';
import type { JobInput } from './request';
import { DurableLink, isLast, unreachable, type Snapshot } from './link';
import { LogReader } from './log';
import type { JobRecord, Slot } from './slot';

const ATTACH_MS = 10_000;
const INPUT_PIECE_BYTES = 64 * 1024;
const END_OF_FILE = '\x04';

/** A durable job as one host holds it. Fronts use this, and users get a `DurableJob`. */
export class Attachment {
  readonly slot: Slot;
  readonly record: JobRecord;
  readonly link: DurableLink;
  readonly run: Run;
  /** Only the host that starts a job knows it. */
  input: JobInput | undefined;
  /** Input has a connection of its own, so that a job which does not read holds up no order. */
  #feed: Socket | undefined;
  readonly #ready: Promise<Error | undefined>;
  #inputEnded = false;
  #isInLine = false;

  /** Only the host that starts a job has its whole `command`. */
  constructor(snapshot: Snapshot, command = commandOf(snapshot.record)) {
    const { slot, record } = snapshot;
    const link = new DurableLink(snapshot);
    [this.slot, this.record, this.link] = [slot, record, link];
    const job = { mechanism: record.mechanism, command, plan: planOf(record, link) };
    this.run = new Run(command, job.plan, (notify, state) => {
      const tree = treeOf(link, job, state, (event) => {
        notify(event);
        if (event.type !== 'end') return;
        this.run.report!.durationMs = durationOf(snapshot, link);
        this.detach();
      });
      link.watch(() => tree.catchUp());
      return [record.mechanism, { tree, pipes: [] }];
    });
    this.#ready = Promise.all([link.attached, this.#openFeed()]).then(async ([refusal, isFed]) => {
      // The keeper may not have been listening at the first try. If it fails again, the job may just have ended.
      if (refusal || isFed || (await this.#openFeed())) return refusal;
      const runs = (isOwned: boolean): boolean => isOwned && !slot.events(record).some(isLast);
      return unlessThrown(() => slot.look(runs)) ? unreachable(record, 'it takes no input') : undefined;
    });
  }

  /** False if the job needs one, and has none. */
  async #openFeed(): Promise<boolean> {
    if (!this.record.interactive || this.link.isOver) return true;
    const feed = (this.#feed = unlessThrown(() => dial(this.slot, this.record, 'feed'))
      ?.resume()
      .unref());
    if (!feed) return false;
    return new Promise((resolve) =>
      feed.once('connect', () => resolve(true)).once('close', () => resolve(false)),
    );
  }

  /** Resolves once the keeper has answered. If it does not, this detaches and rejects. */
  async confirm(): Promise<void> {
    const failure = await boundedWait<Error | undefined>(ATTACH_MS, undefined, ({ resolve }) => {
      void this.#ready.then(resolve);
      return () => resolve(unreachable(this.record, `it gave no answer in ${ATTACH_MS / 1000} s`));
    });
    if (!failure) return void this.run.liveTree();
    this.detach();
    throw failure;
  }

  openLog(offset: number): LogReader {
    return new LogReader(this.slot.file('log', this.record), offset);
  }

  /** How many bytes the job has written so far. */
  logEnd(): number {
    const log = this.openLog(0);
    try {
      return log.end;
    } finally {
      log.close();
    }
  }

  write(bytes: Uint8Array | null): void {
    const { interactive, pty, name } = this.record;
    if (!interactive)
      throw codedError(
        'ERR_NO_INPUT',
        `The job ${JSON.stringify(name)} has no input: start it with interactive or pty`,
      );
    const feed = this.#feed;
    if (!feed?.writable || this.#inputEnded) return;
    // After an unfinished line, the first Ctrl-D only hands that line over.
    if (bytes === null && pty) return this.write(Buffer.from(END_OF_FILE.repeat(this.#isInLine ? 2 : 1)));
    if (bytes?.length) this.#isInLine = !`\r\n${END_OF_FILE}`.includes(String.fromCharCode(bytes.at(-1)!));
    this.#inputEnded = bytes === null;
    if (bytes === null) return void feed.write(frame(encode('end-input')));
    for (let at = 0; at < bytes.length; at += INPUT_PIECE_BYTES)
      feed.write(frame(encode('input'), bytes.subarray(at, at + INPUT_PIECE_BYTES)));
  }

  /** Calls back once the input so far no longer needs this host, or the job has ended. */
  whenWritten(callback: () => void): void {
    if (this.#feed?.writable) this.#feed.write('', () => callback());
    else nextTick(callback);
  }

  /** It travels with the input, so keys that are typed after it find the new size. */
  resize(size: PtySize): void {
    if (this.#feed?.writable) this.#feed.write(frame(encode('resize', { ...size })));
  }

  /** Input that was written still reaches the job. */
  detach(): void {
    const feed = this.#feed;
    this.link.close();
    if (feed?.writable) feed.end(() => feed.destroy());
  }
}

/** The report of a job that does not run. For a lost one, this first ends what can be proven to be its. */
export function storedReport(snapshot: Snapshot): JobReport {
  const { mechanism } = snapshot.record;
  const [link, state] = [new DurableLink(snapshot), new JobState()];
  const job = { mechanism, command: commandOf(snapshot.record), plan: planOf(snapshot.record, link) };
  let report!: JobReport;
  const notify: Notify = (event) => {
    state.hear(event);
    if (event.type === 'failed') notify(neverStarted());
    if (event.type === 'end') report = reportOf(state, event, job);
  };
  treeOf(link, job, state, notify).catchUp();
  return { ...report, durationMs: durationOf(snapshot, link) };
}

function treeOf(
  link: DurableLink,
  job: Reported & { command: Command },
  state: JobState,
  notify: Notify,
): KeeperTree {
  const { command, plan, mechanism } = job;
  const countsAll = mechanism !== 'watched-group';
  // Any host may have set the keeper's clocks, so this one keeps none.
  return new KeeperTree({ link, command, plan, countsAll, watched: false, notify, state, taken: undefined });
}

function commandOf({ command, pty, allowBreakaway, interactive }: JobRecord): Command {
  const stdio: JobOptions['stdio'] = [interactive ? 'pipe' : 'ignore', 'pipe', 'pipe'];
  return { ...toCommand(command, [], merged<JobOptions>({ env: {}, stdio })), pty, allowBreakaway };
}

function planOf({ plan }: JobRecord, { isForeign }: DurableLink): JobPlan {
  const usual = toPlan(merged<JobOptions>());
  return { ...usual, ...plan, ...(isForeign && { cgroup: usual.cgroup }) };
}

/** A lost job is known to have run until its last output. */
function durationOf({ slot, record }: Snapshot, link: DurableLink): number {
  const writtenAt = (): number => statSync(slot.file('log', record)).mtimeMs;
  return link.durationMs ?? Math.max(0, (unlessThrown(writtenAt) ?? 0) - record.startedAt);
}
