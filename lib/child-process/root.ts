import type { RootExit } from '../support/facts';
import type { Run } from '../job/run';
import { nameOfSignal } from '../support/validate';
import { WINDOWS } from '../support/runtime';

/** Nobody dies of these, so sending one says nothing about the tree. */
const HARMLESS = /^SIG(CHLD|CONT|INFO|STOP|TSTP|TTIN|TTOU|URG|WINCH)$/;

/** On Windows, Node carries out any other signal as KILL. */
const WINDOWS_NAMES: readonly NodeJS.Signals[] = ['SIGINT', 'SIGQUIT', 'SIGTERM'];

/** A job, for a caller who knows only its root. */
export class Root {
  readonly run: Run;
  /** The caller has asked the root to end, so the rest of the tree ends after it. */
  doomed = false;

  constructor(run: Run) {
    this.run = run;
  }

  /** False if the root has gone. */
  kill(signal: number): boolean {
    if (signal === 0) return this.run.signalRoot(0);
    const name = nameOfSignal(signal);
    if (WINDOWS) {
      // No root survives a signal here, and taskkill finds the others only through it.
      if (!this.run.signalRoot(0)) return false;
      this.doomed = true;
      return this.run.job.signal(name && WINDOWS_NAMES.includes(name) ? name : 'SIGKILL');
    }
    if (!HARMLESS.test(name ?? '')) this.#doom();
    const sent = this.run.signalRoot(signal);
    // A keeper answers in order, so afterwards the signal has been sent, as it has when Node's `kill` returns.
    if (this.run.job.mechanism !== 'process-group') this.run.job.members();
    return sent;
  }

  #doom(): void {
    // Where nobody adopts orphans, members are known after the root's death only if they were seen before.
    if (this.run.job.mechanism !== 'subreaper') this.run.job.members();
    // The owner of the ending is told, so that it happens even while the host is blocked.
    if (!this.doomed) this.run.order({ type: 'amend', leftovers: 'stop' });
    this.doomed = true;
  }
}

/** A root whose keeper was lost has been killed by the host, unseen. Its caller still needs an exit. */
export function statusOf({ exitCode, signalCode }: RootExit): Pick<RootExit, 'exitCode' | 'signalCode'> {
  return { exitCode, signalCode: exitCode === null ? (signalCode ?? 'SIGKILL') : null };
}
