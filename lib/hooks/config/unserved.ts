// Hooks that are in files which are not loaded. Whoever relies on one must learn that it is off.
import { existsSync } from '../../node-internals/fs';
import { join, resolve } from 'node:path';
import type { Discovery } from './discover';
import type { Loaded } from './file';
import { markdownWithHooks, pluginsMarkdownWithHooks } from './markdown';
import { namesIn, peek } from './read-file';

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
const MOST_ENTRIES = 100;
const MANAGED = /hook|plugin|redaction|"(?:deny|ask)"/i;

/** Each such file, with why it is not loaded. */
export function unservedFiles(discovery: Discovery, loaded: readonly Loaded[]): Map<string, string> {
  const { formats, roots, projectDir, userFolders, claudeFolders, managed } = discovery;
  const extended = formats
    .filter((format) => format === 'gemini' || format === 'qwen')
    .flatMap((format) => [join(projectDir, `.${format}`), userFolders[format] ?? []].flat());
  const plugins = new Set(
    loaded.flatMap(({ format, plugin }) => (format === 'claude' && plugin?.id ? plugin : [])),
  );
  const markdown = [
    ...claudeFolders.flatMap(({ folder }) => markdownWithHooks(folder)),
    ...[...plugins].flatMap(({ root, parts }) => pluginsMarkdownWithHooks(root, parts)),
  ];
  const unserved = new Map([
    ...roots.flatMap((root) => OF_OTHER_TOOLS.flatMap((sought) => find(root, sought))),
    ...extended.flatMap((folder) => find(folder, EXTENSIONS)),
    ...markdown.map(
      (file) =>
        [file, "the hooks of a skill, command or subagent count only if it is named in 'files'"] as const,
    ),
    ...managed
      .filter((file) => MANAGED.test(peek(file)))
      .map((file) => [resolve(file), "managed settings count only if named in 'files'"] as const),
  ]);
  for (const { file } of loaded) unserved.delete(file);
  return unserved;
}

function find(folder: string, [path, what, sign = /\S/]: Sought): (readonly [string, string])[] {
  const [before = '', after] = path.split('*');
  const names = after === undefined ? [''] : namesIn(`${folder}/${before}`).slice(0, MOST_ENTRIES);
  return names
    .map((name) => `${folder}/${before}${name}${after ?? ''}`)
    .filter((file) => existsSync(file) && sign.test(peek(file)))
    .map((file) => [resolve(file), `${what} are not served`]);
}
