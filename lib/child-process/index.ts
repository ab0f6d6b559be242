/// <reference types="node" preserve="true" />
import node = require('node:child_process');
import { promisify } from 'node:util';
import { interceptChildren, interceptSyncCalls } from './intercept';
import { jobOf } from './job-of';
import type { DropInOptions } from './settings';

export type * from 'node:child_process';
export { jobOf, type DropInOptions };

/** Changes how this thread's later children are held, with either entry. What is left out stays as it is. */
export function configure(options: DropInOptions): void {
  (require('./settings') as typeof import('./settings')).configure(options);
}

type Callable = (...parameters: never[]) => unknown;

/** Node's own function, with interception on for the length of each call. */
function contained<Call extends Callable>(call: Call, intercept: () => () => void): Call {
  const wrapper = (...parameters: never[]): unknown => {
    const end = intercept();
    try {
      return call(...parameters);
    } finally {
      end();
    }
  };
  Object.defineProperties(wrapper, { name: { value: call.name }, length: { value: call.length } });
  const promised = (call as { [promisify.custom]?: Callable })[promisify.custom];
  // `promisify` marks such a function as its own promisified form.
  if (promised && promised !== call) {
    Object.defineProperty(wrapper, promisify.custom, { value: contained(promised, intercept) });
  }
  return wrapper as Call;
}

export const spawn: typeof node.spawn = contained(node.spawn, interceptChildren);
export const exec: typeof node.exec = contained(node.exec, interceptChildren);
export const execFile: typeof node.execFile = contained(node.execFile, interceptChildren);
export const fork: typeof node.fork = contained(node.fork, interceptChildren);
export const spawnSync: typeof node.spawnSync = contained(node.spawnSync, interceptSyncCalls);
export const execSync: typeof node.execSync = contained(node.execSync, interceptSyncCalls);
export const execFileSync: typeof node.execFileSync = contained(node.execFileSync, interceptSyncCalls);

/** Node's own class, of which every child here is an instance. */
export const ChildProcess = node.ChildProcess;
export type ChildProcess = node.ChildProcess;

/** @internal Node's, for its own start-up. */
export const _forkChild = (node as { _forkChild?: unknown })._forkChild;

// The copy has no `__esModule` mark, so `import childProcess from` gives it also where that is compiled to CommonJS.
module.exports = { ...(module.exports as object) };
