import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  JobObject,
  groupLiveness,
  isChildSubreaper,
  killpg,
  processTable,
  reapOrphan,
  setChildSubreaper,
  setsid,
} from 'spawn-in-job/native';

const child = spawn(process.execPath, ['-e', 'setTimeout(() => {}, 50_000)'], { detached: true });
const exited = once(child, 'exit');
const pid = child.pid!;

const row = processTable().find((one) => one.pid === pid)!;
const numbers: number[] = [row.pgid, row.sid, row.threads, row.startTime, row.residentBytes, row.cpuMs];
const words: string[] = [row.state, row.name];
assert.equal(row.ppid, process.pid);
assert.ok(numbers.every(Number.isFinite) && words.every((word) => word.length > 0));

if (process.platform === 'win32') {
  const job = new JobObject();
  job.assign(pid);
  assert.ok((job.pids() satisfies number[]).includes(pid));
  job.terminate(9);
  assert.deepEqual(await exited, [9, null]);
  job.close();
} else {
  assert.throws(() => new JobObject(), { code: 'ENOTSUP' });
  assert.equal(groupLiveness(pid) satisfies 'alive' | 'zombie' | 'gone', 'alive');
  killpg(pid, 0);
  killpg(pid, 'SIGCONT');
  killpg(pid);
  assert.deepEqual(await exited, [null, 'SIGTERM']);
  assert.equal(groupLiveness(pid), 'gone');
  const reap = (): [number | null, NodeJS.Signals | number | null] | undefined => {
    const exit = reapOrphan(pid);
    return exit && [exit.exitCode, exit.signalCode];
  };
  assert.throws(reap, { code: 'ECHILD' });
  assert.equal(setsid() satisfies number, process.pid);
}

if (process.platform === 'linux') {
  setChildSubreaper(true);
  assert.equal(isChildSubreaper() satisfies boolean, true);
}
console.log('done');
