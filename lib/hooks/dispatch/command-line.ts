// Users write `$CLAUDE_PROJECT_DIR/hook.sh`, which a shell splits if the folder's name has a space. A guard that
// is not found is off, so such a variable is made one word. Only its name is ever put in the command.
import type { ConfiguredHook } from '../config/types';
import { WINDOWS } from '../../support/runtime';

const NAME = '(?:(?:CLAUDE|CURSOR|GEMINI|QWEN)_PROJECT_DIR|GEMINI_CWD|CLAUDE_PLUGIN_(?:ROOT|DATA))';
const VARIABLE = new RegExp(`\\$(?:(${NAME})\\b|\\{(${NAME})\\})`, 'g');
/** From a here-document, a backquote or a comment on, quotes no longer tell what is quoted. */
const POSIX_TOKEN = new RegExp(`${VARIABLE.source}|\\\\.|\\$\\(|<<|\\s#|['"()\`]`, 'gs');

/** The command line to give `shell`, where `folders` are the variables' values. */
export function commandLine(hook: ConfiguredHook, shell: string | true, folders: readonly string[]): string {
  const { command } = hook;
  if (typeof command !== 'string' || hook.args) return command;
  const program = shell === true ? (WINDOWS ? 'cmd' : 'sh') : shell;
  if (/(?:^|[\\/])(?:pwsh|powershell)(?:\.exe)?$/i.test(program)) {
    // By itself PowerShell turns a program's exit code 2 into 1.
    const ending = '\nif (-not $?) { if ($LASTEXITCODE) { exit $LASTEXITCODE } else { exit 1 } }';
    return command.replace(VARIABLE, '${env:$1$2}') + ending;
  }
  if (/(?:^|[\\/])cmd(?:\.exe)?$/i.test(program)) return forCmd(command);
  const plain = folders.every((folder) => /^[\w./@+-]*$/.test(folder));
  // Gemini pastes the folder into the text, as Claude Code does a plugin's, so there it is found between single quotes too.
  return plain && hook.format !== 'gemini' && !hook.env?.CLAUDE_PLUGIN_ROOT
    ? command
    : forPosix(command, plain);
}

function forCmd(command: string): string {
  const parts = command.split('"');
  return parts.map((part, index) => part.replace(VARIABLE, index % 2 ? '%$1$2%' : '"%$1$2%"')).join('"');
}

function forPosix(command: string, inSingleQuotes: boolean): string {
  const open: string[] = [];
  let lost = false;
  return command.replace(POSIX_TOKEN, (token) => {
    if (lost) return token;
    const inside = open.at(-1);
    const isVariable = token.startsWith('$') && token !== '$(';
    if (inside === "'") {
      if (token.endsWith("'")) open.pop();
      return isVariable && inSingleQuotes ? `'"${token}"'` : token;
    }
    if (isVariable) return inside === '"' ? token : `"${token}"`;
    if (token === '`') lost = true;
    else if (token === '$(') open.push('(');
    else if (inside === '"') open.length -= Number(token === '"');
    else if (token === ')') open.pop();
    else if (['"', "'", '('].includes(token)) open.push(token);
    else lost = !token.startsWith('\\');
    return token;
  });
}
