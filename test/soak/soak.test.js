// The soak's judges must be able to find fault.
const { LINUX, describeIf } = require('../support/platform');
const { isRunning, killFixture, noteFixtures } = require('../support/processes');
const { openWitness, shapesProgram } = require('../support/shapes');

describeIf(LINUX)('the soak', () => {
  test.each([
    ['process-group', /outlived the host[^]*\(shapes\)/],
    ['subreaper', /^none$/],
  ])('has the warden tell what a killed host leaves under %s', async (mechanism, fault) => {
    const source = `const options = { mechanism: '${mechanism}', stdio: 'ignore', onHostExit: 'kill' };
      console.log(require('spawn-in-job').spawnInJob(process.argv[1], ['alone'], options).pid.toString());
      fs.writeSync(3, '!');`;
    const how = { kill: 'process', patienceMs: mechanism === 'subreaper' ? 20_000 : 100 };
    const result = await require('./warden').underWarden(['-e', source, shapesProgram()], how);
    expect(result.fault ?? 'none').toMatch(fault);
    expect(isRunning(Number(result.output))).toBe(false);
  });

  test("finds fault with a report while anybody holds the job's witness", async () => {
    const { spawn } = require('node:child_process');
    const { watchOutput } = require('../support/output');
    const witness = openWitness();
    const missed = spawn(shapesProgram(), ['alone'], { env: witness.env });
    await watchOutput(missed.stdout).match(/ready/);
    const plan = { args: ['alone'], options: { mechanism: 'subreaper' }, ending: 'kill', moment: 'ready' };
    const faults = await require('./job').runJob(plan, witness);
    killFixture(missed.pid);
    witness.close();
    expect(faults).toEqual(["a member still ran at 'proven'"]);
  });

  test.each([
    ['loses a byte', ['print', '2'], /17 characters came for 18/],
    ['leaves a daemon', ['daemon', 'print', '2'], /^a member still ran$/],
  ])('finds fault with a use that %s', async (_, args, fault) => {
    const { execInJob } = require('spawn-in-job');
    const { ERRAND, lines, sameText } = require('./uses/tools');
    const witness = openWitness();
    let survivors = [];
    const use = async ({ options }) => {
      const result = await execInJob(ERRAND, args, { ...options, leftovers: 'release' });
      noteFixtures((survivors = result.survivors.map(({ pid }) => pid)));
      sameText(result.stdout.slice(survivors.length > 0 ? 0 : 1), lines(2));
    };
    const faults = await require('./use').runUse(use, require('./draw').dice(1), witness);
    survivors.forEach(killFixture);
    witness.close();
    expect(faults).toEqual([expect.stringMatching(fault)]);
  });
});
