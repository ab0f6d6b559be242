const fs = require('node:fs');
const path = require('node:path');
const { setTimeout: delay } = require('node:timers/promises');
const { execInJob } = require('spawn-in-job');
const { MIB, greedyProgram } = require('../support/greedy');
const { ROOT, inHost, startHost } = require('../support/host');
const { UNSHARE, needsPidNamespace } = require('../support/namespaces');
const { needsTools } = require('../support/needs');
const { HUGE_MS, LINUX, testIf } = require('../support/platform');
const { isRunning, waitUntil, waitUntilGone } = require('../support/processes');
const { scratchFolder } = require('../support/scratch');
const { blockUntil, cleanUpLater, eachMechanism, expectGone } = require('./harness');

eachMechanism(
  ({ node }) => {
    test('a limit that cannot be kept throws, and no limit is no obstacle', async () => {
      expect(() => node('', { limits: { cpuMs: 1000 } })).toThrow(
        expect.objectContaining({
          code: 'ERR_LIMITS_UNAVAILABLE',
          message: expect.stringMatching(/blocked/),
        }),
      );
      expect((await node('', { limits: { cpuMs: undefined } }).job.ended).exitCode).toBe(0);
    });
  },
  ({ hostKill }) => !hostKill,
);

eachMechanism(
  ({ mechanism, promises, start }) => {
    const greedy = (line, limits, options) =>
      start(greedyProgram(), line.split(' '), { limits, graceMs: HUGE_MS, confirmMs: 30_000, ...options });

    async function expectOverrun(job, exceeded, limit) {
      const report = await job.closed;
      const how = { reason: 'limit', signalCode: 'SIGKILL', escalated: false, cleanup: promises.gone };
      expect(report).toMatchObject({ ...how, exceeded, overrun: { limit } });
      expect(report.overrun.used).toBeGreaterThan(limit);
      return report;
    }

    testIf(LINUX)('memory that one process maps three times counts once', async () => {
      const { job } = greedy('thrice 20 600', { memoryBytes: 40 * MIB });
      expect(await job.closed).toMatchObject({ reason: 'exit', exitCode: 0 });
    });

    testIf(LINUX)("a nested job's keeper is none of the user's processes", async () => {
      const source = "require('spawn-in-job').execInJob('sleep', ['0.4'])";
      const { job } = start(process.execPath, ['-e', source], { limits: { processes: 2 }, cwd: ROOT });
      expect(await job.closed).toMatchObject({ reason: 'exit', exitCode: 0 });
    });

    test('members that are each below the memory limit pass it together, and get no grace', async () => {
      const { job, pids } = greedy('hold 20 3', { memoryBytes: 50 * MIB });
      const { overrun, usage } = await expectOverrun(job, 'memoryBytes', 50 * MIB);
      expect(overrun.used).toBeLessThan(64 * MIB);
      expect(usage.peakTotalBytes).toBeGreaterThanOrEqual(overrun.used);
      expectGone(await pids(4));
    });

    testIf(promises.daemons)('daemons count', async () => {
      const { job, pids } = greedy('daemons 20 3', { memoryBytes: 50 * MIB });
      await expectOverrun(job, 'memoryBytes', 50 * MIB);
      expectGone(await pids(4));
    });

    test('a tree at its limits runs on, and tells its peak', async () => {
      const { job, output } = greedy('hold 10 2', { memoryBytes: 30 * MIB, processes: 3, cpuMs: HUGE_MS });
      await output.match(/holding[^]*holding/);
      await waitUntil(() => job.usage().peakTotalBytes > 17 * MIB);
      const report = await job.kill();
      expect(report.reason).toBe('kill');
      expect(report).not.toHaveProperty('overrun');
      expect(report.usage.peakTotalBytes).toBeLessThan(24 * MIB);
    });

    testIf(LINUX)('pages that forks share count once, until they are written to', async () => {
      const { job, pids } = greedy('share 20 4', { memoryBytes: 50 * MIB });
      await pids(5);
      expect(await Promise.race([job.ended, delay(300, 'running')])).toBe('running');
      expect(job.usage().peakTotalBytes).toBeLessThan(25 * MIB);
      job.child.stdin.write('xxxx');
      await expectOverrun(job, 'memoryBytes', 50 * MIB);
    });

    testIf(LINUX)('memory that is lent to a child of vfork counts once', async () => {
      const { job } = greedy('vfork 30 200', { memoryBytes: 50 * MIB });
      expect(await job.ended).toMatchObject({ reason: 'exit', exitCode: 0 });
    });

    test('a mapped file does not count', async () => {
      // No temporary file: those may lie in memory, and then they do count.
      const nodeFiles = [process.execPath, ...process.report.getReport().sharedObjects].filter(fs.existsSync);
      const large = nodeFiles.find((each) => fs.statSync(each).size > 30 * MIB);
      const file = fs.openSync(large, 'r');
      const { job } = greedy(
        'map 30 200',
        { memoryBytes: 10 * MIB },
        { stdio: ['pipe', 'pipe', 'pipe', file] },
      );
      fs.closeSync(file);
      expect(await job.ended).toMatchObject({ reason: 'exit', exitCode: 0 });
    });

    test('one process too many ends the job, while the host is blocked', async () => {
      const { job } = greedy('hold 0 3', { processes: 3 });
      blockUntil(() => !isRunning(job.pid));
      expectGone([job.pid]);
      const { overrun, usage } = await expectOverrun(job, 'processes', 3);
      expect(overrun.used).toBe(4);
      expect(usage).not.toHaveProperty('peakTotalBytes');
    });

    test.each(['burn 5 400', 'burn-unreaped 100 20'])('members that have exited count: %s', async (line) => {
      await expectOverrun(greedy(line, { cpuMs: 150 }).job, 'cpuMs', 150);
    });

    test('a limit holds for a job that outlives its host', async () => {
      const gate = path.join(scratchFolder(), 'gate');
      const script = `echo pid $$; until [ -e "$0" ]; do sleep 0.05; done; exec "$1" hold 0 9 >/dev/null`;
      const host = startHost(
        ({ args, options }) => require('spawn-in-job').spawnInJob('sh', args, options).unref(),
        {
          args: ['-c', script, gate, greedyProgram()],
          options: {
            mechanism,
            limits: { processes: 5 },
            onHostExit: 'continue',
            stdio: 'inherit',
            timeoutMs: 55_000,
          },
        },
      );
      const [root] = cleanUpLater(await host.stdout.pids(1));
      await host.exited;
      expect(isRunning(root)).toBe(true);
      fs.writeFileSync(gate, '');
      await waitUntilGone([root]);
    });

    test.each([
      [
        'hold 30 1',
        { memoryBytes: 10.5 * MIB },
        /passed its limit of 10.5 MiB \(limits.memoryBytes\) with [\d.]+ MiB$/,
      ],
      ['hold 0 1', { processes: 1 }, /passed its limit of 1 process \(limits.processes\) with 2 processes$/],
      ['burn 2000 1', { cpuMs: 20 }, /passed its limit of 20 ms \(limits.cpuMs\) with \d+ ms$/],
    ])('an ExecError names the limit, its value and what was used: %s', async (line, limits, message) => {
      await expect(execInJob(greedyProgram(), line.split(' '), { mechanism, limits })).rejects.toThrow(
        message,
      );
    });
  },
  ({ keeper }) => keeper,
);

testIf(needsPidNamespace() && needsTools('prlimit'))('a fork storm ends, proven', async () => {
  const { report, left } = await inHost(
    async (program) => {
      const args = ['--nproc=2000', program, 'storm', '9', '0'];
      const options = { limits: { processes: 50 }, stdio: 'ignore', confirmMs: 30_000 };
      const report = await require('spawn-in-job').spawnInJob('prlimit', args, options).ended;
      const fs = require('node:fs');
      const pids = () => fs.readdirSync('/proc').filter(Number);
      // The report does not wait for the keeper's own exit.
      const { statOf } = require('./test/support/proc');
      return { report, left: pids().filter((pid) => ![undefined, 'job-keeper'].includes(statOf(pid)?.name)) };
    },
    greedyProgram(),
    { wrapper: UNSHARE },
  );
  expect(report).toMatchObject({ reason: 'limit', exceeded: 'processes', cleanup: 'proven' });
  expect(left).toEqual(['1']);
});
