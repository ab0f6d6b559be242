// @part intercept
export const UNKNOWN_NODE = `child_process is not built as expected in Node ${process.version}`;

const warned = new Set<string>();

/** Children that are no jobs still run, so nothing else would tell. Each cause is told once. */
export function warnUncontained(because: string): void {
  if (warned.has(because)) return;
  warned.add(because);
  process.emitWarning(`spawn-in-job does not contain child processes: ${because}`, {
    code: 'SPAWN_IN_JOB_UNCONTAINED',
  });
}
