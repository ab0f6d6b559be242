// @part hook-files
// Claude Code's `if`: one permission rule, such as `Bash(git push *)` or `Edit(src/**)`.
import { realpathNative } from '../../node-internals/fs';
import { basename, dirname, isAbsolute, join, parse, relative, resolve, sep } from 'node:path';
import { unlessThrown } from '../../support/errors';
import { knownHome } from '../environment/directory';
import { asFields } from '../formats/shared';
import { wildcards, type Match, type Tester } from './patterns';
import type { ShellLine } from './shell-line';

/** Claude Code parses no longer command, and runs every hook for it. */
const LONGEST_COMMAND = 10_000;
const LONGEST_RULE = 4096;
const LONGEST_PATH = 4096;
const MOST_PATH_STEPS = 1e7;
const PATH_TOOLS = ['Read', 'Write', 'Edit', 'MultiEdit', 'NotebookEdit'];
/** No rule with parentheses matches these. */
const WITHOUT_SPECIFIER = /^(?:Agent$|WebFetch$|mcp__)/;

/** Undefined for what is no rule. */
export function parseRule(rule: string): { tool: string; specifier: string } | undefined {
  const [, tool, specifier] = /^([^()]+)(?:\((.*)\))?$/s.exec(rule.trim()) ?? [];
  return tool === undefined ? undefined : { tool, specifier: specifier || '*' };
}

/** One tool call, taken apart once for all the rules that meet it. */
export class ToolCall {
  readonly #input: Record<string, unknown>;
  readonly #cwd: string;
  #line: ShellLine | null | undefined;
  #paths: string[] | undefined;

  constructor(input: unknown, cwd: string) {
    this.#input = asFields(input) ?? {};
    this.#cwd = cwd;
  }

  /** `names` are the tool's name and its other names. */
  meets(rule: string, names: readonly string[], projectDir: string | undefined, tester: Tester): Match {
    if (rule.length > LONGEST_RULE) return 'maybe';
    const { tool, specifier } = parseRule(rule) ?? {};
    if (tool === undefined || specifier === undefined) return 'no';
    const [name = ''] = names;
    if (!names.includes(tool)) return 'no';
    if (specifier === '*') return 'yes';
    if (name === 'Bash') return tester.timed(() => this.#meetsCommand(specifier));
    if (PATH_TOOLS.includes(name))
      return tester.timed(() => this.#meetsPath(specifier, projectDir ?? this.#cwd));
    return WITHOUT_SPECIFIER.test(name) ? 'no' : 'maybe';
  }

  #meetsCommand(specifier: string): Match {
    const line = (this.#line = this.#line === undefined ? shellLineOf(this.#input.command) : this.#line);
    if (!line) return 'maybe';
    const pattern = spaced(specifier.replace(/:\*$/, ' *'));
    // "ls *" is also plain "ls", but never "lsof".
    const tests = (pattern.endsWith(' *') ? [pattern, pattern.slice(0, -2)] : [pattern]).map(wildcards);
    const fits = (command: string): boolean => tests.some((test) => test(command));
    if (line.commands.some(fits)) return 'yes';
    if (line.unknown === 'commands' || line.guesses.some(fits)) return 'maybe';
    const namesProgramOnly = /^[^ *]+ ?\*?$/.test(pattern);
    return line.unknown === 'arguments' && !namesProgramOnly ? 'maybe' : 'no';
  }

  /** As in .gitignore, but `//` starts at the root, `~/` at home and `/` at the project. Case is ignored. */
  #meetsPath(specifier: string, projectDir: string): Match {
    const file = this.#input.file_path ?? this.#input.notebook_path;
    if (typeof file !== 'string' || file.length > LONGEST_PATH) return 'maybe';
    const paths = (this.#paths ??= withTarget(resolve(this.#cwd, file)));
    // A rule that starts with a star also reaches outside the project.
    if (specifier.startsWith('*') && paths.map(slashed).some(wildcards(specifier))) return 'yes';
    const anchor = /^(?:\/\/|[~.]?\/)?/.exec(specifier)?.[0] ?? '';
    const bases: Record<string, string | undefined> = {
      '//': parse(paths[0] ?? '').root,
      '~/': knownHome(),
      '/': projectDir,
    };
    const base = anchor in bases ? bases[anchor] : this.#cwd;
    // Claude Code takes a class's leading `!` for one of its characters.
    const rest = specifier.slice(anchor.length).replace(/(?<!\\)\[!/g, '[\\!');
    const pattern = `${anchor in bases ? '/' : ''}${rest}`.replace(/\/{2,}/g, '/');
    const inside = withTarget(base ?? this.#cwd)
      .flatMap((folder) => paths.map((path) => relative(folder, path)))
      .filter((path) => path !== '' && !isAbsolute(path) && path.split(sep)[0] !== '..')
      .map(slashed);
    // Each `**` makes the package's regular expression try every folder of the path.
    const steps = (path: string): number => path.split('/').length ** pattern.split('**').length;
    if (base === undefined || inside.some((path) => steps(path) > MOST_PATH_STEPS)) return 'maybe';
    const rules = (require('ignore') as typeof import('ignore'))({ allowRelativePaths: true }).add(pattern);
    return inside.some((path) => rules.ignores(path)) ? 'yes' : 'no';
  }
}

function shellLineOf(command: unknown): ShellLine | null {
  if (typeof command !== 'string' || command.length > LONGEST_COMMAND) return null;
  const line = (require('./shell-line') as typeof import('./shell-line')).readShellLine(command);
  return { ...line, commands: line.commands.map(spaced), guesses: line.guesses.map(spaced) };
}

function spaced(text: string): string {
  return text.replace(/[ \t]+/g, ' ').trim();
}

function slashed(path: string): string {
  return path.replaceAll(sep, '/');
}

/** A path, and where its links lead. The file itself need not exist yet. */
function withTarget(path: string): string[] {
  const target =
    unlessThrown(() => realpathNative(path)) ??
    unlessThrown(() => join(realpathNative(dirname(path)), basename(path)));
  return [...new Set([path, target ?? path])];
}
