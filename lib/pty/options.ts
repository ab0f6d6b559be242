import { invalid } from '../support/errors';
import { JOB_OPTIONS } from '../job/options';
import type { JobOptions } from '../job/types';
import { merged, readOptions, type OptionNames } from '../support/read-options';
import { record, text } from '../support/validate';
import type { IPtyForkOptions, IWindowsPtyForkOptions } from './types';
import { WINDOWS } from '../support/runtime';

export type Options = IPtyForkOptions & IWindowsPtyForkOptions;

/** These tell of the terminal or the multiplexer that the host runs in. */
const OF_HOSTS_TERMINAL = ['TMUX', 'TMUX_PANE', 'STY', 'WINDOW', 'WINDOWID', 'TERMCAP', 'COLUMNS', 'LINES'];

export const OPTIONS: OptionNames<Options> = {
  // prettier-ignore
  known: [
    'name', 'cols', 'rows', 'cwd', 'env', 'encoding', 'handleFlowControl', 'flowControlPause', 'flowControlResume',
    'uid', 'gid', 'useConpty', 'useConptyDll', 'conptyInheritCursor', 'job',
  ],
  mistaken: { columns: 'cols' },
};

/** As in node-pty, an empty or zero option is one that was left out, and so is an id of -1. */
export function toJobOptions(options: Options): JobOptions {
  const given = record('env', options.env || process.env);
  const env = { ...given };
  const cwd = options.cwd || undefined;
  if (!WINDOWS) {
    if (given === process.env) for (const name of OF_HOSTS_TERMINAL) delete env[name];
    env.PWD = cwd ?? process.cwd();
    env.TERM = nameOf(options);
  }
  const idOf = (id: number | undefined): number | undefined => (id === -1 || WINDOWS ? undefined : id);
  const job = readOptions<JobOptions>('job', options.job ?? {}, JOB_OPTIONS as OptionNames<JobOptions>);
  return merged(job, {
    leftovers: job.leftovers ?? 'keep',
    cwd,
    env,
    uid: idOf(options.uid),
    gid: idOf(options.gid),
    pty: { columns: wholeCells(options.cols || 80), rows: wholeCells(options.rows || 24) },
  });
}

export function nameOf({ name, env }: Options): string {
  return text('name', name || (env || process.env).TERM || (WINDOWS ? 'Windows Shell' : 'xterm'));
}

/** A size that was worked out from pixels can have a fraction. Anything else is left for the job to refuse. */
export function wholeCells(count: number): number {
  return typeof count === 'number' ? Math.trunc(count) : count;
}

export function toEncoding(encoding: unknown = 'utf8'): BufferEncoding | undefined {
  if (encoding === null) return undefined;
  if (encoding === '') return 'utf8';
  if (typeof encoding === 'string' && Buffer.isEncoding(encoding)) return encoding;
  throw invalid('encoding', "null or an encoding, such as 'utf8'", encoding);
}
