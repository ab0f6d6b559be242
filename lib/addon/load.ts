import { closeSync, openSync, withRealFs } from '../node-internals/fs';
import { join, resolve } from 'node:path';
import { codedError, errorCode, invalid, unlessThrown } from '../support/errors';
import { text } from '../support/validate';
import { whyNotLoaded } from './failure';
import { EMBEDDED, loadInstalled, type Binaries } from './folder';
import type { PosixAddon } from './posix-addon';

export type { Binaries };

let loaded: Binaries<unknown> | string | undefined;
/** The folder that `useBinaries` has named. */
let chosen: string | undefined;
let inUse = false;

/** The binaries, or why there are none. Throws only while the host is out of descriptors, which may pass. */
export function loadBinaries<Addon>(): Binaries<Addon> | string {
  try {
    loaded ??= withRealFs(find);
  } catch (error) {
    throwIfOutOfDescriptors();
    loaded = `the native addon did not load: ${whyNotLoaded(error)}`;
  }
  inUse = true;
  return loaded as Binaries<Addon> | string;
}

export function optionalAddon<Addon = PosixAddon>(): Addon | undefined {
  const binaries = loadBinaries<Addon>();
  return typeof binaries === 'string' ? undefined : binaries.addon;
}

export function requireAddon<Addon = PosixAddon>(call: string): Addon {
  const binaries = loadBinaries<Addon>();
  if (typeof binaries === 'string') throw codedError('ENOTSUP', `${call} is unavailable: ${binaries}`);
  return binaries.addon;
}

/** Loads the binaries while they are still there. A failure is not kept: the host may yet say where they are. */
export function loadBinariesAhead(): boolean {
  // The first job tries again, and tells why.
  loaded ??= unlessThrown(() => withRealFs(find));
  return typeof loaded === 'object';
}

/** The addon, without settling which binaries are used. */
export function addonIfReady<Addon>(): Addon | undefined {
  loadBinariesAhead();
  return typeof loaded === 'object' ? (loaded.addon as Addon) : undefined;
}

export function useBinaries(folder: string): void {
  if (text('folder', folder) === '') throw invalid('folder', 'a path', folder);
  if (resolve(folder) === chosen) return;
  if (inUse) {
    const message =
      'useBinaries() must come before the first job and capabilities(), which settle the binaries';
    throw codedError('ERR_BINARIES_SETTLED', message);
  }
  chosen = resolve(folder);
  if (loaded === undefined) return;
  loaded = undefined;
  loadBinariesAhead();
}

function find(): Binaries<unknown> {
  const root = packageRoot();
  if (root && !chosen && !process.env.SPAWN_IN_JOB_BINARIES && !(EMBEDDED in globalThis))
    return loadInstalled(root);
  return (require('./search') as typeof import('./search')).search(root, chosen);
}

/**
 * Undefined in a user's bundle. There `__filename` is the bundle's, or with Bun a path of the machine that built it, and
 * `module` is the bundler's bare object.
 */
function packageRoot(): string | undefined {
  if (!module.paths || typeof __filename !== 'string' || !__filename.endsWith(join('/dist/parts/core.js')))
    return undefined;
  return join(__filename, '..', '..', '..');
}

function throwIfOutOfDescriptors(): void {
  try {
    closeSync(openSync((require('node:os') as typeof import('node:os')).devNull, 'r'));
  } catch (error) {
    if (errorCode(error) === 'EMFILE' || errorCode(error) === 'ENFILE') throw error;
  }
}
