// Messages to a native owner: a name, then "name=value" fields, each ended by NUL. native/ending/wire.h reads them.
import { numberOfSignal } from '../support/validate';
import type { Order, Plan } from './backend';

/** `undefined` is left out. */
export type Fields = Readonly<Record<string, string | number | boolean | undefined>>;

export function encode(name: string, fields?: Fields): string {
  return `${name}\0${fields ? encodeFields(fields) : ''}`;
}

export function encodeFields(fields: Fields): string {
  let text = '';
  for (const key of Object.keys(fields)) {
    const value = fields[key];
    // Rounded up, a time is never shorter than it was meant.
    if (value !== undefined)
      text += `${key}=${typeof value === 'string' ? value : Math.ceil(Number(value))}\0`;
  }
  return text;
}

export function planFields(plan: Plan): Fields {
  const { timeoutMs, graceMs, confirmMs, lingerMs, helperMs, leftovers, onHostExit, stopOrder } = plan;
  const { windowsStop, memoryBytes, processes, cpuMs, cgroup, standsIn, interruptMs, tellsExits } = plan;
  const stopSignal = numberOfSignal(plan.stopSignal);
  // prettier-ignore
  return {
    timeoutMs, graceMs, confirmMs, lingerMs, helperMs, leftovers, onHostExit, stopOrder, stopSignal, windowsStop,
    memoryBytes, processes, cpuMs, cgroup, standsIn, interruptMs, tellsExits,
  };
}

export function encodeOrder(order: Order): string {
  if (order.type === 'spare') return encode(order.type, { pids: order.pids.join() });
  const { type, ...fields } = order;
  return encode(type, fields);
}
