const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { setTimeout: delay } = require('node:timers/promises');
const { fileURLToPath } = require('node:url');
const { spawnInJob } = require('spawn-in-job');
const { openJobs } = require('spawn-in-job/durable');
const { inHost } = require('../../test/support/host');
const { statOf } = require('../../test/support/processes');
const { wakeUps } = require('../keeper-cost');
const { atLeast, atMost, interleave, progress, timed } = require('../measure');
const { peerUrl } = require('../tools');

const SLEEP = ['sleep', ['600']];
const CROWD = 200;
const FLOOD = ['head', ['-c', '256M', '/dev/zero']];

function starts(jobs, rounds) {
  const timing = (start) => async () => {
    let job;
    const ms = await timed(async () => (job = await start()));
    await job.kill();
    return ms;
  };
  const contestants = {
    durable: timing(() => jobs.start('one', ...SLEEP)),
    spawnInJob: timing(() => spawnInJob(...SLEEP)),
  };
  return interleave('a durable start', contestants, rounds);
}

async function inCrowd(jobs, rounds) {
  const names = Array.from({ length: CROWD }, (_, index) => `job ${index}`);
  for (const name of names) (await jobs.start(name, ...SLEEP)).detach();
  const list = () => timed(() => jobs.list());
  const attach = () => timed(async () => (await jobs.attach(names[0])).detach());
  const running = await interleave(`${CROWD} running jobs`, { list, attach }, rounds);
  for (const name of names) await (await jobs.attach(name)).kill();
  return { running, ended: await interleave(`${CROWD} ended jobs`, { list, attach }, rounds) };
}

function floods(jobs, folder, rounds) {
  const file = path.join(folder, 'redirected');
  const contestants = {
    async durable() {
      const ms = await timed(async () => (await jobs.start('flood', ...FLOOD)).ended);
      await jobs.remove('flood');
      return ms;
    },
    async redirection() {
      const fd = fs.openSync(file, 'w');
      const ms = await timed(() => spawnInJob(...FLOOD, { stdio: ['ignore', fd, fd] }).ended);
      fs.closeSync(fd);
      fs.rmSync(file);
      return ms;
    },
  };
  return interleave('a durable log', contestants, rounds);
}

/** One job is attached, with a reader, and the other is on its lease. */
async function idleWakeUps(jobs) {
  progress('idle durable jobs 1/1');
  const [held, left] = [await jobs.start('held', ...SLEEP), await jobs.start('left', ...SLEEP)];
  const reading = held.output()[Symbol.asyncIterator]().next();
  const count = () => wakeUps(statOf(held.pid).ppid) + wakeUps(statOf(left.pid).ppid);
  left.detach();
  await delay(500);
  const before = count();
  await delay(3000);
  const woken = count() - before;
  for (const job of [held, await jobs.attach('left')]) await job.kill();
  await reading;
  return woken;
}

/** Runs in a host of its own. pm2's daemon is running before anything is timed. */
async function besidePm2({ folder, pm2Path, rounds }) {
  const { promisify } = require('node:util');
  const { privateKiB } = require('./benchmarks/keeper-cost');
  const { interleave, timed } = require('./benchmarks/measure');
  const { statOf } = require('./test/support/processes');
  const jobs = require('spawn-in-job/durable').openJobs(`${folder}/beside-pm2`);
  const pm2 = require(pm2Path);
  const call = (method, ...args) => promisify(pm2[method]).apply(pm2, args);
  const starters = {
    durable: async (name) => (await jobs.start(name, '/bin/sleep', ['600'])).pid,
    pm2: async (name) =>
      (await call('start', { name, script: '/bin/sleep', args: ['600'], interpreter: 'none' }))[0].process
        .pid,
  };
  const enders = {
    durable: async (name) => (await jobs.attach(name)).kill(),
    pm2: (name) => call('delete', name),
  };
  const timing = (tool) => async () => {
    const ms = await timed(() => starters[tool]('one'));
    await enders[tool]('one');
    return ms;
  };
  await call('connect');
  const kiB = {};
  for (const tool of ['durable', 'pm2']) {
    const [names, parents] = [Array.from({ length: 10 }, (_, index) => `job${index}`), new Set()];
    for (const name of names) parents.add(statOf(await starters[tool](name)).ppid);
    kiB[tool] = [...parents].reduce((sum, pid) => sum + privateKiB(pid), 0);
    for (const name of names) await enders[tool](name);
  }
  const start = await interleave('', { durable: timing('durable'), pm2: timing('pm2') }, rounds);
  await call('disconnect');
  require('node:child_process').execFileSync(process.execPath, [
    require('node:path').join(pm2Path, '../bin/pm2'),
    'kill',
  ]);
  return { start, kiB };
}

function againstPm2(folder, rounds) {
  progress('durable jobs beside pm2 1/1');
  const pm2Path = fileURLToPath(peerUrl('pm2'));
  const env = { ...process.env, PM2_HOME: `${folder}/pm2`, PM2_PROGRAMMATIC: 'true', PM2_SILENT: 'true' };
  // It would report its use to its makers.
  return inHost(besidePm2, { folder, pm2Path, rounds }, { env, wrapper: ['unshare', '-rn'] });
}

async function durable({ scale }) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'bench-durable-'));
  const jobsIn = (name) => openJobs(path.join(folder, name));
  try {
    const start = await starts(jobsIn('starts'), scale(300));
    const crowd = await inCrowd(jobsIn('crowd'), scale(50));
    const flood = await floods(jobsIn('floods'), folder, scale(10));
    const woken = await idleWakeUps(jobsIn('idle'));
    const beside = await againstPm2(folder, scale(50));
    const table = (title, key, rows) => ({ title, key, unit: 'ms', rows });
    const ratio = (row, a, b) => row[a].p50 / row[b].p50;
    return {
      tables: [
        table("A durable job's start", 'beside', { spawnInJob: start, pm2: beside.start }),
        table(`A folder of ${CROWD} durable jobs`, 'all are', crowd),
        table("A durable job's log", 'output', { '256 MiB': flood }),
      ],
      targets: [
        atMost('a durable start, against spawnInJob', ratio(start, 'durable', 'spawnInJob'), 3, '×'),
        atMost('a durable start, against pm2', ratio(beside.start, 'durable', 'pm2'), 1, '×'),
        atMost(
          "ten durable keepers' memory, against pm2's daemon",
          beside.kiB.durable / beside.kiB.pm2,
          1,
          '×',
        ),
        atMost(`attach among ${CROWD} durable jobs`, crowd.running.attach.p50, 2, 'ms'),
        atMost(`list of ${CROWD} running durable jobs`, crowd.running.list.p50, 25, 'ms'),
        atMost(`list of ${CROWD} ended durable jobs`, crowd.ended.list.p50, 25, 'ms'),
        atLeast(
          "a durable log's throughput, against a redirection",
          ratio(flood, 'redirection', 'durable'),
          0.8,
          '×',
        ),
        atMost('wake-ups of two idle durable keepers in 3 s', woken, 0, ''),
      ],
    };
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}

module.exports = { durable };
