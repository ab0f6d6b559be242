import { constants } from 'node:buffer';
import { debuglog } from 'node:util';
import { callSafely } from '../../output/callback';
import { invalid } from '../../support/errors';
import { MECHANISMS, WINDOWS_STOPS, type WindowsStop } from '../../support/facts';
import type { Mechanism } from '../../job/types';
import { holds } from '../../support/read-options';
import { flag, integer, milliseconds, oneOf, record, text, texts } from '../../support/validate';
import { readRunnerOptions } from './names';
import { NO_POLICY } from '../environment/policies';
import type { EnvironmentPolicy, HookRunnerOptions } from '../types';

type Sink = (line: string) => void;

/** A runner's options, checked and with their defaults. */
export interface Settings {
  readonly maxConcurrent: number;
  readonly graceMs: number;
  readonly stdoutLimit: number;
  readonly stderrTail: number;
  readonly shell: string | true;
  readonly environment: EnvironmentPolicy;
  readonly loginPath: string | undefined;
  readonly survivingEvents: readonly string[];
  readonly hostSignals: boolean;
  readonly windowsStop: WindowsStop;
  readonly mechanism: Mechanism | undefined;
  /** Absent while nobody would read the line. */
  readonly log: Sink | undefined;
  /** Of a dropped variable. */
  readonly warn: Sink;
  /** Of an option that is ignored; says each thing once. */
  readonly warnOfOption: Sink;
  /** Of an answer that is not believed in full. */
  readonly warnOfAnswer: Sink;
}

const SURVIVING_EVENTS = ['MessageDisplay', 'StopFailure', 'SessionDelete'];
const REMEMBERED_WARNINGS = 100;

export function toSettings(given: HookRunnerOptions): Settings {
  const callback = holds(record('options', given), 'warn') ? given.warn : undefined;
  const warn = callback === undefined ? undefined : sink('warn', callback);
  const warnOfOption = withoutRepeats(warn ?? processWarning('SPAWN_IN_JOB_UNKNOWN_OPTION'));
  const options = readRunnerOptions(given, warnOfOption);
  const { shell, loginPath, mechanism, log } = options;
  const debug = debuglog('spawn-in-job');
  const debugLog = debug.enabled ? (line: string) => debug('%s', line) : undefined;
  if (shell === '') throw invalid('shell', 'a program to run', shell);
  return {
    maxConcurrent: integer('maxConcurrent', options.maxConcurrent ?? 4, 1),
    graceMs: milliseconds('graceMs', options.graceMs ?? 2000),
    stdoutLimit: integer('stdoutLimit', options.stdoutLimit ?? 1024 * 1024, 0, constants.MAX_STRING_LENGTH),
    stderrTail: integer('stderrTail', options.stderrTail ?? 4096, 0, 1024 * 1024),
    shell: shell === undefined ? true : text('shell', shell),
    environment: policy(options.environment ?? NO_POLICY),
    loginPath: loginPath === undefined ? undefined : text('loginPath', loginPath),
    survivingEvents: texts('survivingEvents', options.survivingEvents ?? SURVIVING_EVENTS),
    hostSignals: flag('hostSignals', options.hostSignals ?? false),
    windowsStop: oneOf('windowsStop', options.windowsStop ?? 'kill', WINDOWS_STOPS),
    mechanism: mechanism === undefined ? undefined : oneOf('mechanism', mechanism, MECHANISMS),
    log: log === undefined ? debugLog : sink('log', log),
    warn: warn ?? withoutRepeats(processWarning('SPAWN_IN_JOB_HOOK_ENV')),
    warnOfOption,
    warnOfAnswer: warn ?? withoutRepeats(processWarning('SPAWN_IN_JOB_HOOK_OUTPUT')),
  };
}

function policy(value: EnvironmentPolicy): EnvironmentPolicy {
  record('environment', value);
  for (const list of ['scrub', 'scrubPrefixes', 'protect'] as const)
    texts(`environment.${list}`, value[list]);
  record('environment.constants', value.constants);
  if (typeof value.identityVariables === 'function') return value;
  throw invalid('environment', 'a policy with an identityVariables function', value);
}

/** A callback that fails must not cost a hook its result. */
function sink(name: string, callback: Sink): Sink {
  if (typeof callback !== 'function') throw invalid(name, 'a function', callback);
  return (line) => callSafely(`The hook runner's ${name} callback`, callback, line);
}

function processWarning(code: string): Sink {
  return (message) => process.emitWarning(message, { code });
}

function withoutRepeats(warn: Sink): Sink {
  const said = new Set<string>();
  return (message) => {
    if (said.has(message)) return;
    if (said.size === REMEMBERED_WARNINGS) said.clear();
    said.add(message);
    warn(message);
  };
}
