// A temporary folder that goes with the host. A signal listener would change how the host dies, so a job removes it.
import { mkdtempSync, rmSync } from '../../node-internals/fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { selectBackend } from '../../backends/select';
import { toCommand, toPlan } from '../../job/options';
import type { Run } from '../../job/run';
import { start } from '../../job/start';
import type { JobOptions, Mechanism } from '../../job/types';
import { errorMessage } from '../../support/errors';
import { afterListenersLeave, cleanUpWithHost } from '../../support/host-cleanup';
import { merged } from '../../support/read-options';
import { WINDOWS } from '../../support/runtime';

/** The keeper sends TERM when the host has gone. */
const REMOVER = `trap 'rm -rf "$0"; exit' TERM; sleep 86400 & wait; rm -rf "$0"`;

export class PrivateFolder {
  readonly path = mkdtempSync(join(tmpdir(), 'hook-env-'));
  readonly #warn: (message: string) => void;
  readonly #withdraw: () => void;
  readonly #remover: Run | undefined;

  constructor(mechanism: Mechanism | undefined, warn: (message: string) => void) {
    this.#warn = warn;
    const remove = (): void => this.#delete();
    // Such a mechanism has the listeners already, for the hooks themselves.
    if (!selectBackend(mechanism).capabilities.endsOnHostKill) {
      this.#withdraw = cleanUpWithHost(remove);
      return;
    }
    process.on('exit', remove);
    this.#withdraw = () => process.off('exit', remove);
    if (WINDOWS) return;
    const options = merged<JobOptions>({
      stdio: 'ignore',
      cwd: '/',
      env: { PATH: '/usr/bin:/bin' },
      mechanism,
    });
    const command = toCommand('/bin/sh', ['-c', REMOVER, this.path], options);
    this.#remover = start(command, toPlan(options), (job) => job.outputClosed());
  }

  async remove(): Promise<void> {
    this.#delete();
    this.#withdraw();
    await this.#remover?.endBy({ type: 'kill', reason: 'kill' });
    await new Promise<void>((resolve) => afterListenersLeave(resolve));
  }

  #delete(): void {
    try {
      rmSync(this.path, { recursive: true, force: true, maxRetries: 3 });
    } catch (error) {
      this.#warn(`its folder could not be removed: ${errorMessage(error)}`);
    }
  }
}
