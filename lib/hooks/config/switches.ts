// What the settings of a format's files, taken together, do to each of its hooks.
import type { Switches } from '../formats/format';
import type { FilePlace } from './entries';
import type { ConfiguredHook } from './types';

export interface Ruler extends FilePlace {
  readonly switches: Switches;
}

/** Of two settings, the later here wins. */
const PRECEDENCE = ['user', 'project', 'explicit'];

export function inPrecedence<File extends Ruler>(files: readonly File[], format: string): File[] {
  return files
    .filter((file) => file.format === format && !file.plugin)
    .sort((a, b) => PRECEDENCE.indexOf(a.scope) - PRECEDENCE.indexOf(b.scope));
}

/** A file's hooks less those that are switched off, and who did that. Files that the host names obey only each other. */
export function applySwitches<File extends Ruler>(
  own: File & { hooks: ConfiguredHook[] },
  files: readonly File[],
): { hooks: ConfiguredHook[]; culprits: Set<File> } {
  const isNamed = own.scope === 'explicit';
  const rulers = inPrecedence(files, own.format).filter(({ scope }) => !isNamed || scope === 'explicit');
  const last = rulers.findLast(({ switches }) => switches.enabled !== undefined);
  const excludes = ({ switches: { only } }: File): boolean =>
    own.scope !== 'explicit' && (only === 'managed' || (only === 'plugins' && !own.plugin));
  const againstAll = last?.switches.enabled === false ? last : rulers.find(excludes);
  const lists = rulers.map((ruler) => ({ ruler, disabled: new Set(ruler.switches.disabled) }));
  const culprits = new Set<File>();
  const hooks = own.hooks.filter(({ name, command }) => {
    const culprit = againstAll ?? lists.find(({ disabled }) => disabled.has(name || command))?.ruler;
    if (culprit) culprits.add(culprit);
    return !culprit;
  });
  const all = rulers.map(({ switches }) => switches);
  const env = Object.fromEntries(all.flatMap((each) => Object.entries(each.env ?? {})));
  const redactions = all.flatMap(({ redaction }) => redaction ?? []);
  for (const hook of hooks) {
    if (Object.keys(env).length > 0) hook.settingsEnv = env;
    if (redactions.length === 0) continue;
    hook.redaction = {
      enabled: redactions.findLast(({ enabled }) => enabled !== undefined)?.enabled ?? false,
      allowed: redactions.findLast(({ allowed }) => allowed)?.allowed ?? [],
      blocked: redactions.flatMap(({ blocked }) => blocked ?? []),
    };
  }
  return { hooks, culprits };
}
