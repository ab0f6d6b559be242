// What is different from Node. A host's output reaches the test through `writeSync`, since hosts block here.
const { WINDOWS, describeIf, testIf } = require('../support/platform');
const { isRunning, killFixture, waitUntilGone } = require('../support/processes');
const { MECHANISMS, startRegistered } = require('./support');

const ENDS_ON_HOST_KILL = ['subreaper', 'watched-group', 'job-object'];

describe.each(MECHANISMS)('with %s', (mechanism) => {
  // taskkill follows parent ids, so it knows nothing of what a root has left.
  const seesLeftovers = mechanism !== 'taskkill';
  const started = [];
  const start = (main, data) => started[started.push(startRegistered(main, mechanism, data)) - 1];
  afterEach(() => Promise.all(started.splice(0).map(({ child, exited }) => (child.stdin.end(), exited))));

  test('the rest of a tree ends after kill, signal and maxBuffer, while the host runs on', async () => {
    const host = start(({ waits }) => {
      const { execFile, spawn } = require('node:child_process');
      const onceReady = (child, then) =>
        child.stdout.once('data', (pids) => (console.log(`${pids}`), then()));
      const killed = spawn(...waits);
      onceReady(killed, () => killed.kill());
      const controller = new AbortController();
      const aborted = spawn(...waits, { signal: controller.signal }).on('error', () => {});
      onceReady(aborted, () => controller.abort());
      onceReady(execFile(...waits, { maxBuffer: 1 }), () => {});
      process.stdin.resume();
    });
    await waitUntilGone(await host.stdout.pids(6));
    expect(host.child.exitCode).toBe(null);
  });

  test('a synchronous call that is cut short has ended its tree when it returns', async () => {
    const host = start(({ waits }) => {
      const { execFileSync } = require('node:child_process');
      const { isRunning } = require('./test/support/processes');
      const cutShort = (options) => {
        try {
          execFileSync(...waits, options);
        } catch ({ code, stdout }) {
          return [code, `${stdout}`.match(/\d+/g)?.map((pid) => isRunning(Number(pid)))];
        }
      };
      // A timeout counts only if the tree was up by then.
      let timedOut = [];
      for (let timeout = 100; !timedOut[1] && timeout < 30_000; timeout *= 4)
        timedOut = cutShort({ timeout });
      console.log(JSON.stringify([timedOut, cutShort({ maxBuffer: 1 })]));
    });
    await host.closed;
    expect(JSON.parse(host.stdout.text)).toEqual([
      ['ETIMEDOUT', [false, false]],
      ['ENOBUFS', [false, false]],
    ]);
  });

  testIf(!WINDOWS)('a timeout ends what holds the pipes of a root that has exited', async () => {
    const host = start(() => {
      const { exec, spawnSync } = require('node:child_process');
      const line = 'sleep 60 & echo pid $!';
      const options = (timeout) => ({ shell: true, encoding: 'utf8', timeout });
      let output = '';
      for (let timeout = 100; !output && timeout < 30_000; timeout *= 4)
        output = spawnSync(line, options(timeout)).stdout;
      const again = (timeout) =>
        exec(line, options(timeout), (_, more) =>
          more || timeout > 10_000 ? console.log(output + more) : again(timeout * 4),
        );
      again(200);
      process.stdin.resume();
    });
    await waitUntilGone(await host.stdout.pids(2));
    expect(host.child.exitCode).toBe(null);
  });

  describeIf(seesLeftovers)('what a root leaves', () => {
    const leaving = ({ leaves }) => {
      const { execFile, execFileSync } = require('node:child_process');
      const first = execFileSync(...leaves);
      const child = execFile(...leaves, (_, second) => {
        // Too late to mean anything, as in Node.
        child.kill();
        setTimeout(() => console.log(first + second), 300);
      });
      process.stdin.resume();
    };

    test('runs on, does not hold the event loop, and ends with the host', async () => {
      const host = start(leaving);
      const [, first, , second] = await host.stdout.pids(4);
      expect([first, second].map(isRunning)).toEqual([true, true]);
      host.child.stdin.end();
      expect(await host.exited).toEqual({ code: 0, signal: null });
      await waitUntilGone([first, second]);
    });

    test('ends when the host is killed', async () => {
      const host = start(leaving);
      const pids = await host.stdout.pids(4);
      const signal = ENDS_ON_HOST_KILL.includes(mechanism) ? 'SIGKILL' : 'SIGTERM';
      host.child.kill(signal);
      await waitUntilGone(pids);
      expect((await host.exited).signal).toBe(signal);
    });
  });

  test('only a child that is detached and unreferenced outlives the host', async () => {
    const host = start(async ({ waits }) => {
      const { spawn } = require('node:child_process');
      for (const calls of [['unref'], [], ['unref', 'ref']]) {
        const child = spawn(...waits, { detached: calls.length > 0 });
        console.log(`${(await require('node:events').once(child.stdout, 'data'))[0]}`);
        for (const call of calls.length > 0 ? calls : ['unref']) child[call]();
      }
      process.stdin.resume().on('end', () => process.exit());
    });
    const pids = await host.stdout.pids(6);
    const outliving = pids.splice(0, 2);
    try {
      host.child.stdin.end();
      await host.exited;
      await waitUntilGone(pids);
      expect(outliving.map(isRunning)).toEqual([true, true]);
    } finally {
      outliving.forEach(killFixture);
    }
  });

  describeIf(ENDS_ON_HOST_KILL.includes(mechanism))('a host that is blocked', () => {
    test('takes the tree of a synchronous call with it when it is killed', async () => {
      const host = start(({ waits }) => require('node:child_process').spawnSync(...waits, { stdio: [0, 1] }));
      const pids = await host.stdout.pids(2);
      host.child.kill('SIGKILL');
      await waitUntilGone(pids);
      expect((await host.exited).signal).toBe('SIGKILL');
    });

    test('is not needed to end the rest after kill', async () => {
      const host = start(({ waits }) => {
        const child = require('node:child_process').spawn(...waits);
        child.stdout.once('data', (pids) => {
          child.kill();
          require('node:fs').writeSync(1, pids);
          Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50_000);
        });
      });
      await waitUntilGone(await host.stdout.pids(2));
      host.child.kill('SIGKILL');
      expect((await host.exited).signal).toBe('SIGKILL');
    });
  });
});
