import { getSystemErrorName, inspect } from 'node:util';

/** An error that programs can tell apart by its `code`. */
export type CodedError = Error & { code: string };

export function codedError(code: string, message: string, options?: ErrorOptions): CodedError {
  return Object.assign(new Error(message, options), { code });
}

/** A wrong argument or option: says which one, what it must be and what it was. */
export function invalid(name: string, expected: string, value: unknown): CodedError {
  const shown = inspect(value, { depth: 1, maxStringLength: 120, maxArrayLength: 8, breakLength: Infinity });
  return Object.assign(new TypeError(`${name} must be ${expected}. Received ${shown}`), {
    code: 'ERR_INVALID_ARG_VALUE',
  });
}

/** A failed OS call, shaped as Node shapes its own. `errno` is libuv's, so negative. */
export function systemError(errno: number, syscall: string): NodeJS.ErrnoException {
  const code = getSystemErrorName(errno);
  return Object.assign(new Error(`${syscall} ${code}`), { errno, code, syscall });
}

/** True for a failed OS call. It goes by shape, since the addon's errors can belong to another realm. */
export function isSystemError(error: unknown): error is NodeJS.ErrnoException & { errno: number } {
  return typeof error === 'object' && error !== null && 'errno' in error && typeof error.errno === 'number';
}

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

export function errorMessage(error: unknown): string {
  return (error as Error | undefined)?.message ?? String(error);
}

/** What `call` returns, or undefined where it does not matter why it failed. */
export function unlessThrown<T>(call: () => T): T | undefined {
  try {
    return call();
  } catch {
    return undefined;
  }
}

/** The error that `child_process` emits for an aborted signal. */
export function abortError(signal: AbortSignal): CodedError {
  const error = codedError('ABORT_ERR', 'The operation was aborted', { cause: signal.reason });
  return Object.assign(error, { name: 'AbortError' });
}

export function exitUnseen(): CodedError {
  return codedError('ERR_EXIT_UNSEEN', "The job was given up before its root's exit was seen");
}

export function ptyUnavailable(because: string): CodedError {
  return codedError('ENOTSUP', `pty is unavailable: ${because}`);
}

/** What to throw when loading an optional peer dependency failed with `cause`. */
export function peerError(name: string, cause: unknown): unknown {
  const missing = errorCode(cause)?.endsWith('MODULE_NOT_FOUND') && errorMessage(cause).includes(`'${name}`);
  if (!missing) return cause;
  return codedError('ERR_MISSING_PEER', `${name} is needed for this. Run: npm install ${name}`, { cause });
}
