import { loadBinariesAhead } from '../addon/load';
import { codedError } from '../support/errors';
import type { Capabilities, Mechanism } from '../support/facts';
import { HAS_LIBUV } from '../support/runtime';
import type { Backend, Obstacle } from './backend';
import { keeperBackend, unprobedBackend } from './keeper';

/** A backend, or why it cannot be had. A shortage that may pass, such as of descriptors, is thrown instead. */
type Offer = Backend | Obstacle;

// What only a fallback or another system needs is loaded when it is asked for.
const LOADERS: Record<Mechanism, () => () => Offer> = {
  subreaper: () => () => keeperBackend('subreaper'),
  'watched-group': () => () => keeperBackend('watched-group'),
  responsibility: () => () => keeperBackend('responsibility'),
  'process-group': () =>
    (require('./hosted/process-group') as typeof import('./hosted/process-group')).processGroupBackend,
  'job-object': () => (require('./job-object') as typeof import('./job-object')).jobObjectBackend,
  taskkill: () => (require('./hosted/taskkill') as typeof import('./hosted/taskkill')).taskkillBackend,
};

/** This system's mechanisms, best first. The last needs no binary. */
const CANDIDATES: readonly [Mechanism, ...Mechanism[]] =
  process.platform === 'win32'
    ? ['job-object', 'taskkill']
    : process.platform === 'linux'
      ? ['subreaper', 'watched-group', 'process-group']
      : ['watched-group', 'process-group'];

/** Never chosen unless named, since it costs a job its privacy grants. */
const ON_REQUEST: readonly Mechanism[] = process.platform === 'darwin' ? ['responsibility'] : [];

/** What a runtime cannot do that Node can, whatever the mechanism. */
const UNSUPPORTED = { bun: ['drop-in'], deno: ['drop-in', 'worker-termination'] } as const;

const offers = new Map<Mechanism, Offer>();
let warned = false;

/**
 * For fronts that live as long as their host, whose package's folder may be removed or upgraded meanwhile. It takes
 * hold of the binaries and of the code that they need, or else of the fallback's, and tries nothing.
 */
export function loadAhead(named?: Mechanism): { hosted: boolean } {
  const likely = loadBinariesAhead() ? [named ?? usualMechanism()] : CANDIDATES;
  for (const mechanism of likely) if (CANDIDATES.includes(mechanism)) LOADERS[mechanism]();
  return { hosted: likely.includes(CANDIDATES.at(-1)!) };
}

function offer(mechanism: Mechanism): Offer {
  const found = offers.get(mechanism) ?? LOADERS[mechanism]()();
  offers.set(mechanism, found);
  return found;
}

function best(): { backend: Backend; obstacle: Obstacle | undefined } {
  let obstacle: Obstacle | undefined;
  for (const mechanism of CANDIDATES) {
    const found = offer(mechanism);
    if ('launch' in found) return { backend: found, obstacle };
    obstacle ??= found;
  }
  throw codedError('ERR_MECHANISM_UNAVAILABLE', `No mechanism is available: ${obstacle?.degradedBecause}`);
}

/** Every mechanism that exists on this system, whether or not it can be had. */
export function systemMechanisms(): Mechanism[] {
  return [...CANDIDATES, ...ON_REQUEST];
}

/** The mechanism that this system has when nothing is wrong. */
export function usualMechanism(): Mechanism {
  return CANDIDATES[0];
}

/** The usual mechanism, if it has a keeper that has yet to run. See `unprobedBackend`. */
export function firstBackend(): Backend | undefined {
  const usual = usualMechanism();
  return usual === 'subreaper' || usual === 'watched-group' ? unprobedBackend(usual) : undefined;
}

export function selectBackend(named: Mechanism | undefined): Backend {
  if (named !== undefined) {
    const found = systemMechanisms().includes(named) ? offer(named) : undefined;
    if (found && 'launch' in found) return found;
    const because = found?.degradedBecause ?? `it does not exist on ${process.platform}`;
    throw codedError('ERR_MECHANISM_UNAVAILABLE', `mechanism '${named}' is unavailable: ${because}`);
  }
  const { backend, obstacle } = best();
  const { degradedBecause } = obstacle ?? backend.capabilities;
  if (degradedBecause !== undefined && !warned) {
    warned = true;
    const message = `spawn-in-job is degraded and uses '${backend.capabilities.mechanism}': ${degradedBecause}`;
    process.emitWarning(message, { code: 'SPAWN_IN_JOB_DEGRADED' });
  }
  return backend;
}

export function capabilities(): Capabilities {
  const { backend, obstacle } = best();
  const unsupported = HAS_LIBUV ? undefined : UNSUPPORTED[process.versions.bun ? 'bun' : 'deno'];
  return { ...backend.capabilities, ...obstacle, ...(unsupported && { unsupported: [...unsupported] }) };
}
