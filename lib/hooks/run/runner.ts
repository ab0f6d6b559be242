import { cleanUpWithHost } from '../../support/host-cleanup';
import { codedError, invalid, unlessThrown } from '../../support/errors';
import { loadAhead } from '../../backends/select';
import { killAllSync } from '../../job/job';
import type { Run } from '../../job/run';
import { deputyCode } from '../surviving/start';
import { now } from '../../support/timer';
import { oneOf, record } from '../../support/validate';
import type { Dispatch, HookSet, Verdict } from '../config/types';
import { Invocation } from './invocation';
import { logLine } from './log-line';
import { dispatcher } from '../on-demand';
import { Registry } from './async-hooks';
import { toRequest, type Dispatched, type Request } from '../options/request';
import { resultOf, type Origin } from './result';
import { toSettings, type Settings } from '../options/settings';
import { Slots } from './slots';
import type { AsyncHookRegistry, Hook, HookCall, HookResult, HookRunnerOptions } from '../types';

loadAhead();

/** Background hooks take no slot, so they have limits of their own. */
const MOST_RUNNING = { async: 10, surviving: 64 };
/** A host cannot help how many async hooks its users' files have. */
const MOST_DISPATCHED = 64;

/** Runs command hooks, each in a job: with a deadline, bounded output and nothing left behind. */
export class HookRunner {
  readonly #settings: Settings;
  readonly #slots: Slots;
  readonly #registry = new Registry();
  /** The invocations that end with the host: waiting, running and async. */
  readonly #owned = new Set<Invocation>();
  readonly #surviving = new Set<Invocation>();
  /** The jobs of hooks that have answered, and whose background work is kept. */
  readonly #kept = new Set<Run>();
  #stopWatchingHost: (() => void) | undefined;
  #shutdown: Promise<void> | undefined;

  /** Throws for a wrong option. */
  constructor(options: HookRunnerOptions = {}) {
    this.#settings = toSettings(options);
    this.#slots = new Slots(this.#settings.maxConcurrent);
    if (loadAhead(this.#settings.mechanism).hosted) unlessThrown(deputyCode);
  }

  /** The `async: true` hooks. */
  get background(): AsyncHookRegistry {
    return this.#registry;
  }

  /**
   * Resolves once the hook's whole tree is gone, or at once for a background hook, which has started by the time
   * this returns. A failure, a wrong field included, is a result; only an argument that is no object rejects.
   */
  run(hook: Hook, call: HookCall): Promise<HookResult> {
    return this.#run(hook, call);
  }

  /**
   * Runs the hooks of `set` that match, side by side, and merges their answers. Waiting for a slot spends none of a
   * hook's time. A host that serves several formats passes one call for each. Only a wrong argument rejects.
   */
  dispatch(set: HookSet, calls: Dispatch | readonly Dispatch[]): Promise<Verdict> {
    return dispatcher().dispatch(set, calls, this.#settings, (...args) => this.#run(...args));
  }

  async #run(hook: Hook, call: HookCall, dispatched?: Dispatched): Promise<HookResult> {
    const { event } = record('call', call);
    const origin = { hook: record('hook', hook), event, calledAt: now() };
    let request: Request;
    try {
      request = toRequest(hook, call, this.#settings, dispatched);
      this.#checkRoom(request);
    } catch (error) {
      return this.#logged(resultOf(origin, { outcome: 'spawn_failed', error: error as Error }));
    }
    const invocation = this.#begin(origin, request);
    const isAwaited = request.kind === 'awaited';
    if (isAwaited ? !dispatched?.announcesAsync : !invocation.started) return invocation.result;
    if (isAwaited) {
      const announced = new Promise<void>((resolve) => (invocation.onAsync = resolve));
      if (await Promise.race([announced, invocation.result])) return invocation.result;
    }
    if (request.kind !== 'surviving') this.#registry.add(invocation);
    const result = resultOf(origin, { outcome: 'background', started: true, completion: invocation.result });
    // The host may not live to see a surviving hook's end, so its start is logged.
    return request.kind === 'surviving' ? this.#logged(result) : result;
  }

  /** Results are in the order of `hooks`. In sequence, the first denial is the last result. */
  async runAll(
    hooks: readonly Hook[],
    call: HookCall,
    mode: 'parallel' | 'sequential' = 'parallel',
  ): Promise<HookResult[]> {
    if (!Array.isArray(hooks as unknown)) throw invalid('hooks', 'an array', hooks);
    for (const [index, hook] of hooks.entries()) record(`hooks[${index}]`, hook);
    const inSequence = oneOf('mode', mode, ['parallel', 'sequential']) === 'sequential';
    // Surviving hooks answer nothing, and must all have started if the host exits on its next line.
    if (!inSequence || this.#settings.survivingEvents.includes(record('call', call).event)) {
      return Promise.all(hooks.map((hook) => this.run(hook, call)));
    }
    const results: HookResult[] = [];
    for (const hook of hooks) {
      results.push(await this.run(hook, call));
      if (results.at(-1)?.decision === 'deny') break;
    }
    return results;
  }

  /** Cancels waiting, running and async hooks, and any that come later, and stops what `run` kept. Surviving hooks and what `dispatch` kept are left alone. */
  shutdown(): Promise<void> {
    if (!this.#shutdown) {
      const all = [...this.#owned];
      const kept = [...this.#kept].map(({ job }) => job.terminate());
      this.#shutdown = Promise.all([...all.map(({ result }) => result), ...kept]).then(() => {});
      for (const invocation of all) invocation.cancel(shutDown());
    }
    return this.#shutdown;
  }

  #checkRoom({ kind, dispatched }: Request): void {
    if (kind === 'awaited') return;
    const { size } = kind === 'async' ? this.#registry : this.#surviving;
    if (size < (dispatched ? MOST_DISPATCHED : MOST_RUNNING[kind])) return;
    throw codedError(
      'ERR_HOOK_LIMIT',
      `The hook was refused: ${size} ${kind} hooks are running, the most allowed`,
    );
  }

  #begin(origin: Origin, request: Request): Invocation {
    const survives = request.kind === 'surviving';
    const group = survives ? this.#surviving : this.#owned;
    const invocation: Invocation = new Invocation(origin, request, this.#settings, (result, note) => {
      group.delete(invocation);
      if (result.report?.cleanup === 'kept' && !request.dispatched) this.#keep(invocation.run!);
      this.#watchHost();
      // A surviving hook's start has its own line, which is all that a success needs.
      if (!survives || result.outcome !== 'success') this.#logged(result, note);
    });
    group.add(invocation);
    this.#watchHost();
    if (this.#shutdown && !survives) invocation.cancel(shutDown());
    else invocation.begin(request.kind === 'awaited' ? this.#slots : undefined);
    return invocation;
  }

  #keep(run: Run): void {
    this.#kept.add(run);
    void run.ended.then(() => this.#kept.delete(run));
  }

  /** With `hostSignals`, listens exactly while there are hooks to reclaim. */
  #watchHost(): void {
    if (this.#settings.hostSignals && this.#owned.size > 0) {
      this.#stopWatchingHost ??= cleanUpWithHost((signal) => this.#reclaim(signal), { evenIfHandled: true });
    } else {
      this.#stopWatchingHost?.();
      this.#stopWatchingHost = undefined;
    }
  }

  #reclaim(signal: NodeJS.Signals | undefined): void {
    const all = [...this.#owned];
    killAllSync(all.flatMap(({ run }) => run ?? []));
    const message = `The hook was cancelled: the host ${signal ? `received ${signal}` : 'is exiting'}`;
    for (const invocation of all) invocation.cancel(codedError('ERR_HOOK_CANCELLED', message));
  }

  #logged(result: HookResult, note?: string): HookResult {
    this.#settings.log?.(logLine(result, note));
    return result;
  }
}

function shutDown(): Error {
  return codedError('ERR_HOOK_CANCELLED', 'The hook was cancelled: the runner is shut down');
}
