import type { Plan } from '../backends/backend';
import { codedError, invalid } from '../support/errors';
import { LIMITS, type Capabilities, type Limits } from '../support/facts';
import { readOptions } from '../support/read-options';
import { integer, text } from '../support/validate';

/** No program starts in less, so a smaller number was meant in another unit. */
const LEAST_MEMORY_BYTES = 2 ** 20;
/** The most pids that Linux has. */
const MOST_PROCESSES = 2 ** 22;

/** Unlike other options, a limit with an unknown name throws: ignoring it would leave the job without it. */
export function toLimits(given: Limits): Limits {
  const { memoryBytes, processes, cpuMs } = readOptions('limits', given, { known: LIMITS, warn() {} });
  for (const [name, value] of Object.entries(given)) {
    if (value === undefined || LIMITS.includes(name as keyof Limits)) continue;
    throw invalid('each name in limits', "'memoryBytes', 'processes' or 'cpuMs'", name);
  }
  return {
    memoryBytes: amount('memoryBytes', memoryBytes, LEAST_MEMORY_BYTES, 'bytes'),
    processes:
      processes === undefined ? undefined : integer('limits.processes', processes, 1, MOST_PROCESSES),
    cpuMs: amount('cpuMs', cpuMs, 1, 'milliseconds'),
  };
}

/** It need not be whole, so that a share of the machine's memory will do. */
function amount(name: string, value: unknown, least: number, unit: string): number | undefined {
  if (value === undefined) return undefined;
  if (typeof value === 'number' && value >= least && value <= Number.MAX_SAFE_INTEGER)
    return Math.floor(value);
  throw invalid(`limits.${name}`, `a finite number of ${unit}, ${least} or more`, value);
}

export function toCgroup(given: unknown): Plan['cgroup'] {
  if (typeof given === 'boolean') return given || undefined;
  if (typeof given === 'string' && given !== '') return text('cgroup', given);
  throw invalid('cgroup', 'true, or the path of a delegated cgroup v2 folder', given);
}

export function isLimited(plan: Plan): boolean {
  return plan.cgroup !== undefined || LIMITS.some((name) => plan[name] !== undefined);
}

/** The plan as a backend takes it. Throws unless its limits will be kept. */
export function keepable(plan: Plan, capabilities: Capabilities): Plan {
  const { limits, mechanism, degradedBecause } = capabilities;
  if (plan.cgroup !== undefined) {
    const { withCgroup } = require('../backends/keeper/cgroup') as typeof import('../backends/keeper/cgroup');
    return withCgroup(plan, plan.cgroup, capabilities);
  }
  if (limits !== 'none' || !isLimited(plan)) return plan;
  const because = degradedBecause ?? 'it acts only from the host, and so not while the host is blocked';
  throw codedError('ERR_LIMITS_UNAVAILABLE', `limits cannot be kept under '${mechanism}': ${because}`);
}
