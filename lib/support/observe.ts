// A child and its streams belong to the user, who may remove every listener or add one that throws. So the library
// hears of their events without being a listener.
import type { EventEmitter } from 'node:events';

type Observer = (...args: never[]) => void;

type Observers = { event: string | symbol; tell: Observer }[];

/** Kept on the `emit` that tells them: a WeakMap's entries would cost every spawn far more, in garbage collection. */
const OBSERVERS = Symbol('observers');

/** Observed like an event: a listener has thrown, and so cut short whatever was emitting. */
export const THREW = Symbol('a listener threw');

/** Calls `tell` for each such event, before any listener. It cannot be removed, and does not handle an `'error'`. */
export function observe(emitter: EventEmitter, event: string | typeof THREW, tell: Observer): void {
  const { emit } = emitter as unknown as { emit: { [OBSERVERS]?: Observers } };
  (emit[OBSERVERS] ?? intercept(emitter)).push({ event, tell });
}

/** Calls `then` after each `removeAllListeners`. */
export function afterListenersRemoved(emitter: EventEmitter, then: () => void): void {
  afterCall(emitter, 'removeAllListeners', then);
}

/** The event `'removeListener'` would not do: on Node 20 a stream emits none for the last listener of an event. */
export function afterAnyListenerLeaves(emitter: EventEmitter, then: () => void): void {
  for (const method of ['removeListener', 'off', 'removeAllListeners'] as const)
    afterCall(emitter, method, then);
}

function afterCall(emitter: EventEmitter, method: keyof EventEmitter, then: () => void): void {
  const original = Reflect.get(emitter, method) as Observer;
  replace(emitter, method, (...args: never[]): unknown => {
    const result: unknown = Reflect.apply(original, emitter, args);
    then();
    return result;
  });
}

function intercept(emitter: EventEmitter): Observers {
  const observers: Observers = [];
  const emit = emitter.emit.bind(emitter);
  const tellOf = (event: string | symbol, args: never[]): void => {
    for (const observer of observers) if (observer.event === event) observer.tell(...args);
  };
  const telling = (event: string | symbol, ...args: never[]): boolean => {
    // Not `catch`: throwing again would make this the place that Node shows for an uncaught exception.
    let threw = true;
    try {
      tellOf(event, args);
      const heard = emit(event, ...args);
      threw = false;
      return heard;
    } finally {
      if (threw) tellOf(THREW, []);
    }
  };
  telling[OBSERVERS] = observers;
  replace(emitter, 'emit', telling);
  return observers;
}

function replace(emitter: EventEmitter, method: keyof EventEmitter, value: Observer): void {
  Object.defineProperty(emitter, method, { value, writable: true, configurable: true });
}
