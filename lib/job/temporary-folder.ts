// @part temporary-folder
import { chownSync, lstatSync, readdirSync, rmSync } from '../node-internals/fs';
import { dirname, join } from 'node:path';
import { exists } from '../addon/liveness';
import { discard, inNewFolder, isOwnFolder } from '../files/private-folder';
import { unlessThrown } from '../support/errors';
import { merged } from '../support/read-options';
import { WINDOWS } from '../support/runtime';
import { toCommand, toPlan } from './options';
import type { Run } from './run';
import { startWithChild } from './start';
import type { JobOptions, Mechanism } from './types';

const NAME = /^spawn-in-job-\w+-(\d+)-\w{6}$/;
/** A pid alone proves little, since its host may live in another pid namespace. */
const ABANDONED_MS = 24 * 60 * 60 * 1000;
/** Its input ends with the host or the worker, however that ends. An outer job's stop request must not come between. */
const REMOVER = 'trap "" HUP INT QUIT TERM; read _; [ -d "$0" ] && [ ! -h "$0" ] && rm -rf "$0"';
/** In a variable, no character of the folder's name means anything to cmd. */
const WINDOWS_REMOVER = '"set /p _= & rd /s /q "%FOLDER%""';

const made = new Set<TemporaryFolder>();
let hasSwept = false;

function discardAll(): void {
  for (const folder of made) folder.discardNow();
}

/** A private folder that is made when it is needed, and goes with `remove()` or with the host. */
export class TemporaryFolder {
  readonly #purpose: string;
  readonly #mechanism: Mechanism | undefined;
  readonly #owner: number | undefined;
  #path: string | undefined;
  #remover: Run | undefined;

  /** `purpose` is one word of its name. With `owner`, it is that user's. */
  constructor(purpose: string, mechanism?: Mechanism, owner?: number) {
    this.#purpose = purpose;
    this.#mechanism = mechanism;
    this.#owner = owner;
  }

  /** Its path. Makes another if it was removed or is no longer private, and throws if none can be made. */
  ensure(): string {
    if (this.#isIntact()) return this.#path!;
    void this.#forget();

    const path = inNewFolder(`spawn-in-job-${this.#purpose}-${process.pid}-`, (folder) => {
      if (this.#owner !== undefined) chownSync(folder, this.#owner, -1);
      return folder;
    });
    this.#path = path;
    if (made.add(this).size === 1) process.on('exit', discardAll);
    // A signal listener would change how the host dies, and would miss KILL.
    this.#remover = startRemover(path, this.#mechanism);
    if (!hasSwept) sweep(dirname(path));
    return path;
  }

  /** Rejects if something of the folder stays. */
  async remove(): Promise<void> {
    try {
      if (this.#isIntact()) rmSync(this.#path!, { recursive: true, force: true, maxRetries: 3 });
    } finally {
      await this.#forget();
    }
  }

  /** For a host that is exiting. */
  discardNow(): void {
    if (this.#isIntact()) discard(this.#path!);
  }

  #isIntact(): boolean {
    return this.#path !== undefined && isOwnFolder(this.#path, this.#owner);
  }

  async #forget(): Promise<void> {
    const remover = this.#remover;
    this.#path = this.#remover = undefined;
    if (made.delete(this) && made.size === 0) process.off('exit', discardAll);
    await remover?.endBy({ type: 'kill', reason: 'kill' });
  }
}

function startRemover(path: string, mechanism: Mechanism | undefined): Run {
  const system = WINDOWS ? join(process.env.SystemRoot ?? 'C:\\Windows', 'System32') : '/';
  const [file, ...args] = WINDOWS
    ? [join(system, 'cmd.exe'), '/d', '/v:off', '/s', '/c', WINDOWS_REMOVER]
    : ['/bin/sh', '-c', REMOVER, path];
  const options = merged<JobOptions>({
    stdio: ['pipe', 'ignore', 'ignore'],
    cwd: system,
    env: WINDOWS ? { FOLDER: path } : { PATH: '/usr/bin:/bin:/run/current-system/sw/bin' },
    windowsVerbatimArguments: true,
    windowsHide: true,
    onHostExit: 'continue',
    mechanism,
  });
  const run = startWithChild(toCommand(file, args, options), toPlan(options));
  // Without a remover the folder still goes at the host's exit, or with a later sweep.
  run.job.child.on('error', () => {});
  run.setReferenced(false);
  return run;
}

/** Removes what was left by hosts that died together with their removers. */
function sweep(parent: string): void {
  hasSwept = true;
  for (const name of unlessThrown(() => readdirSync(parent)) ?? []) {
    const [pid, path] = [NAME.exec(name)?.[1], join(parent, name)];
    if (!pid || exists(Number(pid)) || !isOwnFolder(path)) continue;
    if (Date.now() - (unlessThrown(() => lstatSync(path).mtimeMs) ?? Infinity) > ABANDONED_MS) discard(path);
  }
}
