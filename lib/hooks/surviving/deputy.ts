import type { ChildProcess } from 'node:child_process';
import { closeSync } from '../../node-internals/fs';
import { spawn } from '../../backends/uncontained';
import { codedError, unlessThrown } from '../../support/errors';
import type { Command } from '../../backends/command';
import { keepable } from '../../job/limits';
import type { JobPlan } from '../../job/options';
import type { Capabilities } from '../../job/types';
import type { Account, Brief } from './deputy-program';
import DEPUTY_TEXT from './deputy-text';
import type { Ending, Running } from '../run/running';
import { stageInput } from './staged-input';

/** All that the deputy inherits: what the runtime may need to start at all, and no `NODE_OPTIONS`. */
const RUNTIME_VARIABLES = ['LD_LIBRARY_PATH', 'DYLD_LIBRARY_PATH', 'SystemRoot'];

/** Starts a surviving hook under a Node process of its own, for systems without the keeper. */
export function startUnderDeputy(
  command: Command,
  plan: JobPlan,
  capabilities: Capabilities,
  timeoutMs: number,
  input: number,
): Running {
  // Throws here, where it can still be told, if the plan has limits.
  keepable(plan, capabilities);
  const brief: Brief = {
    command: { ...command, stdio: [0, 'ignore', 'ignore'] },
    plan: { ...plan, onHostExit: 'stop', mechanism: capabilities.mechanism },
    dueAt: Date.now() + timeoutMs,
  };
  const child = startDeputy(brief, input);
  const unseen = { exitCode: null, signalCode: null };
  const ended = new Promise<Ending>((resolve) => {
    child.once('message', ({ failure, ...account }: Account) => {
      resolve({ ...account, error: failure && codedError(failure.code, failure.message) });
    });
    child.on('error', (error) => resolve({ ...unseen, reason: 'spawn-error', error }));
    child.once('close', (code, signal) => {
      const message = `The hook's deputy ended (${code ?? signal}) without a result; the hook may still run`;
      resolve({ ...unseen, reason: 'keeper-lost', error: codedError('ERR_EXIT_UNSEEN', message) });
    });
  });
  const started = child.pid !== undefined;
  const hold = (how: 'ref' | 'unref'): void => {
    // Bun's channel has neither call, and Deno's child throws once it has exited.
    for (const handle of [child, child.channel]) unlessThrown(() => handle?.[how]());
  };
  if (started) hold('unref');
  return {
    started: () => started,
    ended,
    stop() {
      if (!child.connected) return;
      // Whoever cancels is waiting for the result.
      hold('ref');
      child.send('stop', () => {});
    },
  };
}

/** Whether `execPath` would start the application again, whatever it is told. */
function isOnlyTheApplication(): boolean {
  const { Bun, Deno } = globalThis as {
    Bun?: { main: string; version: string; semver: { order(a: string, b: string): number } };
    Deno?: { build: { standalone?: boolean } };
  };
  // That release brought BUN_BE_BUN.
  if (Bun) return /\$bunfs|~BUN/.test(Bun.main) && Bun.semver.order(Bun.version, '1.2.16') < 0;
  return Boolean(Deno ? Deno.build.standalone : process.getBuiltinModule?.('node:sea')?.isSea());
}

function startDeputy(brief: Brief, input: number): ChildProcess {
  if (isOnlyTheApplication()) {
    const message = 'In a single executable, surviving hooks need the keeper: see "spawn-in-job embed"';
    throw codedError('ERR_MECHANISM_UNAVAILABLE', message);
  }
  const env = Object.fromEntries(RUNTIME_VARIABLES.map((name) => [name, process.env[name]]));
  // Neither may be on the command line: the program is too long for Windows, and the brief holds the hook's environment.
  const program = stageInput(`${DEPUTY_TEXT};deputy.serve(${JSON.stringify(brief)})`);
  try {
    return spawn(process.execPath, ['-e', "eval(require('node:fs').readFileSync(3, 'utf8'))"], {
      cwd: '/',
      env: { ...env, ELECTRON_RUN_AS_NODE: '1', BUN_BE_BUN: '1' },
      stdio: [input, 'ignore', 'ignore', program, 'ipc'],
      detached: true,
      windowsHide: true,
    });
  } finally {
    closeSync(program);
  }
}
