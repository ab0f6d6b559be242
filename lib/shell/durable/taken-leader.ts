// @part shell-durable
import type { Attachment } from '../../durable/attachment';
import type { Member } from '../../job/types';
import { fromStatus, UNNAMED } from '../jobs';
import { pidInside, settleLeftovers, toldExit, usersAmong, type Wrapper } from '../leader';

/** The leader of a line that an earlier shell has started. What it and the line's shell tell now, the keeper records. */
export class TakenLeader {
  /** Resolves with the status of a line that exits by itself. */
  readonly exited: Promise<number>;
  /** The same, as soon as it is known. */
  status: number | undefined;
  /** Of the line's shell, also after a stop. The leader's own would be that of its death at the end of the grace. */
  lastStatus: number | undefined;
  readonly #attachment: Attachment;
  readonly #wrapper: Wrapper;
  /** By the pid that each has inside. */
  readonly #names = new Map<number, string>();
  #hasExited: boolean;
  #onExited!: (status: number) => void;

  constructor(attachment: Attachment, wrapper: Wrapper, hasExited: boolean) {
    [this.#attachment, this.#wrapper, this.#hasExited] = [attachment, wrapper, hasExited];
    this.exited = new Promise((resolve) => (this.#onExited = resolve));
  }

  /** Call it once the task listens. */
  follow(): void {
    const { link, run } = this.#attachment;
    link.followSide((message, isStopping) => this.#hear(message, isStopping));
    this.users();
    // What only the wrapper has left behind is no work to keep.
    void run.drained.then(() => !run.report && this.users().length === 0 && run.stop('terminate'));
  }

  isWrapper(pid: number): boolean {
    return this.#wrapper.pids.includes(pid);
  }

  users(): Member[] {
    const users = usersAmong(this.#attachment.run.job.members(), this.#wrapper);
    for (const { pid, name } of users) this.#names.set(pidInside(pid), name);
    // After the line's exit, the leader's child only waits.
    return users.filter(({ ppid }) => !this.#hasExited || ppid !== this.#wrapper.leader);
  }

  #hear(message: string, isStopping: boolean): void {
    const { run } = this.#attachment;
    const told = toldExit(message);
    if (told?.what === 'line' && !told.waits) this.lastStatus = told.status;
    if (!told || isStopping) return;
    if (told.what === 'job') {
      const { pid, status } = told;
      return run.onFinished?.({ pid, name: this.#names.get(pid) ?? UNNAMED, ...fromStatus(status) });
    }
    if (this.#hasExited || run.plan.leftovers === 'wait') return;
    this.#hasExited = true;
    this.#onExited((this.status = told.status));
    if (told.waits || run.plan.leftovers === 'keep' || this.users().length > 0) settleLeftovers(run);
  }
}
