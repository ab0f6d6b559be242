// @part embed
// `spawn-in-job embed`: writes a module that holds the package's binaries as data.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, readdirSync, writeFileSync } from '../node-internals/fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import type { Embedded } from '../addon/embedded';
import { EMBEDDED, isAddon } from '../addon/folder';
import { codedError } from '../support/errors';
import { oneOf } from '../support/validate';

/** This module runs from dist/parts. */
const PREBUILDS = join(__dirname, '..', '..', 'prebuilds');

const USAGE = `Usage: spawn-in-job embed [--target linux-x64,...] [--out FILE]

Writes a CommonJS module that holds the binaries, for every target by default, to FILE or to stdout.
A program that imports it first needs no other file, however it is bundled.`;

export function embed(args: string[]): number {
  const { values } = parseArgs({
    args,
    options: {
      target: { type: 'string', multiple: true },
      out: { type: 'string' },
      help: { type: 'boolean', short: 'h' },
    },
  });
  if (values.help) {
    console.log(USAGE);
    return 0;
  }
  const text = moduleOf(targetsOf(values.target));
  if (values.out !== undefined) writeFileSync(values.out, text);
  else if (!process.stdout.isTTY) process.stdout.write(text);
  else throw codedError('ERR_MISSING_ARGS', 'embed writes a large module: add "> binaries.cjs" or --out');
  return 0;
}

function targetsOf(lists: string[] | undefined): string[] {
  const entries = existsSync(PREBUILDS) ? readdirSync(PREBUILDS, { withFileTypes: true }) : [];
  const all = entries.flatMap((entry) => (entry.isDirectory() ? entry.name : [])).sort();
  if (all.length === 0) throw codedError('ENOENT', `there are no prebuilt binaries in ${PREBUILDS}`);
  const asked = lists?.flatMap((list) => list.split(',')).map((name) => oneOf('--target', name.trim(), all));
  return all.filter((name) => asked?.includes(name) ?? true);
}

function moduleOf(names: string[]): string {
  const { version } = require('../../package.json') as { version: string };
  const data: Embedded = {
    version,
    targets: Object.fromEntries(names.map((name) => [name, readTarget(name)])),
  };
  return `// The binaries of spawn-in-job ${version}, written by "spawn-in-job embed". Write it again after an upgrade.
(globalThis[Symbol.for('${EMBEDDED.description}')] ??= []).push(${JSON.stringify(data, undefined, 1)});
`;
}

function readTarget(target: string): Embedded['targets'][string] {
  const names = readdirSync(join(PREBUILDS, target)).sort();
  const binaries = names.filter((name) => isAddon(name) || name.startsWith('job-keeper'));
  const files = Object.fromEntries(
    binaries.map((name) => [name, readFileSync(join(PREBUILDS, target, name), 'base64')]),
  );
  return { digest: createHash('sha256').update(JSON.stringify(files)).digest('hex').slice(0, 32), files };
}
