import { invalid } from '../support/errors';
import { toCommand, toPlan } from '../job/options';
import { startWithChild } from '../job/start';
import { readOptions } from '../support/read-options';
import { OPTIONS, nameOf, toEncoding, toJobOptions, type Options } from './options';
import { Terminal } from './terminal';
import type { IPty } from './types';
import { WINDOWS } from '../support/runtime';

export function spawn(given?: string, args?: readonly string[] | string, rest?: Options): IPty {
  const options = readOptions('options', rest ?? {}, OPTIONS);
  const file = given || (WINDOWS ? 'cmd.exe' : 'sh');
  const encoding = toEncoding(options.encoding);
  const title = WINDOWS ? nameOf(options) : file;
  const jobOptions = toJobOptions(options);
  if (typeof args === 'string' && WINDOWS) {
    Object.assign(jobOptions, {
      windowsVerbatimArguments: true,
      argv0: /\s/.test(file) ? `"${file}"` : file,
    });
  } else if (args && !Array.isArray(args)) {
    throw invalid('args', 'an array of strings; only Windows takes a command line', args);
  }
  const words = typeof args === 'string' ? [args].filter(Boolean) : (args ?? []);
  const run = startWithChild(toCommand(file, words, jobOptions), toPlan(jobOptions));
  // Where node-pty forks, it learns too late to throw, and shows the error on the terminal.
  if (WINDOWS && run.failure) throw run.failure;
  return new Terminal(run, {
    title,
    encoding,
    handleFlowControl: Boolean(options.handleFlowControl),
    flowControlPause: options.flowControlPause || '\x13',
    flowControlResume: options.flowControlResume || '\x11',
  });
}
