// @part shipped
// Finds the binaries of a program that is anything but a plain install.
import { accessSync, constants, existsSync } from '../node-internals/fs';
import { join } from 'node:path';
import { WINDOWS } from '../support/runtime';
import { embeddedFiles } from './embedded';
import { isUnsigned, whyNotLoaded } from './failure';
import {
  KEEPER_NAME,
  TARGET,
  addonsIn,
  isAddon,
  isAlpine,
  loadFirst,
  loadInstalled,
  outsideArchive,
  type Binaries,
} from './folder';
import { keptAlive, type Files } from './keeper-file';
import type { PosixAddon } from './posix-addon';
import { cacheFolders, unpack } from './unpack';

type Source = readonly [name: string, load: () => Binaries<unknown>];

/** Among the latest additions to the POSIX addon. A folder that was copied from an older release lacks it. */
const LATEST_EXPORT: keyof PosixAddon = 'unreadBytes';
const BUNDLED =
  'this code is bundled without its binaries: import the module that "npx spawn-in-job embed" writes, or call useBinaries()';

/**
 * The first binaries that are whole. What the program says comes before the variable, which it may merely have
 * inherited. `root` is the package's folder, unless it is bundled.
 */
export function search(root: string | undefined, chosen: string | undefined): Binaries<unknown> {
  const named = process.env.SPAWN_IN_JOB_BINARIES;
  if (named === 'none') throw new Error("SPAWN_IN_JOB_BINARIES is 'none'");
  const sources: Source[] = [];
  if (chosen) sources.push([`useBinaries (${chosen}): `, () => fromCopy(chosen)]);
  const embedded = embeddedFiles();
  if (embedded) sources.push(['the embedded binaries: ', () => fromEmbedded(embedded())]);
  if (named) sources.push([`SPAWN_IN_JOB_BINARIES (${named}): `, () => fromCopy(named)]);
  if (root) sources.push(['', () => loadInstalled(root)]);

  const reasons: string[] = [];
  let withoutKeeper: Binaries<unknown> | undefined;
  for (const [name, load] of sources) {
    try {
      const binaries = load();
      if (existsSync(binaries.keeperPath)) return binaries;
      withoutKeeper ??= binaries;
    } catch (error) {
      reasons.push(name + whyNotLoaded(error));
    }
  }
  // The fallback still has use for an addon, and the keeper's probe says what is missing.
  if (withoutKeeper) return withoutKeeper;
  if (!root && !chosen && !embedded) reasons.push(BUNDLED);
  throw new Error(reasons.join('; '));
}

function fromCopy(named: string): Binaries<unknown> {
  const found = addonsIn(outsideArchive(existsSync(join(named, TARGET)) ? join(named, TARGET) : named));
  if (found.length === 0) throw new Error('it holds no spawn-in-job.node');
  const binaries = loadFirst(muslFirstOnAlpine(found));
  if (!WINDOWS && !(LATEST_EXPORT in (binaries.addon as object)))
    throw new Error('it belongs to another release');
  return binaries;
}

function fromEmbedded({ digest, files }: { digest: string; files: Map<string, Buffer> }): Binaries<unknown> {
  const unpacked = <Result>(use: (folder: string) => Result): Result => {
    const reasons: string[] = [];
    for (const parent of cacheFolders()) {
      try {
        return use(unpack(parent, digest, files));
      } catch (error) {
        // No other folder would help.
        if (isUnsigned(error)) throw error;
        reasons.push(whyNotLoaded(error));
      }
    }
    throw new Error(`they need a folder of this user's own that allows programs (${reasons.join('; ')})`);
  };
  const keeperIn = (folder: string): string => {
    accessSync(join(folder, KEEPER_NAME), constants.X_OK);
    return join(folder, KEEPER_NAME);
  };
  const pin = (path: string, access: Files): (() => string) =>
    keptAlive(path, access, () => unpacked(keeperIn));
  // By name: whatever else lies in the folder was not compared.
  const addons = muslFirstOnAlpine([...files.keys()].filter(isAddon));
  return unpacked((folder) =>
    loadFirst(
      addons.map((name) => join(folder, name)),
      pin,
    ),
  );
}

/** musl's loader can take an addon that was built for glibc. */
function muslFirstOnAlpine(sorted: string[]): string[] {
  return isAlpine() ? sorted.toReversed() : sorted;
}
