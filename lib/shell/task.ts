import type { Command } from '../backends/command';
import { cleanOutput } from '../exec/clean';
import { collect, type Collected, type Collection } from '../exec/collect';
import { describeEnd } from '../job/describe';
import type { JobPlan } from '../job/options';
import type { Run } from '../job/run';
import type { JobReport, Member } from '../job/types';
import { codedError } from '../support/errors';
import { portsOf, readerTest } from './activity';
import type { Log } from './log';
import type { Handover } from './state';
import { Transcript } from './transcript';
import type { Reply, TaskStatus } from './types';

const INTERRUPT = '\x03';
const END_OF_INPUT = '\x04';

/** One line, from its start until all that it started has ended. It has no timer: only a wait has. */
export class Task {
  readonly id: number;
  readonly run: Run;
  readonly transcript: Transcript;
  /** Each is told of every chunk of output, and with null when the line has exited or the task has ended. */
  readonly watchers = new Set<(chunk: Buffer | null) => void>();
  /** Absent if the task has no input, or the system cannot tell. */
  readonly isReader: ((member: Member) => boolean) | undefined;
  /** All has ended, and all output has arrived. */
  readonly ended: Promise<void>;
  /** The line's own end, after which background work may run on. */
  exit: JobReport | undefined;
  hasEnded = false;
  /** A wait has seen a prompt, and nothing was typed or printed since. */
  prompts = false;
  readonly #collection: Collection;
  readonly #log: Log;
  readonly #takesInput: boolean;
  #remarks: string[] = [];

  constructor(id: number, command: Command, plan: JobPlan, handover: Handover, log: Log, maxOutput: number) {
    this.id = id;
    this.#log = log;
    this.#takesInput = command.stdio[0] === 'pipe';
    const { run, stdout } = (this.#collection = collect(command, plan, { interactive: true }));
    this.run = run;
    this.isReader = this.#takesInput ? readerTest(run) : undefined;
    this.transcript = new Transcript(log, maxOutput, (sink) => cleanOutput(run, stdout, sink));
    stdout.watchers.add((chunk) => chunk && this.#tell(chunk));
    this.ended = this.#collection.done.then((collected) => this.#follow(collected, handover));
  }

  type(keys: string): void {
    if (!this.#takesInput) {
      throw codedError('ERR_NO_INPUT', `Task ${this.id} has no input: run the line with interactive or pty`);
    }
    if (this.exit) return void this.#remarks.push('Nothing was typed: the line has exited');
    this.prompts = false;
    // A program that reads single keys knows only CR as Enter. For all others the terminal makes LF of it.
    if (this.run.command.pty) return this.#collection.write(Buffer.from(keys.replace(/\r?\n/g, '\r')));
    for (const part of keys.split(new RegExp(`([${INTERRUPT}${END_OF_INPUT}])`))) {
      if (part === INTERRUPT) this.run.job.signal('SIGINT');
      else this.#collection.write(part === END_OF_INPUT ? null : Buffer.from(part));
    }
  }

  async stop(): Promise<JobReport> {
    if (!this.hasEnded) this.run.setReferenced(true);
    const report = await this.run.job.terminate();
    await this.ended;
    return report;
  }

  status(): TaskStatus {
    const { id, exit, run, hasEnded } = this;
    const { path } = this.#log;
    return {
      id,
      state: exit ? 'exited' : this.prompts ? 'input' : 'running',
      exitCode: exit?.exitCode ?? null,
      signalCode: exit?.signalCode ?? null,
      ...(path !== undefined && { logFile: path }),
      background: hasEnded ? run.report!.survivors : exit ? run.job.members() : [],
      ports: hasEnded ? [] : portsOf(run),
    };
  }

  reply(): Reply {
    const text = this.transcript.take(this.#remarks.splice(0));
    return { ...this.status(), ...text };
  }

  /** Output that was not read is given up. */
  discard(): void {
    this.#log.close();
  }

  #tell(chunk: Buffer | null): void {
    this.prompts = false;
    for (const watcher of this.watchers) watcher(chunk);
  }

  async #follow({ report, error, rest }: Collected, handover: Handover): Promise<void> {
    const { plan } = this.run;
    const exited = report.exitCode !== null && (report.reason === 'exit' || report.exceeded === 'lingerMs');
    this.#remarks.push(...handover.finish(exited), ...remarksOn('The line', report, plan));
    if (error) this.#remarks.push(error.message);
    this.exit = report;
    if (rest) {
      this.#tell(null);
      await rest;
      this.#remarks.push(...remarksOn('The background work', this.run.report!, plan));
    }
    this.transcript.end();
    this.hasEnded = true;
    this.#tell(null);
  }
}

/** What the exit status does not tell. */
function remarksOn(subject: string, report: JobReport, plan: Run['plan']): string[] {
  const { reason, error, cleanup, unconfirmedBecause } = report;
  const remarks = cleanup === 'unconfirmed' ? [`Something may still run: ${unconfirmedBecause}`] : [];
  if (reason === 'exit' || reason === 'terminate') return remarks;
  if (reason === 'spawn-error') return [`The line did not run: ${error?.message}`];
  if (reason === 'timeout')
    return [`${subject} was stopped at its timeout of ${plan.timeoutMs} ms`, ...remarks];
  return [`${subject} ${describeEnd(report)}`, ...remarks];
}
