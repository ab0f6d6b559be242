import { chownSync, existsSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { unlessThrown } from '../support/errors';

const made = new Set<string>();

function removeFolder(path: string): void {
  unlessThrown(() => rmSync(path, { recursive: true, force: true }));
}

function removeAll(): void {
  made.forEach(removeFolder);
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
    const make = (parent: string): string => mkdtempSync(join(parent, 'spawn-in-job-shell-'));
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
