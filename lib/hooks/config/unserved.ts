// Hooks that are in files which are not loaded. Whoever relies on one must learn that it is off.
import { readdir } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import type { Discovery } from './discover';
import { readSmallFile } from './read-file';
import type { HookFormat } from './types';

/** A path from a folder, in which one `*` is every entry, and what such a file has if it has hooks. */
type Sought = readonly [path: string, what: string, sign?: RegExp];

const HOOKS = /"hooks"\s*:/;
const OF_OTHER_TOOLS: readonly Sought[] = [
  ['.github/hooks/*', "GitHub Copilot's hooks", HOOKS],
  ['.copilot/hooks/*', "GitHub Copilot's hooks", HOOKS],
  ['.windsurf/hooks.json', "Windsurf's hooks"],
  ['.codeium/windsurf/hooks.json', "Windsurf's hooks"],
  ['.kiro/hooks/*', "Kiro's hooks"],
  ['.clinerules/hooks/*', "Cline's hooks"],
  ['.factory/hooks.json', "Factory's hooks"],
  ['.factory/settings.json', "Factory's hooks", HOOKS],
  ['.augment/settings.json', "Augment's hooks", HOOKS],
];
const EXTENSIONS: Sought = ['extensions/*/hooks/hooks.json', "extensions' hooks"];
/** From the folder of a format's own files. */
const BESIDE: Partial<Record<HookFormat, Sought>> = {
  gemini: EXTENSIONS,
  qwen: EXTENSIONS,
  codex: [
    'config.toml',
    'hooks and switches in TOML',
    /^[ \t]*(?:\[+[ \t]*hooks\b(?!\.state)|(?:features\.)?(?:codex_)?hooks[ \t]*=[ \t]*(?:false|\{)|\[hooks\.state.*\n(?:[^[\n].*\n){0,3}enabled *= *false)/m,
  ],
};
const MOST_ENTRIES = 100;

const MANAGED: Sought = ['', "managed settings count only if named in 'files'", /hook|plugin|redaction/i];

/** Each such file, with why it is not loaded. */
export async function unservedFiles({ places, roots, managed }: Discovery): Promise<Map<string, string>> {
  const beside = places.flatMap(({ file, format, scope }) =>
    scope !== 'explicit' && BESIDE[format] ? find(dirname(file), BESIDE[format]) : [],
  );
  const others = roots.flatMap((root) => OF_OTHER_TOOLS.map((sought) => find(root, sought)));
  const unserved = (await Promise.all([...others, ...beside])).flat();
  const unnamed = (await Promise.all(managed.map((file) => find(resolve(file), MANAGED)))).flat();
  return new Map([...unserved.map(([file, what]) => [file, `${what} are not served`] as const), ...unnamed]);
}

async function find(folder: string, [path, what, sign = /\S/]: Sought): Promise<[string, string][]> {
  const [before = '', after] = path.split('*');
  const names = after === undefined ? [''] : await readdir(join(folder, before)).catch(() => []);
  const found: [string, string][] = [];
  for (const name of names.sort().slice(0, MOST_ENTRIES)) {
    const file = join(folder, before, name, after ?? '');
    if (sign.test(await readSmallFile(file).then(String, () => ''))) found.push([file, what]);
  }
  return found;
}
