const { startHost, inHost } = require('../support/host');
const { HUGE_MS, LINUX, WINDOWS, testIf } = require('../support/platform');
const {
  isRunning,
  signalFixture,
  signalGroup,
  statOf,
  waitUntil,
  waitUntilGone,
} = require('../support/processes');
const { shapesProgram } = require('../support/shapes');
const { setTimeout: delay } = require('node:timers/promises');
const { TREE, cleanUpLater, eachMechanism, expectGone } = require('./harness');

/** Starts a job that writes to the host's own stdout, and then does what its stdin says. */
function host({ command, args, options }) {
  const job = require('spawn-in-job').spawnInJob(command, args, {
    stdio: ['pipe', 'inherit', 'ignore'],
    ...options,
  });
  process.stdin.on('data', (order) => {
    if (String(order) === 'exit') process.exit();
    if (String(order) === 'throw') throw new Error('on purpose');
    if (String(order) === 'terminate') job.terminate();
    if (String(order) !== 'unref') return;
    job.unref();
    process.stdin.destroy();
  });
}

eachMechanism(({ mechanism, promises }) => {
  const kinds = ['stubborn', 'detached', ...(promises.daemons ? ['daemon'] : [])];
  async function hostOf(command, args, size, options) {
    const started = startHost(
      host,
      { command, args, options: { mechanism, ...options } },
      { detached: !WINDOWS },
    );
    const pids = cleanUpLater(await started.stdout.pids(size));
    return { ...started, pids, order: (word) => started.child.stdin.write(word) };
  }
  const hostOfTree = (options) => hostOf(process.execPath, [TREE, ...kinds], kinds.length + 1, options);

  test.each([
    ['exits', 'exit', 0],
    ['throws', 'throw', 1],
    ["runs out of work with the job unref'd", 'unref', 0],
  ])('the tree ends when the host %s', async (_, word, code) => {
    const { pids, order, exited } = await hostOfTree({ graceMs: 50, timeoutMs: HUGE_MS });
    order(word);
    expect((await exited).code).toBe(code);
    await waitUntilGone(pids);
  });

  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) {
    testIf(!WINDOWS)(`the tree ends when the host dies of ${signal}`, async () => {
      const { pids, child, exited } = await hostOf(shapesProgram(), ['sessions'], 2, { graceMs: 50 });
      child.kill(signal);
      expect((await exited).signal).toBe(signal);
      await waitUntilGone(pids);
    });
  }

  test('a running job keeps the host alive', async () => {
    const { stdout, closed } = startHost(
      (options) => {
        const job = require('spawn-in-job').spawnInJob(
          process.execPath,
          ['-e', 'setTimeout(() => {}, 200)'],
          options,
        );
        job.ended.then((report) => console.log(report.reason));
      },
      { mechanism, stdio: 'ignore' },
    );
    await closed;
    expect(stdout.text.trim()).toBe('exit');
  });

  test("terminate() on an unref'd job settles before the host exits", async () => {
    const reason = await inHost(
      async (options) => {
        const job = require('spawn-in-job').spawnInJob(
          process.execPath,
          ['-e', 'setTimeout(() => {}, 50000)'],
          options,
        );
        job.unref();
        return (await job.terminate()).reason;
      },
      { mechanism },
    );
    expect(reason).toBe('terminate');
  });

  test('ref() and unref() leave no listener on a stream that has closed', async () => {
    const listeners = await inHost(
      async (options) => {
        const job = require('spawn-in-job').spawnInJob(process.execPath, ['-e', ''], options);
        await job.closed;
        job.unref();
        job.ref();
        return job.child.stdio.map((stream) => stream.listenerCount('connect'));
      },
      { mechanism },
    );
    expect(listeners).toEqual([0, 0, 0]);
  });

  test('garbage collection ends no job', async () => {
    const alive = await inHost(
      async (options) => {
        require('node:v8').setFlagsFromString('--expose-gc');
        const collect = require('node:vm').runInNewContext('gc');
        const { pid } = require('spawn-in-job').spawnInJob(
          process.execPath,
          ['-e', 'setTimeout(() => {}, 50000)'],
          options,
        );
        for (let round = 0; round < 3; round++)
          await new Promise((resolve) => setTimeout(resolve, 30, collect()));
        const processes = require('./test/support/processes');
        return processes.isRunning(pid) && processes.signalFixture(pid, 'SIGKILL');
      },
      { mechanism, stdio: 'ignore' },
    );
    expect(alive).toBe(true);
  });

  test("onHostExit: 'continue' lets the job outlive the host", async () => {
    const { pids, order, exited } = await hostOfTree({ onHostExit: 'continue' });
    order('exit');
    await exited;
    await delay(200);
    expect(pids.filter(isRunning)).toEqual(pids);
  });

  if (!promises.hostKill) {
    testIf(!WINDOWS)('the tree outlives a host that gets SIGKILL, as documented', async () => {
      const { pids, child, exited } = await hostOf(shapesProgram(), ['group'], 2);
      child.kill('SIGKILL');
      await exited;
      expect(pids.filter(isRunning)).toEqual(pids);
    });
    return;
  }

  test.each(['stop', 'kill'])(
    "onHostExit: '%s' ends the tree when the host gets SIGKILL",
    async (onHostExit) => {
      const { pids, child } = await hostOfTree({ onHostExit, graceMs: onHostExit === 'kill' ? HUGE_MS : 50 });
      child.kill('SIGKILL');
      await waitUntilGone(pids);
      expectGone(pids);
    },
  );

  test("onHostExit: 'continue' keeps the timeout after the host is killed", async () => {
    const { pids, child, exited } = await hostOf(process.execPath, [TREE, '--stubborn'], 1, {
      onHostExit: 'continue',
      timeoutMs: 3000,
      graceMs: 50,
    });
    child.kill('SIGKILL');
    await exited;
    await waitUntilGone(pids);
    expectGone(pids);
  });

  test("onHostExit: 'continue' keeps the leftovers policy after the host is killed", async () => {
    const { pids, child, exited } = await hostOf(process.execPath, [TREE, 'stubborn'], 2, {
      onHostExit: 'continue',
      graceMs: 50,
    });
    child.kill('SIGKILL');
    await exited;
    expect(pids.filter(isRunning)).toEqual(pids);
    signalFixture(pids[0], 'SIGKILL');
    await waitUntilGone(pids);
  });

  for (const stdio of [
    ['pipe', 'pipe', 'pipe'],
    ['pipe', 'pipe', 'pipe', 'ipc'],
  ]) {
    test(`the tree ends with a terminated worker, and leaves no zombie (${stdio.join()})`, async () => {
      const left = await inHost(
        async (data) => {
          const { Worker } = require('node:worker_threads');
          const { statOf, waitUntil, waitUntilGone } = require('./test/support/processes');
          const inWorker = async () => {
            const { parentPort, workerData } = require('node:worker_threads');
            const job = require(workerData.library).spawnInJob(
              process.execPath,
              workerData.args,
              workerData.options,
            );
            parentPort.postMessage(await require(workerData.output).watchOutput(job.child.stdout).pids(2));
          };
          const workerData = {
            ...data,
            library: require.resolve('spawn-in-job'),
            output: require.resolve('./test/support/output'),
          };
          const worker = new Worker(`(${String(inWorker)})()`, { eval: true, workerData });
          const [pids] = await require('node:events').once(worker, 'message');
          const keeper = statOf(pids[0])?.ppid;
          await worker.terminate();
          await waitUntilGone(pids);
          await waitUntil(() => statOf(keeper) === undefined, 'the keeper to be reaped');
          return pids.length;
        },
        { args: [TREE, 'stubborn'], options: { mechanism, graceMs: 100, stdio } },
      );
      expect(left).toBe(2);
    });
  }

  if (WINDOWS) return;

  test("the tree ends when the host's whole group is killed", async () => {
    const { pids, child } = await hostOfTree({ graceMs: 50 });
    signalGroup(child, 'SIGKILL');
    await waitUntilGone(pids);
    expectGone(pids);
  });

  test("onHostExit: 'stop' sends one TERM and gives the grace", async () => {
    const { pids, child, stdout } = await hostOf(shapesProgram(), ['counting'], 2, { graceMs: HUGE_MS });
    child.kill('SIGKILL');
    await stdout.match(/(term \d+\n){2}/);
    expect(pids.filter(isRunning)).toEqual(pids);
  });

  test("the host's death keeps a running grace, even with onHostExit: 'kill'", async () => {
    const options = { graceMs: HUGE_MS, onHostExit: 'kill' };
    const { pids, child, stdout, order, exited } = await hostOf(shapesProgram(), ['counting'], 2, options);
    order('terminate');
    await stdout.match(/(term \d+\n){2}/);
    child.kill('SIGKILL');
    await exited;
    await delay(100);
    expect(pids.filter(isRunning)).toEqual(pids);
    expect(stdout.text.match(/term/g)).toHaveLength(2);
  });

  testIf(LINUX)('a keeper that is stopped when its host dies still ends the tree', async () => {
    const { pids, child } = await hostOf(shapesProgram(), ['sessions'], 2);
    const keeper = statOf(pids[1]).ppid;
    for (const pid of [child.pid, keeper]) {
      signalFixture(pid, 'SIGSTOP');
      await waitUntil(() => statOf(pid).state === 'T');
    }
    child.kill('SIGKILL');
    await waitUntilGone([...pids, keeper]);
    expectGone(pids);
  });
});
