// Messages to a native owner: a name, then "name=value" fields, each ended by NUL. native/ending/wire.h reads them.
import { numberOfSignal } from '../support/validate';
import type { Order, Plan } from './backend';

/** A list repeats its name, and `undefined` is left out. */
export type Fields = Readonly<Record<string, string | number | boolean | readonly string[] | undefined>>;

export function encode(name: string, fields: Fields = {}): string {
  let message = `${name}\0`;
  for (const key of Object.keys(fields)) {
    const value = fields[key];
    if (typeof value === 'object') for (const item of value) message += `${key}=${item}\0`;
    // Rounded up, a time is never shorter than it was meant.
    else if (value !== undefined)
      message += `${key}=${typeof value === 'string' ? value : Math.ceil(Number(value))}\0`;
  }
  return message;
}

export function planFields(plan: Plan): Fields {
  const { timeoutMs, graceMs, confirmMs, lingerMs, helperMs, leftovers, onHostExit, stopOrder } = plan;
  const { windowsStop, memoryBytes, processes, cpuMs, cgroup } = plan;
  const stopSignal = numberOfSignal(plan.stopSignal);
  // prettier-ignore
  return {
    timeoutMs, graceMs, confirmMs, lingerMs, helperMs, leftovers, onHostExit, stopOrder, stopSignal, windowsStop,
    memoryBytes, processes, cpuMs, cgroup,
  };
}

export function encodeOrder({ type, ...fields }: Order): string {
  return encode(type, fields);
}
