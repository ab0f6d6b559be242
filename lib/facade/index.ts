// A job as `child_process` would show it. This layer is what loads Node's streams, so nothing below imports it, and
// the layers above only when a caller needs one.
import type { ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';
import type { Duplex, Readable, Writable } from 'node:stream';
import type { Launch } from '../backends/backend';
import { isPipe, type Command } from '../backends/command';
import { isLent } from '../node-internals/lent-streams';
import type { OutputName } from '../output/output';
import type { RootExit } from '../support/facts';
import { closedWithChild, closedWithPipes, type Ended } from './closed';
import { Mirror } from './mirror';
import { ConsoleStream } from './pty/console';
import { MasterStream } from './pty/master';
import { EmptyPty, type PtyStream } from './pty/stream';
import { RootChild, type RootControl } from './root-child';
import { emptyPipe, streamOf } from './streams';
import { tapOf, type Tap } from './tap';

export { drainPipes, takePending } from './drain';
export { Mirror } from './mirror';
export { emptyPipe } from './streams';

/** What a facade needs of its job. */
export interface Presented<Report> extends RootControl {
  readonly command: Command;
  readonly launch: Launch;
  readonly ended: Promise<Report>;
  /** The stream for a pipe that somebody else reads or writes, if this is one. */
  standIn(slot: number): Readable | Writable | undefined;
  outputClosed(): void;
}

function ignore(): void {}

export class Facade<Report extends Ended> {
  readonly child: ChildProcess;
  readonly pty: PtyStream | undefined;
  readonly closed: Promise<Report>;
  readonly #job: Presented<Report>;
  /** Absent where the child is the runtime's, which emits its own events. */
  readonly #root: RootChild | undefined;

  /** `own` is a child that the caller has for the root, with the pipes. It is left as it is. */
  constructor(job: Presented<Report>, own?: ChildProcess) {
    const { command, launch } = job;
    this.#job = job;
    if (own) {
      this.child = own;
      this.closed = closedWithChild(own, job.ended);
      return;
    }
    if (launch.root && !launch.pipes) {
      this.child = launch.root;
    } else {
      const stdio = streamsOf(job);
      this.pty = ptyOf(command, launch, stdio);
      if (this.pty) stdio.splice(0, 3, null, this.pty, null);
      const root = (this.#root = new RootChild(command, stdio));
      this.child = root.asChildProcess();
      for (const [name, stream] of this.outputs()) {
        if (!(stream instanceof Mirror)) continue;
        this.show(name, () =>
          stream.missed ? (job.standIn(stdio.indexOf(stream as never)) as Mirror) : stream,
        );
      }
      if (launch.carrier) root.adoptChannel(launch.carrier);
      else if (command.stdio.includes('ipc')) Object.assign(root, { send: () => false, disconnect: ignore });
      // A refused signal is an 'error' too. A channel forwards those along with its own.
      else if (launch.pid !== undefined) launch.root?.on('error', (error) => root.emit('error', error));
    }
    this.closed = closedWithPipes(this.child, job.ended, () => job.outputClosed());
    this.child.on('error', ignore);
    this.child.stdin?.on('error', ignore);
  }

  started(pid: number): void {
    this.#root?.started(pid, this.#job);
  }

  exited(exit: RootExit): void {
    this.#root?.exited(exit);
    // Output that nobody reads is now thrown away. A later `waitFor` is to see it all the same.
    for (const [, stream] of this.outputs())
      if (stream.readableFlowing === null && stream.readable) tapOf(stream);
  }

  /** With `error`, the root did not start, or its exit will never be seen. */
  ended(error: NodeJS.ErrnoException | undefined): void {
    this.pty?.jobEnded();
    if (error) this.#root?.failed(error);
  }

  /** Those that the host can read. */
  outputs(): [OutputName, Readable][] {
    const [, stdout, stderr] = (this.child.stdio ?? []) as (Readable | null)[];
    const both: [OutputName, Readable | null | undefined][] = [
      ['stdout', stdout],
      ['stderr', stderr],
    ];
    return both.filter((each): each is [OutputName, Readable] => Boolean(each[1]));
  }

  /** `child.stdout` or `child.stderr` is to be what `make` gives when that is first touched. */
  show(name: OutputName, make: () => Readable): void {
    let shown: Readable | undefined;
    Object.defineProperty(this.child, name, {
      get: () => (shown ??= make()),
      set(stream: Readable) {
        shown = stream;
      },
    });
  }

  taps(): [OutputName, Tap][] {
    return this.outputs().flatMap(([name, stream]) => (isLent(stream) ? [] : [[name, tapOf(stream)]]));
  }

  setReferenced(referenced: boolean): void {
    // A closed socket would take each call for one to make once it has connected.
    const open = (this.child.stdio ?? []).filter((stream) => !stream?.destroyed);
    const handles: unknown[] = [...open, this.child.channel];
    for (const handle of handles as ({ ref?(): void; unref?(): void } | null | undefined)[]) {
      handle?.[referenced ? 'ref' : 'unref']?.();
    }
  }
}

function streamsOf(job: Presented<unknown>): (Duplex | null)[] {
  const { stdio, realPipes } = job.command;
  const { pipes } = job.launch;
  // As in Node, the pipes of a child that never ran exist, and are empty.
  if (!pipes) return stdio.map((entry) => (isPipe(entry) ? emptyPipe() : null));
  return pipes.map((end, slot) => {
    if (typeof end !== 'number') return end;
    return (job.standIn(slot) as Duplex | undefined) ?? streamOf(end, slot, realPipes && slot < 3);
  });
}

function ptyOf({ pty: size }: Command, { pty }: Launch, stdio: (Duplex | null)[]): PtyStream | undefined {
  if (!size) return undefined;
  if (!pty) return new EmptyPty(size);
  return 'console' in pty
    ? new ConsoleStream(pty.console, size, stdio as [Socket, Socket])
    : new MasterStream(size, pty);
}
