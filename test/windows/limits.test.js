// Wine takes a Job Object's limits and enforces none, so there these tests show the sampling alone.
const { spawnInJob } = require('spawn-in-job');
const { HUGE_MS, WINDOWS, describeIf } = require('../support/platform');
const { WINE } = require('./support');

const MIB = 2 ** 20;
const STAY = 'setTimeout(() => {}, 50000)';
const run = (source, limits) =>
  spawnInJob(process.execPath, ['-e', source], { limits, stdio: 'ignore', confirmMs: 30_000 }).ended;

describeIf(WINDOWS)('a Job Object with limits', () => {
  test('ends at one process too many', async () => {
    const child = `require('child_process').spawn(process.execPath, ['-e', '${STAY}'], { stdio: 'ignore' })`;
    const report = await run(`${child}.on('error', () => {}); ${STAY}`, { processes: 1 });
    expect(report).toMatchObject({
      reason: 'limit',
      exceeded: 'processes',
      overrun: { limit: 1 },
      cleanup: 'proven',
    });
  });

  test('ends when its memory passes the limit', async () => {
    const hog = `const held = []; setInterval(() => held.length < 100 && held.push(Buffer.alloc(4 << 20, 1)), 1)`;
    const report = await run(`${hog}.unref(); ${STAY}`, { memoryBytes: 200 * MIB });
    expect(report).toMatchObject({ reason: 'limit', exceeded: 'memoryBytes', overrun: { limit: 200 * MIB } });
    expect(report.overrun.used).toBeGreaterThan(175 * MIB);
  });

  test('runs to its end below them', async () => {
    const report = await run('setTimeout(() => {}, 200)', {
      memoryBytes: 1024 * MIB,
      processes: 1,
      // Under Wine it is held against this host's own time.
      cpuMs: WINE ? HUGE_MS : 50_000,
    });
    expect(report).toMatchObject({ reason: 'exit', exitCode: 0, cleanup: 'proven' });
  });
});
