// Users write `$CLAUDE_PROJECT_DIR/hook.sh`, which a shell splits if the folder's name has a space. A guard that
// is not found is off, so such a variable is made one word. Only its name is ever put in the command.
import type { ConfiguredHook } from '../config/types';
import { WINDOWS } from '../../support/runtime';

const NAME = '(?:(?:CLAUDE|CURSOR|GEMINI|QWEN)_PROJECT_DIR|GEMINI_CWD|(?:CLAUDE_)?PLUGIN_(?:ROOT|DATA))';
const VARIABLE = new RegExp(`\\$(?:(${NAME})\\b|\\{(${NAME})\\})`, 'g');
/** From a here-document, a backquote or a comment on, quotes no longer tell what is quoted. */
const POSIX_TOKEN = new RegExp(`${VARIABLE.source}|\\\\.|\\$\\(|<<|\\s#|['"()\`]`, 'gs');

/** Between single quotes a folder may become an inner shell's code. Spaces and accents do no harm there. */
const SHELL_SYNTAX = /[\n"#$&'()*;<>?[\\\]`{|}]/;

/** The command line to give `shell`. */
export function commandLine(
  hook: ConfiguredHook,
  shell: string | true,
  variables: Readonly<Record<string, string>>,
): string {
  const { command } = hook;
  if (typeof command !== 'string' || hook.args) return command;
  const program = shell === true ? (WINDOWS ? 'cmd' : 'sh') : shell;
  if (/(?:^|[\\/])(?:pwsh|powershell)(?:\.exe)?$/i.test(program)) {
    // By itself PowerShell turns a program's exit code 2 into 1.
    const ending = '\nif (-not $?) { if ($LASTEXITCODE) { exit $LASTEXITCODE } else { exit 1 } }';
    return command.replace(VARIABLE, '${env:$1$2}') + ending;
  }
  if (/(?:^|[\\/])cmd(?:\.exe)?$/i.test(program)) return forCmd(command);
  // Gemini pastes its folders into the text, and Codex a plugin's, so those are found between single quotes too.
  const isPasted = (name: string): boolean =>
    (hook.format === 'gemini' || name.includes('PLUGIN_')) && !SHELL_SYNTAX.test(variables[name] ?? '$');
  return forPosix(command, isPasted, variables);
}

function forCmd(command: string): string {
  const parts = command.split('"');
  return parts.map((part, index) => part.replace(VARIABLE, index % 2 ? '%$1$2%' : '"%$1$2%"')).join('"');
}

function forPosix(command: string, isPasted: (name: string) => boolean, variables: object): string {
  const open: string[] = [];
  let lost = false;
  return command.replace(POSIX_TOKEN, (token) => {
    if (lost) return token;
    const inside = open.at(-1);
    const isVariable = token.startsWith('$') && token !== '$(';
    if (inside === "'") {
      if (token.endsWith("'")) open.pop();
      return isVariable && isPasted(token.replace(/\W/g, '')) ? `'"${token}"'` : token;
    }
    if (isVariable) return inside === '"' || !(token.replace(/\W/g, '') in variables) ? token : `"${token}"`;
    if (token === '`') lost = true;
    else if (token === '$(') open.push('(');
    else if (inside === '"') open.length -= Number(token === '"');
    else if (token === ')') open.pop();
    else if (['"', "'", '('].includes(token)) open.push(token);
    else lost = !token.startsWith('\\');
    return token;
  });
}
