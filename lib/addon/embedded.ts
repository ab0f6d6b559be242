// @part shipped
// The data that the module of `spawn-in-job embed` leaves in a global.
import { EMBEDDED, TARGET } from './folder';

export interface Embedded {
  /** Of the package that wrote it. */
  version: string;
  /** By folder of prebuilds/. The files are by name, in base64. */
  targets: Record<string, { digest: string; files: Record<string, string> }>;
}

/** Undefined unless the program has imported such a module. The function throws if its data is of no use here. */
export function embeddedFiles(): (() => { digest: string; files: Map<string, Buffer> }) | undefined {
  // A program can hold several releases of the package, each with its module.
  const all = (globalThis as { [EMBEDDED]?: Embedded[] })[EMBEDDED];
  if (!all) return undefined;
  return () => {
    const { version } = require('../../package.json') as { version: string };
    const own = all.filter((each) => each.version === version);
    if (own.length === 0)
      throw new Error(`they are of ${all[0]?.version}, not ${version}: run "spawn-in-job embed" again`);
    const target = own.find((each) => Object.hasOwn(each.targets, TARGET))?.targets[TARGET];
    if (!target) throw new Error(`none is for ${TARGET}: add it to the --target of "spawn-in-job embed"`);
    const files = Object.entries(target.files).map(
      ([name, data]) => [name, Buffer.from(data, 'base64')] as const,
    );
    return { digest: target.digest, files: new Map(files) };
  };
}
