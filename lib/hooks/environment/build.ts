import { callSafely } from '../../output/callback';
import { readOptions } from '../../support/read-options';
import { readIdentity } from '../options/names';
import type { EnvironmentPolicy, HookIdentity } from '../types';

interface Naming {
  /** Whether `Path` and `PATH` are one variable. Default: true on Windows. */
  ignoreCase?: boolean | undefined;
}

/** What the runner knows. */
export interface HostLayer extends Naming {
  env: NodeJS.ProcessEnv;
  /** Absent: an inherited `HOME` stays. */
  home?: string | undefined;
  /** Absent: the inherited `PATH` stays. */
  loginPath?: string | undefined;
}

/** What one invocation adds. */
export interface InvocationLayer extends Naming {
  sessionEnv?: Readonly<Record<string, string>> | undefined;
  hookEnv?: Readonly<Record<string, string>> | undefined;
  identity?: HookIdentity | undefined;
  format?: string | undefined;
  /** Told of each variable that is dropped, by name alone. */
  warn?: ((message: string) => void) | undefined;
}

const LAYER_NAMES = [
  'ignoreCase',
  'env',
  'home',
  'loginPath',
  'sessionEnv',
  'hookEnv',
  'identity',
  'format',
  'warn',
] as const;

/** Variables under one policy, each name once. */
class Variables {
  readonly #policy: EnvironmentPolicy;
  readonly #key: (name: string) => string;
  readonly #protected: Set<string>;
  readonly #entries = new Map<string, [string, string]>();

  constructor(policy: EnvironmentPolicy, ignoreCase = process.platform === 'win32') {
    this.#policy = policy;
    this.#key = ignoreCase ? (name) => name.toUpperCase() : (name) => name;
    this.#protected = new Set([...policy.protect, ...Object.keys(policy.constants)].map(this.#key));
  }

  addHost({ env, home, loginPath }: HostLayer): this {
    const scrubbed = new Set(this.#policy.scrub.map(this.#key));
    const prefixes = this.#policy.scrubPrefixes.map(this.#key);
    for (const name of Object.keys(env)) {
      const key = this.#key(name);
      if (scrubbed.has(key) || this.#protected.has(key)) continue;
      if (!prefixes.some((prefix) => key.startsWith(prefix))) this.#set(name, env[name]);
    }
    this.#set('HOME', home || undefined);
    this.#set('PATH', loginPath || undefined);
    return this;
  }

  addInvocation({ sessionEnv, hookEnv, identity, format, warn }: InvocationLayer): this {
    for (const [origin, variables] of Object.entries({ sessionEnv, env: hookEnv })) {
      for (const [name, value] of Object.entries<unknown>(variables ?? {})) {
        if (value === undefined) continue;
        const fault = this.#protected.has(this.#key(name)) ? 'its name is protected' : faultOf(name, value);
        // What follows "=" in a mistyped name is a value, and may be a secret.
        if (fault) warn?.(`Dropped ${JSON.stringify(name.replace(/=.+/s, '=…'))} from ${origin}: ${fault}`);
        else this.#set(name, String(value as string));
      }
    }
    if (identity) this.#setAll(this.#policy.identityVariables(identity, format));
    return this;
  }

  finish(): Record<string, string> {
    this.#setAll(this.#policy.constants);
    return Object.fromEntries(this.#entries.values());
  }

  #setAll(variables: Readonly<Record<string, string>>): void {
    for (const [name, value] of Object.entries(variables)) this.#set(name, value);
  }

  #set(name: string, value: string | undefined): void {
    if (value !== undefined) this.#entries.set(this.#key(name), [name, value]);
  }
}

function faultOf(name: string, value: unknown): string | undefined {
  if (name === '' || name.includes('=') || name.includes('\0'))
    return 'its name is empty or holds "=" or NUL';
  // Configuration files hold numbers and booleans where strings are meant.
  if (typeof value === 'number' || typeof value === 'boolean') return undefined;
  if (typeof value !== 'string') return 'its value is not a string';
  return value.includes('\0') ? 'its value holds NUL' : undefined;
}

function readLayers(name: string, given: HostLayer | InvocationLayer): HostLayer & InvocationLayer {
  const layers = readOptions(name, given as HostLayer & InvocationLayer, { known: LAYER_NAMES });
  const { warn } = layers;
  if (warn) layers.warn = (message) => callSafely('The warn callback', warn, message);
  layers.identity &&= readIdentity(layers.identity, layers.warn);
  return layers;
}

/** The first layer: the host's variables less the scrubbed and protected ones, `HOME`, `PATH`, the constants. */
export function hostEnvironment(policy: EnvironmentPolicy, host: HostLayer): Record<string, string> {
  const layer = readLayers('host', host);
  return new Variables(policy, layer.ignoreCase).addHost(layer).finish();
}

/** The second layer: the session's variables, the hook's own, the identity with its aliases, the constants. */
export function invocationEnvironment(
  policy: EnvironmentPolicy,
  invocation: InvocationLayer,
): Record<string, string> {
  const layer = readLayers('invocation', invocation);
  return new Variables(policy, layer.ignoreCase).addInvocation(layer).finish();
}

/** Both layers, in order: everything that a hook sees. */
export function buildEnvironment(
  policy: EnvironmentPolicy,
  input: HostLayer & InvocationLayer,
): Record<string, string> {
  return layered(policy, readLayers('input', input));
}

/** @internal `buildEnvironment`, for layers that the runner has put together. */
export function layered(
  policy: EnvironmentPolicy,
  layers: HostLayer & InvocationLayer,
): Record<string, string> {
  return new Variables(policy, layers.ignoreCase).addHost(layers).addInvocation(layers).finish();
}
