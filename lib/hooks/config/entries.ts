// From the `hooks` of one settings file to configured hooks. Whatever is wrong costs only its own entry.
import { relative, sep } from 'node:path';
import { errorMessage } from '../../support/errors';
import { FORMATS, knowsEvent, matcherOf, ruleOf } from '../formats';
import type { FileKind, Format, Place } from '../formats/format';
import { asFields } from '../formats/shared';
import type { Json } from './json';
import type { ConfiguredHook, HookExecutor, HookFormat } from './types';

/** Compiling a pattern cannot be interrupted. */
const LONGEST_MATCHER = 4096;

export interface FilePlace extends Pick<Place, 'scope' | 'file' | 'projectDir' | 'plugin'> {
  readonly format: HookFormat;
  readonly kind: FileKind;
}
export type Executors = ReadonlyMap<unknown, HookExecutor>;

export function hooksIn(settings: Json, where: FilePlace, executors: Executors): ConfiguredHook[] {
  const format = FORMATS[where.format];
  for (const member of settings.members() ?? []) {
    if (knowsEvent(format, member.key)) member.report('is ignored: events belong inside "hooks"');
  }
  const given = settings.get('hooks');
  const lists =
    (given && (['manifest', 'marketplace'].includes(where.kind) ? inManifest(given) : given.members())) ?? [];
  return lists
    .filter(({ key, value }) => value !== null && !format.notEvents?.includes(key))
    .flatMap((list) => {
      const event = list.key;
      if (!knowsEvent(format, event)) list.report(`is not known as an event of ${format.title}`);
      const place = { ...where, event, rule: ruleOf(format, event) };
      const hooks = (list.items() ?? []).flatMap((item) => hooksOfGroup(item, format, place, executors));
      return hooks.map((hook, binding) => Object.assign(hook, { binding }));
    });
}

/** A manifest has one entry or a list. Each is a file's name, the events, or what a file would hold. */
function inManifest(given: Json): Json[] {
  const entries = (Array.isArray(given.value) ? given.items() : [given]) ?? [];
  return entries.flatMap((entry) =>
    typeof entry.value === 'string' ? [] : ((entry.get('hooks') ?? entry).members() ?? []),
  );
}

/** In a format without groups, a hook is its own. */
function hooksOfGroup(
  group: Json,
  format: Format,
  place: Place & FilePlace,
  executors: Executors,
): ConfiguredHook[] {
  if (!group.members()) return [];
  const given = group.get('matcher');
  const matcher = given && usableMatcher(given, format, place.event);
  if (given && matcher === undefined) return [];
  const known = ['type', 'command', 'timeout', 'matcher', 'hooks', ...format.keys];
  const sequential = format.keys.includes('sequential') ? group.get('sequential')?.flag() : undefined;
  if (format.grouped) group.checkSpelling(known);
  const list = format.grouped ? (group.get('hooks') ?? group.report('has no "hooks" list')) : undefined;
  const entries = format.grouped ? (list?.items() ?? []) : [group];

  return entries.flatMap((entry) => {
    if (!entry.members()) return [];
    entry.checkSpelling(known);
    if (format.grouped) entry.get('matcher')?.report('is ignored: it belongs beside the "hooks" list');
    const type = entry.get('type')?.value;
    const execute = executors.get(type);
    const command = execute ? String(type) : commandOf(entry, format);
    if (command === undefined) return [];
    const own = format.hook(entry, place);
    if (!own) return [];
    // With its arguments left out, a program would run as a shell's command line.
    if (format.keys.includes('args') && entry.get('args') && !own.args) return [];
    const { event, file: source, projectDir } = place;
    const variables = Object.fromEntries(format.projectVariables.map((name) => [name, projectDir]));
    const hook: ConfiguredHook = {
      event,
      matcher,
      command,
      ...own,
      env: { ...variables, ...own.env },
      // Only an action can be refused for a failure. A turn that a broken hook kept going would never end.
      failClosed: ['again', 'message'].includes(place.rule.block) ? undefined : own.failClosed,
      sequential,
      stateKey: place.format === 'codex' ? stateKeyOf(place, group, entry) : undefined,
      execute,
      definition: execute && asFields(entry.value),
      format: place.format,
      source,
      line: entry.line,
    };
    const present = Object.entries(hook).filter(([, value]) => value !== undefined);
    return [Object.fromEntries(present) as unknown as ConfiguredHook];
  });
}

function stateKeyOf({ file, plugin, event }: Place, group: Json, entry: Json): string {
  const source = plugin ? `${plugin.id}:${relative(plugin.root, file).replaceAll(sep, '/')}` : file;
  return [source, event.replace(/\B[A-Z]/g, '_$&').toLowerCase(), group.key, entry.key].join(':');
}

function commandOf(entry: Json, format: Format): string | undefined {
  const type = entry.get('type');
  if (!entry.get('command') && (entry.get('bash') || entry.get('powershell'))) {
    return entry.report("is not run: it is in GitHub Copilot's format, which is not served");
  }
  if (!type && format.grouped) return entry.report('is not run: it needs "type": "command"');
  if (type && type.value !== 'command') {
    const name = JSON.stringify(type.text()?.slice(0, 60));
    return name === undefined
      ? undefined
      : type.report(`is ${name}, and only command hooks are run: the host has no executor for it`);
  }
  const given = entry.get('command') ?? entry.report('has no "command"');
  const command = given?.text();
  if (command?.trim() === '') return given?.report('is empty');
  return command?.includes('\0') ? given?.report('holds a NUL character') : command;
}

function usableMatcher(given: Json, format: Format, event: string): string | undefined {
  const text = given.text();
  if (text === undefined) return undefined;
  try {
    if (text.length > LONGEST_MATCHER) throw new Error(`it is longer than ${LONGEST_MATCHER} characters`);
    const { names = [], pattern, flags } = matcherOf(format, event, text) ?? {};
    RegExp(pattern ?? '');
    if (ruleOf(format, event).subject !== 'tool_name' || flags) return text;
    for (const word of new Set(text.split(/[\s$(),^|]+/))) {
      const meant = format.tools.find((tool) => tool.toLowerCase() === word.toLowerCase());
      const works = format.tools.includes(word) || (meant !== undefined && names.includes(meant));
      if (meant && !works) given.report(`has "${word}", but the tool is spelt "${meant}"`);
    }
    return text;
  } catch (error) {
    return given.report(`is unusable, so its hooks were not loaded: ${errorMessage(error).slice(-200)}`);
  }
}
