// Runs in the guest of scripts/cgroup/test.sh, as an ordinary user, in order. Jest is too slow under emulation.
const assert = require('node:assert/strict');
const { spawn, spawnSync } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const { afterEach, test } = require('node:test');
const { setTimeout: delay } = require('node:timers/promises');
const { execInJob, spawnInJob } = require('spawn-in-job');

const MIB = 2 ** 20;
const TOP = '/sys/fs/cgroup';
const GIVEN = `${TOP}/given.scope`;
const read = (file) => fs.readFileSync(file, 'utf8').trim();
const cgroupOf = (pid) => TOP + read(`/proc/${pid}/cgroup`).slice('0::'.length);
assert.equal(cgroupOf('self'), GIVEN, 'These tests change cgroups, and are for the guest alone');

const jobFolders = () => fs.readdirSync(GIVEN).filter((name) => name.startsWith('spawn-in-job-'));
const stat = (pid) => read(`/proc/${pid}/stat`).split(') ')[1].split(' ');
const keeperOf = (root) => Number(stat(root)[1]);
const membersOf = (folder) => read(`${folder}/cgroup.procs`).split('\n').map(Number);
const options = (more) => ({ cgroup: true, confirmMs: 60_000, ...more });
const greedy = (line, more) => spawnInJob('greedy', line.split(' '), options(more));
const refuses = (more, message) =>
  assert.throws(() => spawnInJob('true', options(more)), { code: 'ERR_CGROUP_UNAVAILABLE', message });
const cli = (...words) => spawnSync('node', ['dist/cli/main.js', ...words], { encoding: 'utf8' });

function runs(pid) {
  try {
    return stat(pid)[0] !== 'Z';
  } catch {
    return false;
  }
}

async function until(condition) {
  for (const end = Date.now() + 60_000; !condition(); await delay(20))
    assert.ok(Date.now() < end, `${condition}`);
}

function assertHas(actual, expected) {
  assert.deepEqual(Object.fromEntries(Object.keys(expected).map((key) => [key, actual[key]])), expected);
}

/** Two daemons and their root, once all are there. */
async function daemons(more) {
  const job = greedy('daemons 1 2', more);
  await job.waitFor({ output: /holding[^]*holding/ });
  const folder = cgroupOf(job.pid);
  await until(() => membersOf(folder).length === 3);
  return { job, folder, members: membersOf(folder) };
}

/** The same under a host of its own. */
async function hosted() {
  const source = `require('spawn-in-job').spawnInJob('greedy', ['daemons', '1', '2'], { cgroup: true, stdio: 'inherit' })`;
  const host = spawn('node', ['-e', source], { stdio: ['ignore', 'pipe', 'inherit'] });
  let said = '';
  host.stdout.on('data', (chunk) => (said += chunk));
  await until(() => /holding[^]*holding/.test(said));
  const members = said.match(/\d+/g).map(Number);
  return { host, members, folder: cgroupOf(members[0]) };
}

afterEach(() => assert.deepEqual(jobFolders(), []));

test('in the cgroup that holds the host, a job gets its own but no controller, and the host stays', async () => {
  const { stdout, usage } = await execInJob('cat', ['/proc/self/cgroup'], options());
  assert.match(stdout, /^0::\/given.scope\/spawn-in-job-[\w-]+\n$/);
  assert.equal(usage.peakTotalBytes, undefined);
  refuses({ limits: { processes: 9 } }, /holds processes.*systemd-run --user --scope -p Delegate=yes/);
  assert.deepEqual([cgroupOf('self'), read(`${GIVEN}/cgroup.subtree_control`)], [GIVEN, '']);
});

test("the error's own advice leads to a cgroup with controllers", async () => {
  let advice;
  assert.throws(
    () => spawnInJob('true', options({ limits: { memoryBytes: 64 * MIB } })),
    ({ message }) => Boolean((advice = message.match(/Delegate=yes (.*) COMMAND$/)[1])),
  );
  assert.equal(
    spawnSync('sh', ['-c', `${advice} cat /proc/self/cgroup`]).stdout.toString(),
    '0::/given.scope/host\n',
  );
  fs.writeFileSync(`${GIVEN}/host/cgroup.procs`, '0');
  const { stdout } = await execInJob('cat', ['/proc/self/cgroup'], options({ limits: { processes: 9 } }));
  assert.match(stdout, /^0::\/given.scope\/spawn-in-job-/);
});

test('a folder that will not do is refused, with the cause', () => {
  refuses({ cgroup: `${TOP}/not-given` }, /not delegated to this user.*Delegate=yes/);
  refuses({ cgroup: `${TOP}/elsewhere.scope` }, /may not move a process/);
  refuses({ cgroup: `${GIVEN}/missing` }, /does not exist/);
  refuses({ cgroup: '/tmp' }, /no cgroup v2 folder/);
  fs.mkdirSync(`${GIVEN}/bare/inner`, { recursive: true });
  refuses(
    { cgroup: `${GIVEN}/bare/inner`, limits: { memoryBytes: MIB } },
    /was not given the memory controller/,
  );
  assert.equal(read(`${TOP}/elsewhere.scope/cgroup.subtree_control`), '');
});

test('a cgroup that cannot be made, and a command that cannot be run, are told apart', async () => {
  fs.writeFileSync(`${GIVEN}/bare/cgroup.max.descendants`, '0');
  const { error } = await spawnInJob('true', { cgroup: `${GIVEN}/bare` }).ended;
  assert.match(`${error.code} ${error.message}`, /^ERR_CGROUP_UNAVAILABLE .*mkdir failed with EAGAIN/);
  assert.equal((await spawnInJob('no-such-program', options()).ended).error.code, 'ENOENT');
});

test('the kernel holds memory to the limit', async () => {
  const limit = 32 * MIB;
  const report = await greedy('daemons 20 3', { cgroup: GIVEN, limits: { memoryBytes: limit } }).ended;
  assertHas(report, { reason: 'limit', exceeded: 'memoryBytes', cleanup: 'proven' });
  for (const bytes of [report.overrun.used, report.usage.peakTotalBytes])
    assert.ok(Math.abs(bytes - limit) < MIB, `${bytes}`);
});

test('a peak that no sample could see is counted', async () => {
  const { usage } = await greedy('hog 24 0').ended;
  assert.ok(usage.peakTotalBytes >= 24 * MIB && usage.peakTotalBytes < 28 * MIB, `${usage.peakTotalBytes}`);
});

test('pages that forks share count once', async () => {
  const job = greedy('share 20 4', { limits: { memoryBytes: 32 * MIB } });
  await job.waitFor({ output: /(pid \d+\n){5}/ });
  job.child.stdin.end();
  assertHas(await job.ended, { reason: 'exit', exitCode: 0 });
});

test('a refused fork is the reason, even if the root exits of it at once', async () => {
  await assert.rejects(
    execInJob('greedy', ['hold', '0', '1'], options({ limits: { processes: 1 } })),
    /was refused more than its limit of 1 process \(limits.processes\)/,
  );
});

test('a fork storm stops at the limit, and ends proven', async () => {
  const report = await greedy('storm 8 0', { limits: { processes: 20 } }).ended;
  assertHas(report, { reason: 'limit', overrun: { limit: 20, used: 20 }, cleanup: 'proven' });
});

test('CPU time counts even for members that nobody reaps and no sample sees', async () => {
  const report = await greedy('burn-unreaped 2 1000', { limits: { cpuMs: 300 } }).ended;
  assertHas(report, { reason: 'limit', exceeded: 'cpuMs' });
});

test('cgroups that members make go with the job', async () => {
  const script = `c=${TOP}$(cut -d: -f3 /proc/self/cgroup)/a/b; mkdir -p $c; echo 0 >$c/cgroup.procs; sleep 50 & echo made`;
  const { stdout, cleanup } = await execInJob('sh', ['-ec', script], options({ leftovers: 'kill' }));
  assert.deepEqual([stdout, cleanup], ['made\n', 'proven']);
});

test('daemons end although the keeper is killed', async () => {
  const { job, members } = await daemons();
  process.kill(keeperOf(job.pid), 'SIGKILL');
  assertHas(await job.ended, { reason: 'keeper-lost', cleanup: 'observed' });
  assert.deepEqual(members.filter(runs), []);
});

test("the folder goes after the host's death", async () => {
  const { host, members, folder } = await hosted();
  host.kill('SIGKILL');
  await until(() => !fs.existsSync(folder));
  assert.deepEqual(members.filter(runs), []);
});

test('a later job sweeps what a crash has left, and spares a running job and a released one', async () => {
  const running = await daemons();
  const more = { leftovers: 'release', limits: { processes: 9 }, stdio: 'ignore' };
  const [released] = (await spawnInJob('sh', ['-c', 'sleep 600 &'], options(more)).ended).survivors;
  assert.equal(read(`${cgroupOf(released.pid)}/pids.max`), 'max');

  const { host, members, folder } = await hosted();
  const keeper = keeperOf(members[0]);
  host.kill('SIGSTOP');
  await until(() => stat(host.pid)[0] === 'T');
  process.kill(keeper, 'SIGKILL');
  host.kill('SIGKILL');
  await once(host, 'exit');
  assert.deepEqual(members.filter(runs), members);

  await execInJob('true', options());
  await until(() => !members.some(runs));
  // An emulated kernel can take longer over the dying than one sweep waits.
  await execInJob('true', options());
  assert.equal(fs.existsSync(folder), false);
  assert.ok([released.pid, ...running.members].every(runs));

  process.kill(released.pid, 'SIGKILL');
  await Promise.all([running.job.kill(), until(() => !runs(released.pid))]);
  await execInJob('true', options());
});

test("a job inside a job stays in the outer one's cgroup", async () => {
  const { stdout } = await execInJob(
    'node',
    ['dist/cli/main.js', '--cgroup', 'cat', '/proc/self/cgroup'],
    options(),
  );
  assert.match(stdout, /^0::\/given.scope(\/spawn-in-job-[\w-]+){2}\n$/);
});

test('the command takes a folder, and tells of the limit', () => {
  const { status, stderr } = cli('--cgroup-in', GIVEN, '--max-memory', '16M', 'greedy', 'hold', '32', '1');
  assert.match(stderr, /its limit of 16 MiB/);
  assert.equal(status, 122);
});

test('doctor finds the folder', () => {
  const { describeCgroupSupport } = require('../../dist/cli/doctor/cgroup');
  assert.match(describeCgroupSupport({ mechanism: 'subreaper' }), /given.scope, where the kernel enforces/);
});
