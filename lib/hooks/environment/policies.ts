import { invalid } from '../../support/errors';
import { readOptions } from '../../support/read-options';
import type { EnvironmentPolicy, HookIdentity } from '../types';

/** Each identity variable's suffix, and its value when it has one. */
const IDENTITY = {
  PROJECT_DIR: (identity) => identity.projectDir,
  VERSION: (identity) => identity.version,
  RUN_ID: (identity) => identity.runId,
  USER_EMAIL: (identity) => identity.userEmail,
  CODE_REMOTE: (identity) => (identity.remote ? 'true' : undefined),
} satisfies Record<string, (identity: HookIdentity) => string | undefined>;

/** Variable names, each with the part of the identity that it carries. */
export type IdentityNames = Readonly<Record<string, keyof typeof IDENTITY>>;

export interface PolicyOptions {
  scrub?: EnvironmentPolicy['scrub'] | undefined;
  scrubPrefixes?: EnvironmentPolicy['scrubPrefixes'] | undefined;
  protect?: EnvironmentPolicy['protect'] | undefined;
  constants?: EnvironmentPolicy['constants'] | undefined;
  /** By a hook's `format`: further names for the identity. */
  aliases?: Readonly<Record<string, IdentityNames>> | undefined;
}

export const NO_POLICY: EnvironmentPolicy = {
  scrub: [],
  scrubPrefixes: [],
  protect: [],
  constants: {},
  identityVariables: () => ({}),
};

/**
 * A product's policy. For the prefix `ACME` it sets and protects `ACME_PROJECT_DIR`, `ACME_VERSION`, `ACME_RUN_ID`,
 * `ACME_USER_EMAIL` and `ACME_CODE_REMOTE`, and likewise the constants and aliases.
 */
export function environmentPolicy(prefix: string, given: PolicyOptions = {}): EnvironmentPolicy {
  if (typeof prefix !== 'string' || !/^[a-z]\w*$/i.test(prefix)) {
    throw invalid('prefix', "the start of a variable name, such as 'ACME'", prefix);
  }
  const options = readOptions('options', given, {
    known: ['scrub', 'scrubPrefixes', 'protect', 'constants', 'aliases'],
  });
  const { scrub = [], scrubPrefixes = [], protect = [], constants = {} } = options;
  const parts = Object.keys(IDENTITY) as (keyof typeof IDENTITY)[];
  const own = Object.fromEntries(parts.map((part) => [`${prefix.replace(/_$/, '')}_${part}`, part]));
  const aliases = new Map<string | undefined, IdentityNames>(Object.entries(options.aliases ?? {}));
  return {
    scrub,
    scrubPrefixes,
    protect: [own, constants, ...aliases.values()].flatMap((names) => Object.keys(names)).concat(protect),
    constants,
    identityVariables(identity, format) {
      const variables: Record<string, string> = {};
      for (const [name, part] of Object.entries({ ...own, ...aliases.get(format) })) {
        const value = IDENTITY[part](identity);
        if (value) variables[name] = value;
      }
      return variables;
    },
  };
}

/** The policy of Warp's agent hooks, with aliases for hooks of the format `'cursor'`. */
export const warpEnvironment: EnvironmentPolicy = environmentPolicy('WARP', {
  scrub: [
    // Credentials
    'WARP_API_KEY',
    'WARP_WORKLOAD_TOKEN',
    'WARP_CLOUD_AGENT_OTLP_TOKEN',
    'WARP_CLOUD_AGENT_OTLP_TOKEN_EXPIRES_AT',
    // The state of the terminal that the host was started from
    'WARP_IS_LOCAL_SHELL_SESSION',
    'WARP_HONOR_PS1',
    'WARP_USE_SSH_WRAPPER',
    'WARP_SSH_REUSE_CONTROL_MASTER',
    'WARP_SHELL_DEBUG_MODE',
    'WARP_PROMPT_NODE_VERSION_ENABLED',
    'WARP_PATH_APPEND',
    'WARP_INITIAL_WORKING_DIR',
    'WARP_INITIAL_HISTFILESIZE',
    'WARP_INITIAL_HISTSIZE',
    'WARP_TERMINAL_SESSION_UUID',
    'WARP_FOCUS_URL',
    'WARP_CLIENT_VERSION',
    'WARP_CLI_AGENT_PROTOCOL_VERSION',
    'SSH_SOCKET_DIR',
  ],
  scrubPrefixes: ['WARP_METADATA_'],
  protect: ['CURSOR_TRANSCRIPT_PATH'],
  constants: { WARP_HOOK_PROTOCOL_VERSION: '1' },
  aliases: {
    cursor: {
      CURSOR_PROJECT_DIR: 'PROJECT_DIR',
      CURSOR_VERSION: 'VERSION',
      CURSOR_USER_EMAIL: 'USER_EMAIL',
      CURSOR_CODE_REMOTE: 'CODE_REMOTE',
      CLAUDE_PROJECT_DIR: 'PROJECT_DIR',
    },
  },
});
