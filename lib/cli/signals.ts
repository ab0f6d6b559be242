import { hasTerminal, leadsSession } from '../backends/terminal/controlling';
import type { Run } from '../job/run';
import { optionalAddon } from '../addon/load';
import { numberOfSignal } from '../support/validate';
import { now } from '../support/timer';
import { WINDOWS } from '../support/runtime';

const INTERRUPTS = ['SIGINT', WINDOWS ? 'SIGBREAK' : 'SIGQUIT'] as const;
/** Meant for the command. Left out are those that tell this process of its own faults, writes and children. */
const PASSED_ON = (
  [
    'SIGABRT',
    'SIGALRM',
    'SIGIO',
    'SIGPROF',
    'SIGPWR',
    'SIGSTKFLT',
    'SIGURG',
    'SIGUSR1',
    'SIGUSR2',
    'SIGVTALRM',
    'SIGXCPU',
  ] as const
).filter((signal) => process.platform === 'linux' || (!WINDOWS && !/PWR|STKFLT/.test(signal)));

export interface SignalSettings {
  /** The job shares this process's terminal and group. */
  terminal: boolean;
  /** HUP is ignored. */
  nohup: boolean;
}

/** Starts a job, and from then on turns this process's signals into requests to it. */
export function startWithSignals(start: () => Run, { terminal, nohup }: SignalSettings): Run {
  let stops = 0;
  let hungUp = false;
  let lateInterrupts = 0;
  let signalledAt: number | undefined;

  function onStop(): void {
    void (++stops === 1 ? job.terminate() : job.kill());
  }

  /** The command decides what an interrupt means: an editor or a REPL goes on. */
  function onInterrupt(signal: NodeJS.Signals): void {
    // A terminal has sent it to the whole foreground group, and a second one would read as a second Ctrl-C.
    if (!terminal) job.signal(signal);
    if (signalledAt === undefined || !rootHasExited()) stopAfterRoot();
    else void (++lateInterrupts === 1 ? job.terminate() : job.kill());
  }

  /** A signal can be heard before an exit that came first. The owner tells of that along with any answer. */
  function rootHasExited(): boolean {
    job.isAlive();
    run.liveTree();
    return run.exit !== undefined;
  }

  /** One closing can bring two HUPs, the shell's and the kernel's, so these do not count towards a kill. */
  function onTerminalClosed(): void {
    if (hungUp) return;
    hungUp = true;
    // The kernel tells only the session's leader. A shell passes that on; if we are the leader, we have to.
    if (leadsSession() && run.signalRoot(numberOfSignal('SIGHUP'))) job.signal('SIGCONT');
    run.order({ type: 'stop-later', timeoutMs: run.plan.graceMs });
    stopAfterRoot();
  }

  function onHangUp(): void {
    if (nohup) return;
    if (terminal && !hasTerminal()) onTerminalClosed();
    else onStop();
  }

  /** Suspends the job along with this process. */
  function onSuspend(): void {
    job.signal('SIGTSTP');
    process.off('SIGTSTP', onSuspend);
    // Returns once this process is continued, or at once where there is no shell to do that.
    process.kill(process.pid, 'SIGTSTP');
    process.on('SIGTSTP', onSuspend);
    job.signal('SIGCONT');
  }

  /** The others have had the signal too, and get the grace to act on it before they are sent another. */
  function stopAfterRoot(): void {
    const { leftovers, graceMs } = run.plan;
    const waits = leftovers === 'stop' || leftovers === 'wait';
    if (waits) run.order({ type: 'amend', leftovers: 'wait' });
    const since = (signalledAt = now());
    void job.exited.then(() => {
      if (since !== signalledAt) return;
      const timeoutMs = waits && anyWasSignalled() ? Math.max(0, since + graceMs - now()) : 0;
      void run.endBy({ type: 'stop-later', timeoutMs });
    });
  }

  /** A terminal signals its foreground group alone. */
  function anyWasSignalled(): boolean {
    const addon = terminal && !WINDOWS ? optionalAddon() : undefined;
    return !addon || job.members().some(({ pid }) => addon.processInfo(pid)?.pgid === addon.getpgrp());
  }

  // Listening comes first, so that no signal ends this process once there is a job to report on.
  process.on('SIGTERM', onStop);
  process.on('SIGHUP', onHangUp);
  for (const signal of INTERRUPTS) process.on(signal, () => onInterrupt(signal));
  // To the root alone: most of these would kill a helper that does not expect them.
  for (const signal of PASSED_ON) process.on(signal, () => run.signalRoot(numberOfSignal(signal)));
  // A terminal sends these to the whole group.
  if (!terminal && !WINDOWS) {
    for (const signal of ['SIGWINCH', 'SIGCONT'] as const) process.on(signal, () => job.signal(signal));
    process.on('SIGTSTP', onSuspend);
  }
  const run = start();
  const { job } = run;
  return run;
}
