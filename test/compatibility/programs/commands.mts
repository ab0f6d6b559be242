import assert from 'node:assert/strict';
import { once } from 'node:events';
import { ExecError, capabilities, execInJob, spawnInJob } from 'spawn-in-job';
import { execFileSync, jobOf, spawn } from 'spawn-in-job/child_process';
import { spawn as spawnPty } from 'spawn-in-job/pty';

const NODE = process.execPath;
const POSIX = process.platform !== 'win32';
const can = capabilities();

const execution = execInJob(NODE, ['-e', 'process.stdin.pipe(process.stdout)'], {
  input: '0123456789',
  maxBuffer: 4,
  overflow: 'keep-ends',
  mergeStderr: true,
  idleTimeoutMs: 50_000,
  preferLocal: true,
  reject: false,
});
let followed = '';
execution.job.child.stdout!.on('data', (chunk) => (followed += chunk));
const { stdout, failed, droppedBytes, gaps } = await execution;
await execution.job.closed;
assert.deepEqual(
  [stdout satisfies string, failed, droppedBytes, gaps?.stdout, execution.output().stdout, followed],
  ['0189', false, 6, { index: 2, bytes: 6 }, '0189', '0123456789'],
);

const failure: unknown = await execInJob('echo half&& exit 3', { shell: true }).catch((error) => error);
assert.ok(failure instanceof ExecError);
assert.deepEqual(
  [failure.code, failure.result.exitCode, String(failure.result.stdout).trim()],
  ['ERR_COMMAND_FAILED', 3, 'half'],
);
const cut = await execInJob('echo long', { shell: true, encoding: 'buffer', maxBuffer: 1, reject: false });
assert.deepEqual(
  [cut.stdout satisfies Buffer, cut.reason, cut.exceeded],
  [Buffer.from('l'), 'limit', 'maxBuffer'],
);

const SERVER =
  "net.createServer().listen(0, '127.0.0.1', function () { console.log(`port ${this.address().port}.`) })";
const server = spawnInJob(NODE, ['-e', SERVER], {
  timeoutMs: 50_000,
  stopOrder: 'parents-first',
  lingerMs: 0,
});
server.setTimeout(50_000);
const [, port] = await server.waitFor({ output: /port (\d+)\./ }, { timeoutMs: 50_000 });
if (can.degradedCode === undefined) {
  assert.deepEqual([await server.waitFor({ port: 'any' }), server.ports()[0].port], [+port, +port]);
}
await server.terminate();
await assert.rejects(server.waitFor({ output: 'never' }), { code: 'ERR_JOB_ENDED' });

const child = spawn(NODE, ['-e', 'setTimeout(() => {}, 50_000)']);
await once(child, 'spawn');
assert.equal((await jobOf(child)!.kill()).reason, 'kill');
assert.equal(execFileSync(NODE, ['-p', '"sync"'], { encoding: 'utf8' }), 'sync\n');

if (POSIX && can.mechanism !== 'process-group') {
  const limits = { memoryBytes: 2 ** 30, processes: 100, cpuMs: 50_000 };
  const job = spawnInJob('sh', ['-c', 'read line; stty size'], {
    pty: { columns: 100, rows: 30 },
    limits: can.limits === 'none' ? undefined : limits,
  });
  job.pty.resize(90, 20);
  job.pty.write('\r');
  await job.waitFor({ output: '20 90' });
  await job.terminate();

  const terminal = spawnPty('sh', ['-c', 'echo "$TERM"'], { name: 'vt100', cols: 120, rows: 40 });
  let shown = '';
  terminal.onData((data) => (shown += data));
  const exitCode = await new Promise((resolve) => terminal.onExit((exit) => resolve(exit.exitCode)));
  assert.deepEqual([shown, exitCode, (await terminal.job.ended).reason], ['vt100\r\n', 0, 'exit']);
}
console.log('done');
