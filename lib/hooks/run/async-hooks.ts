import { codedError } from '../../support/errors';
import type { Invocation } from './invocation';
import type { AsyncHookRegistry, HookResult } from '../types';

const MAX_FINISHED = 100;

/** The registry that a runner fills. */
export class Registry implements AsyncHookRegistry {
  readonly #running = new Map<number, Invocation>();
  readonly #finished: HookResult[] = [];
  #lastId = 0;

  get size(): number {
    return this.#running.size;
  }

  add(invocation: Invocation): void {
    const id = ++this.#lastId;
    this.#running.set(id, invocation);
    // The first reaction, so whoever awaits the result finds the registry up to date.
    void invocation.result.then((result) => {
      this.#running.delete(id);
      if (this.#finished.push(result) > MAX_FINISHED) this.#finished.shift();
    });
  }

  running(): ReturnType<AsyncHookRegistry['running']> {
    return Array.from(this.#running, ([id, { origin }]) => ({ id, hook: origin.hook, event: origin.event }));
  }

  async cancel(id: number): Promise<void> {
    const invocation = this.#running.get(id);
    invocation?.cancel(codedError('ERR_HOOK_CANCELLED', 'The hook was cancelled through the registry'));
    await invocation?.result;
  }

  takeFinished(): HookResult[] {
    return this.#finished.splice(0);
  }
}
