import { spawn, type ChildProcess } from 'node:child_process';
import { closeSync } from 'node:fs';
import { codedError } from '../errors';
import { toCommand } from '../job/options';
import { supervise, type Order, type Verdict } from './node-supervisor';
import type { Request } from './request';
import type { Ending, Running } from './running';
import { stageInput } from './staged-input';

/** All that the supervisor inherits: what the runtime may need to start at all, and no `NODE_OPTIONS`. */
const RUNTIME_VARIABLES = ['LD_LIBRARY_PATH', 'DYLD_LIBRARY_PATH', 'SystemRoot'];

/** Starts a surviving hook under a Node process of its own, for systems without the keeper. */
export function startSupervised(request: Request, timeoutMs: number, input: number): Running {
  const { graceMs, leftovers } = request.options;
  const command = toCommand(request.command, request.args, request.options);
  const child = startSupervisor({ command, dueAt: Date.now() + timeoutMs, graceMs, leftovers }, input);
  const unseen = { exitCode: null, signalCode: null };
  const ended = new Promise<Ending>((resolve) => {
    child.once('message', ({ failure, ...verdict }: Verdict) => {
      resolve({ ...verdict, error: failure && codedError(failure.code, failure.message) });
    });
    child.on('error', (error) => resolve({ ...unseen, reason: 'spawn-error', error }));
    child.once('close', (code, signal) => {
      const message = `The hook's supervisor ended (${code ?? signal}) without a result; the hook may still run`;
      resolve({ ...unseen, reason: 'keeper-lost', error: codedError('ERR_EXIT_UNSEEN', message) });
    });
  });
  const started = child.pid !== undefined;
  const hold = (how: 'ref' | 'unref'): void => [child, child.channel].forEach((handle) => handle?.[how]());
  if (started) hold('unref');
  return {
    started,
    ended,
    stop() {
      if (!child.connected) return;
      // Whoever cancels is waiting for the result.
      hold('ref');
      child.send('stop', () => {});
    },
  };
}

function startSupervisor(order: Order, input: number): ChildProcess {
  if (process.getBuiltinModule?.('node:sea')?.isSea()) {
    // There, `execPath` would start the application again.
    const message = 'In a single executable, surviving hooks need the keeper: set SPAWN_IN_JOB_BINARIES';
    throw codedError('ERR_MECHANISM_UNAVAILABLE', message);
  }
  const env = Object.fromEntries(RUNTIME_VARIABLES.map((name) => [name, process.env[name]]));
  // The order holds the hook's environment, which must not show in a command line.
  const orderFile = stageInput(JSON.stringify(order));
  try {
    // As source text the program needs no file, so it works from a bundle.
    return spawn(process.execPath, ['-e', `(${supervise.toString()})(require, process)`], {
      cwd: '/',
      env: { ...env, ELECTRON_RUN_AS_NODE: '1' },
      stdio: [input, 'ignore', 'ignore', orderFile, 'ipc'],
      detached: true,
      windowsHide: true,
    });
  } finally {
    closeSync(orderFile);
  }
}
