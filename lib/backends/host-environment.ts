// Copying `process.env` takes a call into Node for each name and each value. The addon reads them all in one.
import { types } from 'node:util';
import { addonIfReady } from '../addon/load';
import type { PosixAddon } from '../addon/posix-addon';
import { HAS_LIBUV, WINDOWS } from '../support/runtime';

/**
 * Whether `env` is the process's `environ` itself, which the addon can read: not a worker's or Jest's copy, nor an
 * object that a program has put in its place. A wrong "no" costs a copy.
 */
export function isEnviron(env: object): boolean {
  // Only Node's own object hands a name to `getenv`, for which it ends at the NUL.
  if (WINDOWS || !HAS_LIBUV || types.isProxy(env) || !Object.hasOwn(env, 'PATH\0')) return false;
  return addonIfReady<PosixAddon>()?.readsEnviron() === true;
}
