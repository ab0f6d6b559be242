// The exits of a line's background work. Each is seen by its parent: the line's shell, or else the job's keeper.
import type { JobReport } from '../job/types';
import { nameOfSignal } from '../support/validate';
import { toText, type Bytes } from './bytes';
import type { Finished } from './types';

/** A row of bash's `jobs -l`. */
const JOB = /^\[\d+\] ?[-+ ] +(\d+) (?:(Running)|Done(?:\((\d+)\))?|Exit (\d+)) +(.*)$/gm;
/** The first word, unless the job is a list such as `cd app && npm start`. */
const PROGRAM = /^(?!.*(?:&&|\|\||;))(?:\w+=\S* )*(?:\S*\/)?([\w.+-]+)(?: |$)/;
const LONGEST_LISTING = 65_536;
export const UNNAMED = 'job';

export class Jobs {
  /** The first word of each job that was running at the line's exit. */
  readonly #programs = new Map<number, string>();

  /** Takes the shell's list at the line's exit, and returns the jobs that the shell has already reaped. */
  list(listing: Bytes): Finished[] {
    this.#programs.clear();
    const ended: Finished[] = [];
    for (const [, pid, runs, code, failure, command] of listing.slice(0, LONGEST_LISTING).matchAll(JOB)) {
      const name = PROGRAM.exec(toText(command!))?.[1];
      if (runs && name) this.#programs.set(Number(pid), name);
      if (!runs)
        ended.push({
          pid: Number(pid),
          name: name ?? UNNAMED,
          exitCode: Number(code ?? failure ?? 0),
          signalCode: null,
        });
    }
    return ended;
  }

  /** A job whose program could not be executed still has its shell's name. `pid` is the one that the shell knows. */
  nameOf(pid: number, seen: string | undefined): string {
    return seen === undefined || seen === 'bash' ? (this.#programs.get(pid) ?? seen ?? UNNAMED) : seen;
  }
}

/**
 * When a remote fails, git exits before the copy of itself that ran its remote helper. That orphan is no background work.
 * If this guess is wrong, a quick failure of `(git fetch &)` has its own message but no remark.
 */
export function isLeftByGit({ name, exitCode }: Finished): boolean {
  return name.startsWith('git') && exitCode === 128;
}

/** A shell gives a death by a signal as 128 and its number. */
export function fromStatus(status: number): Pick<JobReport, 'exitCode' | 'signalCode'> {
  const signalCode = status > 128 ? nameOfSignal(status - 128) : undefined;
  return signalCode ? { exitCode: null, signalCode } : { exitCode: status, signalCode: null };
}
