import { errorMessage } from '../support/errors';
import type { DescriptorDialect } from './dialects/dialect';
import type { Launcher } from './launcher';
import type { Line } from './line';
import { UNSAVED, type State } from './state';

/** A slow profile that is cut at this costs its settings, and a remark says so. */
const PROFILE_MS = 10_000;
// An interactive shell ignores TERM.
const JOB = { timeoutMs: PROFILE_MS, stopSignal: 'SIGHUP', graceMs: 200, leftovers: 'keep' } as const;

/** Reads the user's start-up files into the first state. What they start, such as ssh-agent, runs until `close`. */
export class Profile {
  /** Never rejects. */
  readonly read: Promise<void>;
  /** For the first line that runs. */
  readonly remarks: string[] = [];
  isRead = false;
  #line: Line | undefined;

  constructor(launcher: Launcher, state: State, dialect: DescriptorDialect) {
    this.read = new Promise<string | undefined>((resolve) => {
      const order = {
        id: 0,
        line: dialect.profile,
        pty: false,
        interactive: false,
        login: true,
        job: JOB,
        env: {},
      };
      const line = (this.#line = launcher.start({ ...order, isLate: () => false }, state.beginProfile()));
      line.run.setReferenced(false);
      const exited = ({
        exitCode,
        remarks,
      }: {
        exitCode: number | null;
        remarks: readonly string[];
      }): void => {
        if (line.run.report?.reason === 'timeout')
          resolve(`was not read: it had not finished after ${PROFILE_MS / 1000} s`);
        else if (remarks.includes(UNSAVED) || exitCode === null)
          resolve('was not read: its shell was replaced or killed');
        else if (exitCode !== 0)
          resolve('was read only in part: it has a syntax error, or exits with a failure');
        else resolve(remarks.length > 0 ? `was read only in part: ${remarks.join('. ')}` : undefined);
      };
      line.follow({ exited, finished() {}, ended: (_report, exit) => exit && exited(exit) });
    })
      .catch((error: unknown) => `was not read: ${errorMessage(error)}`)
      .then((failure) => {
        if (failure) this.remarks.push(`The user's profile ${failure}`);
        this.isRead = true;
      });
  }

  async close(): Promise<void> {
    await this.#line?.run.job.terminate();
  }
}
