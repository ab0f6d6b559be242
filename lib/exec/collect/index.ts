// The one way to run a command and take its output: for execInJob, hooks, ACP terminals and every other front.
import type { Readable } from 'node:stream';
import type { Command } from '../../backends/command';
import { AFTER_RELEASE, BULK_PIPE_BYTES } from '../../backends/pipes';
import type { JobPlan } from '../../job/options';
import type { Run } from '../../job/run';
import { start } from '../../job/start';
import type { JobReport } from '../../job/types';
import type { Collector } from '../../output/collector';
import { Output } from '../../output/output';
import { merged } from '../../support/read-options';
import { nextTick } from '../../support/timer';
import { watchIdle } from './idle';
import { OwnPipes, canOwnPipes } from './own-pipes';
import type { Feed, Wiring } from './wiring';

export interface CollectOptions {
  /** What keeps each output. Without one it can still be watched. With `mergeStderr` or a pty, all is stdout. */
  stdout?: Collector;
  stderr?: Collector;
  /** Of the text, for messages and `waitFor`. Default `'utf8'`. */
  encoding?: BufferEncoding;
  /** Written to stdin, which then ends. */
  input?: string | Uint8Array | Readable | undefined;
  /** In place of `input`: stdin stays open for `write`. */
  interactive?: boolean;
  /** Stops a job that has neither printed nor read anything for this long. */
  idleTimeoutMs?: number;
  /** How long a process outside the job may hold the pipes after its end. Default 1 s. */
  closeMs?: number;
}

export interface Collected {
  report: JobReport;
  /** False if a process that was kept or released, or one that escaped, still holds them. */
  pipesClosed: boolean;
  /** The input broke off, or memory ran out. The job was stopped for it. */
  error: Error | undefined;
  /** For a job that is kept: settles once it has ended, and the rest of its output has arrived. */
  rest: Promise<unknown> | undefined;
}

export interface Collection {
  readonly run: Run;
  readonly stdout: Output;
  readonly stderr: Output;
  /** Once the job has ended, or is kept, and all of its output so far has arrived. Never rejects. */
  readonly done: Promise<Collected>;
  /** With `interactive`. Null ends stdin, after all that came before. */
  write(bytes: Uint8Array | null): void;
}

export function collect(command: Command, plan: JobPlan, given: CollectOptions): Collection {
  const options = merged(given);
  const { encoding = 'utf8', idleTimeoutMs = 0 } = options;
  const stdout = new Output(encoding, options.stdout);
  const stderr = new Output(encoding, options.stderr);
  const input = typeof options.input === 'string' ? Buffer.from(options.input) : options.input;
  let error: Error | undefined;
  let idle: ReturnType<typeof watchIdle> | undefined;
  let written = 0;
  let wiring!: Wiring;

  const bulkInput = ArrayBuffer.isView(input) && input.length > BULK_PIPE_BYTES;
  const watchesInput = idleTimeoutMs > 0 && input !== undefined;
  const run = start(
    bulkInput || watchesInput ? { ...command, bulkInput, watchesInput } : command,
    plan,
    (started) => {
      const fail = (cause: Error): void => {
        if (!error) started.stop('terminate');
        error ??= cause;
      };
      const see: Feed['see'] = (output, chunk) => {
        idle?.reset();
        output.see(chunk);
        if (output.failure) fail(output.failure);
      };
      // A mechanism that cannot give two descriptors one pipe has made two.
      const feed = {
        input,
        interactive: options.interactive === true,
        stdout,
        stderr: command.mergeStderr ? stdout : stderr,
        see,
        fail,
        wrote(bytes: number) {
          written += bytes;
          idle?.noteInput();
        },
      };
      wiring = canOwnPipes(started.launch, input)
        ? new OwnPipes(started, feed)
        : new (require('./streams') as typeof import('./streams')).Streams(started, feed);
    },
  );

  if (idleTimeoutMs > 0) {
    idle = watchIdle(
      wiring,
      () => ({ written, unread: run.launch.unreadInput?.() ?? 0 }),
      idleTimeoutMs,
      () => run.stop('limit', 'idleTimeoutMs'),
    );
    run.stopIdleClock = idle.cancel;
    // What outlives the root may finish its work in silence.
    void (plan.leftovers === 'wait' ? run.ended : run.exited).then(idle.cancel);
  }

  async function finish(): Promise<Collected> {
    const report = await run.answer();
    wiring.endInput();
    const how = report.cleanup === 'released' ? AFTER_RELEASE : { waitMs: options.closeMs };
    const rest = report.cleanup === 'kept' ? run.ended.then(() => wiring.drain(how)) : undefined;
    const pipesClosed = report.cleanup !== 'kept' && (await wiring.drain(how));
    // A caller may end its destinations once it has the result. In ticks, so that a listener which throws does so there.
    if (wiring.mirrors.length > 0) {
      for (const mirror of wiring.mirrors) nextTick(() => mirror.flush());
      await new Promise<void>(nextTick);
    }
    stdout.stopCollecting();
    stderr.stopCollecting();
    return { report, pipesClosed, error, rest };
  }
  return { run, stdout, stderr, done: finish(), write: (bytes) => wiring.write(bytes) };
}
