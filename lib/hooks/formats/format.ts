import type { Json } from '../config/json';
import type { Liberty } from '../config/syntax';
import type { ConfiguredHook, PermissionRule, Redaction } from '../config/types';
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
  /** Names, commands or Codex's keys. */
  readonly disabled?: readonly string[] | undefined;
  /** Its hooks are in a form that is not known. */
  readonly unreadable?: boolean;
  /** An administrator allows only their own hooks, or those and plugins'. */
  readonly only?: 'managed' | 'plugins' | undefined;
  /** For all of the format's hooks. */
  readonly env?: Record<string, string> | undefined;
  readonly redaction?: { [Key in keyof Redaction]: Redaction[Key] | undefined } | undefined;
  readonly pluginsEnabled?: boolean | undefined;
  /** By id, whether it is on. */
  readonly plugins?: ReadonlyMap<string, boolean> | undefined;
  /** By a plugin's id, what the user has set it up with. */
  readonly pluginConfigs?: Fields | undefined;
  /** The subagent as which the session runs. */
  readonly agent?: string | undefined;
}

/** `'hooks'` is a file that holds nothing else. A marketplace has one entry for each plugin. */
export type FileKind = 'settings' | 'hooks' | 'manifest' | 'marketplace' | 'markdown';

export interface Plugin {
  /** `name@marketplace`. */
  readonly id?: string;
  readonly root: string;
  /** Where its manifest or its marketplace says that it has skills and commands. */
  readonly parts?: readonly string[] | undefined;
  readonly options?: Fields | undefined;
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
  /** The JSON object, if it stands alone and its agent would accept it. Otherwise empty. */
  readonly output: Fields;
  /** Whether a JSON object stands alone. */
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

/**
 * Where a format's folder is looked for: at home, in the project's folder, at the root of its repository, or in each
 * folder from that root down.
 */
export type Search = 'user' | 'project' | 'repository' | 'ancestors';

/** One agent's way of configuring hooks and of reading their answers. */
export interface Format {
  readonly title: string;
  /** The folder of its files, in the home directory and in a project. */
  readonly folder: string;
  /** Where the environment says that the user's folder is. */
  movedFolder?(env: NodeJS.ProcessEnv): string | undefined;
  /** Where an administrator's settings are. */
  managedFiles?(env: NodeJS.ProcessEnv): string[];
  /** In the order of their hooks. Those of one step of the search are named together. */
  readonly files: readonly (readonly [Search, ...string[]])[];
  /** What its agent tolerates in JSON. */
  liberties(kind: FileKind): readonly Liberty[];
  /** Why its agent would skip a file that holds this. */
  faultOfFile?(content: unknown, kind: FileKind): string | undefined;
  /** Why its agent would ignore this answer, which is all of `stdout`. */
  faultOfAnswer?(output: Fields, event: string, stdout: string): string | undefined;
  /** Whether an answer that it accepts spares the user's confirmation. Absent: none does. */
  grants?(output: Fields, event: string): boolean;
  /** The rules in a settings file that outrank a hook's allow. */
  permissions?(settings: Fields, root: string): PermissionRule[];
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
  /** The fields of a command hook but for its command, event and matcher. Undefined, and reported, if it cannot run. */
  hook(entry: Json, place: Place): Partial<ConfiguredHook> | undefined;
  /** Never asked about an empty matcher or `*`. Undefined matches all. */
  matcher(text: string, event: string): Matcher | undefined;
  /** Further variables of one call. */
  variables?(payload: Fields, cwd: string): Record<string, string>;
  decode(reply: Reply): Decoded;
}
