import { errorMessage } from '../../support/errors';
import type { Member, RootExit, Usage } from '../../support/facts';
import { withKeeper } from '../../addon/keeper-file';
import type { Binaries } from '../../addon/load';
import type { JobLink, LinkEvent } from '../../addon/windows-addon';
import { now } from '../../support/timer';
import { nameOfSignal } from '../../support/validate';
import { GIVEN_UP, type KnownState, type Notify, type Order, type Plan, type Tree } from '../backend';
import { isEndingSignal } from '../windows/signals';
import { encodeOrder } from '../wire';

/** The exit code of a program that has left Ctrl-C to Windows. */
const STATUS_CONTROL_C_EXIT = 0xc000013a;

/** The processes in one Job Object, whose ending the addon's thread owns. */
export class JobObjectTree implements Tree {
  readonly #link: JobLink;
  readonly #binaries: Binaries<unknown>;
  readonly #plan: Plan;
  readonly #notify: Notify;
  readonly #state: KnownState;
  /** A queue, since telling one event can lead back into `catchUp`. */
  readonly #untold: LinkEvent[] = [];
  /** Termination has no signal, so the root's exit names the first one that was asked for. */
  #endedBy: NodeJS.Signals | undefined;
  #askedAs: NodeJS.Signals | undefined;
  #leftovers: Member[] = [];

  constructor(link: JobLink, binaries: Binaries<unknown>, plan: Plan, notify: Notify, state: KnownState) {
    this.#state = state;
    this.#link = link;
    this.#binaries = binaries;
    this.#plan = plan;
    this.#notify = notify;
  }

  catchUp(): void {
    if (this.#state.isBefore('ended')) this.#untold.push(...this.#link.takeEvents());
    for (let event; (event = this.#untold.shift());) this.#tell(event);
  }

  order(order: Order): void {
    try {
      const give = (keeperPath: string): void => this.#link.order(encodeOrder(order), keeperPath);
      if (order.type === 'amend' && order.onHostExit === 'continue') withKeeper(this.#binaries, give);
      else give('');
    } catch (error) {
      const message = `The job will end with its host, since its keeper did not start: ${errorMessage(error)}`;
      process.emitWarning(message, { code: 'SPAWN_IN_JOB_KEEPER_FAILED' });
    }
  }

  sweepSync(deadline: number): void {
    this.#link.awaitTerminated(Math.ceil(deadline - now()));
  }

  signal(name: NodeJS.Signals): boolean {
    const askOnly = name === 'SIGINT' && this.#plan.windowsStop === 'ctrl-c';
    if (!isEndingSignal(name) || !this.#link.signalAll(askOnly)) return false;
    this.#note(name, askOnly);
    return true;
  }

  signalRoot(signal: number): boolean {
    this.catchUp();
    if (this.#state.exit) return false;
    if (signal === 0) return true;
    const name = nameOfSignal(signal);
    if (!isEndingSignal(name) || !this.#link.terminateRoot()) return false;
    this.#endedBy ??= name;
    return true;
  }

  isAlive(): boolean {
    return this.members().length > 0;
  }

  members(): Member[] {
    return this.#link.members();
  }

  usage(): Usage {
    return this.#link.usage();
  }

  setReferenced(referenced: boolean): void {
    this.#link.setReferenced(referenced);
  }

  #note(signal: NodeJS.Signals, askOnly: boolean): void {
    if (askOnly) this.#askedAs ??= signal;
    else this.#endedBy ??= signal;
  }

  #tell(event: LinkEvent): void {
    switch (event.type) {
      case 'root-exit':
        return this.#tellExit(event);
      case 'drained':
        return this.#notify({ type: 'drained', members: event.members, usage: this.usage() });
      case 'leftovers':
        this.#leftovers = event.members;
        return;
      case 'stop':
      case 'kill':
      case 'escalation':
        if (event.type === 'stop') this.#note(this.#plan.stopSignal, this.#plan.windowsStop === 'ctrl-c');
        else this.#endedBy ??= 'SIGKILL';
        return this.#notify(event);
      default:
        return this.#end(event.type, event.members);
    }
  }

  #tellExit({ exitCode, terminated }: { exitCode: number; terminated: boolean }): void {
    const asked = exitCode === STATUS_CONTROL_C_EXIT ? this.#askedAs : undefined;
    const signalCode = terminated ? (this.#endedBy ?? 'SIGKILL') : asked;
    const exit: RootExit = signalCode ? { exitCode: null, signalCode } : { exitCode, signalCode: null };
    this.#notify({ type: 'root-exit', exit });
  }

  #end(outcome: 'gone' | 'released' | 'give-up', survivors: Member[]): void {
    const summary = { survivors, leftovers: this.#leftovers, usage: this.usage() };
    this.#link.close();
    this.#notify({ type: 'end', ...(outcome === 'give-up' ? GIVEN_UP : { outcome }), ...summary });
  }
}
