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

/**
 * Either serves a `Client` of both. The newer comes first, since the older is often there only for a server's sake.
 * Bundlers allow a missing module only where its `require` is right inside a `try`.
 */
export function loadSdk(): Sdk {
  const errors: unknown[] = [];
  try {
    return {
      ...require('@modelcontextprotocol/client'),
      ...require('@modelcontextprotocol/client/stdio'),
    } as Sdk;
  } catch (error) {
    errors.push(error);
  }
  try {
    return {
      ...require('@modelcontextprotocol/sdk/client/stdio.js'),
      ...require('@modelcontextprotocol/sdk/shared/stdio.js'),
    } as Sdk;
  } catch (error) {
    errors.push(error);
  }
  // Each runtime and bundler has an error of its own for a module that is missing, so both are quoted and neither judged.
  const causes = errors.map((error) => errorMessage(error).split('\n')[0]).join('; ');
  const message = `No MCP SDK could be loaded (${causes}). Run: npm install @modelcontextprotocol/sdk`;
  throw codedError('ERR_MISSING_PEER', message, { cause: new AggregateError(errors) });
}
