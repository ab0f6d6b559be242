import { existsSync } from '../../node-internals/fs';
import { isAbsolute, resolve } from 'node:path';
import type { Command } from '../../backends/command';
import { childEnvironment } from '../../framing/layered-environment';
import { resolveScript } from '../../backends/windows/command-line';
import { invalid } from '../../support/errors';
import { findBash } from '../../files/programs';
import { unattended } from '../../exec/unattended';
import { toCommand } from '../../job/options';
import type { JobOptions } from '../../job/types';
import { merged, readOptions } from '../../support/read-options';
import { WINDOWS } from '../../support/runtime';
import { text, texts } from '../../support/validate';
import type { CreateTerminalParams } from './types';

/** JSON can make six bytes of one, and the answer must stay within the 32 MiB that the SDK lets an agent read. */
const MOST_OUTPUT_BYTES = 4 * 1024 * 1024;
/** What no program's plain name has. */
const SHELL_SYNTAX = /[\s|&;<>()$`*?"']/;

export interface TerminalRequest {
  readonly sessionId: string;
  readonly command: Command;
  readonly outputByteLimit: number;
}

/** Checks an agent's parameters, since old SDKs check less than the schema says, and none checks what an OS can take. */
export function readRequest(given: CreateTerminalParams, defaults: JobOptions): TerminalRequest {
  const params = readOptions('params', given, {
    known: ['sessionId', 'command', 'args', 'env', 'cwd', 'outputByteLimit'],
    // The host cannot mend an agent's spelling.
    warn() {},
  });
  const sessionId = text('sessionId', params.sessionId);
  const file = text('command', params.command);
  const args = texts('args', params.args ?? []);
  const cwd = params.cwd ?? undefined;
  if (cwd !== undefined && !isAbsolute(text('cwd', cwd))) throw invalid('cwd', 'an absolute path', cwd);
  const limit = params.outputByteLimit ?? MOST_OUTPUT_BYTES;
  if (!Number.isInteger(limit) || limit < 0) throw invalid('outputByteLimit', 'an integer, 0 or more', limit);

  const options = merged<JobOptions>(defaults, {
    cwd: cwd ?? defaults.cwd,
    env: childEnvironment(baseEnvironment(defaults), toVariables(params.env ?? []), []),
    // The protocol has no input, and some programs read a pipe on stdin in place of their files.
    stdio: defaults.pty ? 'pipe' : ['ignore', 'pipe', 'pipe'],
    realPipes: defaults.realPipes ?? true,
    shell: false,
  });
  let command = toCommand(file, args, options);
  if (defaults.shell !== false && isShellLine(command)) {
    const shell = defaults.shell ?? (WINDOWS ? undefined : findBash(process.env.PATH)) ?? true;
    command = toCommand(file, [], merged(options, { shell }));
  } else if (WINDOWS) {
    command = resolveScript(command);
  }
  return {
    sessionId,
    command: { ...command, mergeStderr: !command.pty },
    outputByteLimit: Math.min(limit, MOST_OUTPUT_BYTES),
  };
}

function baseEnvironment(defaults: JobOptions): NodeJS.ProcessEnv {
  const { env, pty } = toCommand('any', [], defaults);
  // A pager would wait for a key that nobody can press.
  return { ...env, ...unattended(defaults.env), ...(pty && { PAGER: 'cat', GIT_PAGER: 'cat' }) };
}

/** Many agents put a whole line into `command`, since the clients that they were written for run it in a shell. */
function isShellLine({ file, args, cwd = '' }: Command): boolean {
  return args.length === 0 && SHELL_SYNTAX.test(file) && !existsSync(resolve(cwd, file));
}

function toVariables(list: NonNullable<CreateTerminalParams['env']>): Record<string, string> {
  // A value may be a secret, so no error shows one.
  if (!Array.isArray(list)) throw invalid('env', 'an array of names and values', typeof list);
  const entries = list.map((variable: { name?: unknown; value?: unknown } | null, index) => {
    const name = text(`env[${index}].name`, variable?.name);
    if (!/^[^=]+$/.test(name)) throw invalid(`env[${index}].name`, "a name without '='", name.split('=')[0]);
    const value = variable?.value;
    if (typeof value !== 'string') throw invalid(`env[${index}].value`, 'a string', typeof value);
    return [name, value] as const;
  });
  return Object.fromEntries(entries);
}
