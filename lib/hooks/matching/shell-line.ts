// @part shell-syntax
// The simple commands of a shell line, as Claude Code's `if` rules see them.
import { parse, type Command, type ParsedScript, type SyntaxNode, type Word, type WordPart } from 'unbash';
import { knownHome } from '../environment/directory';
import { SPLIT_OPERATOR, isOdd, isOneProgram } from './odd-syntax';

export interface ShellLine {
  /** Each as its words, as those are written. */
  readonly commands: string[];
  /** What a wrapper such as `sudo` may start. A rule that fits one runs its hook, which then cannot allow. */
  readonly guesses: string[];
  /** What only running it would show: some arguments, or even which commands there are. */
  unknown: 'nothing' | 'arguments' | 'commands';
}

const WRAPPER =
  /(?:^|\/)(?:builtin|chrt|command|doas|env|exec|flock|ionice|ltrace|nice|nocorrect|noglob|nohup|nsenter|pkexec|script|setsid|stdbuf|strace|sudo|taskset|time|timeout|unshare|watch|xargs)$/;
/** An option, a duration or an assignment. */
const FOR_WRAPPER = /^(?:-|[\d.]+[smhd]?$|\w+=)/;
const MOST_WRAPPER_WORDS = 32;
/** The parser reads a substitution's text once for each level around it. */
const DEEPEST = 8;
/** How agents pass a commit message. */
const QUOTED_TEXT = /^\$\(cat <<-? ?(['"])(\w+)\1\n(?:(?!\t*\2\b).*\n)*\t*\2\s*\)$/;

export function readShellLine(source: string): ShellLine {
  const reader = new Reader(source);
  reader.script(parse(source));
  if (reader.line.unknown === 'arguments' && !reader.hasOnlyPrograms) reader.line.unknown = 'commands';
  if (SPLIT_OPERATOR.test(source)) reader.line.unknown = 'commands';
  return reader.line;
}

class Reader {
  readonly line: ShellLine = { commands: [], guesses: [], unknown: 'nothing' };
  /** The line, and each substitution in it, is one plain command. */
  hasOnlyPrograms = true;
  #source: string;
  #depth = 0;
  readonly #isHomeOneWord = /^[^\s*?[]+$/.test(knownHome() ?? '');

  constructor(source: string) {
    this.#source = source;
  }

  script(script: ParsedScript | undefined): void {
    if (!script || script.errors?.length) this.#giveUp();
    else this.hasOnlyPrograms &&= isOneProgram(script);
    const outer = this.#source;
    this.#source = script?.source ?? outer;
    this.#depth++;
    this.#all(script?.commands ?? []);
    this.#depth--;
    this.#source = outer;
  }

  #giveUp(): void {
    this.line.unknown = 'commands';
  }

  #all(nodes: readonly (SyntaxNode | undefined)[]): void {
    for (const node of nodes) if (node) this.#visit(node);
  }

  /** Claude Code runs every hook for what it does not follow, so what is not listed here is given up on. */
  #visit(node: SyntaxNode): void {
    if (isOdd(node, this.#source)) this.#giveUp();
    if (node.type === 'Command') this.#command(node);
    else if (node.type === 'Redirected') this.#visit(node.command);
    else if (node.type === 'Statement') this.#visit(node.command);
    else if (node.type === 'Pipeline' && node.prefixes.some(({ type }) => type === 'Time'))
      this.#timed(node.commands);
    else if (node.type === 'AndOr' || node.type === 'Pipeline' || node.type === 'CompoundList')
      this.#all(node.commands);
    else if (node.type === 'Subshell') this.#visit(node.body);
    else if (node.type === 'If') this.#all([node.clause, node.then, ...node.elif, node.else]);
    else if (node.type === 'Elif') this.#all([node.clause, node.then]);
    else if (node.type === 'While') this.#all([node.clause, node.body]);
    else if (node.type === 'For') this.#loop(node.wordlist ?? [], node.body);
    else if (node.type === 'Redirect' || node.type === 'HereString') this.#fixed(node.target);
    else if (node.type === 'Assignment' && node.value.type === 'Word') this.#parts(node.value.parts, 'value');
    else if (node.type === 'HereDoc' && node.delimiter?.quoted) return;
    else if (node.type !== 'TestCommand' || /[$`]|[<>]\(/.test(this.#textOf(node))) this.#giveUp();
  }

  #textOf({ pos, end }: SyntaxNode): string {
    return this.#source.slice(pos, end);
  }

  /** The keyword `time` is a wrapper too. */
  #timed(commands: readonly SyntaxNode[]): void {
    const known = this.line.commands.length;
    this.#all(commands.slice(0, 1));
    this.line.guesses.push(...this.line.commands.splice(known));
    this.#all(commands.slice(1));
  }

  #loop(values: readonly Word[], body: SyntaxNode): void {
    for (const value of values) this.#fixed(value);
    this.#visit(body);
  }

  #command(command: Command): void {
    const { name, prefix, args, redirects } = command;
    const assignments = prefix.filter((each) => each.type === 'Assignment');
    this.#all([...assignments, ...redirects]);
    this.#fixed(name);
    for (const arg of args) {
      if (arg.type === 'Word') this.#parts(arg.parts, 'argument');
      else this.#visit(arg);
    }
    if (!name) return;
    const words = [name, ...args].map((word) => (word.type === 'Word' ? word.value : word.text));
    const written = [...assignments, name, ...args].map(({ text }) => text);
    this.line.commands.push(words.join(' '));
    if (!written.some((text) => text.includes('\n'))) this.line.commands.push(written.join(' '));
    this.#unwrap(words);
  }

  #unwrap(words: readonly string[]): void {
    if (!WRAPPER.test(words[0] ?? '') || /^command -[vV]$/.test(words.slice(0, 2).join(' '))) return;
    // Only behind a bare `xargs` does Claude Code take a command for the one that runs.
    let list =
      words[0] === 'xargs' && !FOR_WRAPPER.test(words[1] ?? '') ? this.line.commands : this.line.guesses;
    let mayBeValue = false;
    for (const [index, word] of words.entries()) {
      if (index === MOST_WRAPPER_WORDS) return this.#giveUp();
      if (index > 0 && !FOR_WRAPPER.test(word)) {
        if (/[$`]/.test(word)) this.#giveUp();
        list.push(words.slice(index).join(' '));
        if (!WRAPPER.test(word) && !mayBeValue && !words[index - 1]?.endsWith('flock')) return;
        list = this.line.guesses;
      }
      mayBeValue = word.startsWith('-');
    }
  }

  #fixed(word: Word | undefined): void {
    this.#parts(word?.parts, 'fixed');
  }

  #parts(parts: readonly WordPart[] | undefined, place: 'argument' | 'quoted' | 'value' | 'fixed'): void {
    for (const part of parts ?? []) {
      if (['Literal', 'SingleQuoted', 'Glob'].includes(part.type)) continue;
      if (part.text === '$HOME' && (place === 'quoted' || this.#isHomeOneWord)) continue;
      if (place !== 'quoted' && part.type === 'ArithmeticExpansion' && /^\$[\d\s()*/%+-]+$/.test(part.text))
        continue;
      if (part.type === 'DoubleQuoted') this.#parts(part.parts, place === 'argument' ? 'quoted' : place);
      else if (part.type === 'SimpleExpansion' && place === 'argument' && parts?.length === 1)
        this.#someArgument();
      else if (part.type !== 'CommandExpansion' || this.#depth > DEEPEST) this.#giveUp();
      else if (place !== 'quoted' || !QUOTED_TEXT.test(part.text)) {
        this.script(part.script);
        if (place === 'fixed') this.#giveUp();
        else if (place === 'argument' || (place === 'quoted' && !isText(parts ?? []))) this.#someArgument();
      }
    }
  }

  #someArgument(): void {
    if (this.line.unknown === 'nothing') this.line.unknown = 'arguments';
  }
}

/** Whether what is between quotes is plain text, and no option, whatever its substitutions print. */
function isText(parts: readonly WordPart[]): boolean {
  const literal = parts.flatMap(({ type, text }) => (type === 'Literal' ? text : [])).join('');
  return literal.length > 1 && !parts[0]?.text.startsWith('-');
}
