import { codedError, invalid, systemError } from '../../support/errors';
import type { Command } from '../command';
import { systemProgram } from './environment';
import { findProgram, interpreterOf } from './look-up';

const UV_ENOENT = -4058;
const UV_ENAMETOOLONG = -4064;
/** The longest lines that `CreateProcessW` and cmd.exe take. */
const LINE_LIMIT = 32766;
const BATCH_LINE_LIMIT = 8191;

/** The command with `file` an absolute path that Windows can run: a batch file becomes a call of cmd.exe. */
export function resolveCommand(command: Command): Command {
  const file = findProgram(command);
  if (file === undefined) throw systemError(UV_ENOENT, `spawn ${command.file}`);
  if (commandLine(command).length > LINE_LIMIT) throw systemError(UV_ENAMETOOLONG, `spawn ${command.file}`);
  return /\.(bat|cmd)$/i.test(file) ? throughCmd(file, command) : { ...command, file };
}

/** Also finds what is no program: a script goes to the one that its `#!` line names, and a document to cmd.exe. */
export function resolveScript(command: Command): Command {
  const file = findProgram({ ...command, file: command.file.replaceAll('"', '') }, { anyKind: true });
  if (file === undefined || /\.(com|exe)$/i.test(file)) return { ...command, file: file ?? command.file };
  const [program, ...options] = interpreterOf(file);
  if (program === undefined) return throughCmd(file, command);
  return { ...command, file: program, argv0: program, args: [...options, file, ...command.args] };
}

/** The one string that a Windows process gets, which the C runtime splits back into these arguments. */
export function commandLine(command: Pick<Command, 'argv0' | 'args' | 'windowsVerbatimArguments'>): string {
  const { argv0, args, windowsVerbatimArguments } = command;
  return windowsVerbatimArguments ? [argv0, ...args].join(' ') : [argv0, ...args].map(quote).join(' ');
}

function quote(argument: string): string {
  return argument !== '' && !/[\s"]/.test(argument) ? argument : enclose(argument, '\\"');
}

function enclose(text: string, innerQuote: string): string {
  // Backslashes are plain text, except in a run that ends at a quote.
  return `"${text.replace(/(?<!\\)(\\*)("|$)/g, (_, run: string, end: string) => run + run + (end && innerQuote))}"`;
}

/** Doubled quotes keep cmd.exe inside them. There only % is active, and an empty slice of %cd% breaks up its name. */
function quoteForCmd(word: string): string {
  return enclose(word, '""').replaceAll('%', '%%cd:~,%');
}

/** Batch files compare their arguments as written, so one that can hold no syntax stays bare. */
function argumentForCmd(word: string): string {
  // A last backslash would escape the quote in a script's "%~1".
  const isPlain = /^[\p{L}\p{M}\p{N}#$*+\-./:?@\\_]+$/u.test(word) && !word.endsWith('\\');
  return isPlain ? word : quoteForCmd(word);
}

function throughCmd(batchFile: string, command: Command): Command {
  const words = command.args.map((argument, index) => {
    if (/[\r\n]/.test(argument)) {
      throw invalid(
        `args[${index}]`,
        `free of line breaks, which cmd.exe cannot pass to ${batchFile}`,
        argument,
      );
    }
    return command.windowsVerbatimArguments ? argument : argumentForCmd(argument);
  });
  const file = systemProgram('cmd.exe');
  // The escaping of % needs extensions, and ! is text only without delayed expansion. The registry can change both.
  const args = ['/D', '/E:ON', '/V:OFF', '/S', '/C', `"${[quoteForCmd(batchFile), ...words].join(' ')}"`];
  const call = { ...command, file, argv0: quote(file), args, windowsVerbatimArguments: true };
  const { length } = commandLine(call);
  if (length <= BATCH_LINE_LIMIT) return call;
  const message = `The command line for ${batchFile} has ${length} characters; cmd.exe takes ${BATCH_LINE_LIMIT}`;
  throw codedError('ENAMETOOLONG', message);
}
