// The protocol's own shapes, written out so that they fit every version of the SDK.
import type { JobOptions } from '../../job/types';
import type { ProcessRegistry } from '../registry';

export interface TerminalHandlerOptions {
  /** Counts each running command, and ends it at its shutdown. Default: none. */
  processRegistry?: ProcessRegistry | undefined;
  /** Runs each command on a pty, so that it prints as for a person. `job.pty` sets a size. */
  pty?: boolean | undefined;
  /** Default `true`: the output is as a screen would show it. With `false` it has colours, redraws and CRLF. */
  clean?: boolean | undefined;
  /** For every command. A request's `cwd` replaces this one, and its `env` goes over this one. */
  job?: JobOptions | undefined;
}

export interface CreateTerminalParams {
  sessionId: string;
  command: string;
  args?: readonly string[] | null | undefined;
  env?: readonly { name: string; value: string }[] | null | undefined;
  cwd?: string | null | undefined;
  outputByteLimit?: number | null | undefined;
}

export interface TerminalParams {
  sessionId: string;
  terminalId: string;
}

export interface TerminalExit {
  exitCode: number | null;
  signal: string | null;
}

export interface TerminalOutput {
  output: string;
  truncated: boolean;
  /** There once the command has ended. Its output is then complete, though background work can add more. */
  exitStatus?: TerminalExit;
}

/** The five `terminal/*` methods, which reject with the SDK's `RequestError`, and two calls for the client itself. */
export interface TerminalHandlers {
  createTerminal: (params: CreateTerminalParams) => Promise<{ terminalId: string }>;
  terminalOutput: (params: TerminalParams) => Promise<TerminalOutput>;
  /** `signal` is the request's. Once that is cancelled the wait rejects, and the command runs on. */
  waitForTerminalExit: (
    params: TerminalParams,
    options?: { signal?: AbortSignal | undefined },
  ) => Promise<TerminalExit>;
  /** Resolves once the command's tree is gone. The terminal can still be read. */
  killTerminal: (params: TerminalParams) => Promise<Record<string, never>>;
  /** As `killTerminal`, and the id is no longer valid. With `job.leftovers: 'keep'`, background work runs on. */
  releaseTerminal: (params: TerminalParams) => Promise<Record<string, never>>;
  /** Releases a session's terminals. Rejects with `ERR_CLEANUP_UNCONFIRMED`, once all have been tried. */
  releaseSession: (sessionId: string) => Promise<void>;
  /** As `releaseSession` for all sessions, and no terminal can be created any more. */
  close: () => Promise<void>;
}
