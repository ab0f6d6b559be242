import { StringDecoder } from 'node:string_decoder';
import { cleanOutput } from '../../exec/clean';
import { collect } from '../../exec/collect';
import { unconfirmedError } from '../../framing/stdio-server';
import type { JobPlan } from '../../job/options';
import type { Job } from '../../job/types';
import { Collector } from '../../output/collector';
import type { Output } from '../../output/output';
import type { TerminalRequest } from './request';
import type { TerminalExit, TerminalOutput } from './types';

/** What turns the output into text. It holds back the part that may still be redrawn. */
interface Text {
  shown(): string;
  end(): void;
}

function asWritten(output: Output, keep: (text: string) => void): Text {
  const decoder = new StringDecoder();
  output.watchers.add((chunk) => chunk && keep(decoder.write(chunk)));
  return { shown: () => '', end: () => keep(decoder.end()) };
}

/** One command of an agent's, and the end of what it has printed. */
export class Terminal {
  readonly sessionId: string;
  readonly job: Job;
  /** Resolves once the command and its helpers have exited, and all of their output is here. */
  readonly finished: Promise<TerminalExit>;
  readonly #output: Collector;
  readonly #text: Text;
  #exit: TerminalExit | undefined;
  #cutShort = false;

  constructor({ sessionId, command, outputByteLimit }: TerminalRequest, plan: JobPlan, clean: boolean) {
    this.sessionId = sessionId;
    this.#output = new Collector(outputByteLimit, 'tail');
    const { run, stdout, done } = collect(command, plan, {});
    this.job = run.job;
    // The limit is on the text, in which a byte that is no UTF-8 takes three.
    const keep = (text: string): void => {
      try {
        this.#output.push(Buffer.from(text));
      } catch {
        this.#cutShort = true;
      }
    };
    const skip = (): void => void (this.#cutShort = true);
    this.#text = clean ? cleanOutput(run, stdout, { commit: keep, skip }) : asWritten(stdout, keep);
    this.finished = done.then(({ report: { exitCode, signalCode, exceeded, cleanup }, error }) => {
      if (cleanup !== 'kept') this.#text.end();
      this.#cutShort ||= exceeded === 'lingerMs' || error !== undefined;
      return (this.#exit = { exitCode, signal: signalCode });
    });
  }

  get hasExited(): boolean {
    return this.#exit !== undefined;
  }

  read(): TerminalOutput {
    const live = this.#text.shown();
    const kept = live === '' ? this.#output : this.#output.with(Buffer.from(live));
    const soFar = { output: kept.text(), truncated: kept.truncated || this.#cutShort };
    return this.#exit ? { ...soFar, exitStatus: { ...this.#exit } } : soFar;
  }

  /** Rejects if something may still run. */
  async end(): Promise<void> {
    const report = await this.job.terminate();
    await this.finished;
    if (report.cleanup === 'unconfirmed') throw unconfirmedError(this.job, report);
  }
}
