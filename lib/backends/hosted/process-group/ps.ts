import { spawnSync } from '../../uncontained';
import type { ProcessInfo } from '../../../addon/posix-addon';

/** What this mechanism needs to know of a process. */
export type Row = Omit<ProcessInfo, 'sid'>;

/** Never looked up in PATH, since what it prints decides who is signalled. */
export const PS = '/bin/ps';
const COLUMNS = ['pid', 'ppid', 'pgid', 'stat', 'rss', 'time', 'lstart', 'ucomm'];
/** FreeBSD takes all that follows an `=` as the heading, commas too, so each column has its own `-o`. */
const ARGS = ['-A', '-ww', ...COLUMNS.flatMap((column) => ['-o', `${column}=`])];
const TIMEOUT_MS = 2000;
const MAX_BYTES = 16 * 1024 * 1024;

const ID = String.raw`(\d{1,10}) +`;
const CPU_TIME = String.raw`(?:(\d+)-)?(?:(\d+):)?(\d+):(\d+(?:\.\d+)?)`;
const START = String.raw`\w{3} (\w{3} +\d{1,2} \d\d:\d\d:\d\d \d{4})`;
const LINE = new RegExp(String.raw`^ *${ID}${ID}${ID}(\S+) +(\d+) +${CPU_TIME} +${START}(.*)$`, 's');

/** The process table as `ps` prints it. Throws unless all of it was read. */
export function readWithPs(): Row[] {
  const { error, status, signal, stdout } = spawnSync(PS, ARGS, {
    env: { LC_ALL: 'C', TZ: 'UTC' },
    stdio: ['ignore', 'pipe', 'ignore'],
    timeout: TIMEOUT_MS,
    killSignal: 'SIGKILL',
    maxBuffer: MAX_BYTES,
  });
  if (error) throw error;
  if (status !== 0) throw new Error(`it ended with ${status ?? signal}`);
  const rows = parsePs(stdout);
  // Linux derives these dates from the wall clock, which can be set. Their distance from our own does not move.
  const ownStart = rows.find((row) => row.pid === process.pid)?.startTime ?? 0;
  for (const row of rows) row.startTime -= ownStart;
  return rows;
}

/** Throws on a line that it cannot read: that line could be a member. */
export function parsePs(output: string): Row[] {
  if (!output.endsWith('\n')) throw new Error('its output is cut short');
  return output.slice(0, -1).split('\n').map(parseLine);
}

function parseLine(line: string): Row {
  const [, pid, ppid, pgid, stat, kib, days = 0, hours = 0, minutes, seconds, start, name = ''] =
    LINE.exec(line) ?? [];
  const startTime = Date.parse(`${start} UTC`);
  if (stat === undefined || Number.isNaN(startTime)) {
    throw new Error(`it printed ${JSON.stringify(line.slice(0, 100))}`);
  }
  const cpuMinutes = (Number(days) * 24 + Number(hours)) * 60 + Number(minutes);
  return {
    pid: Number(pid),
    ppid: Number(ppid),
    pgid: Number(pgid),
    state: stat.charAt(0),
    // Linux marks more than one thread with this letter.
    threads: stat.includes('l') ? 2 : 1,
    startTime,
    name: name.trim(),
    residentBytes: Number(kib) * 1024,
    cpuMs: Math.round((cpuMinutes * 60 + Number(seconds)) * 1000),
  };
}
