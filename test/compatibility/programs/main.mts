import assert from 'node:assert/strict';
import type { ChildProcess } from 'node:child_process';
import { subscribe } from 'node:diagnostics_channel';
import { once } from 'node:events';
import { tmpdir } from 'node:os';
import { text } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import { capabilities, spawnInJob } from 'spawn-in-job';
import type { Capabilities, Job, JobMessages, JobOptions } from 'spawn-in-job';

type Report = Awaited<Job['ended']>;

const NODE = process.execPath;
const POSIX = process.platform !== 'win32';
const IDLE = ['-e', 'process.on("SIGTERM", () => {}); console.log("up"); setTimeout(() => {}, 50_000)'];
const kinds = (...values: unknown[]): string => [...new Set(values.map((value) => typeof value))].join();

// A union may gain values, and keeps these.
['subreaper', 'job-object', 'watched-group', 'process-group', 'taskkill'] satisfies Job['mechanism'][];
[
  'exit',
  'terminate',
  'kill',
  'timeout',
  'abort',
  'limit',
  'spawn-error',
  'keeper-lost',
] satisfies Report['reason'][];
['proven', 'observed', 'released', 'unconfirmed'] satisfies Report['cleanup'][];
['stop', 'kill', 'wait', 'release'] satisfies JobOptions['leftovers'][];
['stop', 'kill', 'continue'] satisfies JobOptions['onHostExit'][];

const heard = new Map<Job, string[]>();
function listen<Name extends keyof JobMessages>(
  name: Name,
  tell: (message: JobMessages[Name]) => [Job, string],
): void {
  subscribe(name, (message) => {
    const [job, line] = tell(message as JobMessages[Name]);
    heard.set(job, [...(heard.get(job) ?? []), line]);
  });
}
listen('spawn-in-job:spawn', ({ job }) => [job, 'spawn']);
listen('spawn-in-job:stop', ({ job, reason, signal }) => [job, `${reason} ${signal}`]);
listen('spawn-in-job:escalate', ({ job }) => [job, 'escalate']);
listen('spawn-in-job:end', ({ job, report }) => [job, report.reason]);

const can: Capabilities = capabilities();
const promises: boolean[] = [can.containsDaemons, can.endsOnHostKill, can.containsTerminalJobs];
can.degradedBecause satisfies string | undefined;
assert.equal(kinds(...promises), 'boolean');

{
  const options: JobOptions = {
    cwd: pathToFileURL(tmpdir()),
    env: { ...process.env, WORD: 'héllo' },
    stdio: ['ignore', 'pipe', 'inherit', 'ipc'],
    shell: false,
    argv0: 'renamed',
    uid: undefined,
    gid: undefined,
    serialization: 'advanced',
    windowsVerbatimArguments: false,
    windowsHide: true,
    signal: new AbortController().signal,
    timeoutMs: 50_000,
    stopSignal: 'SIGINT',
    graceMs: 10,
    confirmMs: 20_000,
    leftovers: 'kill',
    onHostExit: 'kill',
    realPipes: true,
    terminal: false,
    allowBreakaway: false,
    mechanism: can.mechanism,
  };
  const source = 'console.log(process.env.WORD, process.argv0); process.send([1n], () => process.exit(3))';
  const job: Job = spawnInJob(NODE, ['-e', source] as readonly string[], options);
  const child: ChildProcess = job.child;
  const [output, [message]] = await Promise.all([text(child.stdout!), once(child, 'message')]);
  assert.deepEqual([output, message], ['héllo renamed\n', [1n]]);
  assert.deepEqual([job.pid satisfies number | undefined, job.mechanism], [child.pid, can.mechanism]);

  const exit = await job.exited;
  const codes: [number | null, NodeJS.Signals | null] = [exit.exitCode, exit.signalCode];
  assert.deepEqual([...codes, exit.error?.errno], [3, null, undefined]);
  const report = await job.closed;
  const lists = [report.survivors, report.leftovers];
  assert.deepEqual(
    [report.reason, report.exitCode, report.escalated satisfies boolean, lists],
    ['exit', 3, false, [[], []]],
  );
  assert.match(report.cleanup, /^(proven|observed)$/);
  assert.equal(report.unconfirmedBecause satisfies string | undefined, undefined);
  const { cpuMs, residentBytes, peakResidentBytes, complete } = report.usage;
  assert.equal(
    kinds(...([cpuMs, residentBytes, peakResidentBytes, report.durationMs] satisfies number[])),
    'number',
  );
  assert.equal(kinds(complete satisfies boolean), 'boolean');
}

{
  const job = spawnInJob(NODE, IDLE);
  await once(job.child.stdout!, 'data');
  job.unref();
  job.ref();
  const { pid, ppid, name, residentBytes, cpuMs } = job.members().find((one) => one.pid === job.pid)!;
  assert.equal(kinds(...([pid, ppid, residentBytes, cpuMs, job.usage().cpuMs] satisfies number[])), 'number');
  assert.deepEqual([kinds(name satisfies string), job.isAlive() satisfies boolean], ['string', true]);
  if (POSIX) assert.equal(job.signal('SIGCONT') satisfies boolean, true);
  const options = { graceMs: 10, confirmMs: 20_000 };
  const { reason, escalated } = await job.terminate(options);
  assert.deepEqual([reason, escalated, job.isAlive()], ['terminate', POSIX, false]);
  if (POSIX) assert.deepEqual(heard.get(job), ['spawn', 'terminate SIGTERM', 'escalate', 'terminate']);
}

const idle = (options?: JobOptions): Job => spawnInJob(NODE, IDLE, { graceMs: 10, ...options });
const reasonOf = async (job: Job): Promise<string> => (await job.ended).reason;

assert.equal((await idle().kill()).reason, 'kill');
assert.equal(await reasonOf(idle({ timeoutMs: 1 })), 'timeout');
const aliased = await idle({ timeout: 1, killSignal: 9 }).ended;
assert.deepEqual([aliased.reason, POSIX && aliased.signalCode], ['timeout', POSIX && 'SIGKILL']);

const controller = new AbortController();
const ended: Job[] = [idle({ signal: controller.signal }), idle()];
controller.abort();
ended[1].killSync();
{
  using killed = idle();
  await using terminated = idle();
  ended.push(killed, terminated);
}
assert.deepEqual(await Promise.all(ended.map(reasonOf)), ['abort', 'kill', 'kill', 'terminate']);

const inShell: Job = spawnInJob('exit 7', { shell: true, stdio: 'ignore' });
assert.equal((await inShell.closed).exitCode, 7);
const missing = await spawnInJob('no-such-program-anywhere').ended;
assert.deepEqual([missing.reason, missing.error?.code], ['spawn-error', 'ENOENT']);
assert.throws(() => spawnInJob(NODE, { graceMs: -1 }), { code: 'ERR_INVALID_ARG_VALUE' });
console.log('done');
