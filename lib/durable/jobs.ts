import { JOB_OPTIONS, readCall, toCommand, toPlan } from '../job/options';
import type { JobOptions } from '../job/types';
import { boundedWait } from '../support/bounded-wait';
import { abortError, codedError, invalid } from '../support/errors';
import { Poll } from '../support/poll';
import type { OptionNames } from '../support/read-options';
import { flag, integer, milliseconds, text } from '../support/validate';
import { DurableHandle } from './job';
import { Store, type Start, type Started } from './store';
import type { DurableJob, DurableOptions, JobEntry, Jobs } from './types';

export const DEFAULT_LEASE_MS = 10 * 60 * 1000;
export const DEFAULT_LOG_BYTES = 64 * 2 ** 20;
const LONGEST_NAME = 1024;
/** Another host holds a name's lock for a few milliseconds, unless it is stopped. */
const BUSY_MS = 10_000;

type Given = DurableOptions & JobOptions;

const OPTIONS: OptionNames<Given & { detached?: unknown }> = {
  ...JOB_OPTIONS,
  known: [...JOB_OPTIONS.known, 'leaseMs', 'maxLogBytes', 'interactive'],
};

const warned = new Set<string>();

/** Tells a user whose job may not survive, once for each cause. */
export function warnOfRisk(atRisk: string | undefined): void {
  if (atRisk === undefined || warned.has(atRisk)) return;
  warned.add(atRisk);
  process.emitWarning(`A durable job may not outlive its host: ${atRisk}`, { code: 'SPAWN_IN_JOB_AT_RISK' });
}

/** The durable jobs in `dir`, which is made when it is first used. */
export function openJobs(dir: string): Jobs {
  if (text('dir', dir) === '') throw invalid('dir', 'the path of a folder', dir);
  return new JobFolder(new Store(dir));
}

class JobFolder implements Jobs {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  async start(
    name: string,
    file: string,
    second?: readonly string[] | DurableOptions,
    third?: DurableOptions,
  ): Promise<DurableJob> {
    const start = toStart(name, file, ...readCall<Given>(second, third, OPTIONS));
    const { attachment, atRisk } = await startIn(this.#store, start);
    warnOfRisk(atRisk);
    return new DurableHandle(attachment, atRisk, start.plan.signal);
  }

  async attach(name: string): Promise<DurableJob> {
    const attachment = this.#store.attach(toName(name));
    await attachment.confirm();
    return new DurableHandle(attachment);
  }

  list(): Promise<JobEntry[]> {
    return new Promise((resolve) => resolve(this.#store.list()));
  }

  async remove(name: string): Promise<void> {
    await removeFrom(this.#store, toName(name));
  }
}

/** Checks a start's arguments. */
export function toStart(name: string, file: string, args: readonly string[], options: Given): Start {
  for (const option of ['stdio', 'terminal', 'onHostExit'] as const) {
    if (options[option] !== undefined) throw invalid(option, 'left out for a durable job', options[option]);
  }
  const { leaseMs = DEFAULT_LEASE_MS, maxLogBytes = DEFAULT_LOG_BYTES, interactive = false } = options;
  return {
    name: toName(name),
    title: file,
    command: toCommand(file, args, options),
    plan: toPlan(options),
    leaseMs: milliseconds('leaseMs', leaseMs),
    maxLogBytes: integer('maxLogBytes', maxLogBytes, 1, Number.MAX_SAFE_INTEGER),
    interactive: flag('interactive', interactive),
  };
}

/** Resolves once the job runs, and this host is attached. */
export async function startIn(store: Store, start: Start): Promise<Started> {
  const { signal } = start.plan;
  const started = await whenFree(start.name, () => {
    if (signal?.aborted) throw abortError(signal);
    return store.start(start);
  });
  await started.attachment.confirm();
  if (started.attachment.run.failure) throw started.attachment.run.failure;
  return started;
}

export async function removeFrom(store: Store, name: string): Promise<void> {
  await whenFree(name, () => store.remove(name));
}

function toName(name: unknown): string {
  if (typeof name === 'string' && name !== '' && name.length <= LONGEST_NAME) return name;
  throw invalid('name', `a string of 1 to ${LONGEST_NAME} characters`, name);
}

/** Repeats `attempt` for as long as it returns undefined. */
async function whenFree<T>(name: string, attempt: () => T | undefined): Promise<T> {
  return (
    attempt() ??
    boundedWait<T>(BUSY_MS, undefined, ({ resolve, reject, atEnd }) => {
      const poll = new Poll({ firstMs: 1, longestMs: 100 }, () => {
        try {
          const result = attempt();
          if (result === undefined) return false;
          resolve(result);
        } catch (error) {
          reject(error);
        }
        return true;
      });
      atEnd(() => poll.cancel());
      return () =>
        reject(codedError('ERR_JOB_EXISTS', `Another process holds the name ${JSON.stringify(name)}`));
    })
  );
}
