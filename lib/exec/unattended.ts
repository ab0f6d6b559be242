// @part framing
import { WINDOWS } from '../support/runtime';

/** Programs run an editor with or without a shell. Either way `env` fails to find this one, and prints its name. */
const NO_EDITOR = 'env no-editor-here:write-the-file-yourself-or-set-EDITOR-for-the-command';
/** For a program that prefers a pager from its own settings to PAGER. */
const PAGER = WINDOWS ? '' : `sh -c 'eval "\${PAGER:-cat}"'`;

/**
 * Git prefers its variables to `git -c core.editor=…`, so ours are shell code that looks for the line's own choice
 * first. What the user has configured for all repositories was chosen for a terminal.
 */
const chosen = (key: string, scopes: string): string =>
  `$(git config --show-scope ${key} | sed -nE 's/^(${scopes})[[:space:]]//p')`;
const OWN_SCOPES = 'command|local|worktree';
/** A message that git has prepared stands, as for `rebase --continue`. An empty one fails the commit. */
const GIT_EDITOR = [
  `e=; case $1 in *-todo) e=${chosen('sequence.editor', OWN_SCOPES)}`,
  'case $GIT_EDITOR in *SPAWN_IN_JOB_*) ;; *) e=${e:-$GIT_EDITOR};; esac;; esac',
  `e=\${e:-${chosen('core.editor', OWN_SCOPES)}}`,
  'e=${e:-${VISUAL:-${EDITOR#env no-editor-here:*command}}}',
  'if [ -n "$e" ]; then eval "$e \\"\\$@\\""; exit; fi',
  'exec >&2; printf "No editor here: "',
  'case $1 in *MSG) echo "the message stays as git prepared it. To give another, use -m or -F."; exit 0',
  ';*-todo) echo "set GIT_SEQUENCE_EDITOR to a command that edits the list, or to true to accept it."',
  ';*) echo "set GIT_EDITOR to a command that edits the file.";; esac; exit 1',
].join(';');
/** Git quotes an editor that has failed, so the code is in another variable. It appends the file's name to the `:`. */
const USE_GIT_EDITOR = 'eval "${SPAWN_IN_JOB_GIT_EDITOR?}"; :';

/**
 * What keeps a program from waiting for a person, or from holding its output back. None of it agrees to anything on that
 * person's behalf. A variable that would outrank a line's own PAGER or EDITOR is removed.
 */
const UNATTENDED: Readonly<NodeJS.ProcessEnv> = {
  PAGER: 'cat',
  GIT_PAGER: `p=${chosen('core.pager', 'command')}; eval "\${p:-\${PAGER:-cat}}"`,
  GH_PAGER: PAGER,
  AWS_PAGER: PAGER,
  MANPAGER: undefined,
  SYSTEMD_PAGER: undefined,
  EDITOR: NO_EDITOR,
  VISUAL: undefined,
  SYSTEMD_EDITOR: undefined,
  GIT_EDITOR: USE_GIT_EDITOR,
  GIT_SEQUENCE_EDITOR: USE_GIT_EDITOR,
  SPAWN_IN_JOB_GIT_EDITOR: GIT_EDITOR,
  GIT_TERMINAL_PROMPT: '0',
  GCM_INTERACTIVE: 'never',
  GH_PROMPT_DISABLED: '1',
  DEBIAN_FRONTEND: 'noninteractive',
  APT_LISTCHANGES_FRONTEND: 'none',
  PIP_NO_INPUT: '1',
  COMPOSER_NO_INTERACTION: '1',
  PYTHONUNBUFFERED: '1',
};

/** These name the host's own terminal, where a prompt would take the user's keys from the host. */
const HOSTS_TERMINAL = { GPG_TTY: undefined, SSH_TTY: undefined, TTY: undefined };

export const UNATTENDED_NAMES: readonly string[] = Object.keys(UNATTENDED);

/** The overrides for a job whose `env` option is `given`, in which any value wins. `undefined` removes a variable. */
export function unattended(given: NodeJS.ProcessEnv = {}): NodeJS.ProcessEnv {
  const defaults = Object.entries(UNATTENDED).filter(([name]) => !Object.hasOwn(given, name));
  return { ...Object.fromEntries(defaults), ...HOSTS_TERMINAL };
}
