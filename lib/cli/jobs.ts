// @part durable-cli
import { once } from 'node:events';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { requireAddon } from '../addon/load';
import { DurableHandle } from '../durable/job';
import { openJobs, startIn, toStart } from '../durable/jobs';
import { Store } from '../durable/store';
import type { DurableOptions, JobEntry } from '../durable/types';
import { describeEnd } from '../job/describe';
import { toCommand } from '../job/options';
import type { JobReport } from '../job/types';
import { fstatSync } from '../node-internals/fs';
import { escapeLine } from '../output/escapes';
import { duration } from '../support/duration';
import { codedError, errorMessage, invalid, isSystemError } from '../support/errors';
import { Poll } from '../support/poll';
import { merged } from '../support/read-options';
import { WINDOWS } from '../support/runtime';
import { JOB_FLAGS, toJobOptions } from './arguments';
import { asGiven } from './bytes';
import { size } from './limits';
import { say } from './say';
import { EXIT, exitAs, toJson } from './status';
import { tellLeftovers } from './tell';

const HELP = `Usage: spawn-in-job jobs [--dir DIR] start NAME [options] -- command [args...]
       spawn-in-job jobs [--dir DIR] list [--json]
       spawn-in-job jobs [--dir DIR] logs NAME [-f]
       spawn-in-job jobs [--dir DIR] wait|stop|remove NAME

Runs commands that outlive this one, until their lease ends.

  start   starts the command, with these options and those of spawn-in-job for
          its timeout, grace, leftovers, limits, --shell and --pty
            --lease DURATION  how long it runs while nobody is attached (10m)
            --max-log SIZE    how much of its newest output is kept (64M)
            --leftovers keep  lets its background work run, until the lease ends
  list    shows each job, and how it has ended
  logs    prints the job's output; with -f or --follow, until its end
  wait    waits for the job's end, and exits with its status
  stop    ends the job, and all that it started
  remove  deletes the log and the report of a job that does not run

logs and wait hold the job while they run, and its lease then begins again.`;

const COMMON = { dir: { type: 'string' }, help: { type: 'boolean', short: 'h' } } as const;
const FLAGS = {
  start: { ...JOB_FLAGS, pty: { type: 'boolean' }, lease: { type: 'string' }, 'max-log': { type: 'string' } },
  list: { json: { type: 'boolean' } },
  logs: { follow: { type: 'boolean', short: 'f' } },
  wait: {},
  stop: {},
  remove: {},
} as const;
const ALL_FLAGS = { ...COMMON, ...FLAGS.start, ...FLAGS.list, ...FLAGS.logs };

function parse(args: string[]) {
  const config = { args, options: ALL_FLAGS, allowPositionals: true } as const;
  // Node's own message would advise putting it after `--`.
  for (const token of parseArgs({ ...config, strict: false, tokens: true }).tokens) {
    if (token.kind === 'option' && !Object.hasOwn(ALL_FLAGS, token.name))
      throw misuse(`there is no option ${token.rawName}`);
  }
  return parseArgs(config);
}

/** Resolves with the status to exit with. */
export async function jobs(words: string[]): Promise<number> {
  const cut = words.includes('--') ? words.indexOf('--') : words.length;
  const { values, positionals } = parse(words.slice(0, cut));
  if (values.help) return (console.log(HELP), 0);
  const [action = '', ...names] = [
    ...positionals,
    ...(positionals[0] === 'start' ? [] : words.slice(cut + 1)),
  ];
  if (!Object.hasOwn(FLAGS, action)) throw misuse('it takes start, list, logs, wait, stop or remove');
  const allowed = { ...COMMON, ...FLAGS[action as keyof typeof FLAGS] };
  const stray = Object.keys(values).find((flag) => !Object.hasOwn(allowed, flag));
  if (stray !== undefined) throw misuse(`${action} does not take --${stray}`);
  if (action === 'start' && cut >= words.length - 1)
    throw misuse('start takes a name, then --, then the command');
  if (names.length !== (action === 'list' ? 0 : 1))
    throw misuse(`${action} takes ${action === 'list' ? 'no' : 'one'} name`);
  if (values.dir === '') throw invalid('--dir', 'the path of a folder', '');

  const [dir, name] = [values.dir ?? defaultDir(), names[0]!];
  if (action === 'start') return start(dir, name, words.slice(cut + 1), values);
  if (action === 'logs') return logs(dir, name, values.follow);
  if (action === 'list') return (console.log(listing(await openJobs(dir).list(), values.json)), 0);
  if (action === 'remove') return (await openJobs(dir).remove(name), 0);
  const job = await openJobs(dir).attach(name);
  const report = await (action === 'stop' ? job.terminate() : job.ended);
  if (action === 'wait' && report.reason !== 'exit') say(`${name} ${describeEnd(report)}`);
  if (action === 'wait') tellLeftovers(report);
  if (report.cleanup !== 'unconfirmed') return action === 'stop' ? 0 : statusOf(report);
  say(`the clean-up is unconfirmed: ${report.unconfirmedBecause}`);
  return EXIT.ownError;
}

async function start(
  dir: string,
  name: string,
  [command = '', ...args]: string[],
  values: ReturnType<typeof parse>['values'],
): Promise<number> {
  const { lease, pty, 'max-log': maxLog } = values;
  const leaseMs = lease === undefined ? undefined : duration('--lease', lease);
  const maxLogBytes = maxLog === undefined ? undefined : Math.floor(size('--max-log', maxLog, '1K'));
  const options = merged<DurableOptions>(toJobOptions(values, 'keep'), { pty, leaseMs, maxLogBytes });
  const checked = toStart(name, command, args, options);
  const given = asGiven([command, ...args]);
  const bytes =
    given && toCommand(given.words[0]!, given.words.slice(1), merged(options, { env: given.env }));
  try {
    const { attachment, atRisk } = await startIn(new Store(dir), {
      ...checked,
      command: { ...checked.command, bytes },
    });
    attachment.detach();
    if (atRisk) say(`${name} may end early: ${atRisk}`);
    return 0;
  } catch (error) {
    if (!isSystemError(error) || !error.syscall?.startsWith('spawn')) throw error;
    say(`${command}: ${error.code === 'ENOENT' ? 'command not found' : errorMessage(error)}`);
    return exitAs({ reason: 'spawn-error', exitCode: null, signalCode: null, error });
  }
}

async function logs(dir: string, name: string, follows = false): Promise<number> {
  const attachment = new Store(dir).attach(name);
  await attachment.confirm();
  const job = new DurableHandle(attachment);
  // A reader that has seen enough must not go on holding the job.
  process.stdout.once('error', () => job.detach());
  const watch = follows ? watchReader(() => job.detach()) : undefined;
  try {
    const end = follows ? Infinity : attachment.logEnd();
    let next = 0;
    for await (const { offset, bytes } of end > 0 ? job.output() : []) {
      if (offset > next) say(`${offset - next} bytes of output are no longer kept`);
      next = offset + bytes.length;
      if (!process.stdout.write(bytes)) await once(process.stdout, 'drain').catch(() => {});
      if (next >= end) break;
    }
    if (job.logError) say(`some output could not be kept: ${job.logError.code}`);
    return 0;
  } finally {
    watch?.cancel();
    job.detach();
  }
}

/** A write would show it too, but the job may be quiet for hours. A pipe without a reader polls as ready. */
function watchReader(onLeft: () => void): Poll | undefined {
  if (WINDOWS || !fstatSync(1).isFIFO()) return undefined;
  const hasLeft = (): boolean => requireAddon('logs').awaitDescriptors(Int32Array.of(1), -1, 0).length > 0;
  return new Poll({ firstMs: 50, longestMs: 500 }, () => hasLeft() && (onLeft(), true));
}

/** Work that was cut short is no success, whatever its root made of the stop request. */
function statusOf(report: JobReport): number {
  if (report.reason === 'lease') return EXIT.timedOut;
  return exitAs(report) || (report.reason === 'exit' ? 0 : 1);
}

function listing(entries: JobEntry[], asJson = false): string {
  if (asJson) return toJson(entries);
  const rows = entries.map(({ name, state, startedAt, command, report }) => [
    escapeLine(name),
    state,
    new Date(startedAt).toISOString().replace(/\.\d+/, ''),
    escapeLine(command),
    report ? endOf(report) : '',
  ]);
  const all = [['NAME', 'STATE', 'STARTED', 'COMMAND', 'END'], ...rows];
  const widths = all[0]!.map((_, column) =>
    all.reduce((most, row) => Math.max(most, row[column]!.length), 0),
  );
  const lineOf = (row: string[]): string =>
    row.map((cell, column) => cell.padEnd(widths[column]!)).join('  ');
  return all.map((row) => lineOf(row).trimEnd()).join('\n');
}

function endOf(report: JobReport): string {
  const names = new Set(report.leftovers.map(({ name }) => escapeLine(name)));
  return describeEnd(report) + (names.size > 0 ? `; leftovers were stopped: ${[...names].join(', ')}` : '');
}

function defaultDir(): string {
  const state =
    process.env[WINDOWS ? 'LOCALAPPDATA' : 'XDG_STATE_HOME'] || join(homedir(), '.local', 'state');
  return join(state, 'spawn-in-job', 'jobs');
}

function misuse(what: string): Error {
  return codedError('ERR_INVALID_ARG_VALUE', `jobs: ${what}; see spawn-in-job jobs --help`);
}
