import type { Plan, TreeEvent } from '../backends/backend';
import type { JobReport, RootExit } from './types';

/** Phases only advance, in this order. */
export type Phase = 'running' | 'stopping' | 'killing' | 'ended';

export interface State {
  readonly phase: Phase;
  /** The first cause of the end. */
  readonly reason: JobReport['reason'] | undefined;
  readonly rootExited: boolean;
  /** The tree is empty or is being released: nothing may be sent, and its last event is on the way. */
  readonly handsOff: boolean;
  readonly escalated: boolean;
  readonly confirmMs: number;
}

export type Event =
  | TreeEvent
  | { type: 'stop'; reason: 'terminate' | 'timeout' | 'abort'; graceMs?: number; confirmMs?: number }
  | { type: 'confirm-over' };

export type Effect =
  /** Send the stop request, and raise `grace-over` after `graceMs`. */
  | { type: 'stop'; graceMs: number }
  /** Send KILL, and raise `confirm-over` after `confirmMs`. */
  | { type: 'kill'; confirmMs: number }
  | { type: 'release' }
  | { type: 'root-exited'; exit: RootExit }
  | { type: 'settle'; outcome: 'gone' | 'released' | 'unconfirmed'; because?: string };

export type Step = readonly [State, readonly Effect[]];

export function initialState(plan: Plan): State {
  return {
    phase: 'running',
    reason: undefined,
    rootExited: false,
    handsOff: false,
    escalated: false,
    confirmMs: plan.confirmMs,
  };
}

/** The one place that decides how a job ends. Pure: the caller carries out the effects, in order. */
export function step(state: State, event: Event, plan: Plan): Step {
  if (state.phase === 'ended') return [state, []];
  switch (event.type) {
    case 'stop': {
      if (state.phase !== 'running' || state.handsOff) return [state, []];
      const asked: { reason: string; graceMs?: number; confirmMs?: number } = event;
      const confirmMs = asked.confirmMs ?? state.confirmMs;
      return stop({ ...state, reason: event.reason, confirmMs }, asked.graceMs ?? plan.graceMs);
    }
    case 'kill':
      if (state.phase === 'killing' || state.handsOff) return [state, []];
      return kill({ ...state, reason: state.reason ?? 'kill' });
    case 'grace-over':
      if (state.phase !== 'stopping' || state.handsOff) return [state, []];
      return kill({ ...state, escalated: true });
    case 'confirm-over':
      if (state.phase !== 'killing' || state.handsOff) return [state, []];
      return settle(state, 'unconfirmed', `the tree was not gone ${state.confirmMs} ms after KILL`);
    case 'root-exit': {
      if (state.rootExited) return [state, []];
      const [next, effects] = afterRootExit({ ...state, rootExited: true }, event.othersRemain, plan);
      return [next, [{ type: 'root-exited', exit: event.exit }, ...effects]];
    }
    case 'gone':
      return settle(state, 'gone');
    case 'released':
      // Only the root's own exit leads here, so it came before any request that crossed it.
      return settle({ ...state, reason: 'exit' }, 'released');
    case 'unconfirmed':
      return settle(state, 'unconfirmed', event.because);
    case 'keeper-lost':
      return settle({ ...state, reason: state.reason ?? 'keeper-lost' }, 'unconfirmed', event.because);
  }
}

function afterRootExit(state: State, othersRemain: boolean, plan: Plan): Step {
  if (!othersRemain) return [{ ...state, handsOff: true }, []];
  // An ending that is under way keeps its course, and its grace.
  if (state.phase !== 'running') return [state, []];
  switch (plan.leftovers) {
    case 'stop':
      return stop({ ...state, reason: 'exit' }, plan.graceMs);
    case 'kill':
      return kill({ ...state, reason: 'exit' });
    case 'wait':
      return [state, []];
    case 'release':
      return [{ ...state, handsOff: true }, [{ type: 'release' }]];
  }
}

function stop(state: State, graceMs: number): Step {
  return [{ ...state, phase: 'stopping' }, [{ type: 'stop', graceMs }]];
}

function kill(state: State): Step {
  return [{ ...state, phase: 'killing' }, [{ type: 'kill', confirmMs: state.confirmMs }]];
}

function settle(state: State, outcome: 'gone' | 'released' | 'unconfirmed', because?: string): Step {
  return [
    { ...state, phase: 'ended', reason: state.reason ?? 'exit' },
    [{ type: 'settle', outcome, because }],
  ];
}
