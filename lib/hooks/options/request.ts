import { resolve } from 'node:path';
import { types } from 'node:util';
import { codedError, errorMessage, invalid } from '../../support/errors';
import type { Command } from '../../backends/command';
import { windowsPowerShellVariables } from '../../framing/powershell';
import { toCommand, toPlan, type JobPlan } from '../../job/options';
import { merged } from '../../support/read-options';
import type { JobOptions } from '../../job/types';
import { abortSignal, flag, record, text } from '../../support/validate';
import { knownHome } from '../environment/directory';
import { layered } from '../environment/build';
import { readCall, readHook, readIdentity } from './names';
import type { Running } from '../run/running';
import type { Settings } from './settings';
import type { Hook, HookCall } from '../types';

/** The timeout of a hook that names none. */
export const DEFAULT_TIMEOUT_MS = 60_000;
/** The longest that any hook runs. */
export const TIMEOUT_CEILING_MS = 600_000;

/** One hook and one call, checked and ready to start. */
export interface Request {
  readonly kind: 'awaited' | 'async' | 'surviving';
  readonly command: Command;
  /** Its timeout is set at the start. */
  readonly plan: JobPlan;
  readonly input: string | Uint8Array;
  readonly timeoutMs: number;
  /** With it, the timeout counts from the spawn, and not from the call. */
  readonly dispatched: Dispatched | undefined;
  readonly signal: AbortSignal | undefined;
}

/** How `dispatch` runs a configured hook. It has read the hook and the call already. */
export interface Dispatched {
  /** What is started in the hook's place. */
  readonly runAs: Hook;
  /** The format's own, which its hooks rely on whatever the policy protects. */
  readonly variables: Readonly<Record<string, string>>;
  /** The host's variables that it does not inherit. */
  readonly hidden?: readonly string[] | undefined;
  /** Its input ends with a line feed. */
  readonly endsLine?: boolean;
  /** Takes the place of the usual start, for all but a surviving command. */
  readonly start?: (request: Request, timeoutMs: number, settings: Settings) => Running;
  /** `start` starts no process. */
  readonly inHost?: boolean;
  readonly announcesAsync?: ((running: Running) => Promise<void>) | undefined;
}

/** Throws an error that names what is wrong with the hook or the call. */
export function toRequest(
  givenHook: Hook,
  givenCall: HookCall,
  settings: Settings,
  dispatched?: Dispatched,
): Request {
  const hook = dispatched ? merged(dispatched.runAs) : readHook(givenHook, settings.warnOfOption);
  const call = dispatched ? merged(givenCall) : readCall(givenCall, settings.warnOfOption);
  const kind = kindOf(hook, call, settings);
  if (hook.args !== undefined && !Array.isArray(hook.args)) throw invalid('args', 'an array', hook.args);
  if (text('command', hook.command).trim() === '') throw invalid('command', 'a command to run', hook.command);
  const input = dispatched?.endsLine ? asLine(serialize(call.input)) : serialize(call.input);
  const shell = shellOf(hook, settings);
  const env = Object.assign(environmentOf(hook, call, settings, dispatched?.hidden), dispatched?.variables);
  const options = merged<JobOptions>({
    shell,
    cwd: directoryOf(hook, call),
    env: Object.assign(env, windowsPowerShellVariables(shell === false ? hook.command : String(shell), env)),
    realPipes: true,
    onHostExit: kind === 'surviving' ? 'continue' : 'kill',
    graceMs: settings.graceMs,
    leftovers: hook.leftovers ?? (kind === 'surviving' ? 'wait' : 'stop'),
    lingerMs: hook.lingerMs,
    stopOrder: hook.stopOrder,
    limits: hook.limits,
    terminal: hook.terminal,
    windowsStop: hook.terminal ? 'kill' : settings.windowsStop,
    mechanism: settings.mechanism,
  });
  // Nothing could end what a surviving hook keeps once the host has gone, so its deadline stays.
  if (kind === 'surviving' && options.leftovers === 'keep') options.leftovers = 'wait';
  return {
    kind,
    command: toCommand(hook.command, hook.args ?? [], options),
    plan: toPlan(options),
    input,
    timeoutMs: timeoutOf(hook),
    dispatched,
    signal: call.signal === undefined ? undefined : abortSignal('signal', call.signal),
  };
}

function kindOf(hook: Hook, call: HookCall, settings: Settings): Request['kind'] {
  const isAsync = flag('async', hook.async ?? false);
  const survives = settings.survivingEvents.includes(text('event', call.event));
  if (flag('failClosed', hook.failClosed ?? false) && (isAsync || survives)) {
    throw invalid('failClosed', 'left out of a background hook, whose answer nothing waits for', true);
  }
  if (flag('terminal', hook.terminal ?? false) && survives) {
    throw invalid('terminal', 'left out of a hook that outlives the host', true);
  }
  return survives ? 'surviving' : isAsync ? 'async' : 'awaited';
}

function shellOf({ shell, args }: Hook, settings: Settings): string | boolean {
  const named = typeof shell === 'string' && shell !== '';
  if (named && args === undefined) return text('shell', shell);
  // A boolean is how `child_process` says it, and is no mistake where it agrees with what happens.
  if ((shell ?? undefined) !== undefined && (shell as unknown) !== (args === undefined)) {
    const why = args
      ? "with 'args' no shell is used"
      : "it names a program, and only 'args' does without one";
    settings.warnOfOption(`Ignored "shell" in a hook: ${why}`);
  }
  return args === undefined && settings.shell;
}

function timeoutOf(hook: Hook): number {
  const timeoutMs = hook.timeoutMs ?? DEFAULT_TIMEOUT_MS;
  if (typeof timeoutMs === 'number' && timeoutMs > 0) return Math.min(timeoutMs, TIMEOUT_CEILING_MS);
  throw invalid('timeoutMs', 'a number of milliseconds above 0', timeoutMs);
}

function directoryOf(hook: Hook, call: HookCall): string {
  // To a spawn, no directory means the host's own.
  if (!call.cwd) throw invalid('cwd', 'the directory in which hooks run', call.cwd);
  return resolve(text('cwd', call.cwd), text("the hook's cwd", hook.cwd ?? ''));
}

function environmentOf(
  hook: Hook,
  call: HookCall,
  settings: Settings,
  hidden: readonly string[] = [],
): Record<string, string> {
  const inherited =
    hidden.length > 0
      ? Object.fromEntries(Object.entries(process.env).filter(([name]) => !hidden.includes(name)))
      : process.env;
  return layered(settings.environment, {
    ignoreCase: undefined,
    env: inherited,
    home: knownHome(),
    loginPath: settings.loginPath,
    sessionEnv: record('sessionEnv', call.sessionEnv ?? {}),
    hookEnv: record('env', hook.env ?? {}),
    identity: call.identity === undefined ? undefined : readIdentity(call.identity, settings.warnOfOption),
    format: hook.format,
    warn: settings.warn,
  });
}

function asLine(input: string | Uint8Array): string | Uint8Array {
  if (input.length === 0 || input.at(-1) === '\n' || input.at(-1) === 10) return input;
  return typeof input === 'string' ? `${input}\n` : Buffer.concat([input, Buffer.from('\n')]);
}

function serialize(input: unknown): string | Uint8Array {
  if (input === undefined) return '';
  if (typeof input === 'string') return input;
  if (ArrayBuffer.isView(input)) return new Uint8Array(input.buffer, input.byteOffset, input.byteLength);
  if (types.isAnyArrayBuffer(input)) return new Uint8Array(input);
  try {
    const json = JSON.stringify(input) as string | undefined;
    if (json === undefined) throw new TypeError(`JSON has no form for this ${typeof input}`);
    return json;
  } catch (cause) {
    const message = `The hook's input cannot be serialized: ${errorMessage(cause)}`;
    throw codedError('ERR_HOOK_INPUT', message, { cause });
  }
}
