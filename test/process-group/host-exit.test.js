const fs = require('node:fs');
const path = require('node:path');
const { inHost, startHost } = require('../support/host');
const { HUGE_MS, WINDOWS, describeIf } = require('../support/platform');
const { isRunning, killFixture, noteFixtures, signalGroup, waitUntilGone } = require('../support/processes');
const { scratchFolder } = require('../support/scratch');

const STUBBORN = 'trap "" TERM; sleep 50 & echo pid $$; echo pid $!; wait';
const started = [];
afterEach(() => started.splice(0).forEach(killFixture));

/** A host with one job. It exits when its stdin ends. */
async function hostWith(script, options, setUp = () => {}) {
  const main = ({ script, options, setUp }) => {
    const stdio = ['ignore', 'inherit', 'ignore'];
    require('spawn-in-job').spawnInJob('sh', ['-c', script], {
      mechanism: 'process-group',
      stdio,
      ...options,
    });
    // oxlint-disable-next-line no-eval -- a function can reach the host only as text
    eval(setUp)();
    process.stdin.on('end', () => process.exit(3)).resume();
    console.log('host ready');
  };
  const wrapper = ['/bin/sh', '-c', 'ulimit -c 0; exec "$@"', 'sh'];
  const host = startHost(main, { script, options, setUp: String(setUp) }, { wrapper, detached: true });
  const pids = await host.stdout.pids(2);
  started.push(...pids);
  await host.stdout.match(/host ready/);
  return { ...host, pids };
}

describeIf(!WINDOWS)("at the host's end", () => {
  test("'stop' gives a job its TERM, and holds the host no longer than the job takes", async () => {
    const cwd = scratchFolder();
    const script =
      'trap "echo done >mark; exit" TERM; sh -c "echo pid \\$\\$; exec sleep 50" & echo pid $$; wait';
    const host = await hostWith(script, { graceMs: HUGE_MS, cwd });
    host.child.stdin.end();
    expect(await host.exited).toEqual({ code: 3, signal: null });
    expect(fs.readFileSync(path.join(cwd, 'mark'), 'utf8')).toBe('done\n');
    expect(host.pids.filter(isRunning)).toEqual([]);
  });

  test.each([[{ graceMs: 50 }], [{ onHostExit: 'kill', graceMs: HUGE_MS }]])(
    'a stubborn job with %j is killed',
    async (options) => {
      const host = await hostWith(STUBBORN, options);
      host.child.stdin.end();
      expect((await host.exited).code).toBe(3);
      await waitUntilGone(host.pids);
    },
  );

  test("a terminal job's root may finish with the Ctrl-C that ends the host, before the rest is stopped", async () => {
    const handler = 'trap "sleep 1; echo finished; exit" INT; trap "echo term" TERM';
    const script = `${handler}; sh -c 'echo pid $$; exec sleep 50' & echo pid $$; wait`;
    const host = await hostWith(script, { terminal: true, graceMs: HUGE_MS });
    signalGroup(host.child, 'SIGINT');
    expect(await host.closed).toEqual({ code: null, signal: 'SIGINT' });
    expect(host.stdout.text.match(/finished|term/g)).toEqual(['finished']);
    expect(host.pids.filter(isRunning)).toEqual([]);
  });

  test.each([
    ['while the leftovers of a job that may outlive it linger', 'exit'],
    ['from a subscriber that is told of a stop', 'wait'],
  ])('a host that exits %s still ends the job', async (_, last) => {
    const main = (last) => {
      const job = require('spawn-in-job').spawnInJob(
        'sh',
        ['-c', `sleep 50 & echo pid $!; read go; ${last}`],
        {
          mechanism: 'process-group',
          onHostExit: 'continue',
          graceMs: 50_000,
          stdio: ['pipe', 'inherit', 'ignore'],
        },
      );
      require('node:diagnostics_channel').subscribe(
        'spawn-in-job:stop',
        () => last === 'wait' && process.exit(3),
      );
      void job.exited.then(() => process.exit(3));
      process.stdin.on('end', () => (last === 'wait' ? job.terminate() : job.child.stdin.end())).resume();
    };
    const host = startHost(main, last);
    const pids = await host.stdout.pids(1);
    started.push(...pids);
    host.child.stdin.end();
    expect((await host.exited).code).toBe(3);
    expect(pids.filter(isRunning)).toEqual([]);
  });

  test("'continue' leaves the job running", async () => {
    const host = await hostWith(STUBBORN, { onHostExit: 'continue' });
    host.child.stdin.end();
    await host.exited;
    expect(host.pids.filter(isRunning)).toEqual(host.pids);
  });

  test.each(['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM'])(
    '%s ends the job and then the host',
    async (signal) => {
      const host = await hostWith(STUBBORN, { onHostExit: 'kill' });
      host.child.kill(signal);
      expect(await host.exited).toEqual({ code: null, signal });
      await waitUntilGone(host.pids);
    },
  );

  /** A host that signals itself as the OS's spawn returns, a moment too short to hit from outside. */
  function hostSignalledInSpawn(command, signal) {
    const main = ({ command, signal }) => {
      const { prototype } = require('node:child_process').ChildProcess;
      const { spawn } = prototype;
      prototype.spawn = function (options) {
        prototype.spawn = spawn;
        const result = spawn.call(this, options);
        require('node:fs').writeSync(1, `pid ${this.pid}\n`);
        process.kill(process.pid, signal);
        return result;
      };
      require('spawn-in-job').spawnInJob(command, ['50'], { mechanism: 'process-group', stdio: 'ignore' });
    };
    return startHost(main, { command, signal });
  }

  test.each(['SIGHUP', 'SIGINT', 'SIGTERM'])(
    '%s in the midst of a spawn ends that job too',
    async (signal) => {
      const host = hostSignalledInSpawn('sleep', signal);
      const pids = await host.stdout.pids(1);
      started.push(...pids);
      expect(await host.exited).toEqual({ code: null, signal });
      expect(pids.filter(isRunning)).toEqual([]);
    },
  );

  test('a signal in the midst of a spawn that fails still ends the host', async () => {
    const host = hostSignalledInSpawn('no-such-command', 'SIGTERM');
    expect(await host.exited).toEqual({ code: null, signal: 'SIGTERM' });
  });

  test('a signal that waits for a busy event loop ends the host, though the last job is over by then', async () => {
    const host = startHost(() => {
      const { pid } = require('spawn-in-job').spawnInJob('true', [], {
        mechanism: 'process-group',
        stdio: 'ignore',
      });
      const deadline = Date.now() + 20_000;
      while (require('./test/support/processes').isRunning(pid) && Date.now() < deadline);
      process.kill(process.pid, 'SIGTERM');
    });
    expect(await host.exited).toEqual({ code: null, signal: 'SIGTERM' });
  });

  test('a signal that the application handles, even once, is left to it', async () => {
    const host = await hostWith(STUBBORN, { onHostExit: 'kill' }, () => {
      process.once('SIGTERM', () => setImmediate(() => console.log('handled')));
      const { cleanUpWithHost } = require('./dist/support/host-cleanup');
      cleanUpWithHost((signal) => console.log('eager', signal), { evenIfHandled: true });
    });
    host.child.kill('SIGTERM');
    await host.stdout.match(/eager SIGTERM\nhandled/);
    expect(host.pids.filter(isRunning)).toEqual(host.pids);
    host.child.kill('SIGTERM');
    expect((await host.exited).signal).toBe('SIGTERM');
    await waitUntilGone(host.pids);
  });

  test("signal-exit is not taken for the application's handler", async () => {
    const host = await hostWith(STUBBORN, { onHostExit: 'kill' }, () => {
      const loaded = require('signal-exit');
      (loaded.onExit ?? loaded)(() => console.log('its turn'));
    });
    host.child.kill('SIGINT');
    expect((await host.exited).signal).toBe('SIGINT');
    await host.stdout.match(/its turn/);
    await waitUntilGone(host.pids);
  });

  test('two copies of the library share one listener, which is there only while a job is', async () => {
    const counts = await inHost(async () => {
      const count = () =>
        ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM'].map((name) => process.listenerCount(name));
      const start = () => {
        for (const file of Object.keys(require.cache)) delete require.cache[file];
        return require('spawn-in-job').spawnInJob('sleep', ['50'], { mechanism: 'process-group' });
      };
      const [first, second] = [start(), start()];
      const seen = [count()];
      await first.kill();
      seen.push(count());
      await second.kill();
      return [...seen, count()].map((numbers) => numbers.join(''));
    });
    expect(counts).toEqual(['1111', '1111', '0000']);
  });

  test("a worker's exit ends its job", async () => {
    const pid = await inHost(async () => {
      const source = `
        const options = { mechanism: 'process-group', stdio: 'ignore' };
        const job = require(${JSON.stringify(require.resolve('spawn-in-job'))}).spawnInJob('sleep', ['50'], options);
        job.unref();
        require('node:worker_threads').parentPort.postMessage(job.pid);`;
      const worker = new (require('node:worker_threads').Worker)(source, { eval: true });
      return (await require('node:events').once(worker, 'message'))[0];
    });
    started.push(...noteFixtures([pid]));
    expect(isRunning(pid)).toBe(false);
  });
});
