// Claude Code's skills, commands and subagents, which can have hooks in their frontmatter.
import { join } from 'node:path';
import { namesIn, peek } from './read-file';
import { frontmatterOf, isMarkdown } from './syntax';

/** For one folder with all below it, whose links may form a loop. */
const MOST_ENTRIES = 2000;
const MOST_PARTS = 200;

/** The files in a `.claude` folder that seem to have hooks. Nothing is parsed. */
export function markdownWithHooks(folder: string): string[] {
  return withHooks([
    ...skillsIn(folder),
    ...below(join(folder, 'commands')),
    ...below(join(folder, 'agents')),
  ]);
}

/** The same for a plugin, with the `parts` that it names. Claude Code ignores the hooks of its subagents. */
export function pluginsMarkdownWithHooks(root: string, parts: readonly string[] = []): string[] {
  const named = parts.filter((part) => part !== root).slice(0, MOST_PARTS);
  return withHooks([
    join(root, 'SKILL.md'),
    ...skillsIn(root),
    ...[join(root, 'commands'), ...named].flatMap(below),
  ]);
}

function skillsIn(folder: string): string[] {
  const names = namesIn(join(folder, 'skills')).slice(0, MOST_ENTRIES);
  return names.map((name) => join(folder, 'skills', name, 'SKILL.md'));
}

function withHooks(files: string[]): string[] {
  return files.filter((file) => /(?:^ *|[{,] *)["']?hooks["']? *:/m.test(frontmatterOf(peek(file)) ?? ''));
}

/** A subagent is known by the name in its file, and not by the file's. */
export function subagentFile(folder: string, name: string): string | undefined {
  return below(join(folder, 'agents')).find(
    (file) => /^["']?name["']? *:\s+["']?([^\s"']+)/m.exec(frontmatterOf(peek(file)) ?? '')?.[1] === name,
  );
}

function below(folder: string): string[] {
  const entries = [folder];
  for (const entry of entries) {
    if (isMarkdown(entry)) continue;
    for (const name of namesIn(entry).slice(0, MOST_ENTRIES - entries.length))
      entries.push(join(entry, name));
  }
  return entries.filter(isMarkdown);
}
