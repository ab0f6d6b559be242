// @part hook-files
// Claude Code's rules for paths, such as `src/**`.
import { lstatSync, readlinkSync, realpathNative } from '../../node-internals/fs';
import { dirname, isAbsolute, join, parse, relative, resolve, sep } from 'node:path';
import { unlessThrown } from '../../support/errors';
import { knownHome } from '../environment/directory';
import { wildcards, type Match } from './patterns';

const MOST_PATH_STEPS = 1e7;
const MOST_LINKS = 40;

/** A path, and what it becomes as each symbolic link in it is followed. Nothing on the way need exist. */
export function aliasesOf(path: string): string[] {
  const aliases = [path];
  for (const alias of aliases) {
    const next = aliases.length <= MOST_LINKS ? pastFirstLink(alias) : undefined;
    if (next !== undefined && !aliases.includes(next)) aliases.push(next);
  }
  // This one also has each name's true case.
  const real = unlessThrown(() => realpathNative(path));
  return real === undefined || aliases.includes(real) ? aliases : [...aliases, real];
}

function pastFirstLink(path: string): string | undefined {
  const { root } = parse(path);
  const names = path.slice(root.length).split(sep);
  let at = root;
  for (const [index, name] of names.entries()) {
    at = join(at, name);
    const stats = unlessThrown(() => lstatSync(at, { throwIfNoEntry: false }));
    if (!stats) return undefined;
    const target = stats.isSymbolicLink() ? unlessThrown(() => readlinkSync(at)) : undefined;
    if (target !== undefined) return resolve(dirname(at), target, ...names.slice(index + 1));
  }
  return undefined;
}

/**
 * As in .gitignore, but `//` starts at the root, `~/` at home and `/` at `top`. Case is ignored. The test takes one
 * file's aliases, and says `'maybe'` if the rule covers only some of them.
 */
export function pathRule(specifier: string, top: string, cwd: string): (aliases: readonly string[]) => Match {
  const anchor = /^(?:\/\/|[~.]?\/)?/.exec(specifier)?.[0] ?? '';
  const bases: Record<string, string | undefined> = { '//': parse(cwd).root, '~/': knownHome(), '/': top };
  const base = anchor in bases ? bases[anchor] : cwd;
  if (base === undefined) return () => 'maybe';
  const folders = aliasesOf(base);
  // Claude Code takes a class's leading `!` for one of its characters.
  const rest = specifier.slice(anchor.length).replace(/(?<!\\)\[!/g, '[\\!');
  const pattern = `${anchor in bases ? '/' : ''}${rest}`.replace(/\/{2,}/g, '/');
  const rules = (require('ignore') as typeof import('ignore'))({ allowRelativePaths: true }).add(pattern);
  // A rule that starts with a star also reaches outside the project.
  const fitsWhole = specifier.startsWith('*') ? wildcards(specifier) : undefined;
  const test = (alias: string): Match => {
    if (fitsWhole?.(slashed(alias))) return 'yes';
    const inside = folders
      .map((folder) => relative(folder, alias))
      .filter((path) => path !== '' && !isAbsolute(path) && path.split(sep)[0] !== '..')
      .map(slashed);
    // Each `**` makes the package's regular expression try every folder of the path.
    const steps = (path: string): number => path.split('/').length ** pattern.split('**').length;
    if (inside.some((path) => steps(path) > MOST_PATH_STEPS)) return 'maybe';
    return inside.some((path) => rules.ignores(path)) ? 'yes' : 'no';
  };
  return (aliases) => {
    const [first = 'no', ...others] = new Set(aliases.map(test));
    return others.length > 0 ? 'maybe' : first;
  };
}

function slashed(path: string): string {
  return path.replaceAll(sep, '/');
}
