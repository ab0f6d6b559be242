const { inHost } = require('../support/host');
const { MECHANISMS } = require('../support/platform');
const { shapesProgram } = require('../support/shapes');
const { PRIVATE, describePidReuse, fixture, refusing } = require('./support');

const ENDINGS = ['terminate', 'kill', 'killSync'];

async function expectUntouched(mechanism, vacancy, wrapper = PRIVATE) {
  const main = async ({ endings, ...rest }) => {
    const outcomes = [];
    for (const how of endings)
      outcomes.push(await require('./test/faults/reuse').endAfterReuse({ ...rest, how }));
    return outcomes;
  };
  // That keeper leaves its root unreaped, so the pid is not to be had.
  const reused = !(mechanism === 'watched-group' && vacancy === 'root');
  expect(await inHost(main, { mechanism, vacancy, endings: ENDINGS }, { wrapper })).toEqual(
    ENDINGS.map(() => ({ reused, listed: [], running: [], fates: ['SIGUSR2'] })),
  );
}

for (const mechanism of MECHANISMS) {
  describePidReuse(`${mechanism} neither lists nor signals a stranger`, () => {
    test("that has a dead member's pid, group and session", () => expectUntouched(mechanism, 'member'));

    test("that has a dead member's pid, where there are no pidfds", () =>
      expectUntouched(mechanism, 'member', [...PRIVATE, ...refusing('pidfd_open')]));

    test("that wants the root's pid while leftovers run", () => expectUntouched(mechanism, 'root'));

    test('that has any pid of a job that has ended', () => expectUntouched(mechanism, 'all'));
  });
}

describePidReuse('subreaper', () => {
  test('signals no bystander while pids change hands between its listing and its signals', async () => {
    const main = async ({ shapes, bystanders }) => {
      const { spawn } = require('node:child_process');
      const { json } = require('node:stream/consumers');
      const { spawnInJob } = require('spawn-in-job');
      const { watchOutput } = require('./test/support/output');
      // The idle members are signalled first, which gives the short-lived ones time to die.
      const script = 'setsid "$0" sessions 60 & setsid "$0" respawner 6 & wait';
      const job = spawnInJob('sh', ['-c', script, shapes], { confirmMs: 15_000 });
      await watchOutput(job.child.stdout).pids(68);
      const crowd = spawn(bystanders);
      for (let round = 0; round < 60; round++) {
        // Members ignore this one. The answer to the next call shows that it has been sent.
        job.signal('SIGURG');
        job.members();
      }
      const { cleanup } = await job.terminate({ graceMs: 20 });
      crowd.stdin.end();
      return { cleanup, ...(await json(crowd.stdout)) };
    };
    const data = { shapes: shapesProgram(), bystanders: fixture('bystanders') };
    const { started, ...outcome } = await inHost(main, data, { wrapper: PRIVATE });
    expect(started).toBeGreaterThan(8);
    expect(outcome).toEqual({ cleanup: 'proven', signalled: 0 });
  });
});
