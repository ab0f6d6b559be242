import { D, fieldOf, quietly, type Flavour } from './flavour';

/** What zsh keeps for itself, beside its read-only and hidden parameters. */
const OWN =
  '_|<->|ERRNO|(E|)(U|G)ID|USERNAME|RANDOM|SECONDS|TRY_BLOCK_*|histchars|zshexit_functions|ZSH_(ARGZERO|EXECUTION_STRING)|__job_*';
/** As `setopt` lists those that can wedge the next line, or belong to a terminal or to the start-up. */
const UNCARRIED =
  /^(no)?(aliases|checkjobs|bgnice|err(exit|return)|exec|globalrcs|hashdirs|hup|interactive|local\w+|login|monitor|printexitvalue|privileged|rcs|restricted|shinstdin|singlecommand|sourcetrace|unset|verbose|xtrace|zle)$/;

/** Those of the line editor, and the one that a record itself loads. */
const UNCARRIED_MODULE = /^zsh\/(comp|zle|parameter$|newuser)/;

/** Runs in a subshell, which may change its options. Values are in plain quotes, which keep any byte in any locale. */
const RECORD = String.raw`__job_record() { builtin print -rn S$'\0'o; builtin setopt; builtin emulate -R zsh; builtin setopt no_aliases
builtin print -rn $'\0'c; builtin pwd; builtin print -rn $'\0'u; builtin umask; builtin print -rn $'\0'a
for __job_type __job_table in '' aliases '-g ' galiases '-s ' saliases; do for __job_name __job_text in "${D}{(@Pkv)__job_table}"; do
[[ $__job_name ]] && builtin print -r "alias $__job_type-- ${D}{(qq)__job_name}=${D}{(qq)__job_text}"; done; done
[[ -z ${D}{funcstack:#(__job_*|\(eval\))} ]] || builtin print -rn $'\0'inested
builtin print -rn $'\0'm; builtin zmodload; builtin print -rn $'\0'h; builtin hash -dL
builtin zmodload -e zsh/zutil && { builtin print -rn $'\0'z; builtin zstyle -L; }
(( $#dirstack )) && builtin print -rn $'\0'"ddirstack=(${D}{(j: :)${D}{(@qq)dirstack}})"
for __job_name __job_type in "${D}{(@kv)parameters}"; do
[[ $__job_type = *unique* ]] && builtin print -rn $'\0'"U$__job_name"
[[ $__job_name = (${OWN}) || $__job_type = (undefined|*local*|*(readonly|hide|array|association)*special*) ]] && continue
builtin print -rn $'\0'"v$__job_name "
case $__job_type in
(scalar*export*|integer*export*special*) builtin print -rn "export $__job_name=${D}{(qq)${D}{(P)__job_name}}";;
(scalar|*special*) builtin print -rn "$__job_name=${D}{(qq)${D}{(P)__job_name}}";;
(array|association) builtin print -rn "typeset -g${D}{${D}{__job_type/array/a}/association/A} $__job_name=("
for __job_text in "${D}{(@Pkv)__job_name}"; do builtin print -rn " ${D}{(qq)__job_text}"; done; builtin print -rn ')';;
(*) builtin typeset -g +H -- $__job_name; builtin typeset -p -- $__job_name;; esac
done
for __job_name in ${D}{(k)functions}; do builtin print -rn $'\0'"f$__job_name "; [[ $1 = start && $__job_name != (kill|wait|fg|disown) ]] || builtin functions -- $__job_name; done
builtin print -rn $'\0\0'; }`;

/**
 * Descriptor 3 is the line's own, so ours moves. Programs inherit it: one that zsh saves for a redirection has gone again
 * after Ctrl-C, and its number may be the terminal's. The hook runs whatever the traps are, but not at `set -e`.
 *
 * Of the jobs that have ended, zsh can tell only of the last. If `wait` complains, the row matches nothing.
 */
const SAVE = String.raw`exec {__job_fd}>&3 3>&-
__job_tell() { builtin setopt localtraps; builtin trap '' PIPE; builtin print -rnu $__job_fd -- "$1"; }
__job_save() { builtin set -- $?; (( ZSH_SUBSHELL == 0 && $+__job_line )) && builtin unset __job_line && { __job_tell "$(__job_record end)"; __job_last; }; builtin return $1; }
__job_last() { (( $! )) && ! builtin kill -0 $! || builtin return; __job_tell "J[0]+ $! Exit "; builtin wait $! 2>&$__job_fd; __job_tell "$(($? > 128 ? -1 : $?)) "$'\0\0'; }
[[ -o interactive ]] || trap 'exit 130' INT
__job_status() { builtin return $1; }`;

/** Zsh gives the first two job numbers to the `eval`s around the line, and `kill %1` would end the shell. */
const JOB_NUMBERS = ['kill', 'wait', 'fg', 'disown']
  .map(
    (name) =>
      String.raw`${name}() { : __job_renumber; builtin ${name} "${D}{(@)${D}{(@)argv/#%\%2/%4}/#%\%1/%3}"; }`,
  )
  .join('\n');

const STAY = String.raw`__job_stay() { builtin emulate -L zsh; builtin set -- $1 ${D}{${D}{${D}{(v)jobstates}##*:}%%=*}; (( ZSH_SUBSHELL == 0 && $# > 1 && !__job_stays++ )) || builtin return $1
__job_tell "Y$1"$'\0\0'; for __ in ${D}{@:2}; do builtin wait $__; __job_tell "W$__ $?"$'\0\0'; done; builtin return $1; }`;

const PROFILE = String.raw`for __job_file in zshenv zprofile zshrc zlogin; do
[[ $__job_file = zshenv ]] || for __job_folder in /etc/zsh /etc; do [[ -r $__job_folder/$__job_file ]] && { . $__job_folder/$__job_file; break; }; done
[[ -r ${D}{ZDOTDIR:-$HOME}/.$__job_file ]] && { . "${D}{ZDOTDIR:-$HOME}/.$__job_file"; (( $? == 126 )) && __job_bad=1; }; done
unfunction zshexit; zshexit_functions=()`;

/** Only an interactive zsh gives a job the terminal. This makes it act as `zsh -c` does otherwise, at SIGTERM too. */
const ON_PTY = String.raw`setopt nohup nocheckjobs nobgnice nonotify rmstarsilent cdsilent 2>/dev/null; trap : TERM; trap - TERM
[[ ${D}{(t)PS1} = *export* ]] || PS1=
[[ ! -r ${D}{ZDOTDIR:-$HOME}/.zshenv ]] || . "${D}{ZDOTDIR:-$HOME}/.zshenv"`;

export const zsh: Flavour = {
  name: 'zsh',
  flags: [],
  ptyFlags: ['-f', '-i', '+Z'],
  loginFlags: ['-f', '-l', '-i'],
  profile: PROFILE,
  read: (length) => `(){ setopt localoptions nomultibyte;read -rk${length} -u3 __;}`,
  prelude: (stays) =>
    [
      RECORD,
      SAVE,
      JOB_NUMBERS,
      ...(stays ? [STAY] : []),
      `__job_exit() { { __job_save ${stays ? '&& :; __job_stay $? ' : ''}&& :; } 2>/dev/null; }`,
      `zshexit_functions=(__job_exit); trap '[[ ! -o errexit ]] || __job_exit' ZERR`,
    ].join('\n'),
  recordStart: '(__job_record start) >&$__job_fd',
  onPty: ON_PTY,
  builtin: 'builtin',
  attempt: 'builtin eval',
  enter: (folder) => `builtin cd -q -- ${folder}`,
  previous: '__=$PWD; builtin cd -q -- $OLDPWD && builtin cd -q -- $__',
  // An alias from .zshenv would rename a function.
  apply: ({ variables, functions, settings }) =>
    quietly(['builtin setopt no_aliases', ...variables, ...functions, ...settings, 'builtin setopt aliases']),
  withoutOption: (_kind, name) => `builtin unsetopt ${name}`,
  run: (status) => `__job_status ${status}&&:;eval -- "$__job_line";{ __job_exit&&:;} 2>/dev/null`,
  collect(fields, entries) {
    for (const name of fieldOf(fields, 'o').match(/\w+/g) ?? [])
      if (!UNCARRIED.test(name)) entries.set(`o${name}`, `builtin setopt ${name}`);
    for (const name of fieldOf(fields, 'm').match(/^zsh\/[\w/]+/gm) ?? [])
      if (!UNCARRIED_MODULE.test(name)) entries.set(`m${name}`, `builtin zmodload ${name}`);
    for (const field of fields) {
      if (/^[dhz]./.test(field)) entries.set(field[0]!, field.slice(1));
      if (field[0] === 'U') entries.set(field, `builtin typeset -gU ${field.slice(1)}`);
      const key = /^(v\w+|f(?!TRAP|zshexit )\S+) /.exec(field)?.[1];
      if (key && !field.includes('__job_renumber')) entries.set(key, field.slice(key.length + 1));
    }
  },
};
