// A folder of binaries: the keeper, and an addon for each C library that the system may have.
import { existsSync, readdirSync } from '../node-internals/fs';
import { basename, dirname, join, resolve } from 'node:path';
import { unlessThrown } from '../support/errors';
import { HAS_LIBUV, WINDOWS } from '../support/runtime';
import { pinProgram, THROUGH_FS } from './keeper-file';
import type { PosixAddon } from './posix-addon';

export interface Binaries<Addon> {
  addon: Addon;
  /**
   * The keeper that lay beside the addon when that was loaded, or a copy of it. Read this anew for each start. It throws
   * if the file has gone and no copy can be written.
   */
  readonly keeperPath: string;
}

/** This system's folder in prebuilds/. */
export const TARGET = `${process.platform}-${process.arch}`;
/** The global under which the module of `spawn-in-job embed` leaves its data. */
export const EMBEDDED = Symbol.for('spawn-in-job.embedded');

export const KEEPER_NAME = WINDOWS ? 'job-keeper.exe' : 'job-keeper';

const USUAL_ADDON = process.platform === 'linux' ? 'spawn-in-job.glibc.node' : 'spawn-in-job.node';

export function isAlpine(): boolean {
  return existsSync('/etc/alpine-release');
}

export function isAddon(name: string): boolean {
  return name.startsWith('spawn-in-job') && name.endsWith('.node');
}

export function addonsIn(folder: string): string[] {
  const names = readdirSync(folder).filter(isAddon);
  return names.sort().map((name) => resolve(folder, name));
}

/** The binaries of the package at `root`. */
export function loadInstalled(root: string): Binaries<unknown> {
  // node-gyp-build would choose the same, and takes a tenth of a program's first job to do so.
  const usual = outsideArchive(join(root, 'prebuilds', TARGET, USUAL_ADDON));
  const direct = isPlainInstall(root) && unlessThrown(() => loadFirst([usual]));
  return direct || loadFirst(askGypBuild(root).map(outsideArchive));
}

/** Nothing was built here, and nothing asks for another folder or for musl. */
function isPlainInstall(root: string): boolean {
  const { LIBC, SPAWN_IN_JOB_PREBUILD } = process.env;
  return !LIBC && !SPAWN_IN_JOB_PREBUILD && !existsSync(join(root, 'build')) && !isAlpine();
}

function askGypBuild(root: string): string[] {
  const prebuilds = require('node-gyp-build/node-gyp-build.js') as { resolve(root: string): string };
  const likeliest = prebuilds.resolve(root);
  return [...new Set([likeliest, ...addonsIn(dirname(likeliest))])].filter((path) => isAddon(basename(path)));
}

/** The OS cannot run a file inside an Electron archive; packagers put such files in this twin folder. */
export function outsideArchive(path: string): string {
  return path.includes('.asar') ? path.replace(/\.asar(?=[\\/])/, '.asar.unpacked') : path;
}

/** Only loading tells which addon fits the C library. */
export function loadFirst(paths: string[], pin = pinProgram): Binaries<unknown> {
  let firstError: unknown;
  for (const path of paths) {
    const library = { exports: {} };
    try {
      process.dlopen(library, path);
      const addon = library.exports as PosixAddon;
      if (!HAS_LIBUV && !WINDOWS) addon.doWithoutLibuv();
      const files = HAS_LIBUV && Object.hasOwn(addon, 'bytesOf') ? addon : THROUGH_FS;
      const keeper = pin(join(dirname(path), KEEPER_NAME), files);
      return {
        addon,
        get keeperPath() {
          return keeper();
        },
      };
    } catch (error) {
      firstError ??= error;
    }
  }
  throw firstError ?? new Error(`there is none for ${TARGET}`);
}
