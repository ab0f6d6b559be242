// What `export -p` prints: a line for each variable, with its value quoted in one of the shell's three ways.

const QUOTED = String.raw`\$'((?:[^'\\]+|\\.)*)'|'([^']*)'|"((?:[^"\\]+|\\.)*)"|\\(.)`;
const PART = new RegExp(QUOTED, 'gs');
const STATEMENT = new RegExp(String.raw`(?:${QUOTED}|[^\n])+`, 'gs');
const ASSIGNMENT = /^(?:export|declare)(?: -\w+)? (\w+)=(?!\()/;
const NAMED: Readonly<Record<string, string>> = {
  a: '\x07',
  b: '\b',
  E: '\x1b',
  e: '\x1b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
};

/** Arrays, which no child gets, and names without a value are left out. */
export function parseExports(text: string): Map<string, string> {
  const variables = new Map<string, string>();
  for (const [statement] of text.matchAll(STATEMENT)) {
    const found = ASSIGNMENT.exec(statement);
    if (found) variables.set(found[1]!, statement.slice(found[0].length).replace(PART, unquoted));
  }
  return variables;
}

function unquoted(_part: string, ansi?: string, single?: string, double?: string, escaped?: string): string {
  if (ansi === undefined) return single ?? double?.replace(/\\([$`"\\])/g, '$1') ?? escaped!;
  // In the C locale each byte of a character has an escape of its own.
  return ansi.replace(/((?:\\[0-7]{3})+)|\\(.)/gs, (_escape, octal: string | undefined, letter: string) => {
    const bytes = octal
      ?.split('\\')
      .slice(1)
      .map((digits) => Number.parseInt(digits, 8));
    return bytes ? Buffer.from(bytes).toString() : (NAMED[letter] ?? letter);
  });
}
