import { Duplex } from 'node:stream';
import { ptySize, type PtySize } from '../../backends/command';
import type { Pty } from '../../support/facts';

/** The host's side of a job's terminal, which is also its child's `stdout`. Each system has a kind of its own. */
export abstract class PtyStream extends Duplex implements Pty {
  #size: PtySize;

  constructor(size: PtySize) {
    super({ allowHalfOpen: false });
    this.#size = size;
    // A keystroke can always cross the job's end, and must not bring the host down then.
    this.on('error', () => {});
  }

  get columns(): number {
    return this.#size.columns;
  }

  get rows(): number {
    return this.#size.rows;
  }

  resize(columns: number, rows: number): void {
    const size = ptySize(columns, rows);
    if (!this.destroyed) this.applySize(size);
    this.#size = size;
  }

  /** The job has ended, or never began: input goes nowhere from now on, and the output can come to its end. */
  jobEnded(): void {}

  /** For fronts: the process that leads the foreground group, where there is such a thing. */
  foregroundPid(): number | undefined {
    return undefined;
  }

  /** For fronts: sends INT, QUIT or TSTP where its key would, whatever the terminal's modes. */
  interrupt(_signal: NodeJS.Signals): void {}

  protected abstract applySize(size: PtySize): void;
}

/** The terminal of a root that never ran. */
export class EmptyPty extends PtyStream {
  override _read(): void {
    this.push(null);
  }

  override _write(_chunk: Buffer, _encoding: string, done: () => void): void {
    done();
  }

  protected applySize(): void {}
}
