const { spawn } = require('node:child_process');
const { once } = require('node:events');
const { JobObject, processTable } = require('spawn-in-job/native');
const { watchOutput } = require('../support/output');
const { WINDOWS, describeIf, testIf } = require('../support/platform');
const { waitUntilGone } = require('../support/processes');
const { NODE, TREE, sorted } = require('./support');

const withCode = (code) => expect.objectContaining({ code });

/** A tree that grew after its root was put in `job`. */
async function treeIn(job) {
  const code = "process.stdin.once('data', () => ((process.argv[2] = 'daemon'), require(process.argv[1])))";
  const child = spawn(NODE, ['-e', code, TREE], { detached: true });
  job.assign(child.pid);
  child.stdin.write('go');
  return { child, pids: await watchOutput(child.stdout).pids(2) };
}

testIf(!WINDOWS)('JobObject throws ENOTSUP on other systems', () => {
  expect(() => new JobObject()).toThrow(withCode('ENOTSUP'));
});

describeIf(WINDOWS)('JobObject', () => {
  test('lists and terminates all that an assigned process starts', async () => {
    const job = new JobObject();
    const { child, pids } = await treeIn(job);
    expect(sorted(job.pids())).toEqual(expect.arrayContaining(pids));
    job.terminate(9);
    expect((await once(child, 'exit'))[0]).toBe(9);
    await waitUntilGone(pids);
    job.close();
  });

  test('ends its processes by the closing of its handle alone', async () => {
    const job = new JobObject();
    const { pids } = await treeIn(job);
    job.close();
    await waitUntilGone(pids);
    job.close();
    expect(() => job.pids()).toThrow(withCode('EBADF'));
  });

  test('refuses a pid that is none, or that no process has', () => {
    const job = new JobObject();
    expect(() => job.assign('4')).toThrow(/pid must be an integer/);
    expect(() => job.assign(2 ** 31 - 4)).toThrow(withCode('ESRCH'));
    job.close();
  });
});

testIf(WINDOWS)('the process table has this process in it', () => {
  const self = processTable().find(({ pid }) => pid === process.pid);
  expect(self).toMatchObject({ ppid: process.ppid, name: 'node.exe', state: 'R' });
  for (const figure of ['threads', 'startTime', 'residentBytes', 'cpuMs'])
    expect(self[figure]).toBeGreaterThan(0);
});
