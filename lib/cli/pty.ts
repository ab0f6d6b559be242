// With --pty this process stands between its own standard descriptors and the command's terminal.
import { optionalAddon } from '../addon/load';
import { AFTER_RELEASE } from '../backends/pipes';
import { drainPipes } from '../facade/drain';
import type { Run } from '../job/run';
import type { JobReport, Pty, PtyOptions } from '../job/types';
import { WINDOWS } from '../support/runtime';

/** That of this process's own terminal, if it shows on one that has a size. */
export function ownSize(): PtyOptions {
  const screen = [process.stdout, process.stderr].find(({ isTTY }) => isTTY);
  return { columns: screen?.columns || undefined, rows: screen?.rows || undefined };
}

/** Resolves with the report once the job has ended, and all that it printed has been written. */
export async function relay({ job }: Run, { nohup }: { nohup: boolean }): Promise<JobReport> {
  const pty = job.pty!;
  const { stdin, stdout, stderr } = process;
  for (const screen of [stdout, stderr]) screen.on('resize', () => followSize(pty));
  // A reader that has gone is a terminal that was closed.
  stdout.on('error', () => (nohup ? pty.unpipe(stdout).resume() : pty.destroy()));
  stdin.on('error', () => pty.end());
  // Every key is the command's, Ctrl-C too, and its own terminal does the echoing.
  if (stdin.isTTY) {
    stdin.setRawMode(true);
    // Node's raw mode still adds a carriage return to each line feed, which moves a full-screen program's cursor.
    if (!WINDOWS) optionalAddon()?.passOutputThrough(stdin.fd);
  }
  stdin.pipe(pty).pipe(stdout, { end: false });
  const closed = new Promise((resolve) => pty.once('close', resolve));

  const report = await job.ended;
  stdin.unpipe(pty).pause();
  // Nothing is left to stop, and a reader that has stalled must not make this process deaf.
  for (const signal of ['SIGINT', 'SIGTERM']) process.removeAllListeners(signal);
  await drainPipes(job.child, report.cleanup === 'released' ? { waitMs: AFTER_RELEASE.waitMs } : {});
  await closed;
  await new Promise((resolve) => stdout.write('', resolve));
  if (stdin.isTTY) stdin.setRawMode(false);
  stdin.destroy();
  return report;
}

function followSize(pty: Pty): void {
  const { columns = pty.columns, rows = pty.rows } = ownSize();
  try {
    pty.resize(columns, rows);
  } catch {
    // The command is better off with the old size than ended.
  }
}
