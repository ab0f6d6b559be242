import type { Json } from '../config/json';
import type { ConfiguredHook, Redaction } from '../config/types';
import type { Fields } from '../answers/decisions';

/** What a format knows of one event. */
export interface EventRule {
  /**
   * What exit 2 or a denial does: refuses the action, keeps a turn from ending (`'again'`), ends the turn, puts its
   * reason in the place of the tool's output, or only tells the model (`'context'`) or the user (`'message'`).
   */
  readonly block: 'deny' | 'again' | 'stop' | 'output' | 'context' | 'message';
  /** The payload's field that matchers test, or how to get the value. Absent: matchers are ignored. */
  readonly subject?: string | ((payload: Fields) => unknown);
  /** Plain stdout is context for the model. */
  readonly textIsContext?: true;
  /** Its hooks get `CLAUDE_ENV_FILE`. */
  readonly envFile?: true;
}

/** It matches one of the names exactly, or has the regular expression anywhere in it. */
export interface Matcher {
  readonly names?: readonly string[];
  readonly pattern?: string;
  readonly flags?: string;
}

/** What one settings file says of hooks as a whole. */
export interface Switches {
  readonly enabled?: boolean | undefined;
  /** Names or commands. */
  readonly disabled?: readonly string[] | undefined;
  /** Its hooks are in a form that is not known. */
  readonly unreadable?: boolean;
  /** An administrator allows only their own hooks, or those and plugins'. */
  readonly only?: 'managed' | 'plugins' | undefined;
  /** For all of the format's hooks. */
  readonly env?: Record<string, string> | undefined;
  readonly redaction?: { [Key in keyof Redaction]: Redaction[Key] | undefined } | undefined;
  /** By id, whether it is on. */
  readonly plugins?: ReadonlyMap<string, boolean> | undefined;
}

export interface Plugin {
  readonly root: string;
  /** The folder for what it keeps. */
  readonly data: string | undefined;
}

/** Where one hook was found. */
export interface Place {
  readonly event: string;
  readonly rule: EventRule;
  readonly scope: 'user' | 'project' | 'explicit';
  readonly file: string;
  readonly projectDir: string;
  readonly plugin?: Plugin | undefined;
}

/** What a hook that ended by itself left, for a format to look at. */
export interface Reply {
  readonly hook: ConfiguredHook;
  readonly rule: EventRule;
  readonly payload: Fields;
  readonly exitCode: number | null;
  readonly stdout: string;
  readonly stderr: string;
  /** The JSON object, if it stands alone and its agent would read it. Otherwise empty. */
  readonly output: Fields;
  /** Whether there is such an object. */
  readonly sound: boolean;
  /** Every object that starts a line of stdout. */
  readonly objects: readonly Fields[];
}

/** What a reply says in a format's own fields and by its own rules. Values of the wrong type are ignored. */
export interface Decoded {
  /** The reason for a block that the shared fields do not show. */
  readonly block?: unknown;
  /** Takes the place of what `continue` says: the reason to end the turn, or false. */
  readonly stop?: string | false | undefined;
  /** The payload's fields that change, each with its whole new value. */
  readonly changes?: Fields | undefined;
  readonly context?: readonly unknown[];
  readonly messages?: readonly unknown[];
  readonly env?: unknown;
  /** Takes the place of the tool's output. */
  readonly output?: unknown;
}

/** One agent's way of configuring hooks and of reading their answers. */
export interface Format {
  readonly title: string;
  /** The folder of its files, in the home directory and in a project. */
  readonly folder: string;
  /** Where the environment says that the user's folder is. */
  movedFolder?(env: NodeJS.ProcessEnv): string | undefined;
  /** Where an administrator's settings are. */
  managedFile?(env: NodeJS.ProcessEnv): string;
  /** In the order of their hooks. */
  readonly files: readonly (readonly ['user' | 'project', string])[];
  /** Each is set to the project's folder. */
  readonly projectVariables: readonly string[];
  /** Whether an event lists groups, each with a matcher and `hooks`, and not hooks. */
  readonly grouped: boolean;
  /** The keys of a hook or a group that it reads, beside `type`, `command`, `timeout`, `matcher` and `hooks`. */
  readonly keys: readonly string[];
  /** Keys of `hooks` that are no events. */
  readonly notEvents?: readonly string[];
  readonly events: Readonly<Record<string, EventRule>>;
  /** Plain stdout that is no context is shown to the user. */
  readonly textIsMessage?: true;
  /** Its agent ignores a `hookSpecificOutput` that does not name the event. */
  readonly wantsEventName?: true;
  /** With an empty stdout, a JSON answer on stderr counts. */
  readonly answersOnStderr?: true;
  /** An answer that is a JSON string is parsed again. */
  readonly unquotes?: true;
  /** A rewrite counts after any exit code but 2. */
  readonly rewritesAfterFailure?: true;
  /** Its tools' names, as matchers have them. */
  readonly tools: readonly string[];
  /** By a tool's name, the others that matchers also test. */
  readonly otherNames?: ReadonlyMap<string, readonly string[]>;
  switches(settings: Json, scope: Place['scope']): Switches;
  /** The fields of a command hook but for its command, event and matcher. */
  hook(entry: Json, place: Place): Partial<ConfiguredHook>;
  /** Never asked about an empty matcher or `*`. Undefined matches all. */
  matcher(text: string, event: string): Matcher | undefined;
  /** Further variables of one call. */
  variables?(payload: Fields, cwd: string): Record<string, string>;
  decode(reply: Reply): Decoded;
}
