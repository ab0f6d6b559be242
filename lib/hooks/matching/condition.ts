// @part hook-files
// Claude Code's `if`: one permission rule, such as `Bash(git push *)` or `Edit(src/**)`.
import { resolve } from 'node:path';
import { asFields } from '../formats/shared';
import { aliasesOf, pathRule } from './paths';
import { wildcards, type Match, type Tester } from './patterns';
import type { ShellLine } from './shell-line';

/** Claude Code parses no longer command, and runs every hook for it. */
const LONGEST_COMMAND = 10_000;
const LONGEST_RULE = 4096;
const LONGEST_PATH = 4096;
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

  #meetsPath(specifier: string, projectDir: string): Match {
    const file = this.#input.file_path ?? this.#input.notebook_path;
    if (typeof file !== 'string' || file.length > LONGEST_PATH) return 'maybe';
    return pathRule(specifier, projectDir, this.#cwd)((this.#paths ??= aliasesOf(resolve(this.#cwd, file))));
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
