import { codedError } from '../support/errors';
import { integer } from '../support/validate';
import { requireAddon } from '../addon/load';
import type { WindowsAddon } from '../addon/windows-addon';

const LARGEST_DWORD = 2 ** 32 - 1;

/**
 * A Windows Job Object that ends its processes when it is closed: by `close()`, or by the end of the thread or process
 * that made it. Garbage collection never closes one. On other systems the constructor throws `ENOTSUP`.
 */
export class JobObject implements Disposable {
  readonly #addon: WindowsAddon;
  readonly #id: number;

  constructor() {
    if (process.platform !== 'win32') {
      throw codedError('ENOTSUP', `JobObject exists only on Windows, not on ${process.platform}`);
    }
    this.#addon = requireAddon<WindowsAddon>('JobObject');
    this.#id = this.#addon.openJobObject();
  }

  /** Puts a running process in the job, with all that it starts from now on. What it has started stays outside. */
  assign(pid: number): void {
    this.#addon.assignToJobObject(this.#id, integer('pid', pid, 1, LARGEST_DWORD));
  }

  /** Ends every process in the job with `exitCode`. The job can be used again. */
  terminate(exitCode = 1): void {
    this.#addon.terminateJobObject(this.#id, integer('exitCode', exitCode, 0, LARGEST_DWORD));
  }

  /** The processes in the job, and in the jobs nested in it. */
  pids(): number[] {
    return this.#addon.pidsInJobObject(this.#id);
  }

  /** Closes the handle, which ends every process in the job. Afterwards the other methods throw `EBADF`. */
  close(): void {
    this.#addon.closeJobObject(this.#id);
  }

  [Symbol.dispose](): void {
    this.close();
  }
}
