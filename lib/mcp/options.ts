import type { IOType } from 'node:child_process';
import type { Stream } from 'node:stream';
import { WINDOWS_STOPS, type WindowsStop } from '../support/facts';
import type { Mechanism } from '../job/types';
import { readOptions } from '../support/read-options';
import { integer, milliseconds, oneOf, text } from '../support/validate';

/** The SDK's `StdioServerParameters`. */
export interface ServerParameters {
  command: string;
  args?: readonly string[] | undefined;
  /** Goes over the SDK's default environment. */
  env?: Record<string, string | undefined> | undefined;
  /** Default `'inherit'`. */
  stderr?: IOType | Stream | number | undefined;
  cwd?: string | undefined;
  /** A longer line from the server closes the transport. Default: the SDK's. */
  maxBufferSize?: number | undefined;
}

export interface JobTransportOptions {
  /** From the end of stdin to TERM. Default 2000, as in the SDK. */
  eofGraceMs?: number | undefined;
  /** From TERM to KILL. Default 2000, as in the SDK. */
  graceMs?: number | undefined;
  /** What the stop request is on Windows, as for `spawnInJob`. Default `'kill'`. */
  windowsStop?: WindowsStop | undefined;
  /** Default: the best available. */
  mechanism?: Mechanism | undefined;
}

export interface Settings {
  readonly eofGraceMs: number;
  readonly graceMs: number;
  readonly windowsStop: WindowsStop;
  readonly mechanism: Mechanism | undefined;
}

export function readServer(given: ServerParameters): ServerParameters {
  const server = readOptions('server', given, {
    known: ['command', 'args', 'env', 'stderr', 'cwd', 'maxBufferSize'],
    mistaken: { arguments: 'args', environment: 'env', maxMessageBytes: 'maxBufferSize' },
  });
  text('command', server.command);
  const limit = server.maxBufferSize ?? Infinity;
  if (limit !== Infinity) integer('maxBufferSize', limit, 1, Number.MAX_SAFE_INTEGER);
  return server;
}

export function readSettings(given: JobTransportOptions): Settings {
  const options = readOptions('options', given, {
    known: ['eofGraceMs', 'graceMs', 'windowsStop', 'mechanism'],
  });
  return {
    eofGraceMs: milliseconds('eofGraceMs', options.eofGraceMs ?? 2000),
    graceMs: milliseconds('graceMs', options.graceMs ?? 2000),
    windowsStop: oneOf('windowsStop', options.windowsStop ?? 'kill', WINDOWS_STOPS),
    mechanism: options.mechanism,
  };
}
