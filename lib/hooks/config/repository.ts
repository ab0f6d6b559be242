// How far above a project's folder the agents look for its files.
import { existsSync, realpathNative } from '../../node-internals/fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { unlessThrown } from '../../support/errors';
import { WINDOWS } from '../../support/runtime';
import { peek } from './read-file';

/** An agent asks the system for its folder, and on POSIX gets it without links. */
export function asAgentsSee(folder: string): string {
  return (!WINDOWS && unlessThrown(() => realpathNative(folder))) || folder;
}

/** The folders from the nearest one that holds a marker down to `folder`. Without one, `folder` alone. */
export function fromRootDown(folder: string, markers: readonly string[] = ['.git']): [string, ...string[]] {
  const below: string[] = [];
  for (let at = folder; ; at = dirname(at)) {
    if (markers.some((marker) => existsSync(join(at, marker)))) return [at, ...below];
    if (dirname(at) === at) return [folder];
    below.unshift(at);
  }
}

/** For a folder of a linked worktree, the same folder in the main checkout. Any other is given back. */
export function inMainCheckout(folder: string): string {
  const [root] = fromRootDown(folder);
  const named = /^gitdir: (.+)/.exec(peek(join(root, '.git')))?.[1];
  if (named === undefined) return folder;
  const own = resolve(root, named.trim());
  const common = resolve(own, peek(join(own, 'commondir')).trim());
  // A submodule has no common folder, and a bare repository no checkout.
  if (common === own || basename(common) !== '.git') return folder;
  return join(dirname(common), relative(root, folder));
}
