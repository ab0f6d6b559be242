// @part shell-syntax
// What Claude Code does not follow in a shell line. It then runs every hook that has an `if` rule for the shell.
import type { Command, ParsedScript, SyntaxNode } from 'unbash';

/** Interpreters, and the builtins of bash and zsh that can run an argument or assign to it. */
const EVALUATORS = new Set(
  `. : [ alias autoload bind break command compgen complete continue declare emulate enable eval exit export fc getopts
  hash jobs let local logout mapfile print printf read readarray readonly return set setopt shift shopt source test trap
  typeset wait zmodload ash bash busybox csh dash fish ksh mksh pwsh sh su tcsh zsh awk bun deno expect find gawk lua
  mawk nawk node nodejs parallel perl php python ruby`.split(/\s+/),
);
/** What shells read in different ways: an escaped, unusual or invisible space, zsh's `=name` and `~[name]`, and a lone `$`. */
const ODD_WORD = /\\\s|\\$|[^\S \t\n]|\p{Cf}|^=\w|~\[|^[^'"\\]*\$(?![\w{('"?$!@*#])/u;
/** Quoted braces with more after them, and an option with a substitution. */
const ODD_JOIN = /\{[^{},]*,[^{}]*\}['"].|^-[^']*(?:\$\(|`)/;
/** One with an index or a tilde, or to a variable that changes how the shell parses or that it evaluates. */
const ODD_ASSIGNMENT = /^\w+\[|~|^(?:IFS|OPTIND|RANDOM|SECONDS|LINENO|HISTCMD)\+?=|^PS4=.*[$`]/;
/** A variable that may mean something to a shell. zsh has some in lower case. */
const SPECIAL_NAME = /^(?:[A-Z_][A-Z_\d]+|\w*path|argv|status|prompt)\b/;
const ODD_DECLARATION = /^[-+](?![fgprx]+$)|^\w+\[/;
/** By builtin, the arguments that make it do more than name an ordinary variable. */
const ODD_ARGUMENT = new Map([
  ['declare', ODD_DECLARATION],
  ['typeset', ODD_DECLARATION],
  ['local', ODD_DECLARATION],
  ['export', /^[-+](?![fnp]+$)|^\w+\[/],
  ['read', SPECIAL_NAME],
  ['unset', new RegExp(`${SPECIAL_NAME.source}|[^\\w-]`)],
]);
const PLAIN_REDIRECT = /^(?:\d*(?:>>?|<|>\|)|&>>?|>&)\s*[^-!=&>\s\\][^\\]*$|^\d*[<>]&\d/;
/** Its delimiter is quoted as a whole, and ends the line. */
const PLAIN_HERE_DOCUMENT = /^\d*<<-? ?(?:'[^'\n]*'|"[^"\n]*"|\\\w+)[ \t]*\n/;
/** A line that is continued within an operator. */
export const SPLIT_OPERATOR = /[&|<>]\\\n/;

/** Of the node itself, and not of those below it. */
export function isOdd(node: SyntaxNode, source: string): boolean {
  const text = source.slice(node.pos, node.end);
  if (node.type === 'Command') return isOddCommand(node);
  if (node.type === 'Redirect') return !PLAIN_REDIRECT.test(text);
  if (node.type === 'Assignment') return ODD_ASSIGNMENT.test(text);
  if (node.type === 'HereDoc') return !PLAIN_HERE_DOCUMENT.test(source.slice(node.pos));
  if (node.type === 'For') return SPECIAL_NAME.test(node.name.value) || !text.endsWith('done');
  if (node.type !== 'Pipeline') return node.type === 'Redirected';
  return node.prefixes.some(({ type }) => type === 'Time') && node.commands[0]?.type !== 'Command';
}

/** Only such a script has a known program whatever its arguments turn out to be. */
export function isOneProgram({ commands: [first, ...others] }: ParsedScript): boolean {
  const command = others.length === 0 ? first?.command : undefined;
  if (command?.type !== 'Command' || command.prefix.length + command.redirects.length > 0) return false;
  // Without its folder and its version.
  return !EVALUATORS.has(command.name?.value.replace(/^.*\/|(?<=[a-z])[\d.]+$/g, '') ?? '');
}

function isOddCommand({ name, prefix, suffix, args }: Command): boolean {
  if (goesOnAfterRedirect(prefix) || goesOnAfterRedirect(suffix)) return true;
  const assignments = prefix.filter((each) => each.type === 'Assignment');
  if (!name) return assignments.some((each) => SPECIAL_NAME.test(each.name));
  if ([...assignments, name, ...args].some(({ text }) => ODD_WORD.test(text))) return true;
  const words = args.map((arg) => (arg.type === 'Word' ? arg.value : arg.text));
  if (name.text === '[') return words.at(-1) !== ']';
  const odd = ODD_ARGUMENT.get(name.value);
  return words.some((word) => odd?.test(word)) || args.some(({ text }) => ODD_JOIN.test(text));
}

/** A word after a redirection's target may be read as another target. */
function goesOnAfterRedirect(nodes: readonly SyntaxNode[]): boolean {
  const isWord = nodes.map(({ type }) => type === 'Word' || type === 'Assignment');
  return isWord.some((word, at) => word && isWord[at - 1] === false);
}
