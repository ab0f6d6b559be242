import type { Job } from '../job/types';
import { Timer } from '../timer';
import { hasTerminal, leadsSession } from './terminal';

const INTERRUPTS = ['SIGINT', process.platform === 'win32' ? 'SIGBREAK' : 'SIGQUIT'] as const;

/** Starts a job, and from then on turns this process's signals into requests to it. */
export function startWithSignals(start: () => Job, terminal: boolean, graceMs: number): Job {
  let stops = 0;
  let hungUp = false;
  let rootExited = false;
  let lateInterrupts = 0;

  function onStop(): void {
    void (++stops === 1 ? job.terminate() : job.kill());
  }

  /** The command decides what an interrupt means: an editor or a REPL goes on. */
  function onInterrupt(signal: NodeJS.Signals): void {
    // A terminal has sent it to the whole foreground group, and a second one would read as a second Ctrl-C.
    if (!terminal) job.signal(signal);
    if (rootExited && ++lateInterrupts > 1) void job.kill();
    else stopAfterRoot();
  }

  /** One closing can bring two HUPs, the shell's and the kernel's, so these do not count towards a kill. */
  function onTerminalClosed(): void {
    if (hungUp) return;
    hungUp = true;
    // The kernel tells only the session's leader. A shell passes that on; if we are the leader, we have to.
    if (leadsSession() && job.child.kill('SIGHUP')) job.signal('SIGCONT');
    new Timer(graceMs, () => void job.terminate()).setReferenced(false);
    stopAfterRoot();
  }

  function stopAfterRoot(): void {
    void job.exited.then(() => job.terminate());
  }

  // Listening comes first, so that no signal ends this process once there is a job to report on.
  process.on('SIGTERM', onStop);
  process.on('SIGHUP', () => (terminal && !hasTerminal() ? onTerminalClosed() : onStop()));
  for (const signal of INTERRUPTS) process.on(signal, () => onInterrupt(signal));
  const job = start();
  void job.exited.then(() => (rootExited = true));
  return job;
}
