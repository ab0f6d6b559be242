// @part framing

/** What keeps a program from waiting for a person. None of it agrees to anything on that person's behalf. */
const UNATTENDED: Readonly<Record<string, string>> = {
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  MANPAGER: 'cat',
  SYSTEMD_PAGER: 'cat',
  GH_PAGER: 'cat',
  AWS_PAGER: '',
  EDITOR: 'false',
  VISUAL: 'false',
  SYSTEMD_EDITOR: 'false',
  // A message that git has prepared stands, as for `rebase --continue`. An empty one fails the commit.
  GIT_EDITOR: 'true',
  GIT_SEQUENCE_EDITOR: 'false',
  GIT_TERMINAL_PROMPT: '0',
  GCM_INTERACTIVE: 'never',
  SSH_ASKPASS_REQUIRE: 'never',
  GH_PROMPT_DISABLED: '1',
  DEBIAN_FRONTEND: 'noninteractive',
  APT_LISTCHANGES_FRONTEND: 'none',
  PIP_NO_INPUT: '1',
  COMPOSER_NO_INTERACTION: '1',
};

/**
 * The overrides for a job whose `env` option is `given`. A value that was only copied from the host's environment is
 * its user's choice for a terminal, and not the caller's for this job.
 */
export function unattended(given: NodeJS.ProcessEnv = {}): NodeJS.ProcessEnv {
  const isChosen = (name: string): boolean =>
    Object.hasOwn(given, name) && (given[name] === undefined || given[name] !== process.env[name]);
  return Object.fromEntries(Object.entries(UNATTENDED).filter(([name]) => !isChosen(name)));
}
