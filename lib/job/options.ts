import { fileURLToPath } from 'node:url';
import type { Command, StdioEntry } from '../backends/command';
import type { Plan } from '../backends/backend';
import { isEnviron } from '../backends/host-environment';
import { invalid } from '../support/errors';
import { LEFTOVERS, MECHANISMS, WINDOWS_STOPS, type Mechanism } from '../support/facts';
import { WINDOWS } from '../support/runtime';
import { holds, merged, readOptions, type OptionNames } from '../support/read-options';
import {
  abortSignal,
  flag,
  integer,
  milliseconds,
  oneOf,
  record,
  signalName,
  text,
} from '../support/validate';
import { withPty } from './pty-option';
import { toCgroup, toLimits } from './limits';
import type { JobOptions } from './types';

/** How long helpers get, unless `lingerMs` is given. */
const HELPER_MS = 60_000;
const NO_LIMITS = { memoryBytes: undefined, processes: undefined, cpuMs: undefined };

/** How a job is to be held, and how it is to end. */
export interface JobPlan extends Plan {
  readonly mechanism: Mechanism | undefined;
  readonly signal: AbortSignal | undefined;
}

/** For `readOptions`. A front that passes options on extends it. */
export const JOB_OPTIONS: OptionNames<JobOptions & { detached?: unknown }> = {
  // prettier-ignore
  known: [
    'cwd', 'env', 'stdio', 'shell', 'argv0', 'uid', 'gid', 'serialization', 'windowsVerbatimArguments', 'windowsHide',
    'signal', 'timeoutMs', 'timeout', 'stopSignal', 'killSignal', 'stopOrder', 'graceMs', 'confirmMs', 'leftovers',
    'lingerMs', 'onHostExit', 'realPipes', 'terminal', 'pty', 'allowBreakaway', 'mechanism', 'limits', 'cgroup', 'windowsStop', 'detached',
    'oomScoreAdj',
  ],
  mistaken: { cancelSignal: 'signal', abortSignal: 'signal', forceKillAfterDelay: 'graceMs' },
};

/** What follows the command in a call like `spawnInJob`'s. */
export function readCall<Options extends object>(
  second: readonly string[] | Options | undefined,
  third: Options | undefined,
  names: OptionNames<Options & { detached?: unknown }>,
): [args: readonly string[], options: Options] {
  const hasArgs = Array.isArray(second) || second === undefined || second === null;
  if (!hasArgs && typeof second !== 'object') throw invalid('args', 'an array of strings', second);
  const given = (hasArgs ? third : second) ?? undefined;
  const options = given === undefined ? merged<Options>() : readOptions('options', given as Options, names);
  return [hasArgs ? ((second ?? []) as string[]) : [], options];
}

/** This and `toCommand` check the values. The options come from `readOptions` or `merged`, and have no prototype. */
export function toPlan(options: JobOptions & { detached?: unknown }): JobPlan {
  if (options.detached) {
    throw invalid('detached', "left out: for a job that outlives the host, use onHostExit: 'continue'", true);
  }
  const windowsStop = oneOf('windowsStop', options.windowsStop ?? 'kill', WINDOWS_STOPS);
  if (windowsStop === 'ctrl-c' && options.terminal) {
    throw invalid(
      'windowsStop',
      "'kill' for a terminal job, where Ctrl-C would reach the host too",
      windowsStop,
    );
  }
  const { memoryBytes, processes, cpuMs } =
    options.limits === undefined ? NO_LIMITS : toLimits(options.limits);
  const timeout = options.timeoutMs === undefined ? 'timeout' : 'timeoutMs';
  const stopSignal = options.stopSignal === undefined ? 'killSignal' : 'stopSignal';
  return {
    timeoutMs: milliseconds(timeout, options[timeout] ?? 0),
    stopSignal:
      (options[stopSignal] ?? undefined) === undefined
        ? 'SIGTERM'
        : signalName(stopSignal, options[stopSignal]),
    stopOrder: oneOf('stopOrder', options.stopOrder ?? 'all', ['all', 'parents-first']),
    windowsStop,
    graceMs: milliseconds('graceMs', options.graceMs ?? 2000),
    confirmMs: milliseconds('confirmMs', options.confirmMs ?? 2000),
    lingerMs: milliseconds('lingerMs', options.lingerMs ?? 1000),
    helperMs: options.lingerMs ?? HELPER_MS,
    standsIn: undefined,
    interruptMs: undefined,
    leftovers: oneOf('leftovers', options.leftovers ?? 'stop', LEFTOVERS),
    onHostExit: oneOf('onHostExit', options.onHostExit ?? 'stop', ['stop', 'kill', 'continue']),
    signal: options.signal === undefined ? undefined : abortSignal('signal', options.signal),
    mechanism:
      options.mechanism === undefined ? undefined : oneOf('mechanism', options.mechanism, MECHANISMS),
    cgroup: options.cgroup === undefined ? undefined : toCgroup(options.cgroup),
    memoryBytes,
    processes,
    cpuMs,
  };
}

/** `startsNow`: the command is started before any other code runs, so it needs no copy of `process.env`. */
export function toCommand(
  command: string,
  args: readonly string[],
  options: JobOptions,
  startsNow = false,
): Command {
  if (text('command', command) === '') throw invalid('command', 'a program to run', command);
  // Numbers and the like become strings, as they do for child_process.
  const words = Array.from(args as readonly unknown[], (arg, index) => text(`args[${index}]`, String(arg)));
  const shell = options.shell ?? false;
  const line =
    shell === false || shell === '' ? undefined : throughShell(shell, [command, ...words].join(' '));
  const file = line?.file ?? command;
  const verbatim = flag('windowsVerbatimArguments', options.windowsVerbatimArguments ?? false);
  const env = record('env', options.env ?? process.env);
  const piped: Command = {
    file,
    argv0: text('argv0', options.argv0 ?? file),
    args: line?.args ?? words,
    cwd: toDirectory(options.cwd ?? ''),
    env: startsNow && isEnviron(env) ? (env as Command['env']) : toEnvironment(env),
    stdio: toStdio(options.stdio ?? 'pipe'),
    mergeStderr: false,
    uid: toId('uid', options.uid),
    gid: toId('gid', options.gid),
    oomScoreAdj:
      options.oomScoreAdj === undefined
        ? undefined
        : integer('oomScoreAdj', options.oomScoreAdj, -1000, 1000),
    serialization: oneOf('serialization', options.serialization ?? 'json', ['json', 'advanced']),
    realPipes: flag('realPipes', options.realPipes ?? false),
    terminal: flag('terminal', options.terminal ?? false),
    pty: undefined,
    windowsVerbatimArguments: verbatim || line?.verbatim === true,
    windowsHide: flag('windowsHide', options.windowsHide ?? true),
    allowBreakaway: flag('allowBreakaway', options.allowBreakaway ?? false),
    restoresTerminal: true,
    session: false,
    inheritsDescriptors: false,
    startRoot: undefined,
    startKeeper: undefined,
    bytes: undefined,
    barePipes: false,
  };
  return withPty(piped, options);
}

function throughShell(
  shell: true | string,
  line: string,
): { file: string; args: string[]; verbatim: boolean } {
  const usual = WINDOWS ? (process.env.comspec ?? 'cmd.exe') : '/bin/sh';
  const file = shell === true ? usual : text('shell', shell);
  // With /S, cmd.exe strips exactly the outer pair of quotes, so the line runs as its author wrote it.
  return WINDOWS && /(^|[\\/])cmd(\.exe)?$/i.test(file)
    ? { file, args: ['/D', '/S', '/C', `"${line}"`], verbatim: true }
    : { file, args: ['-c', line], verbatim: false };
}

function toDirectory(cwd: string | URL): string | undefined {
  const isUrl = typeof cwd === 'object' && cwd.protocol === 'file:';
  return text('cwd', isUrl ? fileURLToPath(cwd.href) : cwd) || undefined;
}

function toId(name: string, id: number | null | undefined): number | undefined {
  return id === undefined || id === null ? undefined : integer(name, id, 0);
}

function toEnvironment(source: NodeJS.ProcessEnv): Record<string, string> {
  const env = Object.create(null) as Record<string, string>;
  for (const name of namesIn(source)) {
    const value: unknown = source[name];
    if (value === undefined) continue;
    const string = String(value as string);
    if (name.includes('\0') || string.includes('\0')) {
      // The value may be a secret, so the error shows the name alone.
      throw invalid('env', 'free of NUL characters, which this variable holds', name);
    }
    env[name] = string;
  }
  const coverage = process.env.NODE_V8_COVERAGE;
  if (coverage && !('NODE_V8_COVERAGE' in source)) env.NODE_V8_COVERAGE = coverage;
  return env;
}

/** Inherited names count, as they do for child_process, but not those of `Object.prototype`. */
function namesIn(source: object): string[] {
  // Not `for…in` over the whole, which asks `process.env` about each name twice.
  const names = Object.keys(source);
  for (const name in Object.getPrototypeOf(source) as object | null) {
    if (!Object.hasOwn(source, name) && holds(source, name)) names.push(name);
  }
  return names;
}

function toStdio(stdio: unknown): StdioEntry[] {
  const given: unknown[] = Array.isArray(stdio)
    ? stdio
    : Array<string>(3).fill(oneOf('stdio', stdio, ['pipe', 'overlapped', 'ignore', 'inherit']));
  const entries = Array.from({ length: Math.max(3, given.length) }, (_, fd) => toStdioEntry(given[fd], fd));
  if (entries.indexOf('ipc') !== entries.lastIndexOf('ipc')) {
    throw Object.assign(invalid('stdio', "a list with one 'ipc' at most", stdio), {
      code: 'ERR_IPC_ONE_PIPE',
    });
  }
  return entries;
}

function toStdioEntry(entry: unknown, fd: number): StdioEntry {
  if (entry === undefined || entry === null) return fd < 3 ? 'pipe' : 'ignore';
  if (entry === 'inherit') return fd;
  if (entry === 'pipe' || entry === 'overlapped' || entry === 'ignore' || entry === 'ipc') return entry;
  if (typeof entry === 'number') return entry < 0 ? 'pipe' : integer(`stdio[${fd}]`, entry, 0);
  const open = entry as { fd?: unknown };
  if (typeof open.fd === 'number' && open.fd >= 0) return open.fd;
  const streams = require('../node-internals/streams') as typeof import('../node-internals/streams');
  if (streams.isOpenStream(entry)) return entry;
  const forms = "'pipe', 'ignore', 'inherit', 'ipc', a descriptor, or a stream that is open on one";
  throw invalid(`stdio[${fd}]`, forms, entry);
}
