const { spawn, spawnSync } = require('node:child_process');
const fs = require('node:fs');
const net = require('node:net');
const path = require('node:path');
const { execInJob } = require('spawn-in-job');
const { ROOT, inHost, startHost } = require('../support/host');
const { HAS_PROC, LINUX, WINDOWS, describeIf, testIf } = require('../support/platform');
const processes = require('../support/processes');
const { scratchFolder } = require('../support/scratch');
const support = require('./support');

const { isRunning, killFixture, noteFixtures, statOf, waitUntil, waitUntilGone } = processes;
const { FAMILY, SLEEPER, exchange, exiting, familyOf, filesOf, frame, keeperOf, newJobs, sh, textOf } =
  support;

const { addon, keeperPath } = require('../../dist/addon/load').loadBinaries();
const LOST = { reason: 'keeper-lost', cleanup: 'unconfirmed', exitCode: null, survivors: [] };

/** Leaves a job whose keeper was killed while no host was attached. */
async function lose(jobs, command = FAMILY, options = {}) {
  const job = await jobs.start('dev', ...command, options);
  const [pids, keeper] = [await familyOf(job), keeperOf(job)];
  job.detach();
  killFixture(keeper);
  await waitUntilGone([keeper]);
  return pids;
}

describe('a job whose keeper was killed', () => {
  test('is lost: list ends what it started, and claims no more', async () => {
    const { jobs } = newJobs();
    const pids = await lose(jobs);
    expect(await jobs.list()).toMatchObject([{ state: 'lost', report: LOST }]);
    await waitUntilGone(pids);
    const job = await jobs.attach('dev');
    expect(await job.ended).toMatchObject(LOST);
    expect(await textOf(job)).toBe(`child ${pids[1]}\n`);
  });

  test.each(['start', 'remove'])('is ended by %s', async (call) => {
    const { jobs } = newJobs();
    const pids = await lose(jobs);
    await jobs[call]('dev', ...exiting(0));
    if (WINDOWS) await waitUntilGone(pids);
    expect(pids.filter(isRunning)).toEqual([]);
  });

  test('is ended by a host that is attached', async () => {
    const job = await newJobs().jobs.start('dev', ...FAMILY);
    const pids = await familyOf(job);
    killFixture(keeperOf(job));
    expect(await job.ended).toMatchObject(LOST);
    await waitUntilGone(pids);
  });

  testIf(!WINDOWS)('is found after its root has died of the closed pipe', async () => {
    const { jobs } = newJobs();
    const [root, child] = await lose(jobs, sh('sleep 50 & echo "child $!"; while sleep 0.02; do echo; done'));
    await waitUntilGone([root]);
    expect(isRunning(child)).toBe(true);
    await jobs.list();
    expect(isRunning(child)).toBe(false);
  });

  testIf(LINUX)('has its kept daemon ended', async () => {
    const { dir, jobs } = newJobs();
    const line = 'setsid sleep 50 >/dev/null 2>&1 & echo "child $!"';
    const job = await jobs.start('dev', ...sh(line), { leftovers: 'keep' });
    const [, daemon] = await familyOf(job);
    await waitUntil(() => fs.readFileSync(filesOf(dir, 'dev').events, 'latin1').includes('drained'));
    killFixture(noteFixtures([statOf(daemon).ppid])[0]);
    expect(await job.ended).toMatchObject({ ...LOST, exitCode: 0 });
    expect(isRunning(daemon)).toBe(false);
  });
});

describeIf(HAS_PROC)('a stranger is not signalled', () => {
  /** Rewrites a lost job's traces, as if its keeper and root had had the stranger's pid. */
  async function withStranger(startTimeOf, system) {
    const { dir, jobs } = newJobs();
    await (
      await jobs.start('dev', ...exiting(0))
    ).ended;
    const stranger = spawn(...sh('sleep 50 & echo $!; wait'), { detached: true });
    const child = Number(await new Promise((resolve) => stranger.stdout.once('data', resolve)));
    const { json, events, record } = filesOf(dir, 'dev');
    const { startTime } = addon.processInfo(stranger.pid);
    const traces = [
      frame('keeper', stranger.pid, startTime - 1, '12345'),
      frame('seen', child, startTimeOf(addon.processInfo(child).startTime)),
    ];
    fs.writeFileSync(
      events,
      Buffer.concat([...traces, frame('forked', child), frame('started'), Buffer.alloc(4)]),
    );
    fs.writeFileSync(json, JSON.stringify({ ...record, system: system ?? record.system }));
    await waitUntil(async () => (await jobs.list())[0].state === 'lost');
    const spared = [stranger.pid, child].every(isRunning);
    for (const pid of [child, stranger.pid]) killFixture(pid);
    return spared;
  }

  test('when it has a pid and a session that were the job’s', async () => {
    expect(await withStranger((time) => time - 1)).toBe(true);
  });

  test('after a reboot, though its start time is the same too', async () => {
    expect(await withStranger((time) => time, 'an earlier boot')).toBe(true);
  });

  test('but the same traces prove a member in this boot', async () => {
    expect(await withStranger((time) => time)).toBe(false);
  });
});

testIf(!WINDOWS)('a copy of the folder does not end the jobs of the original', async () => {
  const [original, copy] = [newJobs(), newJobs()];
  const pids = await familyOf(await original.jobs.start('dev', ...FAMILY));
  fs.cpSync(original.dir, copy.dir, { recursive: true, filter: (file) => !file.endsWith('socket') });
  // Only root in a virtual machine has a cgroup to give, so a folder stands in for the original's.
  const { json, record } = filesOf(copy.dir, 'dev');
  const cgroup = scratchFolder();
  fs.writeFileSync(path.join(cgroup, 'cgroup.kill'), '');
  fs.writeFileSync(json, JSON.stringify({ ...record, plan: { ...record.plan, cgroup } }));
  expect(await copy.jobs.list()).toMatchObject([{ state: 'lost' }]);
  expect(pids.filter(isRunning)).toEqual(pids);
  expect(fs.readFileSync(path.join(cgroup, 'cgroup.kill'), 'utf8')).toBe('');
});

describe('a keeper refuses', () => {
  const hello = (purpose, key, version = 1) => frame(purpose, `version=${version}`, `key=${key}`);

  test('wrong messages with their cause, and its job goes on', async () => {
    const { dir, jobs } = newJobs();
    const job = await jobs.start('dev', ...SLEEPER);
    const { address, record } = filesOf(dir, 'dev');
    const marker = path.join(dir, 'ran');
    const attach = hello('attach', record.key);
    const cases = [
      ["the key is not this job's", hello('attach', 'guess')],
      ["the key is not this job's", frame('kill')],
      ['speaks version 1', hello('attach', record.key, 2)],
      ['the first message must be', hello('kill', record.key)],
      ['longer than 128 KiB', Buffer.from('GET / HTTP/1.1\r\n\r\n')],
      ['longer than 128 KiB', attach, Buffer.from([1, 0, 2, 0])],
      ['unknown or malformed', attach, frame('spawn', 'file=/bin/touch', 'arg=touch', `arg=${marker}`)],
      ['unknown or malformed', attach, frame('stop', 'graceMs=soon')],
      ['unknown or malformed', hello('feed', record.key), frame('resize', 'columns=-1')],
      ['unknown or malformed', attach, frame()],
      ['unknown or malformed', hello('feed', record.key), frame('kill')],
    ];
    for (const [cause, ...pieces] of cases) expect(await exchange(address, ...pieces)).toContain(cause);
    expect(await exchange(address, hello('attach', 'guess'))).not.toContain('started');
    expect(fs.existsSync(marker)).toBe(false);
    expect((await job.kill()).reason).toBe('kill');
  });

  testIf(!WINDOWS)('no host because of connections that say nothing, and those hold no lease', async () => {
    const { dir, jobs } = newJobs();
    const job = await jobs.start('dev', ...SLEEPER, { leaseMs: 0 });
    const { address } = filesOf(dir, 'dev');
    const silent = [];
    while (silent.length < 210) {
      silent.push(net.connect(address).on('error', () => {}));
      await new Promise((resolve) => silent.at(-1).once('connect', resolve).once('close', resolve));
    }
    (await jobs.attach('dev')).detach();
    job.detach();
    expect((await waitUntil(async () => (await jobs.list())[0].report)).reason).toBe('lease');
    for (const socket of silent) socket.destroy();
  });
});

test.each([
  ['json', '', 'ERR_JOB_DAMAGED'],
  ['json', '{"version":1,"name":"bad"}', 'ERR_JOB_DAMAGED'],
  ['json', '{"version":2}', 'ERR_JOB_VERSION'],
  ['events', 'not what a keeper writes', 'ERR_JOB_DAMAGED'],
  ['log', 'short', 'ERR_JOB_DAMAGED'],
  ['log', 'not what a keeper writes, and long enough', 'ERR_JOB_DAMAGED'],
])('a %s file that holds %j is named in an error, and costs no other job', async (file, content, code) => {
  const { dir, jobs } = newJobs();
  for (const name of ['good', 'bad']) await (await jobs.start(name, ...exiting(0))).ended;
  const damaged = filesOf(dir, 'bad')[file];
  fs.writeFileSync(damaged, content);
  const read = () => jobs.attach('bad').then(textOf);
  const error = await waitUntil(() =>
    read().then(
      () => undefined,
      (thrown) => thrown,
    ),
  );
  expect(error).toMatchObject({ code, message: expect.stringContaining(damaged) });
  const warn = jest.spyOn(process, 'emitWarning').mockImplementation(() => {});
  expect((await jobs.list())[0]).toMatchObject({ name: 'good', report: { exitCode: 0 } });
  expect(warn).toHaveBeenCalledTimes(file === 'log' ? 0 : 1);
  warn.mockRestore();
  expect(await textOf(await jobs.start('bad', ...exiting(0)))).toBe('done\n');
});

test('a job that runs can be stopped though its events are damaged', async () => {
  const { dir, jobs } = newJobs();
  const { pid } = await jobs.start('dev', ...SLEEPER);
  fs.writeFileSync(filesOf(dir, 'dev').events, 'not what a keeper writes');
  const job = await jobs.attach('dev');
  expect([job.pid, (await job.kill()).reason]).toEqual([pid, 'kill']);
  await jobs.remove('dev');
});

test.each(['not what a keeper writes', '\0\0\0\0'])(
  'a name is waited for while its keeper exits, though its events read %j',
  async (damage) => {
    const { dir, jobs } = newJobs();
    await (await jobs.start('dev', ...SLEEPER)).kill();
    const { folder, events } = filesOf(dir, 'dev');
    let lock;
    await waitUntil(() => (lock = addon.lockFile(path.join(folder, 'lock'), true)));
    fs.writeFileSync(events, damage);
    const removed = jobs.remove('dev');
    addon.letGo(lock);
    await removed;
    expect(await jobs.list()).toEqual([]);
  },
);

describeIf(!WINDOWS)('other users', () => {
  test.each([0o777, 0o707, 0o1777])('make a folder of mode %d unusable', async (mode) => {
    const { dir, jobs } = newJobs();
    fs.mkdirSync(dir);
    fs.chmodSync(dir, mode);
    for (const call of [jobs.start('x', ...SLEEPER), jobs.list(), jobs.attach('x')])
      await expect(call).rejects.toMatchObject({ code: 'ERR_UNSAFE_FOLDER' });
    expect(fs.readdirSync(dir)).toEqual([]);
  });

  testIf(LINUX && process.getuid() === 0).each([
    ['only the user', 'root:x:4242:', 'root:x:0:4242::/:', []],
    ['a second member', 'root:x:4242:ann', 'root:x:0:4242::/:', 'ERR_UNSAFE_FOLDER'],
    ['a second user by birth', 'root:x:4242:', 'root:x:0:4242::/:\nann:x:9:4242::/:', 'ERR_UNSAFE_FOLDER'],
    ['members that the files do not show', 'root:x:0:', 'root:x:0:0::/:', 'ERR_UNSAFE_FOLDER'],
  ])('are found in a group that can write, with %s', async (_, group, passwd, outcome) => {
    const project = scratchFolder();
    fs.writeFileSync(path.join(project, 'group'), `${group}\n`);
    fs.writeFileSync(path.join(project, 'passwd'), `${passwd}\n`);
    fs.chownSync(project, 0, 4242);
    fs.chmodSync(project, 0o775);
    const bind = 'for f in group passwd; do mount --bind "$0/$f" /etc/$f || exit; done; exec "$@"';
    const listAll = (dirs) =>
      Promise.all(
        dirs.map((dir) =>
          require('spawn-in-job/durable')
            .openJobs(dir)
            .list()
            .catch(({ code }) => code),
        ),
      );
    const wrapper = ['unshare', '-m', 'sh', '-c', bind, project];
    expect(await inHost(listAll, [project, `${project}/jobs`], { wrapper })).toEqual([outcome, outcome]);
  });

  testIf(process.getuid?.() === 0)(
    'can neither read nor attach, in a folder that they can list',
    async () => {
      const { dir, jobs } = newJobs();
      fs.mkdirSync(dir, 0o755);
      fs.chmodSync(path.dirname(dir), 0o755);
      await jobs.start('dev', ...SLEEPER);
      const { json, events, log, address } = filesOf(dir, 'dev');
      const codes = await inHost(
        async ({ dir, files, address }) => {
          const jobs = require('spawn-in-job/durable').openJobs(dir);
          await jobs.list();
          process.setgid(65534);
          process.setuid(65534);
          const attempts = [
            require('node:fs/promises').readdir(dir),
            jobs.attach('dev'),
            require('node:events').once(require('node:net').connect(address), 'connect'),
            ...files.map((file) => require('node:fs/promises').readFile(file)),
          ];
          return (await Promise.allSettled(attempts)).map(({ reason }) => reason?.code);
        },
        { dir, files: [json, events, log], address },
      );
      expect(codes).toEqual([null, 'ERR_UNSAFE_FOLDER', 'EACCES', 'EACCES', 'EACCES', 'EACCES']);
    },
  );
});

testIf(LINUX)(
  'a host that is killed at any step of start leaves a job that is listed, or no process',
  async () => {
    const { dir, jobs } = newJobs();
    // Each host dies at its n-th call of the file system or of the addon.
    const dieAt = async ({ dir, step }) => {
      let left = step;
      const count = (owner) => {
        for (const [name, call] of Object.entries(owner)) {
          if (!/^(mkdirSync|writeFileSync|renameSync|lockFile|letGo|closeLink|\w+Keeper)$/.test(name))
            continue;
          owner[name] = (...parameters) => {
            const result = call(...parameters);
            if (--left === 0) process.kill(process.pid, 'SIGKILL');
            return result;
          };
        }
      };
      count(require('node:fs'));
      require('spawn-in-job').capabilities();
      count(require('./dist/addon/load').loadBinaries().addon);
      const jobs = require('spawn-in-job/durable').openJobs(dir);
      (await jobs.start(`at ${step}`, 'sleep', [`50.36${step}`])).detach();
    };
    let step = 0;
    while ((await startHost(dieAt, { dir, step: ++step }).closed).signal === 'SIGKILL');
    expect(step).toBeGreaterThan(8);
    const lineOf = (pid) => spawnSync('cat', [`/proc/${pid}/cmdline`], { encoding: 'utf8' }).stdout;
    const running = (await jobs.list()).filter(({ state }) => state === 'running');
    expect(running.length).toBeGreaterThan(1);
    for (const { name } of running) await (await jobs.attach(name)).kill();
    const sleepers = require('spawn-in-job/native')
      .processTable()
      .filter(({ name }) => name === 'sleep');
    expect(sleepers.filter(({ pid }) => lineOf(pid).includes('50.36'))).toEqual([]);
  },
);

describe('around the host', () => {
  const starter = (dir) => [
    '-e',
    `require('spawn-in-job/durable').openJobs(${JSON.stringify(dir)}).start('dev', ...${JSON.stringify(SLEEPER)})
      .then((job) => { job.detach(); console.log(JSON.stringify([job.pid, job.atRisk])); })`,
  ];

  test('another job is a risk, which is told at the start', async () => {
    const { dir } = newJobs();
    const { stdout, stderr } = await execInJob(process.execPath, starter(dir), { cwd: ROOT });
    const [pid, atRisk] = JSON.parse(stdout);
    expect(atRisk).toMatch(WINDOWS ? /forbids breakaway/ : /inside another job/);
    expect(stderr).toContain('SPAWN_IN_JOB_AT_RISK');
    expect(isRunning(pid)).toBe(false);
  });

  testIf(LINUX)('the drop-in flag is none, and the job survives', async () => {
    const { dir, jobs } = newJobs();
    const program = `require('child_process').execFile(process.execPath, ${JSON.stringify(starter(dir))},
      (error, stdout) => console.log(stdout))`;
    const { stdout } = spawnSync(process.execPath, ['-r', 'spawn-in-job/register', '-e', program], {
      cwd: ROOT,
    });
    const [pid, atRisk] = JSON.parse(stdout);
    expect(String(atRisk)).not.toContain('another job');
    const job = await jobs.attach('dev');
    // The drop-in's keeper adopted it, and leaves only once its own job has ended.
    const keeper = keeperOf(job);
    await waitUntil(() => addon.processInfo(statOf(keeper).ppid)?.name !== 'job-keeper');
    expect([job.pid, (await job.kill()).reason]).toEqual([pid, 'kill']);
  });

  testIf(LINUX)('a systemd service is a risk', async () => {
    const atRisk = await inHost(
      async ({ dir }) => {
        const fs = require('node:fs');
        const { readFileSync } = fs;
        fs.readFileSync = (file, ...rest) =>
          file === '/proc/self/cgroup' ? '0::/system.slice/agent.service\n' : readFileSync(file, ...rest);
        return (await require('spawn-in-job/durable').openJobs(dir).start('x', 'true')).atRisk;
      },
      { dir: scratchFolder() },
    );
    expect(atRisk).toContain('the systemd unit agent.service');
  });
});

test('a job outlives the removal of the package that started it', async () => {
  const { dir, jobs } = newJobs();
  const copy = scratchFolder();
  for (const name of fs
    .readdirSync(path.dirname(keeperPath))
    .filter((each) => /^job-keeper(\.exe)?$|\.node$/.test(each)))
    fs.copyFileSync(path.join(path.dirname(keeperPath), name), path.join(copy, name));
  await inHost(
    async ({ dir, command }) =>
      (
        await require('spawn-in-job/durable')
          .openJobs(dir)
          .start('dev', ...command)
      ).detach(),
    { dir, command: FAMILY },
    { env: { ...process.env, SPAWN_IN_JOB_BINARIES: copy } },
  );
  fs.rmSync(copy, { recursive: true, maxRetries: 5 });
  const job = await jobs.attach('dev');
  const pids = await familyOf(job);
  expect((await job.terminate()).reason).toBe('terminate');
  expect(pids.filter(isRunning)).toEqual([]);
});
