/**
 * `source` with `overrides` applied and then `scrub` removed, so that no override brings a scrubbed variable back.
 * A removed variable stays as `undefined`, which also keeps the spawn from supplying it.
 */
export function childEnvironment(
  source: NodeJS.ProcessEnv,
  overrides: NodeJS.ProcessEnv,
  scrub: readonly string[],
): NodeJS.ProcessEnv {
  const removals = scrub.map((name) => [name, undefined] as const);
  const variables = new Map<string, readonly [string, string | undefined]>();
  for (const entry of [...Object.entries(source), ...Object.entries(overrides), ...removals]) {
    // On Windows, Path and PATH are one variable.
    variables.set(process.platform === 'win32' ? entry[0].toUpperCase() : entry[0], entry);
  }
  return Object.fromEntries(variables.values());
}
