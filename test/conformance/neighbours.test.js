const { spawn } = require('node:child_process');
const { once } = require('node:events');
const { inHost } = require('../support/host');
const { UNSHARE, needsPidNamespace } = require('../support/namespaces');
const { watchOutput } = require('../support/output');
const { LINUX, WINDOWS, testIf } = require('../support/platform');
const { isRunning } = require('../support/processes');
const { shapesProgram } = require('../support/shapes');
const { TREE, eachMechanism, expectGone } = require('./harness');

const canBePid1 = needsPidNamespace();

/** Runs jobs that end in every way, and then says what the host has that it did not have before. */
async function residue({ shapes, mechanism, shape }) {
  const fs = require('node:fs');
  const { spawnInJob } = require('spawn-in-job');
  const { statOf } = require('./test/support/processes');
  const { watchOutput } = require('./test/support/output');
  const round = async () => {
    for (const end of [(job) => job.kill(), (job) => job.terminate(), (job) => job.child.stdin.write('x')]) {
      const job = spawnInJob(shapes, [shape], { mechanism, graceMs: 10 });
      await watchOutput(job.child.stdout).match(/ready/);
      end(job);
      await job.closed;
    }
    await spawnInJob('/no/such/command', { mechanism }).closed;
    await spawnInJob('true', { mechanism, stdio: ['ignore', 'pipe', 'pipe', 'ipc'] }).closed;
    await spawnInJob('true', { mechanism, terminal: true, realPipes: true }).closed;
  };
  await round();
  const before = fs.readdirSync('/proc/self/fd').length;
  for (let count = 0; count < 5; count++) await round();
  const descriptors = fs.readdirSync('/proc/self/fd').length - before;
  const children = () => fs.readdirSync('/proc').filter((pid) => statOf(pid)?.ppid === process.pid);
  // A keeper reports and then exits, and the event loop reaps it on SIGCHLD: the last one may be on its way.
  for (let left = 200; left > 0 && children().length === 1; left--) {
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
  return { pid: process.pid, children: children(), descriptors };
}

eachMechanism(({ mechanism, promises, tree, start }) => {
  test("ending a job touches no sibling job, and none of the host's own children", async () => {
    const plain = spawn(process.execPath, [
      '-e',
      'console.log("up"); process.stdin.on("data", () => process.exit(42))',
    ]);
    try {
      const kinds = promises.daemons ? ['daemon'] : ['detached'];
      const [first, second] = [tree(kinds, { graceMs: 20 }), tree(kinds)];
      const [ended, spared] = await Promise.all([
        first.pids(2),
        second.pids(2),
        watchOutput(plain.stdout).match(/up/),
      ]);
      await first.job.terminate();
      expectGone(ended.slice(0, 1));
      expect([...spared, plain.pid].filter(isRunning)).toHaveLength(3);
    } finally {
      plain.stdin.write('x');
    }
    expect(await once(plain, 'exit')).toEqual([42, null]);
  });

  test('exit statuses of plain children arrive while jobs come and go', async () => {
    const command = (code) =>
      WINDOWS ? ['cmd.exe', ['/c', `exit ${code}`]] : ['/bin/sh', ['-c', `exit ${code}`]];
    const codes = Array.from({ length: 20 }, (_, code) => code);
    const plain = codes.map((code) => once(spawn(...command(code)), 'exit').then(([status]) => status));
    const jobs = codes.map((code) => start(...command(code)).job.closed.then((report) => report.exitCode));
    expect([await Promise.all(plain), await Promise.all(jobs)]).toEqual([codes, codes]);
  });

  testIf(promises.hostKill)('no listener is put on the process, at import or later', async () => {
    const events = await inHost(
      async (options) => {
        const added = [];
        process.on('newListener', (event) => added.push(event));
        await require('spawn-in-job').spawnInJob(process.execPath, ['-e', ''], options).closed;
        return added;
      },
      { mechanism },
    );
    expect(events).toEqual([]);
  });

  testIf(LINUX)('no zombie or descriptor stays behind', async () => {
    const found = await inHost(residue, { shapes: shapesProgram(), mechanism, shape: 'stubborn' });
    expect(found).toMatchObject({ children: [], descriptors: 0 });
  });

  testIf(canBePid1 && promises.daemons)('no zombie stays behind where the host is PID 1', async () => {
    const data = { shapes: shapesProgram(), mechanism, shape: 'daemon' };
    expect(await inHost(residue, data, { wrapper: UNSHARE })).toEqual({
      pid: 1,
      children: [],
      descriptors: 0,
    });
  });

  testIf(canBePid1)('it needs no ps', async () => {
    const hidePs = [
      'sh',
      '-c',
      'for ps in /bin/ps /usr/bin/ps; do [ ! -x $ps ] || mount --bind /dev/null $ps; done; exec "$@"',
      '-',
    ];
    const result = await inHost(
      async ({ mechanism, tree }) => {
        const job = require('spawn-in-job').spawnInJob(process.execPath, [tree, 'detached'], {
          mechanism,
          graceMs: 20,
        });
        const pids = await require('./test/support/output').watchOutput(job.child.stdout).pids(2);
        const { cleanup } = await job.terminate();
        const ps = require('node:child_process').spawnSync('/bin/ps').status;
        return { cleanup, ps, running: pids.filter(require('./test/support/processes').isRunning) };
      },
      { mechanism, tree: TREE },
      { wrapper: [...UNSHARE, ...hidePs] },
    );
    expect(result).toEqual({ cleanup: promises.gone, ps: null, running: [] });
  });
});
