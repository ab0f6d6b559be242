import { spawn, spawnSync } from '../../uncontained';
import { errorMessage } from '../../../support/errors';
import { systemProgram } from '../../windows/environment';
import { nextTick } from '../../../support/timer';

/** How long one call of taskkill may take. */
const TASKKILL_MS = 5000;

/** The failures of a taskkill that found a process gone already: 255 if it has ended others. */
export const NOT_FOUND = ['taskkill exited with code 128', 'taskkill exited with code 255'];

function invocation(pid: number, timeout: number) {
  const options = { stdio: 'ignore', windowsHide: true, timeout, killSignal: 'SIGKILL' } as const;
  return [systemProgram('taskkill.exe'), ['/F', '/T', '/PID', String(pid)], options] as const;
}

/** Ends the tree under `pid`. Calls `done` once, with what went wrong if anything did. Returns a way to give up. */
export function taskkill(pid: number, done: (failure: string | undefined) => void): () => void {
  try {
    const child = spawn(...invocation(pid, TASKKILL_MS));
    let error: Error | undefined;
    child.on('error', (cause) => (error = cause));
    child.once('close', (status) => done(failureOf(status, error)));
    return () => child.kill('SIGKILL');
  } catch (error) {
    nextTick(() => done(failureOf(null, error)));
    return () => {};
  }
}

/** As `taskkill`, blocking. */
export function taskkillSync(pid: number): string | undefined {
  const { status, error } = spawnSync(...invocation(pid, TASKKILL_MS));
  return failureOf(status, error);
}

function failureOf(status: number | null, error: unknown): string | undefined {
  if (error) return `taskkill failed: ${errorMessage(error)}`;
  if (status === null) return `taskkill did not finish in ${TASKKILL_MS} ms`;
  return status === 0 ? undefined : `taskkill exited with code ${status}`;
}
