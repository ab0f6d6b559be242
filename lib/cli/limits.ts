import { duration } from '../support/duration';
import { invalid } from '../support/errors';
import type { Limits } from '../support/facts';

const SIZE = /^(\d+(?:\.\d+)?|\.\d+) ?(?:([kmgt])(?:i?b)?|b)?$/;

/** The flags that are limits. */
export function toLimits(flags: Partial<Record<'max-memory' | 'max-processes' | 'max-cpu', string>>): Limits {
  const { 'max-memory': memory, 'max-processes': processes, 'max-cpu': cpu } = flags;
  const cpuMs = cpu === undefined ? undefined : duration('--max-cpu', cpu);
  if (cpuMs === 0) throw invalid('--max-cpu', 'a duration above 0', cpu);
  if (processes !== undefined && !/^0*[1-9]\d*$/.test(processes.trim()))
    throw invalid('--max-processes', 'a whole number, 1 or more', processes);
  return {
    memoryBytes: memory === undefined ? undefined : size('--max-memory', memory),
    processes: processes === undefined ? undefined : Number(processes),
    cpuMs,
  };
}

/** In powers of 1024, as systemd and Docker count. */
export function size(flag: string, given: string, least: '1K' | '1M' = '1M'): number {
  const [, amount, unit = ' '] = SIZE.exec(given.trim().toLowerCase()) ?? [];
  const bytes = Number(amount) * 1024 ** ' kmgt'.indexOf(unit);
  if (bytes >= (least === '1K' ? 2 ** 10 : 2 ** 20) && bytes <= Number.MAX_SAFE_INTEGER) return bytes;
  throw invalid(flag, `a size of ${least} or more, such as 512M or 2G`, given);
}
