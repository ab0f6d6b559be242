// Any POSIX shell, such as dash. It has no way to print a function.
import { D, fieldOf, JOB_CONTROL, named, quietly, staying, type Flavour } from './flavour';

/** With those of bash, which may be the system's sh. */
const OWN =
  /^(BASH\w*|DIRSTACK|EPOCH\w+|E?UID|FUNCNAME|GROUPS|LINENO|PIPESTATUS|PPID|S?RANDOM|SECONDS|SHELLOPTS)$/;
const CARRIED_FLAGS = /[aCf]/g;

const PRELUDE = String.raw`__job_record() { command printf 'S\0o%s\0c' "$-"; command pwd; command printf '\0v'; set; command printf '\0x'; export -p; command printf '\0r'; readonly -p
command printf '\0u'; command umask; command printf '\0a'; command alias; command printf '\0\0'; }
__job_last() { trap '' PIPE; __job_record end; trap - PIPE; }
__job_save() { set -- $?; case ${D}{__job_line+x} in x) unset __job_line; __job_last >&3;; esac; return $1; }
__job_status() { return $1; }`;

/** A command substitution does not see the jobs, so only the last one is known. A death by SIGTERM would bring a notice. */
const STAY = String.raw`__job_stay() { command kill -0 ${D}{!-none} || return; trap 'exit 143' TERM; command printf 'Y%s\0\0' $1; ${staying('command', '$!')}; }`;

export const sh: Flavour = {
  name: 'sh',
  flags: [],
  ptyFlags: [],
  loginFlags: ['-i'],
  profile: `for __job_file in /etc/profile ~/.profile; do [ -r "$__job_file" ] && . "$__job_file"; done
[ -r "${D}{ENV-}" ] && . "$ENV"`,
  read: (length) => `__=$(command -p head -c${length} <&3)`,
  prelude: (stays) =>
    [
      PRELUDE,
      ...(stays ? [STAY] : []),
      `trap '{ __job_save ${stays ? '&& :; __job_stay $? >&3 ' : ''}&& :; } 2>/dev/null' EXIT`,
    ].join('\n'),
  recordStart: '__job_record start >&3',
  onPty: JOB_CONTROL,
  builtin: 'command',
  attempt: 'command eval',
  enter: (folder) => `command cd -- ${folder}`,
  previous: '',
  apply: ({ variables, settings }) => quietly([...variables, ...settings]),
  withoutOption: (_kind, name) => `set +${name}`,
  run: (status) => `__job_status ${status}&&:;eval "$__job_line" 3>&-;{ __job_save&&:;} 2>/dev/null`,
  collect(fields, entries) {
    for (const flag of fieldOf(fields, 'o').match(CARRIED_FLAGS) ?? [])
      entries.set(`o${flag}`, `set -${flag}`);
    const all = named(fieldOf(fields, 'v'), /^(\w+)=/);
    for (const [name, statement] of [...all, ...named(fieldOf(fields, 'x'), /^export (\w+)(?:=|$)/)])
      if (!OWN.test(name)) entries.set(`v${name}`, statement);
    for (const [name] of named(fieldOf(fields, 'r'), /^readonly (\w+)/))
      if (!OWN.test(name)) entries.set(`r${name}`, `readonly ${name}`);
  },
};
