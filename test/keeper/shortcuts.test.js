// What the host does ahead of the keeper, or of Node, to save time. None of it may show in a result.
const { AsyncLocalStorage } = require('node:async_hooks');
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const os = require('node:os');
const { text } = require('node:stream/consumers');
const { loadBinaries } = require('../../dist/addon/load');
const { ROOT, inHost } = require('../support/host');
const { LINUX, WINDOWS, describeIf, testIf } = require('../support/platform');
const { isRunning, statOf, waitUntil } = require('../support/processes');
const { exec, spawn: spawnJob, workplace } = require('../exec/support');

const [major, minor] = os.release().split('.').map(Number);
const HAS_PIDFD_INFO = LINUX && (major > 6 || (major === 6 && minor >= 13));

const started = async (line, options) => {
  const job = spawnJob('sh', ['-c', line], options);
  await once(job.child.stdout, 'data');
  return job;
};

describeIf(LINUX)("the host's own KILL", () => {
  const { addon } = LINUX ? loadBinaries() : {};
  afterEach(() => jest.restoreAllMocks());

  testIf(HAS_PIDFD_INFO)(
    "reaches the root's group, and no process that is not the keeper's child",
    async () => {
      const stranger = spawn('sleep', ['60'], { detached: true, stdio: 'ignore' });
      const other = await started('echo; exec sleep 60');
      const job = await started('echo; exec sleep 60');
      const { killRootGroup } = addon;
      const send = jest.spyOn(addon, 'sendToKeeper').mockReturnValue(true);
      let answers;
      jest.spyOn(addon, 'killRootGroup').mockImplementation((link, root) => {
        answers = [stranger.pid, other.pid, root].map((pid) => killRootGroup(link, pid));
      });
      // The keeper gets no order, so the death is the host's doing.
      void job.kill();
      send.mockRestore();
      expect(await job.exited).toMatchObject({ signalCode: 'SIGKILL' });
      expect([answers, isRunning(stranger.pid), other.isAlive()]).toEqual([[false, false, true], true, true]);
      stranger.kill();
    },
  );

  test.each([{ terminal: true }, { mechanism: 'watched-group' }])('is not sent with %j', async (options) => {
    const sent = jest.spyOn(addon, 'killRootGroup');
    const job = await started('echo; exec sleep 60', options);
    expect(await job.kill()).toMatchObject({ reason: 'kill', signalCode: 'SIGKILL' });
    expect(sent).not.toHaveBeenCalled();
  });

  test("is no exit of the root's to a keeper that meets the death before the order", async () => {
    const job = await started('setsid sh -c "echo; exec sleep 20" & exec sleep 20', { leftovers: 'release' });
    // Without a turn of the event loop, in which the host would continue its keeper.
    const bringTo = (state, pid, signal) => {
      process.kill(pid, signal);
      for (const deadline = Date.now() + 20_000; statOf(pid).state !== state && Date.now() < deadline;);
    };
    bringTo('T', statOf(job.pid).ppid, 'SIGSTOP');
    bringTo('Z', job.pid, 'SIGKILL');
    expect(await job.kill()).toMatchObject({ reason: 'kill', cleanup: 'proven', leftovers: [] });
  });
});

describeIf(LINUX)('the stop request to a root without children', () => {
  test('comes once, and spares what its handler starts', async () => {
    const handler = 'setsid sh -c "sleep 0.2; echo cleaned"; exit 3';
    const job = await started(`trap 'echo asked; ${handler}' TERM; echo; read never`);
    const output = text(job.child.stdout);
    expect(await job.terminate()).toMatchObject({ exitCode: 3, escalated: false });
    expect(await output).toBe('asked\ncleaned\n');
  });

  test('reaches an orphan in another session too', async () => {
    const job = await started('(setsid sh -c "kill -STOP \\$\\$" &); echo; read never', { graceMs: 20_000 });
    await waitUntil(() => job.members().some(({ pid }) => statOf(pid).state === 'T'));
    expect(await job.terminate()).toMatchObject({ escalated: false, cleanup: 'proven' });
  });
});

describeIf(!WINDOWS).each(['kill', 'terminate'])('the report of %s()', (verb) => {
  test("follows output that was unread, and the child's 'exit' in its spawner's context", async () => {
    const context = new AsyncLocalStorage();
    for (let round = 0; round < 10; round++) {
      const { cwd, has } = workplace();
      const words = round % 2 ? 'last' : '';
      const line = `echo; read go <gate; printf '${words}'; : >said; exec sleep 60`;
      await exec('mkfifo', ['gate'], { cwd });
      const job = await context.run('spawner', () => started(line, { cwd }));
      const seen = [];
      job.child.stdout.on('data', (chunk) => seen.push(`${chunk}`));
      job.child.on('exit', () => seen.push(context.getStore()));
      fs.writeFileSync(`${cwd}/gate`, '\n');
      for (const deadline = Date.now() + 20_000; !has('said') && Date.now() < deadline;);
      await context.run('killer', () => job[verb]());
      expect(seen).toEqual([...(words ? [words] : []), 'spawner']);
    }
  });

  test('is waited for only once when many jobs are ended together', async () => {
    const jobs = await Promise.all(Array.from({ length: 6 }, () => started('echo; exec sleep 60')));
    const hurry = jest.spyOn(loadBinaries().addon, 'hurryLink');
    const ending = jobs.map((job) => job[verb]());
    await Promise.all(ending);
    expect(hurry).toHaveBeenCalledTimes(1);
    hurry.mockRestore();
    expect(await waitUntil(() => jobs.every((job) => job.child.stdout.closed))).toBe(true);
  });
});

describeIf(!WINDOWS)("a child's environment", () => {
  test.each([
    ['as it is', () => {}],
    ['changed', () => Object.assign(process.env, { A: 'é\n= "', EMPTY: '' }, delete process.env.HOME)],
    ['without PATH', () => delete process.env.PATH],
    ['replaced', () => (process.env = { ...process.env, A: 'copy', N: 1 })],
    ['extended', () => (process.env = Object.create(process.env, { A: { value: 'own', enumerable: true } }))],
    [
      'behind a proxy',
      () => (process.env = new Proxy(process.env, { get: (env, name) => env[name] && 'x' })),
    ],
  ])('is what child_process gives with process.env %s', async (_, change) => {
    const main = `async () => {
      const { execInJob, spawnInJob } = require('spawn-in-job');
      await execInJob('true');
      (${change})();
      const lines = (all) => all.split('\\n').sort();
      const { stdout } = spawnInJob('/usr/bin/env').child;
      return [
        require('node:child_process').execFileSync('/usr/bin/env').toString(),
        await require('node:stream/consumers').text(stdout),
        (await execInJob('/usr/bin/env')).stdout,
      ].map(lines);
    }`;
    const [plain, ...ours] = await inHost(main);
    expect(ours).toEqual([plain, plain]);
  });

  test('is what child_process gives where names and values are not UTF-8', async () => {
    const host = `const plain = require('node:child_process').execFileSync('/usr/bin/env', { encoding: 'latin1' });
      require('spawn-in-job').execInJob('/usr/bin/env', { encoding: 'latin1' }).then(({ stdout }) =>
        console.log(JSON.stringify([plain, stdout].map((text) => text.split('\\n').sort()))));`;
    const line = String.raw`exec env "$(printf 'N\351=1')" "$(printf 'V=\351')" "$0" -e "$1"`;
    const { stdout } = await exec('sh', ['-c', line, process.execPath, host], { cwd: ROOT });
    const [plain, ours] = JSON.parse(stdout);
    expect(plain).toContainEqual(expect.stringMatching(/^V=/));
    expect(ours).toEqual(plain);
  });

  test("is a worker's own in a worker, which refuses a NUL", async () => {
    const seen = await inHost(async () => {
      const code = `const { execInJob } = require('spawn-in-job');
        process.env.A = 'worker';
        const running = execInJob('sh', ['-c', 'echo $A $B']);
        process.env.A = 'a\\0arg=b';
        let code;
        try { execInJob('true'); } catch (error) { code = error.code; }
        running.then(({ stdout }) => require('node:worker_threads').parentPort.postMessage([stdout, code]));`;
      const worker = new (require('node:worker_threads').Worker)(code, { eval: true });
      process.env.B = 'main';
      return (await require('node:events').once(worker, 'message'))[0];
    });
    expect(seen).toEqual(['worker\n', 'ERR_INVALID_ARG_VALUE']);
  });

  test('is read by the addon in a plain host, whose later jobs make no call to fs', async () => {
    const seen = await inHost(async () => {
      const { execInJob } = require('spawn-in-job');
      await execInJob('true');
      const { addon } = require('./dist/addon/load').loadBinaries();
      const calls = [];
      for (const owner of [process.binding('fs'), { environFields: addon.environFields }]) {
        for (const [name, call] of Object.entries(owner)) {
          if (typeof call !== 'function') continue;
          const target = name in addon ? addon : owner;
          target[name] = (...parameters) => (calls.push(name), call.apply(target, parameters));
        }
      }
      await execInJob('true');
      return [...calls];
    });
    expect(seen).toEqual(['environFields']);
  });
});

testIf(!WINDOWS)("output comes before 'exit' although the event loop first turns after both", async () => {
  const job = spawnJob('echo', ['last']);
  const seen = [];
  job.child.stdout.on('data', () => seen.push('data'));
  job.child.on('exit', () => seen.push('exit'));
  for (const deadline = Date.now() + 20_000; isRunning(job.pid) && Date.now() < deadline;);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
  await job.closed;
  expect(seen).toEqual(['data', 'exit']);
});
