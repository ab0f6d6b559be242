const { inHost } = require('../support/host');
const { PRIVATE, describeWhere, fixture } = require('./support');

async function chase({ runner, mechanism, where, lines }) {
  const { text } = require('node:stream/consumers');
  const { spawnInJob } = require('spawn-in-job');
  const witness = require('./test/support/shapes').openWitness();
  const outcomes = [];
  for (const count of lines) {
    const job = spawnInJob(runner, [count, where], {
      mechanism,
      env: witness.env,
      graceMs: 20,
      confirmMs: 15_000,
    });
    const output = text(job.child.stdout);
    const { cleanup } = await job.ended;
    outcomes.push({ cleanup, survived: witness.isHeld(), output: await output });
  }
  witness.close();
  return outcomes;
}

describeWhere('private pid namespace', [...PRIVATE, 'true'])(
  'members that fork and exit without a pause',
  () => {
    test.each([
      ['subreaper', 'group', 'proven'],
      ['subreaper', 'session', 'proven'],
      ['watched-group', 'group', 'observed'],
      ['process-group', 'group', 'observed'],
    ])('are caught by %s before they stop by themselves (%s)', async (mechanism, where, cleanup) => {
      const lines = [1, 20, 20];
      const data = { runner: fixture('runner'), mechanism, where, lines };
      expect(await inHost(chase, data, { wrapper: PRIVATE })).toEqual(
        lines.map(() => ({ cleanup, survived: false, output: '' })),
      );
    });
  },
);
