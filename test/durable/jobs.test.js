const fs = require('node:fs');
const path = require('node:path');
const { openJobs } = require('spawn-in-job/durable');
const { ROOT, inHost, startHost } = require('../support/host');
const { HUGE_MS, LINUX, MECHANISMS, SETSID, WINDOWS, testIf } = require('../support/platform');
const { isRunning, noteFixtures, waitUntil, waitUntilGone } = require('../support/processes');
const { scratchFolder } = require('../support/scratch');
const { ECHO, FAMILY, SLEEPER, exiting, familyOf, filesOf, newJobs, node, sh, textOf } = require('./support');

const KEEPING = MECHANISMS.filter((each) => ['subreaper', 'watched-group', 'job-object'].includes(each));

const endOf = (jobs, name) =>
  waitUntil(async () => (await jobs.list()).find((entry) => entry.name === name)?.report);

describe.each(KEEPING)('%s', (mechanism) => {
  test('a job survives the death of its host, and the next host ends all of it', async () => {
    const { dir, jobs } = newJobs();
    const host = startHost(
      async ({ dir, command, mechanism }) => {
        await require('spawn-in-job/durable')
          .openJobs(dir)
          .start('dev', ...command, { mechanism });
        process.kill(process.pid, 'SIGKILL');
      },
      { dir, command: FAMILY, mechanism },
    );
    // Also the host's own pipes are not held open.
    await host.closed;
    expect(await jobs.list()).toEqual([
      { name: 'dev', command: FAMILY[0], startedAt: expect.any(Number), state: 'running' },
    ]);
    const job = await jobs.attach('dev');
    const pids = await familyOf(job);
    expect(job.members().map(({ pid }) => pid)).toEqual(expect.arrayContaining(pids));
    expect(job.usage().residentBytes).toBeGreaterThan(0);
    const report = await job.terminate({ graceMs: HUGE_MS });
    expect(report).toMatchObject({ reason: 'terminate', signalCode: 'SIGTERM', survivors: [] });
    expect(report.cleanup).toBe(mechanism === 'watched-group' ? 'observed' : 'proven');
    expect(pids.filter(isRunning)).toEqual([]);
    expect((await jobs.list())[0]).toMatchObject({ state: 'ended', report });
  });

  test('the lease ends a job that nobody holds, and list does not renew it', async () => {
    const { jobs } = newJobs();
    const job = await jobs.start('dev', ...FAMILY, { leaseMs: 200, mechanism });
    const pids = await familyOf(job);
    job.detach();
    expect(await endOf(jobs, 'dev')).toMatchObject({ reason: 'lease', survivors: [] });
    expect(pids.filter(isRunning)).toEqual([]);
  });
});

test('the lease does not run while any host is attached, from the very start', async () => {
  const { jobs } = newJobs();
  const first = await jobs.start('echo', ...ECHO, { leaseMs: 0, interactive: true });
  const second = await jobs.attach('echo');
  first.detach();
  for (const word of ['one', 'two']) {
    second.write(`${word}\n`);
    await second.waitFor({ output: word });
  }
  second.detach();
  expect((await endOf(jobs, 'echo')).reason).toBe('lease');
});

test('the report of a job that ended with no host is kept, with its true duration', async () => {
  const { jobs } = newJobs();
  const before = Date.now();
  const source = 'setTimeout(() => process.exit(7), 300)';
  (await jobs.start('build', ...(WINDOWS ? node(source) : sh('sleep 0.3; exit 7')))).detach();
  const listed = await endOf(jobs, 'build');
  const job = await jobs.attach('build');
  expect(await job.ended).toEqual(listed);
  expect(listed).toMatchObject({ exitCode: 7, reason: 'exit' });
  expect(listed.durationMs).toBeGreaterThan(250);
  expect(listed.durationMs).toBeLessThanOrEqual(Date.now() - before);
  expect([job.members(), job.ports(), job.signal('SIGTERM'), await job.kill()]).toEqual([
    [],
    [],
    false,
    listed,
  ]);
});

test('a timeout and a limit hold with no host', async () => {
  const { jobs } = newJobs();
  (await jobs.start('slow', ...SLEEPER, { timeoutMs: 200 })).detach();
  (await jobs.start('many', ...FAMILY, { limits: { processes: 1 } })).detach();
  expect((await endOf(jobs, 'slow')).reason).toBe('timeout');
  expect(await endOf(jobs, 'many')).toMatchObject({
    reason: 'limit',
    exceeded: 'processes',
    overrun: { limit: 1 },
  });
});

test('deleting the folder leaves a held job in hand, and one that is not held to its lease', async () => {
  const { dir, jobs } = newJobs();
  const [kept, left] = await Promise.all(
    ['kept', 'left'].map((name) => jobs.start(name, ...FAMILY, { leaseMs: 50 })),
  );
  const pids = await familyOf(left);
  for (const name of ['kept', 'left']) fs.rmSync(filesOf(dir, name).folder, { recursive: true });
  left.detach();
  await waitUntilGone(pids);
  expect(kept.members().map(({ pid }) => pid)).toContain(kept.pid);
  expect(await kept.terminate()).toMatchObject({ reason: 'terminate', survivors: [] });
});

test('a name is busy while its job runs, and free at once when that has ended', async () => {
  const { jobs } = newJobs();
  const job = await jobs.start('one', ...SLEEPER);
  await expect(jobs.start('one', ...SLEEPER)).rejects.toMatchObject({ code: 'ERR_JOB_EXISTS' });
  await expect(jobs.remove('one')).rejects.toMatchObject({ code: 'ERR_JOB_EXISTS' });
  await job.kill();
  const next = await jobs.start('one', ...exiting(0));
  expect(await textOf(next)).toBe('done\n');
  await expect(textOf(job)).rejects.toMatchObject({ code: 'ERR_NO_SUCH_JOB' });
  await jobs.remove('one');
  expect(await jobs.list()).toEqual([]);
  for (const call of ['attach', 'remove'])
    await expect(jobs[call]('one')).rejects.toMatchObject({ code: 'ERR_NO_SUCH_JOB' });
});

test('of several hosts that start each name at once, one does', async () => {
  const { dir, jobs } = newJobs();
  const names = ['a', 'b', 'c', 'd', 'e', 'f'].slice(0, WINDOWS ? 2 : 6);
  for (const name of names.slice(1)) await (await jobs.start(name, ...exiting(0))).ended;
  const race = async ({ dir, names, command }) => {
    const jobs = require('spawn-in-job/durable').openJobs(dir);
    console.log('ready');
    await require('node:events').once(process.stdin.resume(), 'end');
    for (const name of names) {
      const outcome = await jobs.start(name, ...command).then(
        (job) => (job.detach(), 'started'),
        (error) => error.code,
      );
      console.log(name, outcome);
    }
  };
  const hosts = [1, 2, 3].map(() => startHost(race, { dir, names, command: SLEEPER }));
  await waitUntil(() => hosts.every(({ stdout }) => stdout.text.includes('ready')));
  for (const { child } of hosts) child.stdin.end();
  await Promise.all(hosts.map(({ closed }) => closed));
  expect(hosts.flatMap(({ stdout }) => stdout.text.trim().split('\n').slice(1)).sort()).toEqual(
    names.flatMap((name) => [`${name} ERR_JOB_EXISTS`, `${name} ERR_JOB_EXISTS`, `${name} started`]),
  );
});

test('a name is text, and never a path', async () => {
  const { dir, jobs } = newJobs();
  const names = ['../up', '/', '.', 'CON', 'a\0b\nc', 'Dev', 'dev', '日本語'.repeat(300), '\ud800', '\ud801'];
  for (const name of WINDOWS ? names.slice(0, 7) : names) await jobs.start(name, ...exiting(0));
  expect((await jobs.list()).map(({ name }) => name).sort()).toEqual(
    (WINDOWS ? names.slice(0, 7) : names).sort(),
  );
  expect(fs.readdirSync(path.dirname(dir))).toEqual(['jobs']);
});

test('a folder with a long name in another script works, and no link to it stays', async () => {
  const { dir } = newJobs(
    path.join(scratchFolder(), 'папка с пробелом '.repeat(4).trim(), '作業'.repeat(20)),
  );
  const tmp = scratchFolder();
  const seen = await inHost(
    async ({ dir, command }) => {
      const jobs = require('spawn-in-job/durable').openJobs(dir);
      (await jobs.start('echo', ...command, { interactive: true })).detach();
      const job = await jobs.attach('echo');
      const { complete } = job.usage();
      const members = job.members().length;
      job.write(null);
      return { complete, members, exitCode: (await job.ended).exitCode };
    },
    { dir, command: ECHO },
    { env: { ...process.env, TMPDIR: tmp } },
  );
  expect(seen).toEqual({ complete: LINUX || WINDOWS, members: 1, exitCode: 0 });
  expect(fs.readdirSync(tmp)).toEqual([]);
});

test('neither the arguments nor the environment are stored', async () => {
  const { dir, jobs } = newJobs();
  const [file, args] = exiting(0);
  await (
    await jobs.start('x', file, args.concat('secret-a'), { env: { ...process.env, KEY: 'secret-b' } })
  ).ended;
  const { json, events, log } = filesOf(dir, 'x');
  expect([json, events, log].map((each) => fs.readFileSync(each, 'latin1')).join()).not.toContain('secret');
});

test('input from several hosts arrives whole, also after the writer has detached', async () => {
  const { jobs } = newJobs();
  const first = await jobs.start('echo', ...ECHO, { interactive: true });
  const large = 'é\0line\n'.repeat(400_000);
  first.write(large);
  first.write('last');
  first.detach();
  const second = await jobs.attach('echo');
  await second.waitFor({ output: 'last' });
  second.write(new Uint8Array([33]));
  second.write(null);
  expect((await textOf(second)) === `${large}last!`).toBe(true);
});

test("all input arrives if its host is killed after the write's callback", async () => {
  const { dir, jobs } = newJobs();
  await jobs.start('echo', ...ECHO, { interactive: true });
  const writer = async (dir) => {
    const job = await require('spawn-in-job/durable').openJobs(dir).attach('echo');
    job.write(Buffer.alloc(3_000_000, 'a'));
    job.write(null, () => process.kill(process.pid, 'SIGKILL'));
  };
  await startHost(writer, dir).closed;
  expect((await textOf(await jobs.attach('echo'))).length).toBe(3_000_000);
});

test('an answer is new to a wait that follows the write, however soon it came', async () => {
  const { dir, jobs } = newJobs();
  const job = await jobs.start('echo', ...ECHO, { interactive: true });
  const { log } = filesOf(dir, 'echo');
  for (const word of ['first', 'second']) {
    job.write(word);
    for (const end = Date.now() + 20_000; Date.now() < end && !fs.readFileSync(log).includes(word););
    await job.waitFor({ output: word }, { onlyNew: true, timeoutMs: 20_000 });
  }
  await expect(job.waitFor({ output: 'second' }, { onlyNew: true, timeoutMs: 1 })).rejects.toMatchObject({
    code: 'ERR_WAIT_TIMEOUT',
  });
  expect((await jobs.list())[0].startedAt).toBe(job.startedAt);
});

test('input that the job does not read holds up no order', async () => {
  const { jobs } = newJobs();
  const job = await jobs.start('deaf', ...SLEEPER, { interactive: true });
  job.write(Buffer.alloc(8 << 20));
  expect((await job.terminate()).reason).toBe('terminate');
});

testIf(!WINDOWS)('a later host types on the pty and resizes it', async () => {
  const { jobs } = newJobs();
  const line = 'stty size; read word; stty size; echo "got $word" >/dev/tty; cat';
  const first = await jobs.start('tty', ...sh(line), { pty: { columns: 100, rows: 30 } });
  await first.waitFor({ output: '30 100' });
  first.detach();
  const job = await jobs.attach('tty');
  job.resize(50, 10);
  job.write('hi\r');
  await job.waitFor({ output: 'got hi' });
  job.write(null);
  // macOS echoes the end of the input.
  expect((await textOf(job)).replace('^D\b\b', '')).toBe('30 100\r\nhi\r\n10 50\r\ngot hi\r\n');
  expect((await job.ended).exitCode).toBe(0);
});

testIf(!WINDOWS)('null ends the input of a pty after an unfinished line too', async () => {
  const job = await newJobs().jobs.start('cat', ...ECHO, { pty: true });
  expect(() => job.write(new Uint16Array(4))).toThrow(/Uint8Array/);
  job.write('abc');
  job.write(null);
  expect(await job.ended).toMatchObject({ reason: 'exit', exitCode: 0 });
});

test('a signal that ends no program leaves the job running', async () => {
  const job = await newJobs().jobs.start('dev', ...SLEEPER);
  expect(job.signal('SIGWINCH')).toBe(!WINDOWS);
  expect(job.members().map(({ pid }) => pid)).toContain(job.pid);
  expect(await job.kill()).toMatchObject({ reason: 'kill' });
});

testIf(!WINDOWS)('input arrives from a host that attached before the keeper listened', async () => {
  const { dir, jobs } = newJobs();
  await jobs.start('cat', ...ECHO, { interactive: true });
  const { address } = filesOf(dir, 'cat');
  fs.renameSync(address, `${address}.away`);
  const attaching = jobs.attach('cat');
  setTimeout(() => fs.renameSync(`${address}.away`, address), 50);
  const job = await attaching;
  job.write('hi\n');
  job.write(null);
  expect(await textOf(job)).toBe('hi\n');
});

test('a later host finds the port of a server', async () => {
  const { jobs } = newJobs();
  const server =
    "require('http').createServer((_, out) => out.end()).listen(0, '127.0.0.1'); setTimeout(process.exit, 5e4)";
  (await jobs.start('web', ...node(server))).detach();
  const job = await jobs.attach('web');
  const port = await job.waitFor({ port: 'any' });
  expect(job.ports()).toEqual([{ port, address: '127.0.0.1', pid: job.pid }]);
  expect(await job.waitFor({ url: `http://127.0.0.1:${port}/` })).toBe(200);
  expect(job.signal('SIGINT')).toBe(true);
  expect(await job.ended).toMatchObject({ reason: 'exit', signalCode: 'SIGINT' });
});

testIf(LINUX)(
  "kept background work, a daemon too, ends with the lease and keeps the root's status",
  async () => {
    const { jobs } = newJobs();
    const line = `${SETSID} sleep 50 & echo "child $!"; exit 3`;
    const job = await jobs.start('daemon', ...sh(line), { leftovers: 'keep', leaseMs: 300 });
    const [, daemon] = await familyOf(job);
    job.detach();
    expect(await endOf(jobs, 'daemon')).toMatchObject({
      exitCode: 3,
      cleanup: 'proven',
      leftovers: [{ pid: daemon }],
    });
    expect(isRunning(daemon)).toBe(false);
  },
);

testIf(!WINDOWS)("one host's long grace is not cut short by another", async () => {
  const { jobs } = newJobs();
  const line = 'trap "sleep 0.8; exit 0" TERM; echo up; sleep 50 & wait';
  const first = await jobs.start('slow', ...sh(line), { graceMs: 1, confirmMs: 1 });
  const second = await jobs.attach('slow');
  await first.waitFor({ output: 'up' });
  const reports = await Promise.all([first.terminate({ graceMs: HUGE_MS }), second.ended]);
  expect(reports).toMatchObject(Array(2).fill({ exitCode: 0, escalated: false }));
});

test('after detach, what was waiting ends and calls are refused, and the job is untouched', async () => {
  const { jobs } = newJobs();
  const controller = new AbortController();
  const job = await jobs.start('dev', ...SLEEPER, { signal: controller.signal });
  const [waiting, reading] = [job.waitFor({ port: 'any' }), textOf(job)];
  job.detach();
  job.detach();
  controller.abort();
  for (const promise of [waiting, job.ended, job.terminate()])
    await expect(promise).rejects.toMatchObject({ code: 'ERR_DETACHED' });
  expect(() => job.members()).toThrow('has detached');
  expect(await reading).toBe('');
  expect((await (await jobs.attach('dev')).kill()).reason).toBe('kill');
});

test('an abort stops the job of a host that holds it', async () => {
  const { jobs } = newJobs();
  const controller = new AbortController();
  const job = await jobs.start('dev', ...SLEEPER, { signal: controller.signal });
  controller.abort();
  expect((await job.ended).reason).toBe('abort');
  await expect(jobs.start('dev', ...SLEEPER, { signal: controller.signal })).rejects.toMatchObject({
    name: 'AbortError',
  });
});

test("a worker's end lets go of its jobs, and an unreferenced job lets its host exit", async () => {
  const { dir, jobs } = newJobs();
  const pids = await inHost(
    async ({ dir, command }) => {
      const { Worker } = require('node:worker_threads');
      const source = `const { parentPort, workerData: { dir, command } } = require('node:worker_threads');
        require('spawn-in-job/durable').openJobs(dir).start('worker', ...command, { leaseMs: 0 })
          .then((job) => parentPort.postMessage(job.pid))`;
      const worker = new Worker(source, { eval: true, workerData: { dir, command } });
      const [pid] = await require('node:events').once(worker, 'message');
      await worker.terminate();
      const jobs = require('spawn-in-job/durable').openJobs(dir);
      while ((await jobs.list())[0].state === 'running') await require('node:timers/promises').setTimeout(10);
      const job = await jobs.start('main', ...command, { interactive: true });
      job.unref();
      return [pid, job.pid];
    },
    { dir, command: SLEEPER },
  );
  expect(noteFixtures(pids).map(isRunning)).toEqual([false, true]);
  expect(await jobs.list()).toMatchObject([{ report: { reason: 'lease' } }, { state: 'running' }]);
});

test('a command that cannot start rejects as a spawn does', async () => {
  const { jobs } = newJobs();
  await expect(jobs.start('x', 'no-such-program', ['a'])).rejects.toMatchObject({
    code: 'ENOENT',
    path: 'no-such-program',
  });
  await expect(jobs.start('x', ...SLEEPER, { cwd: path.join(ROOT, 'nowhere') })).rejects.toThrow('nowhere');
  expect((await jobs.list()).filter(({ state }) => state !== 'ended')).toEqual([]);
});

test.each([
  ['', {}, 'name must be'],
  ['x', { leaseMs: Infinity }, 'leaseMs must be a finite'],
  ['x', { maxLogBytes: 0 }, 'maxLogBytes must be'],
  ['x', { stdio: 'inherit' }, 'stdio must be left out'],
  ['x', { onHostExit: 'kill' }, 'onHostExit must be left out'],
  ['x', { leftovers: 'release' }, 'leftovers must be'],
  ['x', { mechanism: MECHANISMS.at(-1) }, 'cannot keep a durable job'],
])('the name %j with %j is refused', async (name, options, message) => {
  const { jobs } = newJobs();
  await expect(jobs.start(name, ...SLEEPER, options)).rejects.toThrow(message);
  expect(await jobs.list()).toEqual([]);
});

test('input and resizing need their options', async () => {
  const job = await newJobs().jobs.start('x', ...SLEEPER);
  expect(() => job.write('a')).toThrow('has no input');
  expect(() => job.resize(1, 1)).toThrow('no pty');
  expect(() => job.output(-1)).toThrow('from must be');
  expect(() => openJobs('')).toThrow('dir must be');
});

test('without binaries, start refuses and says why', async () => {
  const refusal = await inHost(
    ({ dir, command }) =>
      require('spawn-in-job/durable')
        .openJobs(dir)
        .start('x', ...command)
        .catch(({ code, message }) => ({ code, message })),
    { dir: scratchFolder(), command: SLEEPER },
    { env: { ...process.env, SPAWN_IN_JOB_BINARIES: 'none' } },
  );
  expect(refusal).toEqual({
    code: 'ENOTSUP',
    message: expect.stringMatching(/durable is unavailable: .*SPAWN_IN_JOB_BINARIES/),
  });
});

test('a job that ended over a week ago is removed, and one that has run for longer is not', async () => {
  const { dir, jobs } = newJobs();
  await jobs.start('running', ...SLEEPER);
  for (const name of ['old', 'recent']) await (await jobs.start(name, ...exiting(0))).ended;
  const then = new Date(Date.now() - 8 * 86_400_000);
  for (const name of ['running', 'old', 'recent']) {
    const { folder, events } = filesOf(dir, name);
    const paths = [...fs.readdirSync(folder).map((file) => path.join(folder, file)), folder];
    const kept = [...(name === 'recent' ? [events] : []), ...(WINDOWS ? [path.join(folder, 'lock')] : [])];
    for (const each of paths) if (!kept.includes(each)) fs.utimesSync(each, then, then);
  }
  await waitUntil(async () => (await jobs.list()).length < 3);
  expect((await jobs.list()).map(({ name }) => name)).toEqual(['running', 'recent']);
});
