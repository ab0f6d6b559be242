const ENDING_SIGNALS: readonly (NodeJS.Signals | undefined)[] = [
  'SIGHUP',
  'SIGINT',
  'SIGQUIT',
  'SIGABRT',
  'SIGKILL',
  'SIGTERM',
  'SIGBREAK',
];

/** Windows has no signals: those that ask for an end are carried out by termination, and the others are not sent. */
export function isEndingSignal(name: NodeJS.Signals | undefined): name is NodeJS.Signals {
  return ENDING_SIGNALS.includes(name);
}
