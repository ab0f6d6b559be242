// The names that a hook, a call and a runner take.
import { readOptions, type OptionNames } from '../../support/read-options';
import type { Hook, HookCall, HookIdentity, HookRunnerOptions } from '../types';

type Warn = (message: string) => void;

const HOOK: OptionNames<Hook> = {
  known: [
    'command',
    'args',
    'shell',
    'name',
    'source',
    'binding',
    'format',
    'timeoutMs',
    'cwd',
    'env',
    'async',
    'failClosed',
    'leftovers',
    'lingerMs',
    'stopOrder',
    'limits',
    'terminal',
  ],
  mistaken: {
    cmd: 'command',
    argv: 'args',
    arguments: 'args',
    timeoutSec: 'timeoutMs',
    timeoutSeconds: 'timeoutMs',
    environment: 'env',
    workingDirectory: 'cwd',
    background: 'async',
  },
};

const CALL: OptionNames<HookCall> = {
  known: ['event', 'input', 'cwd', 'signal', 'identity', 'sessionEnv'],
  mistaken: {
    eventName: 'event',
    payload: 'input',
    stdin: 'input',
    abortSignal: 'signal',
    env: 'sessionEnv',
  },
};

const IDENTITY: OptionNames<HookIdentity> = {
  known: ['projectDir', 'version', 'runId', 'userEmail', 'remote'],
};

const RUNNER: OptionNames<HookRunnerOptions> = {
  known: [
    'maxConcurrent',
    'graceMs',
    'stdoutLimit',
    'stderrTail',
    'shell',
    'environment',
    'loginPath',
    'survivingEvents',
    'hostSignals',
    'windowsStop',
    'mechanism',
    'log',
    'warn',
  ],
  mistaken: {
    concurrency: 'maxConcurrent',
    maxConcurrency: 'maxConcurrent',
    maxBuffer: 'stdoutLimit',
    env: 'environment',
    logger: 'log',
  },
};

export function readHook(hook: Hook, warn: Warn): Hook {
  return readOptions('a hook', hook, { ...HOOK, warn });
}

/** `more` names what a call of this kind takes as well. */
export function readCall<Call extends HookCall>(call: Call, warn: Warn, more?: OptionNames<Call>): Call {
  const known = [...CALL.known, ...(more?.known ?? [])];
  const fields = readOptions<Call>('a call', call, {
    known,
    mistaken: { ...CALL.mistaken, ...more?.mistaken },
    warn,
  });
  warnOfHookFields('a call', call, warn);
  return fields;
}

export function readIdentity(identity: HookIdentity, warn: Warn | undefined): HookIdentity {
  return readOptions('identity', identity, { ...IDENTITY, warn });
}

export function readRunnerOptions(options: HookRunnerOptions, warn: Warn): HookRunnerOptions {
  const fields = readOptions("a runner's options", options, { ...RUNNER, warn });
  warnOfHookFields("a runner's options", options, warn);
  return fields;
}

/** Whoever sets these for all hooks at once believes in a protection that is not there. */
function warnOfHookFields(where: string, given: object, warn: Warn): void {
  for (const key of ['timeout', 'timeoutMs', 'failClosed']) {
    if (!Object.hasOwn(given, key) || Reflect.get(given, key) === undefined) continue;
    warn(`Ignored "${key}" in ${where}: set '${key === 'timeout' ? 'timeoutMs' : key}' on each hook`);
  }
}
