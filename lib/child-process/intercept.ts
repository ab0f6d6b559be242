// Node checks a call, makes its streams and emits its events. Only the step that would reach libuv is taken over,
// so no function of `child_process` is replaced, and this part is all that is loaded until something is spawned.
import { withRealFs } from '../node-internals/fs';
import { beforeEachSpawn, forEachAddon, inPlaceOfSyncSpawn } from '../node-internals/hooks';
import { warnUncontained } from './warning';

const UNCONTAINED = Symbol.for('spawn-in-job.uncontained');
const DIVERTED = Symbol.for('spawn-in-job.diverted');

const IN_NODE = process.versions.bun === undefined && process.versions.deno === undefined;
const ELSEWHERE = 'Bun and Deno start them by other means than Node. Use spawnInJob or execInJob';

/** The addons of node-pty and its forks, and the functions with which they start a process. */
const PTY_ADDON = /(^|[\\/])(con)?pty([.-][^\\/]*)?\.node$|node-pty[^]*\.node$/;
const PTY_STARTERS = ['fork', 'startProcess'];

let loading = false;

/** Makes a job of each asynchronous child of this thread. Returns a function that ends that. */
export function interceptChildren(): () => void {
  if (!IN_NODE) return giveUp(ELSEWHERE);
  return beforeEachSpawn((child, request) => {
    if (isOurs(request)) load(() => require('./contain') as typeof import('./contain'))?.contain(child);
  });
}

/** The same for the synchronous functions. */
export function interceptSyncCalls(): () => void {
  if (!IN_NODE) return giveUp(ELSEWHERE);
  const end = inPlaceOfSyncSpawn((request) => {
    return isOurs(request)
      ? load(() => require('./sync') as typeof import('./sync'))?.runSync(request)
      : undefined;
  });
  return end ?? giveUp('those of spawnSync, execSync and execFileSync are out of reach here');
}

/** The same for node-pty's terminals, for good. */
export function interceptTerminals(): void {
  if (!IN_NODE) return;
  forEachAddon((file, exports) => {
    const addon = Object(exports) as Record<string | symbol, unknown>;
    const name = PTY_STARTERS.find((each) => typeof addon[each] === 'function');
    if (name === undefined || !PTY_ADDON.test(file) || DIVERTED in addon) return;
    const own = addon[name] as (...parameters: unknown[]) => unknown;
    const start = (...parameters: unknown[]): unknown => {
      const code = load(() => require('./node-pty') as typeof import('./node-pty'));
      return code?.forkInJob(parameters) ?? Reflect.apply(own, addon, parameters);
    };
    if (Reflect.set(addon, name, start)) Reflect.defineProperty(addon, DIVERTED, { value: true });
    else warnUncontained(`those of ${file} are out of reach`);
  });
}

/** What Node would refuse is left to it. The addon must not be a way around the permission model. */
function isOurs(request: unknown): boolean {
  if (typeof request !== 'object' || request === null || UNCONTAINED in request) return false;
  return process.permission?.has('child') ?? true;
}

/** Undefined if Node must do without, as when a require hook spawns while we load. */
function load<Module>(module: () => Module): Module | undefined {
  if (loading) return undefined;
  loading = true;
  try {
    return withRealFs(module);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    // A host that is out of descriptors starts nothing either way.
    if (code !== 'EMFILE' && code !== 'ENFILE')
      warnUncontained(`its code did not load: ${message.split('\n')[0]}`);
    return undefined;
  } finally {
    loading = false;
  }
}

function giveUp(because: string): () => void {
  warnUncontained(because);
  return () => {};
}
