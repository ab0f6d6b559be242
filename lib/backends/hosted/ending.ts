// How a job ends: a pure function from a state, an event and the plan to a state and effects. native/ending is its
// twin, and explains the phases, fields and effects. test/ending runs the same cases against both. This one samples
// nothing: a host that is blocked could keep no limit.
import type { Activity, Helpers, Reason } from '../../support/facts';
import { endsLeftovers, type Order, type Overrun, type Plan } from '../backend';

export interface Policy extends Omit<Plan, 'stopSignal'> {
  /** False where there is nothing gentler than a kill. */
  readonly canAsk: boolean;
  /** The owner ends with the host, so a grace after the host's end holds the host up. */
  readonly holdsHost: boolean;
}

export type Phase =
  'running' | 'lingering' | 'kept' | 'interrupted' | 'stopping' | 'emptying' | 'killing' | 'ended';

export type State = ReturnType<typeof start>;

export type Event =
  | Exclude<Order, { type: 'spare' }>
  | { type: 'root-exit'; othersRemain: boolean }
  | { type: 'host-gone'; interrupted: boolean }
  | { type: 'looked'; activity: Activity; helpers: Helpers; readers: boolean }
  | { type: 'gone' | 'clock' };

export type Ask = 'ask-all' | 'ask-orphans' | 'ask-writers' | 'ask-rest';

export type Effect =
  | `tell-${'stop' | 'kill' | 'escalation' | 'unfinished' | 'drained'}`
  | 'look'
  | 'list-leftovers'
  | Ask
  | 'kill-writers'
  | 'kill'
  | 'give-up'
  | 'release'
  | 'finish';

const EMPTYING_MS = 2000;
const IDLE_MS = 100;
const RESTING_MS = 5000;
const LOOK_EVERY_MS = 20;

export function start({ timeoutMs, confirmMs }: Policy, now: number) {
  return {
    phase: 'running' as Phase,
    reason: 'exit' as Reason,
    overrun: undefined as Overrun | undefined,
    confirmMs,
    timeoutAt: timeoutMs > 0 ? now + timeoutMs : Infinity,
    stopAt: Infinity,
    killAt: Infinity,
    phaseEndsAt: Infinity,
    lookAt: Infinity,
    askRestAt: Infinity,
    rootExited: false,
    outputClosed: false,
    hostGone: false,
    helping: false,
    readers: false,
    askedWriters: false,
    killedWriters: false,
    killWritersAt: Infinity,
    drained: false,
    leaving: false,
    lookedAt: 0,
    idleSince: 0,
    restingSince: 0,
    lingeredMs: 0,
    helpedMs: 0,
  };
}

export function step(
  state: State,
  event: Event,
  plan: Policy,
  now: number,
): { state: State; effects: Effect[] } {
  const turn = new Turn({ ...state }, plan, now);
  if (state.phase !== 'ended') turn.on(event);
  return turn;
}

/** When a `clock` event is due. An earlier one does nothing. */
export function dueAt(state: State): number {
  return Math.min(
    state.timeoutAt,
    state.stopAt,
    state.killAt,
    state.phaseEndsAt,
    state.lookAt,
    state.askRestAt,
  );
}

/** One step in the making. */
class Turn {
  readonly effects: Effect[] = [];

  constructor(
    readonly state: State,
    readonly plan: Policy,
    readonly now: number,
  ) {}

  on(event: Event): void {
    const { state, now } = this;
    switch (event.type) {
      case 'stop':
        if (!this.#isOpen) return;
        state.confirmMs = event.confirmMs ?? state.confirmMs;
        return this.#stop(event.reason, event.graceMs);
      case 'stop-later':
        if (this.#isOpen) state.stopAt = Math.min(state.stopAt, now + event.timeoutMs);
        return;
      case 'shut-down':
        return this.#onShutDown(event.graceMs, event.confirmMs);
      case 'kill':
        return this.#kill(event.reason);
      case 'set-timeout':
        if (this.#isOpen) state.timeoutAt = event.timeoutMs > 0 ? now + event.timeoutMs : Infinity;
        return;
      case 'amend':
        if (state.phase === 'lingering') this.#look();
        if (state.phase === 'kept' && !this.#keepsLeftovers) this.#settleLeftovers();
        return;
      case 'root-exit':
        return this.#onRootExit(event.othersRemain);
      case 'gone':
        if (this.#isOpen && state.askedWriters)
          this.effects.push(this.plan.leftovers === 'kill' ? 'tell-kill' : 'tell-stop');
        return this.#enter('ended', Infinity, 'finish');
      case 'host-gone':
        return this.#onHostGone(event.interrupted);
      case 'output-closed':
        state.outputClosed = true;
        return;
      case 'looked':
        return this.#onLooked(event.activity, event.helpers, event.readers);
      case 'clock':
        return this.#onClock();
    }
  }

  /** Nobody has been asked or killed yet. */
  get #isOpen(): boolean {
    return ['running', 'lingering', 'kept', 'interrupted'].includes(this.state.phase);
  }

  get #keepsLeftovers(): boolean {
    return this.plan.leftovers === 'wait' || this.plan.leftovers === 'keep';
  }

  get #endsLeftovers(): boolean {
    return this.state.leaving || endsLeftovers(this.plan);
  }

  /** Whatever ends the job now cuts nothing that was wanted, so the root's exit stays the cause. */
  get #isDone(): boolean {
    const { phase, helping, readers } = this.state;
    return phase === 'lingering' && !helping && !readers && !this.#keepsLeftovers;
  }

  /** The job only waits for its helpers' output. Whatever would end it lets them go with the rest. */
  get #letsGo(): boolean {
    return this.state.phase === 'lingering' && this.plan.leftovers === 'release';
  }

  #enter(phase: Phase, spanMs: number, ...effects: Effect[]): void {
    const { state } = this;
    state.phase = phase;
    state.phaseEndsAt = this.now + spanMs;
    state.lookAt = state.askRestAt = Infinity;
    if (!this.#isOpen) state.timeoutAt = state.stopAt = state.killAt = Infinity;
    this.effects.push(...effects);
  }

  #begin(tell: Effect, reason: Reason): void {
    if (!this.#isDone) this.state.reason = reason;
    this.effects.push(tell);
    if (this.state.rootExited) this.effects.push('list-leftovers');
  }

  #stop(reason: Reason, ownGraceMs = this.plan.graceMs): void {
    const { state, now } = this;
    if (this.#letsGo) return this.#drainAndSettle();
    this.#begin('tell-stop', reason);
    if (!this.plan.canAsk) return this.#enter('killing', state.confirmMs, 'kill');
    const graceMs = state.killAt === Infinity ? ownGraceMs : Math.max(state.killAt - now, 0);
    this.#enter('stopping', graceMs);
    if (this.plan.stopOrder === 'all')
      return void this.effects.push(state.askedWriters ? 'ask-rest' : 'ask-all');
    state.askRestAt = now + graceMs / 2;
    this.#askOrphans();
  }

  /** No system tells when a member further down loses its parent, so this is repeated. */
  #askOrphans(): void {
    this.state.lookAt = this.now + LOOK_EVERY_MS;
    this.effects.push('ask-orphans');
  }

  #kill(reason: Reason): void {
    if (this.#letsGo) return this.#drainAndSettle();
    if (this.#isOpen) this.#begin('tell-kill', reason);
    if (this.#isOpen || this.state.phase === 'stopping') this.#enter('killing', this.state.confirmMs, 'kill');
  }

  #onShutDown(graceMs: number, confirmMs: number): void {
    const { state, now } = this;
    state.confirmMs = confirmMs;
    if (this.#isOpen) {
      state.killAt = Math.min(state.killAt, now + graceMs);
      return this.#leave();
    }
    // It is never once the tree has been given up on.
    if (state.phaseEndsAt === Infinity) return;
    state.phaseEndsAt = Math.min(
      state.phaseEndsAt,
      now + graceMs + (state.phase === 'stopping' ? 0 : confirmMs),
    );
  }

  /** Stops the job, after its helpers if it has come that far. */
  #leave(): void {
    if (this.state.phase !== 'lingering' || this.#letsGo) return this.#stop('terminate');
    this.state.leaving = true;
    this.#look();
  }

  #onRootExit(othersRemain: boolean): void {
    const { state } = this;
    if (state.rootExited) return;
    state.rootExited = true;
    if (!othersRemain && state.phase !== 'killing') return this.#enter('emptying', EMPTYING_MS);
    if (state.phase === 'interrupted' && !this.plan.standsIn) return this.#stop('terminate');
    if (state.askRestAt !== Infinity) return this.#askOrphans();
    // An ending that is under way keeps its course, and its grace.
    if (state.phase !== 'running') return;
    state.lookedAt = state.idleSince = state.restingSince = this.now;
    this.#enter('lingering', Infinity, 'look');
  }

  #onHostGone(interrupted: boolean): void {
    const { onHostExit, holdsHost, graceMs, standsIn, interruptMs } = this.plan;
    this.state.hostGone = true;
    // A grace that is running is kept, unless the host would have to stay for it.
    if (onHostExit === 'kill' && (this.#isOpen || holdsHost)) return this.#kill('kill');
    if (!this.#isOpen) return;
    if (onHostExit === 'continue') {
      if (standsIn && this.#keepsLeftovers) this.#enter('ended', Infinity, 'release');
      return;
    }
    if (interrupted && standsIn && this.state.phase !== 'interrupted') {
      this.state.helping = false;
      return this.#enter('interrupted', interruptMs ?? 0);
    }
    if (!interrupted || this.state.rootExited) return this.#leave();
    if (this.state.phase === 'running') this.#enter('interrupted', graceMs);
  }

  #look(): void {
    this.state.lookAt = Infinity;
    this.effects.push('look');
  }

  /** Brings the clocks of a linger up to this look. */
  #account(activity: Activity, seen: Helpers): void {
    const { state, now } = this;
    // A host that is waiting for the job's end reads nothing.
    const helpers = seen === 'stalled' && state.hostGone && this.plan.holdsHost ? 'resting' : seen;
    if (helpers !== 'stalled' && state.killWritersAt === Infinity) state.helpedMs += now - state.lookedAt;
    if (activity !== 'stalled') state.lingeredMs += now - state.lookedAt;
    state.lookedAt = now;
    if (helpers !== 'resting') state.restingSince = now;
    const helps =
      helpers === 'resting'
        ? now - state.restingSince < RESTING_MS
        : helpers === 'working' || helpers === 'stalled';
    state.helping = helps && !state.drained;
    // Where work cannot be seen, whoever holds the output open may still have some to write.
    const idle = activity === 'idle' || (activity === 'unseen' && state.outputClosed);
    if (!idle || helpers === 'settling') state.idleSince = now;
  }

  #onLooked(activity: Activity, helpers: Helpers, readers: boolean): void {
    const { state, now } = this;
    const { leftovers, helperMs, lingerMs, graceMs } = this.plan;
    if (state.phase !== 'lingering') return;
    this.#account(activity, helpers);
    state.readers = readers && !state.drained;
    state.lookAt = now + LOOK_EVERY_MS;
    const overdue = state.helpedMs >= Math.max(helperMs, state.askedWriters ? graceMs / 2 : 0);
    if (state.helping) {
      state.killWritersAt = Infinity;
      if (!overdue) return;
      return this.#endsLeftovers ? this.#cutHelpers() : this.#drainAndSettle();
    }
    const over =
      overdue || state.askedWriters || state.lingeredMs >= lingerMs || now - state.idleSince >= IDLE_MS;
    const inHurry = state.leaving || leftovers === 'kill' || leftovers === 'release';
    if (!over && (helpers === 'settling' || (helpers === 'unseen' && !inHurry))) return;
    if (state.readers && this.#endsLeftovers && now < state.killWritersAt + state.confirmMs) {
      if (over || inHurry) this.#endWriters();
      return;
    }
    this.#drain();
    if (state.leaving && leftovers !== 'kill') return this.#stop('terminate');
    if (over || leftovers !== 'stop') this.#settleLeftovers();
  }

  #endWriters(): void {
    const { state, plan, now } = this;
    const asks = plan.canAsk && plan.leftovers !== 'kill';
    if (state.killWritersAt === Infinity) {
      if (!state.askedWriters) state.helpedMs = 0;
      state.askedWriters = true;
      state.killWritersAt = now + (asks ? plan.graceMs : 0);
      this.effects.push('list-leftovers');
      if (asks) return void this.effects.push('ask-writers');
    }
    if (now < state.killWritersAt) return;
    if (!state.killedWriters && asks) this.effects.push('tell-escalation');
    state.killedWriters = true;
    this.effects.push('kill-writers');
  }

  #drain(): void {
    const { state } = this;
    if (state.helping && this.plan.leftovers !== 'wait') this.effects.push('tell-unfinished');
    if (!state.drained) this.effects.push('tell-drained');
    state.helping = state.readers = false;
    state.drained = true;
  }

  #drainAndSettle(): void {
    this.#drain();
    this.#settleLeftovers();
  }

  #cutHelpers(): void {
    if (!this.#letsGo) this.state.overrun = { limit: 'lingerMs', used: this.state.helpedMs };
    if (this.plan.leftovers === 'kill') this.#kill('limit');
    else this.#stop('limit');
  }

  #settleLeftovers(): void {
    const { leftovers } = this.plan;
    if (leftovers === 'stop') return this.#stop('exit');
    if (leftovers === 'kill') return this.#kill('exit');
    if (leftovers === 'release') return this.#enter('ended', Infinity, 'release');
    if (leftovers === 'keep') this.state.timeoutAt = Infinity;
    this.#enter('kept', Infinity);
  }

  #onClock(): void {
    const { state, now } = this;
    if (now >= state.killAt && state.helping) state.overrun = { limit: 'lingerMs', used: state.helpedMs };
    if (now >= state.killAt) return this.#kill(state.helping ? 'limit' : 'terminate');
    const timedOut = now >= state.timeoutAt;
    if (timedOut) this.#onTimeout();
    if (now >= state.stopAt) return this.#stop('terminate');
    if (timedOut) return;
    if (now >= state.phaseEndsAt) return this.#onPhaseOver();
    if (now >= state.askRestAt) {
      state.lookAt = state.askRestAt = Infinity;
      return void this.effects.push('ask-rest');
    }
    if (now < state.lookAt) return;
    if (state.phase === 'stopping') this.#askOrphans();
    else this.#look();
  }

  #onTimeout(): void {
    if (this.state.phase === 'lingering' && this.plan.leftovers !== 'wait') {
      if (!this.#endsLeftovers) return this.#drainAndSettle();
      if (this.state.helping) return this.#cutHelpers();
    }
    this.#stop('timeout');
  }

  #onPhaseOver(): void {
    const { phase, confirmMs } = this.state;
    if (phase === 'interrupted') this.#stop('terminate');
    else if (phase === 'stopping') this.#enter('killing', confirmMs, 'tell-escalation', 'kill');
    else this.#enter(phase, Infinity, 'give-up');
  }
}
