const fs = require('node:fs');
const { setTimeout: delay } = require('node:timers/promises');
const { inHost, startHost } = require('../support/host');
const { LINUX, MECHANISMS, describeIf } = require('../support/platform');
const { isRunning, signalGroup, statOf, waitUntil, waitUntilGone } = require('../support/processes');
const { shapesProgram } = require('../support/shapes');
const { HOLDING, describeHeld } = require('./support');

const procFile = (pid, name) => fs.readFileSync(`/proc/${pid}/${name}`, 'latin1');
const childrenOf = (pid) => (procFile(pid, `task/${pid}/children`).match(/\d+/g) ?? []).map(Number);
const resultOf = async (host) => JSON.parse((await host.stdout.match(/^result (.*)\n/m))[1]);

/** A host that starts a job, begins to end it if `terminates`, and stops itself. */
async function stoppedHost(script, options, terminates = false) {
  const main = async ({ script, shapes, options, terminates }) => {
    const job = require('spawn-in-job').spawnInJob('sh', ['-c', script, shapes], options);
    if (terminates) {
      await require('./test/support/output').watchOutput(job.child.stdout).match(/ready/);
      job.terminate();
    }
    require('node:fs').writeSync(1, `pid ${job.pid}\n`);
    process.kill(process.pid, 'SIGSTOP');
    console.log('result', JSON.stringify(await job.closed));
  };
  const host = startHost(main, { script, shapes: shapesProgram(), options, terminates });
  const [root] = await host.stdout.pids(1);
  await waitUntil(() => statOf(host.child.pid).state === 'T');
  const resume = () => host.child.kill('SIGCONT') && resultOf(host);
  return { root, resume };
}

describeIf(LINUX)('a host that is stopped and continued', () => {
  describe.each(['subreaper', 'watched-group'])('%s', (mechanism) => {
    test('has its timeout kept for it meanwhile', async () => {
      const { root, resume } = await stoppedHost('exec "$0" group 3', { mechanism, timeoutMs: 200 });
      await waitUntilGone([root]);
      expect(await resume()).toMatchObject({ reason: 'timeout', signalCode: 'SIGTERM', survivors: [] });
    });

    test('does not take a timely exit for a timeout', async () => {
      const { root, resume } = await stoppedHost('exit 7', { mechanism, timeoutMs: 1000 });
      await Promise.all([waitUntilGone([root]), delay(1200)]);
      expect(await resume()).toMatchObject({ reason: 'exit', exitCode: 7 });
    });

    test('has its grace ended for it meanwhile', async () => {
      const { root, resume } = await stoppedHost('exec "$0" counting 3', { mechanism, graceMs: 200 }, true);
      await waitUntilGone([root]);
      const cleanup = mechanism === 'subreaper' ? 'proven' : 'observed';
      expect(await resume()).toMatchObject({ reason: 'terminate', escalated: true, cleanup });
    });
  });

  test('ends an overdue process-group job once it runs again', async () => {
    const { root, resume } = await stoppedHost('exec "$0" group 3', {
      mechanism: 'process-group',
      timeoutMs: 50,
    });
    expect(isRunning(root)).toBe(true);
    expect(await resume()).toMatchObject({ reason: 'timeout', cleanup: 'observed' });
  });

  test.each(MECHANISMS)('loses no %s job to stops in the middle of spawns', async (mechanism) => {
    const main = async (mechanism) => {
      const { spawnInJob } = require('spawn-in-job');
      const codes = new Set();
      console.log('begun');
      for (let count = 0; count < 60; count++) {
        codes.add((await spawnInJob('sh', ['-c', 'exit 7'], { mechanism }).closed).exitCode);
      }
      console.log('result', JSON.stringify([...codes]));
      process.stdin.resume();
    };
    const host = startHost(main, mechanism, { detached: true });
    await host.stdout.match(/begun/);
    // Only a keeper can be continued after it left the group with a STOP pending: see docs/process-group.md.
    const send = (signal) =>
      mechanism === 'process-group' ? host.child.kill(signal) : signalGroup(host.child, signal);
    const hostRuns = () => host.child.exitCode === null && host.child.signalCode === null;
    while (!host.stdout.text.includes('result') && hostRuns()) {
      send('SIGSTOP');
      await delay(1);
      if (hostRuns()) send('SIGCONT');
      await delay(1);
    }
    host.child.stdin.end();
    expect(await resultOf(host)).toEqual([7]);
  });
});

describeIf(LINUX)('a host that is ended in the middle of a spawn', () => {
  test("has no keeper left in its group by the time that a terminal job's root looks for its command", async () => {
    const main = () => {
      const { capabilities, spawnInJob } = require('spawn-in-job');
      capabilities();
      console.log('begun');
      // The search of a long PATH holds the keeper inside the spawn.
      const env = { PATH: `${'/:'.repeat(60_000)}/bin` };
      process.stdin.once('data', () => spawnInJob('sleep', ['60'], { terminal: true, env }));
    };
    const host = startHost(main, null, { detached: true });
    await host.stdout.match(/begun/);
    host.child.stdin.write('x');
    const keeper = await waitUntil(() => childrenOf(host.child.pid)[0]);
    // The other child watches the host's group for the terminal's signals.
    const children = await waitUntil(() => childrenOf(keeper).length === 2 && childrenOf(keeper));
    // The root unblocks its signals as the last thing before the search.
    await waitUntil(() => children.some((pid) => /^SigBlk:\s*0+$/m.test(procFile(pid, 'status'))));
    const { pgid } = statOf(keeper);
    signalGroup(host.child, 'SIGKILL');
    await waitUntilGone([keeper, ...children]);
    expect(pgid).not.toBe(host.child.pid);
  });

  describeHeld('while the keeper of a terminal job is still in its group', () => {
    test('has not run the command, so a kill of that group leaves nothing', async () => {
      const main = () => require('spawn-in-job').spawnInJob('setsid', ['sleep', '60'], { terminal: true });
      const host = startHost(main, null, { detached: true, wrapper: HOLDING });
      await host.stdout.match(/held/);
      const nameOf = (pid) => procFile(pid, 'comm').trim();
      const keeper = childrenOf(host.child.pid).find((pid) => nameOf(pid) === 'job-keeper');
      const children = childrenOf(keeper);
      await waitUntil(() => children.every((pid) => statOf(pid).state === 'S'));
      const names = children.map(nameOf);
      signalGroup(host.child, 'SIGKILL');
      await waitUntilGone([keeper, ...children]);
      expect(names).toEqual(['job-keeper', 'job-keeper']);
    });
  });

  test('neither aborts nor leaks a descriptor if it is a worker that is making pipes', async () => {
    const main = async () => {
      const { once } = require('node:events');
      const fs = require('node:fs');
      const { setTimeout: delay } = require('node:timers/promises');
      const { Worker } = require('node:worker_threads');
      const makePipes = () => {
        const { addon } = require('./dist/addon/load').loadBinaries();
        const { openStdio } = require('./dist/backends/pipes');
        const { streamOf } = require('./dist/facade/streams');
        const { parentPort, workerData: asStreams } = require('node:worker_threads');
        for (let count = 0; ; count++) {
          const pipes = openStdio(addon, { stdio: ['pipe', 'pipe', 'pipe'], realPipes: count % 2 === 0 });
          if (asStreams)
            pipes.handOver().forEach((fd, slot) => streamOf(fd, slot, count % 2 === 0).destroy());
          else pipes.close();
          if (count === 3) parentPort.postMessage('busy');
        }
      };
      const counts = new Set();
      for (let round = 0; round < 24; round++) {
        const worker = new Worker(`(${makePipes})()`, { eval: true, workerData: round % 2 === 0 });
        await once(worker, 'message');
        await delay(round % 3);
        await worker.terminate();
        counts.add(fs.readdirSync('/proc/self/fd').length);
      }
      return [...counts];
    };
    expect(await inHost(main)).toHaveLength(1);
  });
});
