// @part cmd
// A batch file that starts another without `call` never goes on, and `npm`, `npx` and `yarn` are batch files. So `call` is
// put in, as the author of a batch file would. Known programs stay without it.

const BUILT_IN =
  /^(?:assoc|break|call|cd|chdir|cls|color|copy|date|del|dir|echo|else|endlocal|erase|exit|for|ftype|goto|if|md|mkdir|mklink|move|path|pause|popd|prompt|pushd|rd|rem|ren|rename|rmdir|set|setlocal|shift|start|time|title|type|ver|verify|vol)(?:$|[./\\:=,;])/i;
const WORD = String.raw`(?:"[^"\n]*"|[^\s"&|<>()])+`;
const CONDITION = String.raw`(?:exist|defined|errorlevel) +${WORD}|${WORD} *== *${WORD}|${WORD} +(?:equ|neq|lss|leq|gtr|geq) +${WORD}`;
/** What stands before a command's name without being a command. */
const LEAD = new RegExp(
  String.raw`[ \t@()]|else\b|if +(?:/i +)?(?:not +)?(?:${CONDITION})|for .*? in *\([^]*?\) *do\b|\d?(?:>&\d|[<>]+ *${WORD})`,
  'iy',
);
const NAME = new RegExp(WORD, 'y');
const REMARK = /(?:rem\b|:).*/iy;
/** Up to a command's separator. Within a block, `)` is one. */
const COMMAND = /(?:"[^"\n]*"?|\^[^]?|[<>]&|[^"^&|\n])*/y;
const COMMAND_IN_BLOCK = /(?:"[^"\n]*"?|\^[^]?|[<>]&|[^"^&|\n)])*/y;
const SEPARATOR = /[&|\n]*/y;
/** `call` would expand or escape these once more, or take them for its own. */
const FRAGILE = /[%^]|\/\?/;
/** The arguments of a subroutine, which another file does not see. */
const ARGUMENT = /(?<![%\w])%[~\d*]/;

export interface Surroundings {
  /** Whether a name is known to be that of a program, and not of a batch file. */
  isProgram(name: string): boolean;
  /** Puts a command into a batch file of its own, and returns the word that names the file. */
  setApart(command: string): string;
}

export function withCalls(line: string, around: Surroundings): string {
  // With no row after it, nothing is lost.
  if (!line.trim().includes('\n')) return line;
  let [at, depth, result] = [0, 0, ''];
  const loopVariables = new Set<string>();
  const peek = (pattern: RegExp): string => ((pattern.lastIndex = at), pattern.exec(line)?.[0] ?? '');
  const take = (pattern: RegExp): string => {
    const text = peek(pattern);
    at += text.length;
    return text;
  };
  const called = (command: string): string => {
    const inLoop = [...command.matchAll(/%%(?:~[a-z]*)?([a-z])/gi)].some(([, name]) =>
      loopVariables.has(name!),
    );
    const moves = FRAGILE.test(command) && !ARGUMENT.test(command) && !inLoop;
    return `call ${moves ? `${around.setApart(command)} ` : command}`;
  };
  while (at < line.length) {
    const lead = take(LEAD) || take(REMARK);
    depth = Math.max(0, depth + Number(lead === '(') - Number(lead === ')'));
    for (const name of namesOfLoop(lead)) loopVariables.add(name);
    result += lead;
    if (lead) continue;
    const name = peek(NAME).replaceAll('"', '');
    // A variable may stand for anything, such as `if`, which cannot be called.
    const mayBeBatch =
      /\.(?:bat|cmd)$/i.test(name) ||
      !(name === '' || BUILT_IN.test(name) || /[%!]|^\w:$|\.exe$/i.test(name) || around.isProgram(name));
    const command = take(depth > 0 ? COMMAND_IN_BLOCK : COMMAND);
    result += (mayBeBatch ? called(command) : command) + take(SEPARATOR);
  }
  return result;
}

/** With `tokens=`, a loop also sets the letters after its own. */
function namesOfLoop(lead: string): string[] {
  const first = /^for .*?%%(\w) +in/i.exec(lead)?.[1]?.charCodeAt(0);
  const length = first === undefined ? 0 : /tokens=/i.test(lead) ? 26 : 1;
  return Array.from({ length }, (_, index) => String.fromCharCode(first! + index));
}
