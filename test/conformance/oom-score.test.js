const fs = require('node:fs');
const { execInJob, spawnInJob } = require('spawn-in-job');
const { LINUX, testIf } = require('../support/platform');
const { eachMechanism } = require('./harness');

const own = () => Number(fs.readFileSync('/proc/self/oom_score_adj', 'utf8'));

eachMechanism(({ mechanism, promises }) => {
  testIf(LINUX)(
    "oomScoreAdj reaches the root's descendants, and neither its parent nor the host",
    async () => {
      const before = own();
      // Without a keeper it is set just after the start, which the input waits for.
      const line = `${promises.keeper ? '' : 'read go;'} cat /proc/self/oom_score_adj /proc/$PPID/oom_score_adj; :`;
      const { stdout } = await execInJob(line, { shell: true, mechanism, oomScoreAdj: 777, input: '\n' });
      expect([stdout, own()]).toEqual([`777\n${before}\n`, before]);
    },
  );

  test('a job starts whether or not the system takes its oomScoreAdj', async () => {
    const { exitCode } = await execInJob(process.execPath, ['-v'], { mechanism, oomScoreAdj: -1 });
    expect(exitCode).toBe(0);
  });
});

test.each([1001, -1001, 0.5, '500'])('an oomScoreAdj of %j is refused', (oomScoreAdj) => {
  expect(() => spawnInJob('true', { oomScoreAdj })).toThrow(/oomScoreAdj.*-1000 to 1000/);
});
