import { cleanOutput } from '../exec/clean';
import { unconfirmedError } from '../framing/stdio-server';
import type { JobReport, Member } from '../job/types';
import { escapeLine } from '../output/escapes';
import { codedError, errorMessage } from '../support/errors';
import { now, settlesWithin } from '../support/timer';
import { portsOf } from './activity';
import { describeExit } from './describe';
import { Echo } from './echo';
import { LiveOutput, type Events } from './events';
import type { Line, LineExit } from './line';
import type { Log } from './log';
import { Transcript } from './transcript';
import type { Finished, Reply, TaskStatus } from './types';

const MOST_FINISHED = 100;
const MOST_CRASH_REMARKS = 20;
/** How long a task's end waits for its wrapper's `cleanup`. */
const CLEANUP_MS = 2000;

/** What a watcher is told: a chunk of output, or what has become of the task. */
export type News = Buffer | 'started' | 'backgrounded' | 'exited' | 'ended';

export interface TaskSetup {
  readonly id: number;
  readonly text: string;
  readonly startedAt: number;
  readonly pty: boolean;
  readonly takesInput: boolean;
  /** What an earlier shell has told of already. */
  readonly finished?: readonly Finished[];
  readonly log: Log;
  readonly maxOutput: number;
  readonly events: Events;
}

/** One line, from the call until all that it started has ended. */
export class Task {
  readonly id: number;
  readonly transcript: Transcript;
  readonly echo = new Echo();
  readonly watchers = new Set<(news: News) => void>();
  /** All has ended, and all output has arrived. */
  readonly ended: Promise<void>;
  /** Absent until a profile has been read and a wrapper has answered, and after the end. */
  line: Line | undefined;
  /** The line's own end, after which background work may run on. */
  exit: LineExit | undefined;
  hasEnded = false;
  /** A wait has seen a prompt, and nothing was typed or printed since. */
  prompts = false;
  isBackgrounded = false;
  /** A reply has told that the line still runs. */
  wasRunning = false;
  /** The helper that a remark has named as asking for a password. */
  toldAskpass: number | undefined;
  /** Set if something may still run after the end. */
  doubt: Error | undefined;
  /** For a line that may have exited while no host was there. */
  knownDurationMs: (() => number | undefined) | undefined;
  readonly #setup: TaskSetup;
  readonly #finished: Finished[];
  #live: LiveOutput | undefined;
  #resolveEnded!: () => void;
  #cleanup: (() => unknown) | undefined;
  /** Typed before the start. */
  #early = '';
  #crashes = 0;
  #survivors: Member[] = [];
  readonly #clockAtStart: number;
  #durationMs: number | undefined;

  constructor(setup: TaskSetup) {
    this.id = setup.id;
    this.#setup = setup;
    this.#finished = [...(setup.finished ?? [])];
    this.#clockAtStart = now() - (Date.now() - setup.startedAt);
    this.transcript = new Transcript(setup.log, setup.maxOutput);
    this.ended = new Promise((resolve) => (this.#resolveEnded = resolve));
  }

  /** `cleanup` is called when nothing runs any more. */
  attach(line: Line, cleanup?: () => unknown): void {
    const { id, events, maxOutput } = this.#setup;
    const { transcript } = this;
    const live = (this.#live = new LiveOutput(id, events, maxOutput));
    this.line = line;
    this.#cleanup = cleanup;
    const cleaner = (transcript.cleaner = cleanOutput(line.run, line.collection.stdout, {
      commit(text) {
        transcript.commit(text);
        live.commit(text);
      },
      skip: (bytes) => transcript.skip(bytes),
      terminal: line.collection.distant?.terminal,
    }));
    line.collection.stdout.watchers.add((chunk) => {
      if (!chunk) return;
      live.changed(cleaner);
      this.#tell(chunk);
    });
    line.follow({
      exited: (exit) => this.#exited(exit),
      finished: (entry) => this.#finish(entry),
      ended: (report, exit, remarks) => void this.#conclude(line, report, exit, remarks),
    });
    // Only a wait holds the event loop.
    line.run.setReferenced(false);
    if (this.#early) line.type(this.#early);
    this.#tell('started');
  }

  /** Ends a task whose line has not been started. */
  refuse(remark: string): void {
    if (!this.exit && !this.line) this.#end({ exitCode: null, signalCode: null, remarks: [remark] }, []);
  }

  /** An earlier shell has given all output so far. */
  skipOutput(): void {
    this.transcript.take();
    this.#live!.skip(this.transcript.cleaner!);
  }

  /** Ends a task whose job is out of reach. */
  abandon(cause: Error): void {
    this.doubt = cause;
    this.#end(this.exit ? undefined : { exitCode: null, signalCode: null, remarks: [] }, [cause.message]);
  }

  type(keys: string): void {
    const interrupts = keys.includes('\x03');
    if (!this.#setup.takesInput && keys.replaceAll('\x03', '') !== '') {
      throw codedError('ERR_NO_INPUT', `Task ${this.id} has no input: run the line with interactive or pty`);
    }
    this.prompts = false;
    // A shell without job control starts background work with SIGINT ignored.
    if (interrupts && (this.exit || !this.line)) return void this.stop();
    if (this.exit)
      return keys === '' ? undefined : this.transcript.remark(['Nothing was typed: the line has exited']);
    if (this.#setup.pty) this.echo.expect(keys);
    if (this.line) this.line.type(keys);
    else this.#early += keys;
  }

  background(): void {
    if (this.isBackgrounded || this.exit) return;
    this.isBackgrounded = this.wasRunning = true;
    this.line?.run.job.setTimeout(0);
    this.#tell('backgrounded');
  }

  stop(reason: 'terminate' | 'abort' = 'terminate'): Promise<void> {
    this.refuse(`The line did not run: it was ${reason === 'abort' ? 'aborted' : 'stopped'}`);
    this.line?.stop(reason);
    return this.ended;
  }

  members(): Member[] {
    return this.line?.members() ?? [];
  }

  ports(): number[] {
    return this.line ? portsOf([() => this.members()])[0]! : [];
  }

  status(ports = this.ports()): TaskStatus {
    const { id, text, startedAt, log } = this.#setup;
    const { exit } = this;
    return {
      id,
      line: text,
      state: exit ? 'exited' : this.prompts ? 'input' : 'running',
      exitCode: exit?.exitCode ?? null,
      signalCode: exit?.signalCode ?? null,
      startedAt,
      durationMs: this.#durationMs ?? this.#elapsedMs(),
      ...(log.path !== undefined && { logFile: log.path }),
      background: this.hasEnded ? this.#survivors : exit ? this.members() : [],
      finished: [...this.#finished],
      ports,
    };
  }

  reply(): Reply {
    this.wasRunning ||= !this.exit;
    const text = this.transcript.take();
    this.echo.forget(text.output);
    return { ...this.status(), ...text };
  }

  #elapsedMs(): number {
    return (this.exit && this.knownDurationMs?.()) ?? Math.max(0, Math.round(now() - this.#clockAtStart));
  }

  #tell(news: News): void {
    this.prompts = false;
    for (const watcher of this.watchers) watcher(news);
  }

  #setExit(exit: LineExit): void {
    this.exit = exit;
    this.#durationMs = this.#elapsedMs();
    this.transcript.remark(exit.remarks);
  }

  #exited(exit: LineExit): void {
    this.#setExit(exit);
    this.#live!.flush(this.transcript.cleaner);
    this.#setup.events.tell('exit', () => this.status());
    this.#tell('exited');
  }

  #finish(entry: Finished): void {
    const { pid, name, exitCode, signalCode } = entry;
    if (this.#setup.finished?.some((told) => told.pid === pid)) return;
    // SIGPIPE only says that a reader had all that it wanted, and SIGINT is the caller's own Ctrl-C.
    const crashed = exitCode !== 0 && signalCode !== 'SIGPIPE' && signalCode !== 'SIGINT';
    if (this.#finished.push({ pid, name, exitCode, signalCode }) > MOST_FINISHED)
      this.#finished.splice(
        Math.max(
          this.#finished.findIndex((each) => each.exitCode === 0),
          0,
        ),
        1,
      );
    if (crashed && this.#crashes++ < MOST_CRASH_REMARKS) {
      this.transcript.remark([`${escapeLine(name)} (pid ${pid}) ${describeExit(entry)}`]);
    }
    if (!this.exit) return;
    // What it said last comes before the news of its end.
    this.line?.run.reader?.takePending();
    if (crashed) this.#live?.flush(this.transcript.cleaner);
    this.#setup.events.tell('exit', () => this.status());
  }

  async #conclude(
    line: Line,
    report: JobReport,
    exit: LineExit | undefined,
    remarks: readonly string[],
  ): Promise<void> {
    this.#survivors = report.survivors;
    if (report.cleanup === 'unconfirmed') this.doubt = unconfirmedError(line.run.job, report);
    const failures = this.#cleanup ? await cleanUp(this.#cleanup) : [];
    this.#end(exit, [...remarks, ...failures]);
  }

  #end(exit: LineExit | undefined, remarks: readonly string[]): void {
    const live = this.#live;
    if (exit) this.#setExit(exit);
    this.transcript.remark(remarks);
    this.transcript.end();
    this.line = this.#live = this.#cleanup = undefined;
    this.hasEnded = true;
    live?.flush(undefined);
    if (exit) this.#setup.events.tell('exit', () => this.status());
    this.#setup.events.tell('end', () => this.status());
    this.#resolveEnded();
    this.#tell('ended');
  }
}

/** Returns a remark if it fails. */
export async function cleanUp(cleanup: () => unknown): Promise<string[]> {
  const failures: string[] = [];
  const done = (async () => await cleanup())().catch((error: unknown) => {
    failures.push(`The wrapper's cleanup failed: ${errorMessage(error)}`);
  });
  await settlesWithin(done, CLEANUP_MS);
  return failures;
}
