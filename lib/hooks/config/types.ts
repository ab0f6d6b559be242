import type { Hook, HookCall, HookDecision, HookResult } from '../types';

/** Whose settings: Claude Code's, Cursor's, Gemini CLI's, Qwen Code's or Codex's. */
export type HookFormat = 'claude' | 'cursor' | 'gemini' | 'qwen' | 'codex';

export interface LoadHooksOptions {
  projectDir: string;
  /** Where the user's files are. Default: the home directory, or where each agent's own variable points. */
  homeDir?: string | undefined;
  /** Whose files are discovered. Default: all. */
  formats?: readonly HookFormat[] | undefined;
  /** Read beside those that are discovered, and trusted: settings, or a skill's, command's or subagent's Markdown. */
  files?: readonly { file: string; format: HookFormat }[] | undefined;
  /** Whether a project's file may run code. `sha256` is the digest of the bytes that will be used. Default false. */
  trustProject?: boolean | ((file: string, sha256: string) => boolean | Promise<boolean>) | undefined;
  /** The folders of further Claude Code plugins, which are trusted. */
  plugins?: readonly string[] | undefined;
  /** By a hook's `type`, such as `'http'` or `'prompt'`: what runs it. Without one, such a hook is a problem. */
  executors?: Readonly<Record<string, HookExecutor>> | undefined;
}

/** Gets the hook's entry in its file. It answers as a command does on stdout: an object, a text or nothing. */
export type HookExecutor = (definition: Record<string, unknown>, call: ExecutorCall) => unknown;

export interface ExecutorCall extends Pick<HookCall, 'event' | 'input' | 'cwd'> {
  /** Aborted at the hook's timeout or cancellation, after which its answer is ignored. */
  signal: AbortSignal;
}

/** Gemini's `environmentVariableRedaction`. */
export interface Redaction {
  enabled: boolean;
  allowed: readonly string[];
  blocked: readonly string[];
}

/** One of Claude Code's `permissions`. A leading `/` in its path starts at `root`. */
export interface PermissionRule {
  behavior: 'deny' | 'ask';
  rule: string;
  root: string;
}

export interface ConfiguredHook extends Hook {
  /** In its format's own spelling. */
  event: string;
  matcher?: string | undefined;
  format: HookFormat;
  /** The absolute path of its file. */
  source: string;
  line?: number | undefined;
  /** Its agent would not run it. It can deny or ask, but not allow, rewrite or set variables. */
  restricted?: boolean | undefined;
  /** Its `allow` is withheld for a call that one of these may match. */
  permissions?: readonly PermissionRule[] | undefined;
  /** Codex: its key in `hooks.state`. */
  stateKey?: string | undefined;
  /** Gemini and Qwen: all of the format's hooks that match a call run one after another. */
  sequential?: boolean | undefined;
  /** Claude Code: a permission rule, such as `Bash(git *)`, that the tool call must match. */
  if?: string | undefined;
  /** Cursor: from this `loop_count` on, it cannot make a turn go on. */
  loopLimit?: number | undefined;
  /** Claude Code's `asyncRewake`: exit 2 of this async hook wakes the model. */
  rewake?: boolean | undefined;
  /** The `env` of its format's settings. The call's `sessionEnv` and its own `env` come after it. */
  settingsEnv?: Record<string, string> | undefined;
  redaction?: Redaction | undefined;
  /** For a hook that is no command, whose `command` is then its type. */
  execute?: HookExecutor | undefined;
  definition?: Record<string, unknown> | undefined;
}

export interface HookProblem {
  file: string;
  /** Absent if the file as a whole is meant. */
  line?: number;
  /** One line that names the file and is safe to print. */
  message: string;
}

export interface HookSet {
  /** In the order in which their answers are merged. */
  hooks: ConfiguredHook[];
  problems: HookProblem[];
}

export interface Dispatch extends HookCall {
  /** What matchers test, such as a tool's name. Default: the field of `input` that the format tests. */
  subject?: string | undefined;
  /** Only this format's hooks run. Default: all that have the event. */
  format?: HookFormat | undefined;
  /** For a hook's background work. Default `'keep'`: until the host has ended and the hook's deadline has passed. */
  leftovers?: Hook['leftovers'];
  /** Set by `callsFor`, so that the verdict comes in its terms. */
  moment?: Moment | undefined;
}

interface Extra {
  /** Further members of `tool_input`, such as `timeout` or `limit`. Without it, a rewrite that adds one denies. */
  extra?: Record<string, unknown> | undefined;
}

/** A tool call in a host's own terms. A relative `path` starts from `cwd`. */
export type Tool =
  | ({ kind: 'shell'; command: string } & Extra)
  | ({ kind: 'read' | 'write'; path: string; content?: string | undefined } & Extra)
  | ({ kind: 'edit'; path: string; oldText?: string | undefined; newText?: string | undefined } & Extra)
  | { kind: 'mcp'; server: string; name: string; input: object }
  | { kind: 'other'; name: string; input: object };

export type Moment =
  /** `source` is `'startup'` by default; also `'resume'`, `'clear'` or `'compact'`. */
  | { type: 'session-start'; source?: string | undefined }
  | { type: 'session-end'; reason?: string | undefined }
  /** `continuations`: how often hooks have made this turn go on. `message`: the model's last. */
  | { type: 'turn-end'; continuations?: number | undefined; message?: string | undefined }
  | { type: 'prompt'; prompt: string }
  | { type: 'before-tool'; tool: Tool }
  /** The host is about to ask its user. */
  | { type: 'permission'; tool: Tool }
  /** With `error`, the tool has failed. */
  | { type: 'after-tool'; tool: Tool; output: unknown; error?: string | undefined };

/** The rest goes into each call. The members of `input` are added to each payload. */
export interface MomentContext extends Partial<Omit<HookCall, 'event'>>, Pick<Dispatch, 'leftovers'> {
  cwd: string;
  sessionId: string;
  transcriptPath?: string | undefined;
}

/** What an async hook said, after the verdict. */
export interface LateAnswer extends Pick<Verdict, 'context' | 'messages'> {
  /** Give the model `context` now, even if its turn has ended. */
  wake: boolean;
  result: HookResult;
}

export interface Verdict {
  /** On the action: the strictest of all hooks. Where the action is the end of a turn, `'deny'` means "go on". */
  decision?: HookDecision;
  /** A line for each hook that decided so. */
  reason?: string;
  /** `continue: false`: end the whole turn, whatever `decision` is. */
  stop?: { reason?: string };
  /** A hook left the decision to the host. `decision` is then `'ask'`. */
  deferred?: true;
  /** The tool's whole input, if a hook rewrote it. After `callsFor`: the fields of its `Tool`, or that tool's `input`. */
  input?: Record<string, unknown>;
  /** What the model gets in place of the tool's output, if a hook replaced or refused that. */
  output?: unknown;
  /** One for each async hook that started. None rejects. */
  pending?: Promise<LateAnswer>[];
  /** For the model. */
  context: string[];
  /** For the user. */
  messages: string[];
  /** From session-start hooks: the next calls' `sessionEnv`. */
  env: Record<string, string>;
  results: HookResult[];
}
