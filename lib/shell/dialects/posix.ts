// Bash, zsh and sh. A line runs under `eval`, so the shell parses it alone. The state is written with builtins, which
// cost no process, and to a path, which no redirection of the line's can take away.
import { WINDOWS } from '../../support/runtime';
import type { Dialect, Snapshot } from './dialect';
import { parseExports } from './exports';

export type PosixShell = 'bash' | 'zsh' | 'sh';

/** Linux takes 128 KiB in one argument. */
const LONGEST_ARGUMENT = 100_000;
/** A line without these words can neither replace the EXIT trap nor get past it. */
const MAY_EVADE_TRAP = /\b(?:trap|exec|source|eval)\b|(?:^|[\s;&|({])\.\s/;

/** Defines `__job_save`, which keeps `$?`. Subshells, which inherit it, must not speak for the shell. */
function saver(isMain: string, record: string): string {
  return `__job_save() { set -- "$?"; if ${isMain}; then { ${record}; } >>"$__job_state" || :; fi; return "$1"; }`;
}

/** Git Bash shows Windows' paths in a form of its own. */
const BASH_RECORD = WINDOWS
  ? String.raw`builtin pwd -W; builtin printf '\0'; (PATH=$(/usr/bin/cygpath -wp "$PATH"); builtin export -p); builtin printf '\0\0'`
  : String.raw`builtin pwd; builtin printf '\0'; builtin export -p; builtin printf '\0\0'`;
const ZSH_RECORD =
  'emulate -L zsh; local __job_name; builtin pwd; builtin printf "\\0"; for __job_name in ${(k)parameters[(R)scalar*export*]}; ' +
  'do builtin print -r -- "export $__job_name=${(qq)${(P)__job_name}}"; done; builtin printf "\\0\\0"';
const SH_RECORD = String.raw`command pwd; command printf '\0'; export -p; command printf '\0\0'`;

/** `&&` spares a status other than 0 from `set -e`, and the redirection hides this from `set -x`. */
const SAVE = '{ __job_save && :; } 2>/dev/null';

const PRELUDES: Record<PosixShell, string> = {
  bash: saver('((BASH_SUBSHELL == 0))', BASH_RECORD),
  // The hook runs whatever the traps are, but not when `set -e` ends the shell.
  zsh: `${saver('((ZSH_SUBSHELL == 0))', ZSH_RECORD)}; zshexit_functions=(__job_save); trap '[[ ! -o errexit ]] || ${SAVE}' ZERR`,
  sh: saver(':', SH_RECORD),
};

/**
 * Runs before each command. After a `trap` it puts the saving back in front of the EXIT trap, and it saves before
 * `exec`, which runs no trap. `set -T` takes it into functions, but would do the same for a RETURN trap. Its last
 * argument restores `$_`.
 */
const BASH_GUARD = [
  `__job_rearm() { case \${3-} in *__job_save*) ;; *) builtin trap -- '${SAVE}'$'\\n'"\${3-}" EXIT;; esac; }`,
  '__job_step() { ((BASH_SUBSHELL == 0)) || return 0',
  'if [[ ${__job_trapped-} ]]; then __job_trapped=; builtin eval "__job_rearm $(builtin trap -p EXIT)"; fi',
  'case " $BASH_COMMAND" in *" trap "*RETURN*) set +T;; esac',
  'case " $BASH_COMMAND" in " exit"*|*" trap "*DEBUG*|*" exec "[!0-9\\<\\>\\&\\{]*) __job_save || :;; esac',
  // Before 4.2, as on macOS, a command substitution does not see the traps, and the line's own would be lost.
  'case " $BASH_COMMAND" in *" trap "*) ((BASH_VERSINFO * 100 + BASH_VERSINFO[1] < 402)) || __job_trapped=1;; esac; }',
  'set -T',
  `trap '{ __job_step "$_"; } 2>/dev/null' DEBUG`,
].join('; ');

const FLAGS: Record<PosixShell, string[]> = { bash: ['--norc'], zsh: ['-f'], sh: [] };

export function posixDialect(file: string, kind: PosixShell): Dialect {
  return {
    terminator: '\0\0',
    parse,
    invoke(line, files, onPty) {
      // Git Bash would parse its Windows command line by rules of its own.
      const inFile = WINDOWS || Buffer.byteLength(line) > LONGEST_ARGUMENT;
      // On one line, so that the shell's messages count the line's own lines.
      const script = [
        '__job_state=$1',
        inFile ? `__job_line=$(command -p cat "$2"; echo .); __job_line=\${__job_line%.}` : '__job_line=$2',
        'set --',
        PRELUDES[kind],
        ...(files.recordsStart ? [SAVE] : []),
        `trap '${SAVE}' EXIT`,
        ...(kind === 'bash' && MAY_EVADE_TRAP.test(line) ? [BASH_GUARD] : []),
        `eval ${kind === 'sh' ? '' : '-- '}"$__job_line"`,
        ...(MAY_EVADE_TRAP.test(line) ? [SAVE] : []),
      ].join('; ');
      const given = [files.state, inFile ? files.add('.line', line) : line];
      if (WINDOWS) {
        const paths = [files.add('.sh', script), ...given].map((path) => path.replaceAll('\\', '/'));
        return { file, args: [...FLAGS[kind], ...paths] };
      }
      const args = [...FLAGS[kind], '-c', script, kind, ...given];
      if (!onPty) return { file, args };
      // When a terminal's session leader exits, its foreground group gets SIGHUP. Under a leader with job control,
      // the line and its background work have a group of their own.
      const leader = kind === 'zsh' ? '/bin/sh' : file;
      return { file: leader, args: ['-c', 'set -m; "$@"; exit', kind, file, ...args] };
    },
  };
}

function parse(record: string): Snapshot {
  const [cwd = '', exported = ''] = record.split('\0');
  return { cwd: cwd.slice(0, -1), env: parseExports(exported) };
}
