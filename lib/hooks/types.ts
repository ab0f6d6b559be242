import type { JobOptions, JobReport, Mechanism } from '../job/types';

export interface HookRunnerOptions {
  /** How many hooks run at once, background hooks aside. Default 4. */
  maxConcurrent?: number | undefined;
  /** From the stop request to KILL. Default 2000. */
  graceMs?: number | undefined;
  /** Bytes kept from the start of stdout. Default 1 MiB. */
  stdoutLimit?: number | undefined;
  /** Bytes kept from the end of stderr. Default 4 KiB. */
  stderrTail?: number | undefined;
  /** Default `/bin/sh`, or `cmd.exe` on Windows. */
  shell?: string | undefined;
  /** The default scrubs and sets nothing. */
  environment?: EnvironmentPolicy | undefined;
  /** Replaces the inherited `PATH`. */
  loginPath?: string | undefined;
  /** Events whose hooks outlive the host. Default MessageDisplay, StopFailure and SessionDelete. */
  survivingEvents?: readonly string[] | undefined;
  /** Kills running hooks on HUP, INT, QUIT and TERM, even if the application handles the signal. */
  hostSignals?: boolean | undefined;
  /** What the stop request is on Windows, as for `spawnInJob`, but for a `terminal` hook. Default `'kill'`. */
  windowsStop?: JobOptions['windowsStop'] | undefined;
  /** Default: the best available. */
  mechanism?: Mechanism | undefined;
  /** Gets one line per invocation. Default `util.debuglog('spawn-in-job')`. */
  log?: ((line: string) => void) | undefined;
  /** Told of dropped variables, misspelt options and stray text in answers. Default `process.emitWarning`, without repeats. */
  warn?: ((message: string) => void) | undefined;
}

export interface Hook {
  /** A shell command line or, with `args`, a program. */
  command: string;
  /** When present, no shell is used. */
  args?: readonly string[] | undefined;
  /** Runs `command`, in place of the runner's shell. */
  shell?: string | undefined;
  name?: string | undefined;
  /** Where the hook was configured, for the log line. */
  source?: string | undefined;
  /** Its position in `source`, for the log line. */
  binding?: number | undefined;
  /** The configuration format, which chooses the environment's aliases. */
  format?: string | undefined;
  /** Counted from `run()`. Default 60 s; more than 600 s counts as 600 s. */
  timeoutMs?: number | undefined;
  /** Takes the place of the call's directory, from which a relative path starts. */
  cwd?: string | undefined;
  /** Applied after the call's `sessionEnv`. */
  env?: Record<string, string> | undefined;
  /** Runs in the background, and ends with the host. */
  async?: boolean | undefined;
  /** Every error, timeout, cancellation and failed spawn denies. Refused for background hooks. */
  failClosed?: boolean | undefined;
  /** Default `'stop'`, and `'wait'` for a surviving hook. */
  leftovers?: JobOptions['leftovers'] | undefined;
  /** How long processes that remain may go on working, as for a job. */
  lingerMs?: number | undefined;
  /** Who gets the stop request when. Default `'all'`. */
  stopOrder?: JobOptions['stopOrder'] | undefined;
  /** What the hook's whole tree may use. Passing one is an error, `ERR_HOOK_LIMIT`. */
  limits?: JobOptions['limits'] | undefined;
  /** Lets the hook prompt on `/dev/tty` and get Ctrl-C. Refused for surviving hooks. */
  terminal?: boolean | undefined;
}

export interface HookIdentity {
  projectDir: string;
  version: string;
  runId?: string | undefined;
  userEmail?: string | undefined;
  remote?: boolean | undefined;
}

export interface EnvironmentPolicy {
  /** Names that hooks do not inherit from the host. */
  scrub: readonly string[];
  scrubPrefixes: readonly string[];
  /** Names that only the policy sets: never inherited, and refused from `sessionEnv` and a hook's `env`. */
  protect: readonly string[];
  /** Set for every hook, and protected. */
  constants: Readonly<Record<string, string>>;
  /** The variables, aliases included, that tell a hook of this format who runs it. */
  identityVariables(identity: HookIdentity, format?: string): Record<string, string>;
}

export interface HookCall {
  event: string;
  /** Goes to stdin as JSON. A string or bytes go as they are. */
  input: unknown;
  cwd: string;
  signal?: AbortSignal | undefined;
  identity?: HookIdentity | undefined;
  sessionEnv?: Record<string, string> | undefined;
}

export type HookDecision = 'allow' | 'ask' | 'deny';

export interface HookResult {
  /** How the hook ended; `'blocking'` is exit 2. Whether to go ahead is in `decision`. */
  outcome:
    'success' | 'blocking' | 'non_blocking_error' | 'timeout' | 'cancelled' | 'spawn_failed' | 'background';
  /** Absent: no opinion. `'deny'` comes from exit 2, a denial in the JSON, or `failClosed`. */
  decision?: HookDecision;
  reason?: string;
  hook: Hook;
  event: string;
  /** False if no process was started. */
  started: boolean;
  exitCode: number | null;
  signalCode: NodeJS.Signals | null;
  stdout: string;
  stdoutTruncated: boolean;
  /** With control characters other than newline and tab written as `\xNN`. */
  stderrTail: string;
  /** After exit 0: the JSON object on stdout, if nothing else is there. */
  output?: Record<string, unknown>;
  /** From `run()`, so it includes the wait for a slot. */
  durationMs: number;
  /** With every outcome but `'success'`, `'blocking'` and `'background'`. */
  error?: Error & { code?: string };
  report?: JobReport;
  /** With `'background'`: the final result. For a surviving hook it does not keep the host alive. */
  completion?: Promise<HookResult>;
}

/** The `async: true` hooks of one runner. */
export interface AsyncHookRegistry {
  running(): { id: number; hook: Hook; event: string }[];
  /** Resolves once the hook's tree is gone; at once for an id that is not running. */
  cancel(id: number): Promise<void>;
  /** Hands over the results since the last call, oldest first. Only the newest 100 are kept. */
  takeFinished(): HookResult[];
}
