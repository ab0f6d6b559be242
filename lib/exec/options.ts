import { constants } from 'node:buffer';
import type { Readable } from 'node:stream';
import type { Encoding } from '../output/characters';
import { isPipe, type Command } from '../backends/command';
import type { Keep } from '../output/collector';
import { invalid } from '../support/errors';
import { JOB_OPTIONS, toCommand } from '../job/options';
import type { OptionNames } from '../support/read-options';
import { flag, milliseconds, oneOf } from '../support/validate';
import type { ExecOptions } from './types';

export const EXEC_OPTIONS: OptionNames<ExecOptions & { detached?: unknown }> = {
  known: [
    ...JOB_OPTIONS.known,
    'input',
    'encoding',
    'maxBuffer',
    'overflow',
    'mergeStderr',
    'clean',
    'idleTimeoutMs',
    'preferLocal',
    'reject',
  ],
  mistaken: { ...JOB_OPTIONS.mistaken, all: 'mergeStderr', stdin: 'input', inputFile: 'input' },
};

const DEFAULT_MAX_BUFFER = 64 * 1024 * 1024;
const KEEP = { stop: 'head', 'keep-head': 'head', 'keep-tail': 'tail', 'keep-ends': 'ends' } as const;

/** What `execInJob` adds to a job, checked. */
export interface Settings {
  readonly input: ExecOptions['input'];
  readonly encoding: Encoding;
  readonly maxBuffer: number;
  readonly keep: Keep;
  readonly stopsOnOverflow: boolean;
  readonly mergeStderr: boolean;
  readonly clean: boolean;
  readonly idleTimeoutMs: number;
  readonly reject: boolean;
}

export function toSettings(options: ExecOptions): Settings {
  const encoding = toEncoding(options.encoding);
  const overflow = oneOf('overflow', options.overflow ?? 'stop', Object.keys(KEEP) as (keyof typeof KEEP)[]);
  const clean = flag('clean', options.clean ?? false);
  if (clean && !/^utf-?8$/i.test(encoding)) throw invalid('encoding', "'utf8' with clean", encoding);
  return {
    clean,
    input: toInput(options.input),
    encoding,
    maxBuffer: toMaxBuffer(options.maxBuffer ?? DEFAULT_MAX_BUFFER, encoding),
    keep: KEEP[overflow],
    stopsOnOverflow: overflow === 'stop',
    mergeStderr: flag('mergeStderr', options.mergeStderr ?? false),
    idleTimeoutMs: milliseconds('idleTimeoutMs', options.idleTimeoutMs ?? 0),
    reject: flag('reject', options.reject ?? true),
  };
}

/** Fills in the defaults of `options` that differ from a job's. */
export function toExecCommand(
  file: string,
  args: readonly string[],
  options: ExecOptions,
  { input, mergeStderr, idleTimeoutMs }: Settings,
): Command {
  // Some programs, such as rg, read a pipe on stdin in place of their files, even an empty one.
  const stdio = (options.stdio ??= [input === undefined && !options.pty ? 'ignore' : 'pipe', 'pipe', 'pipe']);
  options.realPipes ??= true;
  let command = toCommand(file, args, options, true);
  if (flag('preferLocal', options.preferLocal ?? false)) {
    const { withLocalPath } = require('./local-path') as typeof import('./local-path');
    command = { ...command, env: withLocalPath(command) };
  }
  if (mergeStderr && !command.pty) command = withMergedStderr(command);

  const [stdin, stdout, stderr] = command.stdio.map(isPipe);
  if (input !== undefined && !stdin)
    throw invalid('stdio', "'pipe' for stdin, to which input is written", stdio);
  if (idleTimeoutMs > 0 && !stdout && !stderr) {
    throw invalid('stdio', "'pipe' for stdout or stderr, which idleTimeoutMs watches", stdio);
  }
  return command;
}

function withMergedStderr(command: Command): Command {
  const stdout = command.stdio[1]!;
  if (stdout === 'ipc' || command.stdio[2] === 'ipc') {
    throw invalid('stdio', "free of 'ipc' for stdout and stderr, which mergeStderr joins", command.stdio);
  }
  return { ...command, stdio: command.stdio.with(2, stdout), mergeStderr: isPipe(stdout) };
}

function toEncoding(encoding: unknown = 'utf8'): Encoding {
  if (encoding === 'buffer' || (typeof encoding === 'string' && Buffer.isEncoding(encoding))) return encoding;
  throw invalid('encoding', "'buffer' or an encoding, such as 'utf8'", encoding);
}

/** `Infinity` is as much as one string or Buffer can hold. */
function toMaxBuffer(bytes: number, encoding: Encoding): number {
  if (!(Number.isInteger(bytes) || bytes === Infinity) || bytes < 0) {
    throw invalid('maxBuffer', 'a whole number of bytes, 0 or more, or Infinity', bytes);
  }
  const charactersPerByte = /^(hex|base64)/i.test(encoding) ? 2 : 1;
  const most =
    encoding === 'buffer' ? Math.min(constants.MAX_LENGTH, 2 ** 31 - 1) : constants.MAX_STRING_LENGTH;
  return Math.min(bytes, Math.floor(most / charactersPerByte));
}

function toInput(input: unknown): ExecOptions['input'] {
  if (input === undefined || typeof input === 'string') return input;
  if (ArrayBuffer.isView(input)) return Buffer.from(input.buffer, input.byteOffset, input.byteLength);
  const stream = input as Partial<Readable> | null;
  if (typeof stream?.pipe === 'function' && typeof stream.resume === 'function') return input as Readable;
  throw invalid('input', 'a string, a Uint8Array or a Readable', input);
}
