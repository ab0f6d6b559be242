// @part each
// The package's entry loads this file, so it imports no code.
import type { ExecResult } from './types';

/** A command that failed. Its message has the command, the cause and the end of stderr. */
export class ExecError<Output extends string | Buffer = string> extends Error {
  /** The spawn's own, such as `'ENOENT'`; `'ABORT_ERR'`; `'ERR_CLEANUP_UNCONFIRMED'`; or `'ERR_COMMAND_FAILED'`. */
  readonly code: string;
  readonly result: ExecResult<Output>;

  constructor(message: string, code: string, result: ExecResult<Output>, options?: { cause?: unknown }) {
    super(message, options);
    this.code = code;
    this.result = result;
  }

  static {
    this.prototype.name = 'ExecError';
  }
}
