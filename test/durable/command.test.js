const { spawnSync } = require('node:child_process');
const path = require('node:path');
const { ROOT } = require('../support/host');
const { LINUX, WINDOWS, testIf } = require('../support/platform');
const { isRunning, waitUntil } = require('../support/processes');
const { scratchFolder } = require('../support/scratch');
const { FAMILY, SLEEPER, exiting, familyOf, newJobs, sh } = require('./support');

const MAIN = path.join(ROOT, 'dist/cli/main.js');

function command(words, env) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [MAIN, 'jobs', ...words], {
    encoding: 'utf8',
    env,
  });
  return { status, stdout, stderr: stderr.replace(/.*may end early.*\n/, '') };
}

test('a job is started, awaited, read, listed and removed by one command each', () => {
  const home = scratchFolder();
  const run = (...words) => command(words, { ...process.env, XDG_STATE_HOME: home, LOCALAPPDATA: home });
  expect(run('start', 'my build', '--lease', '1m', '--', ...exiting(3).flat())).toEqual({
    status: 0,
    stdout: '',
    stderr: '',
  });
  expect(run('wait', 'my build').status).toBe(3);
  expect(run('logs', 'my build', '-f')).toEqual({ status: 0, stdout: 'done\n', stderr: '' });
  expect(run('list').stdout).toMatch(/^NAME .*\nmy build +ended .* exited with code 3\n$/);
  const listed = command(['--dir', path.join(home, 'spawn-in-job', 'jobs'), 'list', '--json']);
  expect(JSON.parse(listed.stdout)).toMatchObject([{ name: 'my build', report: { exitCode: 3 } }]);
  expect(run('remove', 'my build').status).toBe(0);
  expect(run('logs', 'my build')).toMatchObject({
    status: 125,
    stderr: 'spawn-in-job: There is no job "my build"\n',
  });
});

test('logs prints what there is of a job that runs, and stop ends all of it', async () => {
  const { dir, jobs } = newJobs();
  const pids = await familyOf(await jobs.start('dev', ...FAMILY));
  expect(command(['logs', 'dev', '--dir', dir]).stdout).toBe(`child ${pids[1]}\n`);
  expect(command(['--dir', dir, 'stop', 'dev']).status).toBe(0);
  expect(pids.filter(isRunning)).toEqual([]);
});

testIf(!WINDOWS)('wait tells of a lease that ran out, though the command then exited with 0', async () => {
  const { dir, jobs } = newJobs();
  const job = await jobs.start('dev', ...sh('trap "exit 0" TERM; echo up; sleep 50 & wait'), { leaseMs: 0 });
  await job.waitFor({ output: 'up' });
  job.detach();
  await waitUntil(async () => (await jobs.list())[0].report);
  expect(command(['--dir', dir, 'wait', 'dev'])).toMatchObject({
    status: 124,
    stderr: expect.stringContaining('lease'),
  });
});

testIf(!WINDOWS)('leftovers that were stopped are told of, and can be kept', async () => {
  const { dir, jobs } = newJobs();
  const start = (...flags) =>
    command(['--dir', dir, 'start', 'dev', ...flags, '--shell', '--', 'sleep 50 & echo "child $!"']);
  start();
  expect(command(['--dir', dir, 'wait', 'dev']).stderr).toContain('ended 1 leftover process: sleep');
  expect(command(['--dir', dir, 'list']).stdout).toContain('leftovers were stopped: sleep');
  expect(start('--leftovers', 'keep', '--max-log', '1.1K').status).toBe(0);
  const [root, child] = await familyOf(await jobs.attach('dev'));
  await waitUntil(() => !isRunning(root));
  expect(isRunning(child)).toBe(true);
});

testIf(LINUX)(
  'bytes that are not UTF-8 pass, and logs -f ends with its reader though the job is quiet',
  () => {
    const script = `word=$(printf 'caf\\351')
    WORD=$word "$@" start dev -- sh -c 'echo "$0 $WORD"; exec sleep 50' "$word"
    "$@" logs dev -f | head -n 1; "$@" list`;
    const { stdout } = spawnSync('sh', [
      '-c',
      script,
      'sh',
      process.execPath,
      MAIN,
      'jobs',
      '--dir',
      newJobs().dir,
    ]);
    expect(stdout.toString('latin1')).toMatch(/^café café\n.*\ndev +running/);
  },
);

test.each([
  [['logs', 'x', '--tail', '3'], 125, 'there is no option --tail; see'],
  [['list', '--dir', __filename], 125, 'it is not a folder'],
  [['start', 'x', '--', 'no-such-program'], 127, 'command not found'],
  [['start', 'x', ...SLEEPER.slice(0, 1)], 125, 'then --, then the command'],
  [['start', 'x', '--lease', 'ever', '--', 'true'], 125, '--lease must be a duration'],
  [['list', '--follow'], 125, 'list does not take --follow'],
  [['restart', 'x'], 125, 'it takes start, list'],
])('%j fails with %i', (words, status, message) => {
  expect(command(['--dir', newJobs().dir, ...words])).toMatchObject({
    status,
    stderr: expect.stringContaining(message),
  });
});
