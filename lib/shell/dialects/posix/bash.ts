import { WINDOWS } from '../../../support/runtime';
import type { Bytes } from '../../bytes';
import { D, fieldOf, JOB_CONTROL, named, quietly, staying, type Flavour } from './flavour';
import { quote } from './words';

/** What bash keeps for itself. */
const OWN =
  /^(BASH(OPTS|PID|_(ALIASES|ARG[CV]0?|CMDS|COMMAND|EXECUTION_STRING|LINENO|MONOSECONDS|REMATCH|SOURCE|SUBSHELL|TRAPSIG|VERSINFO|VERSION|XTRACEFD))?|COMP_WORDBREAKS|COPROC(_PID)?|DIRSTACK|EPOCH(REALTIME|SECONDS)|E?UID|FUNCNAME|GROUPS|HISTCMD|LINENO|PIPESTATUS|PPID|S?RANDOM|SECONDS|SHELLOPTS)$/;
/** `set -o posix` sets it. In that mode a function's name with a hyphen would end the shell. */
const POSIX_MODE = 'declare -- POSIXLY_CORRECT="y"';
/** The others can wedge the next line, or belong to a terminal. */
const CARRIED_SET = /^(allexport|braceexpand|noclobber|noglob|physical|pipefail)$/;
const UNCARRIED_SHOPT =
  /^(checkwinsize|compat\d+|expand_aliases|extdebug|huponexit|login_shell|restricted_shell)$/;
/** As `declare -f` begins a function. Definitions within one are indented. */
const FUNCTION = /^(?:function )?(\S+) \(\) \n\{ \n/gm;

/** Git Bash shows Windows' paths in a form of its own. Before 4.0, `declare -p` needs names to give attributes. */
const RECORD = String.raw`__job_record() { builtin printf 'S\0c'; builtin pwd${WINDOWS ? ' -W' : ''}
builtin printf '\0d%s' "${D}{DIRSTACK[@]}"; builtin printf '\0o%s\0s%s' "$SHELLOPTS" "${D}{BASHOPTS-}"
if [[ ${D}{BASHOPTS-} ]]; then builtin printf '\0v'; builtin declare -p
else builtin shopt -s; builtin printf '\0V'; builtin export -p; builtin eval "$(builtin compgen -P 'builtin declare -p ' -v)"; fi
[[ ${D}{FUNCNAME[4]-main} = main ]] || builtin printf '\0inested'
builtin printf '\0u'; builtin umask; builtin printf '\0a'; builtin alias -p
if [[ $1 = start ]]; then builtin printf '\0n'; builtin compgen -A function; else builtin printf '\0f'; builtin declare -f; fi
builtin printf '\0\0'; }`;

/**
 * While the line runs, descriptor 3 is the line's own. `3>&187` around it makes bash keep ours as 188, which programs do
 * not inherit. An `exit` outside functions undoes that redirection before the trap runs. Bash 3.2 would keep ours
 * as 10, which lines use, so there it is moved by hand.
 */
const DESCRIPTOR = String.raw`exec 187>&3; ((BASH_VERSINFO > 3)) || exec 3>&-
__job_begin() { { builtin true >&188; } 2>/dev/null || exec 188>&3; exec 3>&- 187>&-; builtin return $1; }
__job_tell() { builtin trap '' PIPE; if builtin true >&188; then "$@" >&188
elif ${WINDOWS ? 'builtin true' : '[[ -S /dev/fd/3 || ! -e /dev/fd/3 ]]'}; then "$@" >&3; fi; builtin trap - PIPE; }`;

/** Reading a script, bash remembers the jobs that have ended and were not waited for. */
const SAVE = String.raw`__job_last() { builtin set +u; __job_record end; [[ $! ]] || builtin return; builtin printf J; LC_ALL=C builtin jobs -l; builtin printf '\0\0'; }
__job_save() { builtin set -- $?; [[ ${D}{__job_line+x} ]] && builtin unset __job_line && __job_tell __job_last; builtin return $1; }`;

/** From 5.1, `wait` tells which job has ended. A death by SIGTERM would make the leader print a notice. */
const STAY = String.raw`__job_stay() { [[ $! && $(builtin jobs -p) ]] || builtin return; builtin trap 'builtin exit 143' TERM
builtin printf 'Y%s\0\0' $1; builtin unset IFS
if ((BASH_VERSINFO * 100 + BASH_VERSINFO[1] < 501)); then ${staying('builtin', '$(builtin jobs -p)')}
else while builtin wait -n -p __; builtin set -- $?; [[ ${D}{__-} ]]; do builtin printf 'W%s %s\0\0' $__ $1; done; fi; }`;

/** A leader with job control takes its child's death by SIGINT for its own interrupt, and would exit. */
const INTERRUPT = `[[ $- != *m* ]] || trap 'exit 130' INT`;

/** The RETURN trap follows each `source`, but in 3.2 does not name it. If both traps miss .bashrc, it is read twice. */
const PROFILE = String.raw`trap 'case $BASH_COMMAND in *[/\ ].bashrc*) __job_read=1;; esac' RETURN
((BASH_VERSINFO > 3)) || { set -T; trap '[[ $BASH_SOURCE != */.bashrc ]] || __job_read=1' DEBUG; }
[ -r /etc/profile ] && . /etc/profile
for __job_file in ~/.bash_profile ~/.bash_login ~/.profile; do [ -r "$__job_file" ] && { . "$__job_file"; [ $? = 2 ] && __job_bad=1; break; }; done
trap - RETURN DEBUG
[ -z "${D}{__job_read-}" ] && [ -r ~/.bashrc ] && { . ~/.bashrc; [ $? = 2 ] && __job_bad=1; }`;

export const bash: Flavour = {
  name: 'bash',
  // Without it, bash reads .bashrc if its stdin is a socket, or under ssh.
  flags: ['--norc'],
  ptyFlags: ['--norc'],
  // With -l, bash 3.2 would close descriptor 3.
  loginFlags: ['--norc', '-i'],
  profile: PROFILE,
  // -N reads in blocks, but counts characters, and is new in 4.1.
  read: (length, isAscii) =>
    `${isAscii ? '' : 'LC_ALL=C '}read -rN${length} __ <&3 2>&-||__=$(command -p head -c${length} <&3)`,
  prelude: (stays) =>
    [
      RECORD,
      DESCRIPTOR,
      SAVE,
      ...(stays ? [STAY, INTERRUPT] : []),
      // `&&` spares a status other than 0 from `set -e`, and the redirection hides all this from `set -x`.
      `trap '{ __job_save ${stays ? '&& :; __job_tell __job_stay $? ' : ''}&& :; } 2>/dev/null' EXIT`,
    ].join('\n'),
  recordStart: '__job_record start >&187',
  onPty: JOB_CONTROL,
  builtin: 'builtin',
  attempt: 'builtin eval',
  enter: (folder) => `builtin cd -- ${folder}`,
  previous: '',
  apply({ variables, plainFunctions, functions, settings }) {
    // A function may use its patterns, whether or not the option is still on.
    const definitions = [
      'builtin shopt -s extglob',
      ...plainFunctions,
      quietly(functions),
      'builtin shopt -u extglob',
    ];
    const defines = plainFunctions.length + functions.length > 0;
    return [
      quietly(variables),
      ...(defines ? definitions : []),
      quietly(settings),
      'builtin shopt -s expand_aliases',
    ].join('\n');
  },
  withoutOption: (kind, name) => `builtin ${kind === 'o' ? 'set +o' : 'shopt -u'} ${name}`,
  run: (status) => `{ __job_begin ${status}&&:;eval -- "$__job_line";{ __job_save&&:;} 2>/dev/null;} 3>&187`,
  collect(fields, entries) {
    // An old bash prints the byte with which it escapes these two internally.
    // oxlint-disable-next-line no-control-regex
    const variables = fieldOf(fields, 'v') || fieldOf(fields, 'V').replace(/\x01([\x01\x7f])/g, '$1');
    for (const [name, statement] of named(variables, /^declare -\S+ (\w+)(?:=|$)/))
      if (!OWN.test(name) && statement !== POSIX_MODE) entries.set(`v${name}`, statement);
    for (const name of fieldOf(fields, 'o').split(':'))
      if (CARRIED_SET.test(name)) entries.set(`o${name}`, `builtin set -o ${name}`);
    for (const name of fieldOf(fields, 's').match(/(?<=^|:)\w+/gm) ?? [])
      if (!UNCARRIED_SHOPT.test(name)) entries.set(`s${name}`, `builtin shopt -s ${name}`);
    const stack = fields.filter((field) => field[0] === 'd').slice(1);
    const pushes = stack.map((field) => `builtin pushd -n -- ${quote(field.slice(1))}`);
    if (pushes.length > 0) entries.set('d', pushes.reverse().join('\n'));
    for (const name of fieldOf(fields, 'n').match(/\S+/g) ?? []) entries.set(`f${name}`, '');
    addFunctions(fieldOf(fields, 'f'), entries);
  },
};

function addFunctions(text: Bytes, entries: Map<string, Bytes>): void {
  const starts = [...text.matchAll(FUNCTION)];
  for (const [at, { 1: name, index }] of starts.entries())
    entries.set(`f${name}`, text.slice(index, starts[at + 1]?.index));
}
