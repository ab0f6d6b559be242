// Bash, zsh and sh. Their arguments are the same for every line, which comes on descriptor 3 with its state.
import { WINDOWS } from '../../../support/runtime';
import { toBytes, type Bytes } from '../../bytes';
import type { DescriptorDialect, Dialect, FileDialect, Invocation, Shape } from '../dialect';
import { bash } from './bash';
import type { Flavour } from './flavour';
import { bodyOf, exported, exporting, parse, steady } from './script';
import { sh } from './sh';
import { quote } from './words';
import { zsh } from './zsh';

const FLAVOURS = { bash, zsh, sh };

/** Reads one row and runs it. The backslashes leave no word for a line's `pgrep -f` to find. */
export const BOOT = String.raw`r\ea\d -r __<&3;e\va\l "$__"`;

/** Bash must not go on to read its stdin, which is now the line's. `set -x` shows none of this. */
const LEAVE = ';{ __=$?;builtin set +x;} 2>/dev/null;builtin exit $__';

/** A login shell that cannot run a line still has its exported variables to give. */
const FROM_FISH = String.raw`case $SHELL in */fish) eval "$("$SHELL" -l -i -c 'exec /bin/sh -c "unset PWD OLDPWD SHLVL _; export -p >&4"' 4>&1 >&2)";; esac`;

export function posixDialect(file: string, name: Flavour['name']): Dialect {
  const flavour = FLAVOURS[name];
  const language = {
    name,
    terminator: '\0\0',
    parse: (record: Bytes) => parse(flavour, record),
    steady,
    keyOf: (variable: string) => `v${variable}`,
    exporting,
    exported,
  };
  if (WINDOWS) return { ...language, transport: 'files', invoke: throughFiles(file, flavour) };
  return {
    ...language,
    transport: 'descriptor',
    // A profile's EXIT trap is for the user's logout, and could end an agent that the lines need.
    profile: `${flavour.profile}\n${FROM_FISH}\ntrap - EXIT\n[ -z "\${__job_bad-}" ]`,
    command: (shape) => commandOf(file, flavour, shape),
    script(request, shape, enters) {
      const onStdin = readsStdin(flavour, shape);
      // If an error gets past `eval`, bash must not go on to run the line's input: -t ends it after this row.
      const input = !onStdin ? '' : isDirect(shape) ? 'exec </dev/null' : 'set -t; exec <&4 4<&-';
      const body = bodyOf(flavour, request, {
        input,
        pty: shape.pty,
        stays: shape.leaderMs !== undefined,
        enters,
      });
      const read = flavour.read(body.length, !/[\x80-\xff]/.test(body));
      return `${read};eval "$__";${flavour.run(request.status)}${onStdin ? LEAVE : ''}\n${body}`;
    },
  };
}

/** With -c, bash forgets how a background job has ended, and prints a notice of it on a terminal. */
function readsStdin(flavour: Flavour, { login }: Shape): boolean {
  return flavour.name === 'bash' && !login;
}

function isDirect({ direct, hasInput, leaderMs }: Shape): boolean {
  return direct && !hasInput && leaderMs === undefined;
}

function commandOf(file: string, flavour: Flavour, shape: Shape): ReturnType<DescriptorDialect['command']> {
  const { name } = flavour;
  const onStdin = readsStdin(flavour, shape);
  const args = [
    ...(shape.login ? flavour.loginFlags : shape.pty ? flavour.ptyFlags : flavour.flags),
    ...(onStdin ? ['-s'] : ['-c', BOOT, name]),
  ];
  const needsLeader = shape.pty || shape.leaderMs !== undefined;
  if (onStdin ? isDirect(shape) : !needsLeader)
    return { file, args, argv0: name, opening: '', readsStdin: onStdin };

  const words = toBytes([file, ...args].map(quote).join(' '));
  const become = onStdin ? `exec -a ${name} ${words} 4<&0 <&3` : `exec ${words}`;
  // With -p bash reads no BASH_ENV. Unlike dash, it passes on exported functions.
  const leader: Invocation =
    name === 'bash'
      ? { file, args: ['--norc', '-p', '-c', BOOT, name] }
      : { file: '/bin/sh', args: ['-c', BOOT, name] };
  const row = needsLeader ? leading(become, shape) : become;
  return { ...leader, opening: `${row}\n`, readsStdin: false };
}

/** When a terminal's session leader exits, its foreground group gets SIGHUP. So the line's shell is in another group. */
function leading(become: Bytes, { pty, leaderMs }: Shape): Bytes {
  if (leaderMs === undefined) return `set -m; (${become}); exit`;
  // Some sandboxes give no controlling terminal. For job control, bash needs the terminal as its stderr.
  const onTerminal = pty ? '(: </dev/tty) 2>/dev/null && set -m && [ "$BASH_VERSION" ] || ' : '';
  return [
    String.raw`trap : INT QUIT PIPE; printf 'R%s\0\0' $$ >&3; read -r __ <&3 || exit; $__`,
    `exec 5>&2; ${onTerminal}exec 2>/dev/null; (${become} 2>&5 5>&-)`,
    String.raw`set -- $?; exec 2>/dev/null; printf 'X%s\0\0' $1 >&3`,
    // Without a host, the job is being stopped, and the sandbox must last for the grace.
    `read -r __ <&3 || { trap '' HUP INT TERM; sleep ${Math.ceil(leaderMs / 1000)}; }; exit $1`,
  ].join('; ');
}

/** Git Bash gets no descriptor 3 from Windows, and would parse a command line by rules of its own. */
function throughFiles(file: string, flavour: Flavour): FileDialect['invoke'] {
  return (request, files) => {
    const body = bodyOf(flavour, request, { input: '', pty: false, stays: false, enters: false });
    const row = `exec 3>>"$1";__=$(<"$2");set --;eval "$__";${flavour.run(request.status)}\n`;
    const paths = [files.add('.sh', row), files.state, files.add('.body', Buffer.from(body, 'latin1'))];
    return { file, args: [...flavour.flags, ...paths.map((path) => path.replaceAll('\\', '/'))] };
  };
}
