// @part intercept
// The three places where Node is about to start a process, or to load an addon that does.
import { channel } from 'node:diagnostics_channel';
import { bindingOf } from './binding';
import type { NodeChild, Request, SyncBinding, SyncRequest, SyncResult } from './child-process';

/** Node announces each new `ChildProcess` here, before it spawns. */
const children = channel('child_process');

/** Calls `before` ahead of each asynchronous spawn in this thread. Returns a function that ends that. */
export function beforeEachSpawn(before: (child: NodeChild, request: unknown) => void): () => void {
  const subscriber = (message: unknown): void => {
    const child = (message as { process: NodeChild }).process;
    // Another subscriber, perhaps of another copy of the library, came first.
    if (Object.hasOwn(child, 'spawn')) return;
    const spawn = (request: Request): number => {
      before(child, request);
      return (Object.getPrototypeOf(child) as NodeChild).spawn.call(child, request);
    };
    Object.defineProperty(child, 'spawn', { value: spawn, writable: true, configurable: true });
  };
  children.subscribe(subscriber);
  return () => children.unsubscribe(subscriber);
}

/** The same for synchronous calls, which Node makes itself if `run` has no result. Undefined if they are out of reach. */
export function inPlaceOfSyncSpawn(
  run: (request: SyncRequest) => SyncResult | undefined,
): (() => void) | undefined {
  const binding = bindingOf<SyncBinding>('spawn_sync');
  if (typeof binding?.spawn !== 'function') return undefined;
  const spawn = binding.spawn as (...parameters: unknown[]) => SyncResult;
  binding.spawn = (request: SyncRequest, ...more: unknown[]) => run(request) ?? spawn(request, ...more);
  return () => (binding.spawn = spawn);
}

/** Calls `see` with each addon that `require` has loaded, and with each that is loaded from now on. */
export function forEachAddon(see: (file: string, exports: unknown) => void): void {
  const dlopen = process.dlopen.bind(process);
  process.dlopen = (module: object, file: string, ...flags: [number?]) => {
    dlopen(module, file, ...flags);
    see(file, (module as { exports?: unknown }).exports);
  };
  // A bundle may have none.
  const loaded = (require.cache as typeof require.cache | undefined) ?? {};
  for (const file of Object.keys(loaded)) if (file.endsWith('.node')) see(file, loaded[file]?.exports);
}
