import { chownSync, existsSync, lstatSync, mkdtempSync, readdirSync, rmSync } from '../node-internals/fs';
import { join } from 'node:path';
import { exists } from '../addon/liveness';
import { unlessThrown } from '../support/errors';

const NAME = /^spawn-in-job-shell-(\d+)-\w{6}$/;
/** A pid alone proves little, since its host may live in another pid namespace. */
const ABANDONED_MS = 24 * 60 * 60 * 1000;

const made = new Set<string>();

function removeFolder(path: string): void {
  unlessThrown(() => rmSync(path, { recursive: true, force: true }));
}

function removeAll(): void {
  made.forEach(removeFolder);
}

/** Also removes what hosts that were killed have left in `parent`. */
function make(parent: string): string {
  for (const name of unlessThrown(() => readdirSync(parent)) ?? []) {
    const pid = NAME.exec(name)?.[1];
    const found = pid && !exists(Number(pid)) && unlessThrown(() => lstatSync(join(parent, name)));
    if (found && found.uid === (process.getuid?.() ?? 0) && Date.now() - found.mtimeMs > ABANDONED_MS)
      removeFolder(join(parent, name));
  }
  return mkdtempSync(join(parent, `spawn-in-job-shell-${process.pid}-`));
}

/** A temporary folder that only its owner can enter. It is made when it is needed, and goes at the host's exit. */
export class PrivateFolder {
  readonly #parents: readonly string[];
  readonly #owner: number | undefined;
  #path: string | undefined;

  /** It lies in the first of `parents` that can take it. */
  constructor(parents: readonly string[], owner?: number) {
    this.#parents = parents;
    this.#owner = owner;
  }

  /** Makes another if a line has removed it. Throws if none can be made. */
  ensure(): string {
    if (this.#path !== undefined && existsSync(this.#path)) return this.#path;
    this.remove();

    for (const parent of this.#parents.slice(0, -1)) this.#path ??= unlessThrown(() => make(parent));
    this.#path ??= make(this.#parents.at(-1)!);
    if (made.add(this.#path).size === 1) process.on('exit', removeAll);
    if (this.#owner !== undefined) chownSync(this.#path, this.#owner, -1);
    return this.#path;
  }

  remove(): void {
    if (this.#path === undefined) return;
    removeFolder(this.#path);
    made.delete(this.#path);
    this.#path = undefined;
    if (made.size === 0) process.off('exit', removeAll);
  }
}
