// @part intercept
// Children and workers inherit the flag, and Node looks for a package from their working directory.
import type { WorkerOptions } from 'node:worker_threads';

const NAME = 'spawn-in-job/register';
const IN_OPTIONS = /(?<=^|\s)(--import|--require|-r)(?:=|\s+)("?)spawn-in-job\/register\2(?=\s|$)/g;

/** Where the flag names the package, puts the path of `file` in its place. */
export function pinFlag(file: string): void {
  const { execArgv, env } = process;
  const specifier = (flag: string): string =>
    flag === '--import' ? (require('node:url') as typeof import('node:url')).pathToFileURL(file).href : file;
  let pinned = false;
  for (const [index, word] of execArgv.entries()) {
    const [flag = '', value] = word === NAME ? [execArgv[index - 1], word] : word.split('=');
    if (value !== NAME || !['--import', '--require', '-r'].includes(flag)) continue;
    execArgv[index] = word.slice(0, -NAME.length) + specifier(flag);
    pinned = true;
  }
  const options = env.NODE_OPTIONS?.replace(
    IN_OPTIONS,
    (_, flag: string) => `${flag} ${JSON.stringify(specifier(flag))}`,
  );
  if (options !== env.NODE_OPTIONS) env.NODE_OPTIONS = options;
  else if (!pinned) return;
  pinForWorkers();
}

/** A worker takes the options as this thread parsed them, unless it is given `execArgv`. */
function pinForWorkers(): void {
  const threads = require('node:worker_threads') as typeof import('node:worker_threads');
  const home = process.cwd();
  const hasMoved = (): boolean => {
    try {
      return process.cwd() !== home;
    } catch {
      return true;
    }
  };
  threads.Worker = new Proxy(threads.Worker, {
    construct(Worker, parameters: [unknown, WorkerOptions?], subclass) {
      const [file, options] = parameters;
      if (options?.execArgv || !hasMoved()) return Reflect.construct(Worker, parameters, subclass) as object;
      const start = (execArgv: string[]): object =>
        Reflect.construct(Worker, [file, { ...options, execArgv }], subclass) as object;
      try {
        return start(process.execArgv);
      } catch (error) {
        const { code, message } = error as NodeJS.ErrnoException;
        if (code !== 'ERR_WORKER_INVALID_EXEC_ARGV') throw error;
        // It lists the options that hold for the whole process, and so for the worker anyway.
        const refused = message.split(/[:,] /);
        return start(process.execArgv.filter((word) => !refused.includes(word)));
      }
    },
  });
}
