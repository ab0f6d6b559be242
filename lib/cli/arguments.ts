import util = require('node:util');
import { duration } from '../support/duration';
import { codedError, invalid } from '../support/errors';
import { MECHANISMS, WINDOWS_STOPS } from '../support/facts';
import type { JobOptions } from '../job/types';
import { oneOf } from '../support/validate';
import { toLimits } from './limits';

export const HELP = `Usage: spawn-in-job [options] [--] command [args...]
       spawn-in-job jobs start|list|logs|wait|stop|remove (see jobs --help)
       spawn-in-job doctor [--full]
       spawn-in-job embed [--target linux-x64,...]

Runs a command so that nothing it starts outlives it.

  --timeout DURATION  stop the command after this long (default: never)
  --grace DURATION    from the stop request to KILL (default: 2s)
  --stop-order ORDER  who gets the stop request: all (default) at once, or
                      parents-first
  --windows-stop HOW  the stop request on Windows: kill (default) or ctrl-c
  --leftovers ACTION  when the command exits before what it started:
                      stop (default), kill, wait or release
  --linger DURATION   how long others may go on first (default: 60s for helpers
                      that finish its output, 1s for busy background work)
  --max-memory SIZE   kill the whole tree if it holds more, such as 512M or 2G,
  --max-processes N   if it has more processes,
  --max-cpu DURATION  or if it has used more CPU time
  --cgroup            Linux: give the job a cgroup, in a delegated one
  --cgroup-in FOLDER  the same, in this one
  --fail-on-leak      list what the command left behind, and fail if it did
  --shell             join the words to one line, and run it in the shell
  --pty               give the command a terminal of its own, for colours and
                      prompts; its stderr joins its stdout
  --nohup             ignore HUP, where nohup itself is not noticed
  --report FILE       write the job's report there, as JSON
  --mechanism NAME    use this one instead of the best available
  -q, --quiet         do not tell of leftovers or a timeout
  -h, --help
  -v, --version

A DURATION is like 500ms, 30s, 1.5m or 1h30m; a bare number is seconds.
"doctor" tells what jobs can promise on this system, and tests it. With --full
it runs hard process trees on every mechanism, and prints a table for a bug report.

The exit status is the command's, or: 122 it passed a limit or a helper was cut,
123 it leaked, 124 it timed out, 125 an error of spawn-in-job, 126 it could not
be run, 127 it was not found.`;

export interface RunArguments {
  action: 'run';
  command: string;
  args: string[];
  options: Pick<
    JobOptions,
    | 'timeoutMs'
    | 'graceMs'
    | 'stopOrder'
    | 'windowsStop'
    | 'leftovers'
    | 'lingerMs'
    | 'limits'
    | 'cgroup'
    | 'mechanism'
    | 'shell'
  >;
  report: string | undefined;
  quiet: boolean;
  failOnLeak: boolean;
  nohup: boolean;
  pty: boolean;
}

export type Arguments = RunArguments | { action: 'help' | 'version' } | { action: 'doctor'; full: boolean };

/** Those that are options of the job. */
export const JOB_FLAGS = {
  timeout: { type: 'string' },
  grace: { type: 'string' },
  'stop-order': { type: 'string' },
  'windows-stop': { type: 'string' },
  leftovers: { type: 'string' },
  linger: { type: 'string' },
  'max-memory': { type: 'string' },
  'max-processes': { type: 'string' },
  'max-cpu': { type: 'string' },
  cgroup: { type: 'boolean' },
  'cgroup-in': { type: 'string' },
  shell: { type: 'boolean' },
  mechanism: { type: 'string' },
} as const;

const OPTIONS = {
  ...JOB_FLAGS,
  'fail-on-leak': { type: 'boolean' },
  pty: { type: 'boolean' },
  nohup: { type: 'boolean' },
  report: { type: 'string' },
  quiet: { type: 'boolean', short: 'q' },
  help: { type: 'boolean', short: 'h' },
  version: { type: 'boolean', short: 'v' },
} as const;

/** Whatever follows is the command's own. With no option there, Node's parser is not loaded. */
function endOfOptions(words: string[]): { kind: string; index: number } | undefined {
  if (words[0] === '--') return { kind: 'option-terminator', index: 0 };
  if (words[0]?.startsWith('-') === false) return { kind: 'positional', index: 0 };
  const { tokens } = util.parseArgs({ args: words, options: OPTIONS, strict: false, tokens: true });
  return tokens.find(({ kind }) => kind !== 'option');
}

const parseOptions = (args: string[]) => util.parseArgs({ args, options: OPTIONS }).values;

/** Throws an error that names what is wrong. */
export function parseArguments(words: string[]): Arguments {
  const end = endOfOptions(words);
  const values: ReturnType<typeof parseOptions> =
    end?.index === 0 ? {} : parseOptions(words.slice(0, end?.index));
  if (values.help) return { action: 'help' };
  if (values.version) return { action: 'version' };

  const [command, ...args] = end ? words.slice(end.kind === 'positional' ? end.index : end.index + 1) : [];
  if (!command) throw codedError('ERR_MISSING_ARGS', 'no command given; see spawn-in-job --help');
  if (command === 'doctor' && end?.kind === 'positional') {
    const full = args[0] === '--full';
    if (words.length === (full ? 2 : 1)) return { action: 'doctor', full };
    throw invalid(
      'doctor',
      'used alone, or with --full after it; to run a program of that name, put -- before it',
      words,
    );
  }
  const {
    leftovers,
    report,
    quiet = false,
    nohup = false,
    pty = false,
    'fail-on-leak': failOnLeak = false,
  } = values;
  if (failOnLeak && leftovers === 'wait') {
    throw invalid(
      '--leftovers',
      'stop, kill or release with --fail-on-leak: waiting leaves no leak',
      leftovers,
    );
  }
  return {
    action: 'run',
    command,
    args,
    options: toJobOptions(values),
    report,
    quiet,
    failOnLeak,
    nohup,
    pty,
  };
}

/** `sparing` is the way to let leftovers run that the caller has. */
export function toJobOptions(
  values: ReturnType<typeof parseOptions>,
  sparing: 'release' | 'keep' = 'release',
): RunArguments['options'] {
  const {
    timeout,
    grace,
    linger,
    leftovers = 'stop',
    'stop-order': order = 'all',
    mechanism,
    shell,
  } = values;
  const windowsStop = oneOf('--windows-stop', values['windows-stop'] ?? 'kill', WINDOWS_STOPS);
  return {
    timeoutMs: timeout === undefined ? undefined : duration('--timeout', timeout),
    graceMs: grace === undefined ? undefined : duration('--grace', grace),
    stopOrder: oneOf('--stop-order', order, ['all', 'parents-first']),
    // Elsewhere it would only keep the job from the terminal.
    windowsStop: process.platform === 'win32' ? windowsStop : undefined,
    lingerMs: linger === undefined ? undefined : duration('--linger', linger),
    leftovers: oneOf('--leftovers', leftovers, ['stop', 'kill', 'wait', sparing]),
    limits: toLimits(values),
    cgroup: values['cgroup-in'] ?? values.cgroup,
    mechanism: mechanism === undefined ? undefined : oneOf('--mechanism', mechanism, MECHANISMS),
    shell,
  };
}
