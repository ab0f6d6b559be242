import { closeSync, openSync, readdirSync } from 'node:fs';
import { devNull } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { errorCode, errorMessage } from '../errors';

export interface Binaries<Addon> {
  addon: Addon;
  /** The keeper executable, which lies beside the addon. */
  keeperPath: string;
}

const ADDON_NAME = /^spawn-in-job\b.*\.node$/;
const KEEPER_NAME = process.platform === 'win32' ? 'job-keeper.exe' : 'job-keeper';

let loaded: Binaries<unknown> | string | undefined;

/** The binaries, or why there are none. Throws only while the host is out of descriptors, which may pass. */
export function loadBinaries<Addon>(): Binaries<Addon> | string {
  try {
    loaded ??= load(findAddon());
  } catch (error) {
    throwIfOutOfDescriptors();
    loaded = `the native addon did not load: ${errorMessage(error).split('\n')[0]}`;
  }
  return loaded as Binaries<Addon> | string;
}

function findAddon(): string {
  const folder = process.env.SPAWN_IN_JOB_BINARIES;
  if (folder) {
    const name = readdirSync(folder).find((entry) => ADDON_NAME.test(entry));
    if (name === undefined) throw new Error(`SPAWN_IN_JOB_BINARIES (${folder}) holds no spawn-in-job.node`);
    return resolve(folder, name);
  }
  const prebuilds = require('node-gyp-build/node-gyp-build.js') as { resolve(root: string): string };
  const path = prebuilds.resolve(join(__dirname, '..', '..'));
  // In a bundle, two folders up is some other package.
  if (!ADDON_NAME.test(basename(path)))
    throw new Error('it is not beside this code; set SPAWN_IN_JOB_BINARIES');
  return path;
}

function load(found: string): Binaries<unknown> {
  // The OS cannot run a file inside an Electron archive; packagers put such files in this twin folder.
  const path = found.replace(/\.asar(?=[\\/])/, '.asar.unpacked');
  const module = { exports: {} };
  process.dlopen(module, path);
  return { addon: module.exports, keeperPath: join(dirname(path), KEEPER_NAME) };
}

function throwIfOutOfDescriptors(): void {
  try {
    closeSync(openSync(devNull, 'r'));
  } catch (error) {
    if (errorCode(error) === 'EMFILE' || errorCode(error) === 'ENFILE') throw error;
  }
}
