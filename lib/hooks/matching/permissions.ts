// @part hook-files
// In Claude Code a hook's allow does not outrank a `deny` or `ask` rule, nor its care for files that can run code.
// Here such a rule only withholds the allow, so a needless match costs one confirmation, and each test leans that way.
import { relative, resolve, sep } from 'node:path';
import { textAt, type Fields } from '../answers/decisions';
import type { PermissionRule } from '../config/types';
import { knownHome } from '../environment/directory';
import { asFields } from '../formats/shared';
import { parseRule, ToolCall } from './condition';
import { aliasesOf, pathRule } from './paths';
import { Tester, wildcards } from './patterns';

const EDITORS = ['Edit', 'Write', 'MultiEdit', 'NotebookEdit'];
const READERS = ['Read', 'Grep', 'Glob'];
/** Claude Code's list of files that configure a tool is not public, and grows. Nearly all of their names start with a dot. */
const PROTECTED =
  /^\.(?=\w)(?!(?:github|gitignore|gitattributes|gitkeep|env(?:\..*)?)$)|^(?:bunfig\.toml|lefthook.*|pyrightconfig\.json|\w+-wrapper\.properties)$/i;
const WORD = /(?:"[^"]*"|'[^']*'|\\.|[^\s"'\\;&|<>()=`])+|["']/g;
const MOST_PATHS = 2000;

/** `asking`: the user is being asked already, which is all that an `ask` rule or a protected file calls for. */
export function mayBeOverruled(
  rules: readonly PermissionRule[],
  call: { tool: string; input: unknown; cwd: string; projectDir: string; asking: boolean },
): boolean {
  const { tool, cwd, projectDir, asking } = call;
  const input = asFields(call.input) ?? {};
  const files = filesOf(tool, input, cwd)?.map(aliasesOf);
  if (!files) return true;
  const isProtected = (path: string): boolean =>
    relative(projectDir, path)
      .split(sep)
      .some((name) => PROTECTED.test(name));
  if (!asking && !READERS.includes(tool) && files.flat().some(isProtected)) return true;
  // Nor does it let a hook allow the removal of the project, the home directory or a folder above them.
  const isVital = (path: string): boolean =>
    [projectDir, knownHome() ?? projectDir].some((folder) => !relative(path, folder).startsWith('..'));
  if (tool === 'Bash' && /\brm(?:dir)?\s/.test(String(input.command)) && files.flat().some(isVital))
    return true;

  const tester = new Tester();
  const command = new ToolCall(input, cwd);
  const mayMatch = ({ rule, root }: PermissionRule): boolean => {
    const { tool: ruled, specifier = '*' } = parseRule(rule) ?? {};
    if (ruled === undefined) return false;
    const isNamed =
      [tool, ...(tool === 'Agent' ? ['Task'] : [])].some(wildcards(ruled)) || tool.startsWith(`${ruled}__`);
    if (specifier === '*') return isNamed || (ruled === 'Edit' && EDITORS.includes(tool));
    if (ruled === 'Read' || ruled === 'Edit') {
      if (files.length === 0 || (ruled === 'Edit' && READERS.includes(tool))) return false;
      // Unlike an `if`, such a rule finds a single folder's name at any depth.
      const pattern = specifier.replace(/^(?:\.\/)?(?=[^/~]+\/\*\*$)/, '**/');
      const tests = [...new Set([root, projectDir])].map((top) => pathRule(pattern, top, cwd));
      // A rule for a folder's contents concerns a command that names the folder.
      const both = files.flatMap((aliases) => [aliases, aliases.map((alias) => resolve(alias, '_'))]);
      return both.some((aliases) => tests.some((test) => tester.timed(() => test(aliases)) !== 'no'));
    }
    if (!isNamed) return false;
    const [, parameter = ''] = /^(\w+):/.exec(specifier) ?? [];
    if (tool !== 'Bash' && !EDITORS.includes(tool)) return true;
    return (
      Object.hasOwn(input, parameter) ||
      command.meets(`${tool}(${specifier})`, [tool], projectDir, tester) !== 'no'
    );
  };
  return rules.some((each) => !(asking && each.behavior === 'ask') && mayMatch(each));
}

/** Each word of a command may name a file, from any folder that the command changes to. Undefined if too many. */
function filesOf(tool: string, input: Fields, cwd: string): string[] | undefined {
  if (tool !== 'Bash') {
    const file = textAt(input, [['file_path'], ['notebook_path'], ['path']]) ?? '.';
    return [...EDITORS, ...READERS].includes(tool) ? [resolve(cwd, file)] : [];
  }
  const words = (String(input.command).slice(0, 100_000).match(WORD) ?? []).map((word) =>
    word.replace(/\\(.)|["']/g, '$1').replace(/^(?:~|\$HOME|\$\{HOME\})(?=\/|$)/, () => knownHome() ?? ''),
  );
  const folders = [cwd];
  for (const [index, word] of words.entries()) {
    if (folders.length < MOST_PATHS && /^(?:cd|pushd)$/.test(words[index - 1] ?? ''))
      folders.push(resolve(folders.at(-1)!, word));
  }
  const names = [...new Set(words)].filter((word) => word.length < 4096);
  if (folders.length * names.length > MOST_PATHS) return undefined;
  return folders.flatMap((folder) => names.map((name) => resolve(folder, name)));
}
