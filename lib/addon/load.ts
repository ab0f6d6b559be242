import { closeSync, existsSync, openSync, readdirSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { codedError, errorCode, errorMessage, unlessThrown } from '../support/errors';
import { HAS_LIBUV, WINDOWS } from '../support/runtime';
import { pinProgram } from './keeper-file';
import type { PosixAddon } from './posix-addon';

export interface Binaries<Addon> {
  addon: Addon;
  /** The keeper that lay beside the addon when that was loaded, or a copy of it. Read this anew for each start. */
  readonly keeperPath: string;
}

const KEEPER_NAME = WINDOWS ? 'job-keeper.exe' : 'job-keeper';

let loaded: Binaries<unknown> | string | undefined;

/** The binaries, or why there are none. Throws only while the host is out of descriptors, which may pass. */
export function loadBinaries<Addon>(): Binaries<Addon> | string {
  try {
    loaded ??= loadFirst(findAddons());
  } catch (error) {
    throwIfOutOfDescriptors();
    loaded = `the native addon did not load: ${errorMessage(error).split('\n')[0]}`;
  }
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
  loaded ??= unlessThrown(() => loadFirst(findAddons()));
  return typeof loaded === 'object';
}

/** The addons to try, likeliest first. A Linux folder has one for each C library, and only loading tells which fits. */
function findAddons(): string[] {
  const named = process.env.SPAWN_IN_JOB_BINARIES;
  if (named) {
    const own = join(named, `${process.platform}-${process.arch}`);
    const found = addonsIn(existsSync(own) ? own : named);
    if (found.length === 0) throw new Error(`SPAWN_IN_JOB_BINARIES (${named}) holds no spawn-in-job.node`);
    return found;
  }
  const root = packageRoot();
  if (root === undefined) throw new Error('this code is bundled, and SPAWN_IN_JOB_BINARIES is not set');
  const shipped = join(root, 'prebuilds', `${process.platform}-${process.arch}`);
  // node-gyp-build would choose the same, and takes a tenth of a program's first job to do so.
  const found = isPlainInstall(root) && existsSync(shipped) ? addonsIn(shipped) : askGypBuild(root);
  // The OS cannot run a file inside an Electron archive; packagers put such files in this twin folder.
  return found.map((path) =>
    path.includes('.asar') ? path.replace(/\.asar(?=[\\/])/, '.asar.unpacked') : path,
  );
}

/** Nothing was built here, and nothing asks for another folder or for musl. */
function isPlainInstall(root: string): boolean {
  const { LIBC, SPAWN_IN_JOB_PREBUILD } = process.env;
  return (
    !LIBC && !SPAWN_IN_JOB_PREBUILD && !existsSync(join(root, 'build')) && !existsSync('/etc/alpine-release')
  );
}

function askGypBuild(root: string): string[] {
  const prebuilds = require('node-gyp-build/node-gyp-build.js') as { resolve(root: string): string };
  const likeliest = prebuilds.resolve(root);
  return [...new Set([likeliest, ...addonsIn(dirname(likeliest))])].filter((path) => isAddon(basename(path)));
}

function isAddon(name: string): boolean {
  return name.startsWith('spawn-in-job') && name.endsWith('.node');
}

/** In a user's bundle this file is no longer itself, and two folders up is somebody else's package. */
function packageRoot(): string | undefined {
  if (typeof __filename !== 'string' || !__filename.endsWith(join('/dist/parts/core.js'))) return undefined;
  return join(__filename, '..', '..', '..');
}

function addonsIn(folder: string): string[] {
  const names = readdirSync(folder).filter(isAddon);
  return names.sort().map((name) => resolve(folder, name));
}

function loadFirst(paths: string[]): Binaries<unknown> {
  let firstError: unknown;
  for (const path of paths) {
    const module = { exports: {} };
    try {
      process.dlopen(module, path);
      if (!HAS_LIBUV && !WINDOWS) (module.exports as PosixAddon).doWithoutLibuv();
      const keeper = pinProgram(join(dirname(path), KEEPER_NAME));
      return {
        addon: module.exports,
        get keeperPath() {
          return keeper();
        },
      };
    } catch (error) {
      firstError ??= error;
    }
  }
  throw firstError ?? new Error(`there is none for ${process.platform}-${process.arch}`);
}

function throwIfOutOfDescriptors(): void {
  try {
    closeSync(openSync((require('node:os') as typeof import('node:os')).devNull, 'r'));
  } catch (error) {
    if (errorCode(error) === 'EMFILE' || errorCode(error) === 'ENFILE') throw error;
  }
}
