// @part each
// The library's way to the real file system. Programs replace the exports of `fs` (graceful-fs, memfs, test stubs) or
// divert its binding (mock-fs). Node's own functions and its module loader call both, so a saved function is not enough.
import { bindingOf } from './binding';

type Fs = typeof import('node:fs');

/** `jest.mock` replaces what `require` gives. Node has the other way from 20.16. */
const fs = process.getBuiltinModule?.('node:fs') ?? (require('node:fs') as Fs);

interface Originals {
  readonly functions: [name: string, original: unknown][];
  /** mock-fs sends every call to this, while it is set. */
  readonly binding: { _mockedBinding?: unknown } | undefined;
}

/** Reading `opendirSync` would load a module of Node's, and nothing here calls it. */
const WATCHED = /^(?!opendir).*Sync$/;
/** As they were when the first file of any copy of the library was loaded. */
const ORIGINALS = Symbol.for('spawn-in-job.fs');
const exported = fs as unknown as Record<string, unknown>;
const { functions, binding } = ((process as { [ORIGINALS]?: Originals })[ORIGINALS] ??= {
  functions: Object.keys(fs).flatMap((name) => (WATCHED.test(name) ? [[name, exported[name]]] : [])),
  binding: process.versions.bun || process.versions.deno ? undefined : bindingOf('fs'),
});

/** By index: before it is optimised, destructuring takes most of a call's time. */
const isOriginal = (each: Originals['functions'][number]): boolean => exported[each[0]] === each[1];

/** Runs `action`, which must be synchronous, with the program's changes to `fs` set aside. `require` is covered too. */
export function withRealFs<Result>(action: () => Result): Result {
  const mock = binding?._mockedBinding;
  if (!mock && functions.every(isOriginal)) return action();
  const replaced: Originals['functions'] = [];
  for (const [name, original] of functions) {
    if (exported[name] === original) continue;
    replaced.push([name, exported[name]]);
    Reflect.set(exported, name, original);
  }
  if (mock) binding._mockedBinding = undefined;
  try {
    return action();
  } finally {
    if (mock) binding._mockedBinding = mock;
    for (const [name, replacement] of replaced) Reflect.set(exported, name, replacement);
  }
}

function real<Name extends keyof Fs>(name: Name): Fs[Name] {
  const call = (...parameters: unknown[]): unknown =>
    withRealFs(() => Reflect.apply(exported[name] as () => unknown, fs, parameters));
  return call as Fs[Name];
}

export const { constants } = fs;
export const accessSync = /* @__PURE__ */ real('accessSync');
export const chmodSync = /* @__PURE__ */ real('chmodSync');
export const closeSync = /* @__PURE__ */ real('closeSync');
export const existsSync = /* @__PURE__ */ real('existsSync');
export const fstatSync = /* @__PURE__ */ real('fstatSync');
export const lstatSync = /* @__PURE__ */ real('lstatSync');
export const mkdtempSync = /* @__PURE__ */ real('mkdtempSync');
export const openSync = /* @__PURE__ */ real('openSync');
export const readFileSync = /* @__PURE__ */ real('readFileSync');
export const readSync = /* @__PURE__ */ real('readSync');
export const readdirSync = /* @__PURE__ */ real('readdirSync');
export const realpathSync = /* @__PURE__ */ real('realpathSync');
export const rmSync = /* @__PURE__ */ real('rmSync');
export const rmdirSync = /* @__PURE__ */ real('rmdirSync');
export const statSync = /* @__PURE__ */ real('statSync');
export const statfsSync = /* @__PURE__ */ real('statfsSync');
export const unlinkSync = /* @__PURE__ */ real('unlinkSync');
export const writeFileSync = /* @__PURE__ */ real('writeFileSync');
export const writeSync = /* @__PURE__ */ real('writeSync');
export const chownSync = /* @__PURE__ */ real('chownSync');
export const ftruncateSync = /* @__PURE__ */ real('ftruncateSync');
export const mkdirSync = /* @__PURE__ */ real('mkdirSync');
export const readlinkSync = /* @__PURE__ */ real('readlinkSync');
export const symlinkSync = /* @__PURE__ */ real('symlinkSync');
export const renameSync = /* @__PURE__ */ real('renameSync');

/** The system's own `realpath`, which also gives each name's true case. */
export function realpathNative(path: string): string {
  return withRealFs(() => fs.realpathSync.native(path));
}
