import { withRealFs } from '../node-internals/fs';
import { codedError, errorMessage } from '../support/errors';

/** @ts-ignore A user has one of the two packages, and the other's type is `any`. */
import type { JSONRPCMessage as FromSdk } from '@modelcontextprotocol/sdk/types.js';
/** @ts-ignore */
import type { JSONRPCMessage as FromClient } from '@modelcontextprotocol/client';

/** The installed package's own type, so that handlers written with it fit. */
export type JSONRPCMessage = 'absent' extends keyof FromSdk ? FromClient : FromSdk;

/** What is used of `@modelcontextprotocol/client` 2 or `@modelcontextprotocol/sdk` 1. */
export interface Sdk {
  getDefaultEnvironment(): Record<string, string>;
  deserializeMessage(line: string): JSONRPCMessage;
  serializeMessage(message: JSONRPCMessage): string;
  /** Absent from versions that set no limit. */
  STDIO_DEFAULT_MAX_BUFFER_SIZE?: number;
}

/** What a loader gives, or why not. Bundlers allow a missing module only where its `require` is right inside a `try`. */
type Attempt = { sdk: Sdk } | { error: unknown };

function loadClient(): Attempt {
  try {
    return {
      sdk: {
        ...require('@modelcontextprotocol/client'),
        ...require('@modelcontextprotocol/client/stdio'),
      } as Sdk,
    };
  } catch (error) {
    return { error };
  }
}

function loadVersion1(): Attempt {
  try {
    const sdk = {
      ...require('@modelcontextprotocol/sdk/client/stdio.js'),
      ...require('@modelcontextprotocol/sdk/shared/stdio.js'),
    } as Sdk;
    return { sdk };
  } catch (error) {
    return { error };
  }
}

/** A bundler replaces each `require` that it can resolve. */
function isBundled(load: () => Attempt): boolean {
  return !String(load).includes('@modelcontextprotocol/');
}

/**
 * Either serves a `Client` of both. The newer comes first, since the older is often there only for a server's sake,
 * unless only the older is bundled: Node's single executable warns of every `require` that is left.
 */
export function loadSdk(): Sdk {
  const loaders = [loadClient, loadVersion1];
  if (isBundled(loadVersion1) && !isBundled(loadClient)) loaders.reverse();
  const errors: unknown[] = [];
  for (const load of loaders) {
    const attempt = withRealFs(load);
    if ('sdk' in attempt) return attempt.sdk;
    errors.push(attempt.error);
  }
  // Each runtime and bundler has an error of its own for a module that is missing, so both are quoted and neither judged.
  const causes = errors.map((error) => errorMessage(error).split('\n')[0]).join('; ');
  const message = `No MCP SDK could be loaded (${causes}). Run: npm install @modelcontextprotocol/sdk`;
  throw codedError('ERR_MISSING_PEER', message, { cause: new AggregateError(errors) });
}
