import { errorMessage, invalid } from '../../support/errors';
import { escapeLine } from '../../output/escapes';
import { record } from '../../support/validate';
import type { ConfiguredHook, Dispatch, HookFormat, HookSet, Verdict } from '../config/types';
import { FORMATS, ruleOf } from '../formats';
import { DEFAULT_TIMEOUT_MS, type Dispatched } from '../options/request';
import type { Settings } from '../options/settings';
import type { Hook, HookCall, HookResult } from '../types';
import { Call } from './call';
import { commandLine } from './command-line';
import { EnvFiles } from './env-files';
import { opinionOf, type Opinion } from './opinion';
import { Tester } from '../matching/patterns';
import { select, type Selected } from '../matching/select';
import { hiddenVariables } from '../environment/redaction';
import { announcesAsync, startCommand, startExecutor } from './start';
import { verdictOf } from './verdict';

export type Launch = (hook: Hook, call: HookCall, dispatched: Dispatched) => Promise<HookResult>;

const NO_REDACTION = { enabled: false, allowed: [], blocked: [] };

/** Every hook that waits for nothing has started by the time this returns, so a host may exit on its next line. */
export async function dispatch(
  set: HookSet,
  given: Dispatch | readonly Dispatch[],
  settings: Settings,
  launch: Launch,
): Promise<Verdict> {
  const { hooks } = record('set', set);
  if (!Array.isArray(hooks as unknown)) throw invalid('set', 'what loadHooks() resolves with', set);
  const calls = ((Array.isArray(given) ? given : [given]) as Dispatch[]).map(
    (each) => new Call(each, settings.warnOfOption),
  );
  const tester = new Tester();
  const plans: { call: Call; selected: Map<string, Selected> }[] = [];
  for (const call of calls) {
    const earlier = plans.filter((plan) => call.repeats(plan.call)).map(({ selected }) => selected);
    plans.push({ call, selected: select(hooks, call, tester, earlier) });
  }
  if (tester.gaveUp) {
    settings.warnOfAnswer(
      "A hook's pattern took too long to test, or could not be tested. The hook runs, but cannot allow or rewrite",
    );
  }
  const parts = await Promise.all(
    plans.flatMap(({ call, selected }) =>
      selected.size > 0 ? new Round(call, settings, launch).run([...selected.values()]) : [],
    ),
  );
  const verdict = verdictOf(
    parts.flatMap(({ chains }) => chains),
    settings.warnOfAnswer,
  );
  for (const { env } of parts) verdict.env = { ...verdict.env, ...env };
  return verdict;
}

/** The hooks of one call. */
class Round {
  readonly #call: Call;
  readonly #settings: Settings;
  readonly #launch: Launch;
  readonly #envFiles = new Map<Selected, string>();
  #folder: EnvFiles | undefined;

  constructor(call: Call, settings: Settings, launch: Launch) {
    this.#call = call;
    this.#settings = settings;
    this.#launch = launch;
  }

  async run(selected: readonly Selected[]): Promise<{ chains: Opinion[][]; env: Record<string, string> }> {
    try {
      if (!this.#survives) this.#createEnvFiles(selected);
      const chains = await Promise.all(this.#chainsOf(selected).map((chain) => this.#runChain(chain)));
      return { chains, env: await this.#readEnvFiles(chains.flat()) };
    } finally {
      await this.#folder?.remove();
    }
  }

  /** Such hooks answer nothing, and must all start now. */
  get #survives(): boolean {
    return this.#settings.survivingEvents.includes(this.#call.fields.event);
  }

  /** As in Gemini and Qwen, one `sequential` group puts all the format's matching hooks in one chain. */
  #chainsOf(selected: readonly Selected[]): Selected[][] {
    const ordered = this.#survives
      ? []
      : selected.flatMap(({ copies }) => copies.filter(({ sequential }) => sequential));
    const formats = new Set(ordered.map(({ format }) => format));
    const chains = new Map<unknown, Selected[]>();
    for (const each of selected) {
      const key = each.copies.find(({ format }) => formats.has(format))?.format ?? each;
      chains.set(key, [...(chains.get(key) ?? []), each]);
    }
    return [...chains.values()];
  }

  async #runChain(chain: readonly Selected[]): Promise<Opinion[]> {
    const opinions: Opinion[] = [];
    const occasion = { moment: this.#call.moment, survives: this.#survives, cwd: this.#call.fields.cwd };
    let { payload } = this.#call;
    let { input } = this.#call.fields;
    for (const selected of chain) {
      const opinion = opinionOf(selected, await this.#runOne(selected, input), payload, occasion);
      opinions.push(opinion);
      if (opinion.changes) input = payload = { ...payload, ...opinion.changes };
    }
    return opinions;
  }

  #runOne(selected: Selected, input: unknown): Promise<HookResult> {
    const { hook, copies } = selected;
    const { fields, payload } = this.#call;
    const envFile = this.#envFiles.get(selected);
    const env: Record<string, string> = {};
    const variables: Record<string, string> = envFile === undefined ? {} : { CLAUDE_ENV_FILE: envFile };
    for (const copy of copies) {
      const format = FORMATS[copy.format];
      Object.assign(variables, format.variables?.(payload, fields.cwd));
      for (const [name, value] of Object.entries(copy.env ?? {})) {
        (format.projectVariables.includes(name) || /^(?:CLAUDE_)?PLUGIN_/.test(name) ? variables : env)[
          name
        ] = value;
      }
    }
    const shell = copies.find((copy) => copy.shell !== undefined)?.shell;
    const command = commandLine(hook, shell ?? this.#settings.shell, variables);
    const timeoutMs = copies.reduce((most, copy) => Math.max(most, copy.timeoutMs ?? DEFAULT_TIMEOUT_MS), 0);
    const leftovers = hook.leftovers ?? this.#call.leftovers;
    const sessionEnv = hook.settingsEnv ? { ...hook.settingsEnv, ...fields.sessionEnv } : fields.sessionEnv;
    const isIn = (format: HookFormat): boolean => copies.some((copy) => copy.format === format);
    const { event, cwd } = fields;
    return this.#launch(
      hook,
      { ...fields, input, sessionEnv },
      {
        runAs: { ...hook, command, shell, timeoutMs, env, leftovers },
        variables,
        hidden: isIn('gemini') ? hiddenVariables(hook.redaction ?? NO_REDACTION, process.env) : undefined,
        endsLine: isIn('claude'),
        inHost: hook.execute !== undefined,
        start: hook.execute
          ? (_, ...rest) => startExecutor(hook, { event, input, cwd }, ...rest)
          : startCommand,
        // A guard that must answer cannot excuse itself.
        announcesAsync: copies.every((copy) => copy.format === 'claude' && !copy.failClosed)
          ? announcesAsync
          : undefined,
      },
    );
  }

  /** An async hook would write to its file after the verdict. */
  #createEnvFiles(selected: readonly Selected[]): void {
    const wants = (hook: ConfiguredHook): unknown =>
      !hook.async && ruleOf(FORMATS[hook.format], hook.event).envFile;
    try {
      for (const each of selected.filter(({ copies }) => copies.some(wants))) {
        this.#folder ??= new EnvFiles(this.#settings);
        this.#envFiles.set(each, this.#folder.create());
      }
    } catch (error) {
      this.#settings.warn(escapeLine(`CLAUDE_ENV_FILE could not be made: ${errorMessage(error)}`));
    }
  }

  async #readEnvFiles(opinions: readonly Opinion[]): Promise<Record<string, string>> {
    if (!this.#folder) return {};
    // A hook that was stopped may have written half a line.
    const stopped = opinions.filter(({ result }) => ['timeout', 'cancelled'].includes(result.outcome));
    const whole = [...this.#envFiles].filter(
      ([{ hook, copies }]) =>
        copies.some(({ restricted }) => !restricted) && !stopped.some(({ result }) => result.hook === hook),
    );
    const projectDir = whole.map(([{ hook }]) => hook.env?.CLAUDE_PROJECT_DIR).find(Boolean);
    const variables: Record<string, string> = projectDir ? { CLAUDE_PROJECT_DIR: projectDir } : {};
    const { fields } = this.#call;
    const sessionEnv = { ...whole[0]?.[0].hook.settingsEnv, ...fields.sessionEnv };
    const call = { ...fields, sessionEnv, input: undefined };
    const files = whole.map(([, file]) => file);
    return this.#folder.read(files, (hook) => this.#launch(hook, call, { runAs: hook, variables }));
  }
}
