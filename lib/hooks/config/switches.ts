// What the settings of a format's files, taken together, do to each of its hooks.
import type { Loaded } from './file';
import type { ConfiguredHook } from './types';

/** Of two settings, the later here wins. */
const PRECEDENCE = ['user', 'project', 'explicit'];

export function inPrecedence(files: readonly Loaded[], format: string): Loaded[] {
  return files
    .filter((file) => file.format === format && file.kind === 'settings')
    .sort((a, b) => PRECEDENCE.indexOf(a.scope) - PRECEDENCE.indexOf(b.scope));
}

/** A file's hooks less those that are switched off, and who did that. Files that the host names obey only each other. */
export function applySwitches(
  own: Loaded,
  files: readonly Loaded[],
): { hooks: ConfiguredHook[]; culprits: Set<Loaded> } {
  const isNamed = own.scope === 'explicit';
  const settings = inPrecedence(files, own.format);
  const inReach = settings.filter(({ scope }) => !isNamed || scope === 'explicit');
  const rulers = inReach.filter(({ skipped }) => !skipped);
  const last = rulers.findLast(({ switches }) => switches.enabled !== undefined);
  const excludes = ({ switches: { only } }: Loaded): boolean =>
    own.scope !== 'explicit' && (only === 'managed' || (only === 'plugins' && !own.plugin));
  const againstAll = last?.switches.enabled === false ? last : rulers.find(excludes);
  const lists = rulers.map((ruler) => ({ ruler, disabled: new Set(ruler.switches.disabled) }));
  const culprits = new Set<Loaded>();
  const hooks = own.hooks.filter(({ stateKey, name, command }) => {
    const culprit =
      againstAll ?? lists.find(({ disabled }) => disabled.has(stateKey ?? (name || command)))?.ruler;
    if (culprit) culprits.add(culprit);
    return !culprit;
  });
  // A variable can turn a guard off, so those of a file that is skipped reach only its own hooks.
  const all = inReach.filter((file) => file === own || !file.skipped).map(({ switches }) => switches);
  const permissions = settings.flatMap((file) => file.permissions);
  const env = Object.fromEntries(all.flatMap((each) => Object.entries(each.env ?? {})));
  const redactions = all.flatMap(({ redaction }) => redaction ?? []);
  for (const hook of hooks) {
    if (Object.keys(env).length > 0) hook.settingsEnv = env;
    if (permissions.length > 0) hook.permissions = permissions;
    if (redactions.length === 0) continue;
    hook.redaction = {
      enabled: redactions.findLast(({ enabled }) => enabled !== undefined)?.enabled ?? false,
      allowed: redactions.findLast(({ allowed }) => allowed)?.allowed ?? [],
      blocked: redactions.flatMap(({ blocked }) => blocked ?? []),
    };
  }
  return { hooks, culprits };
}
