const { setTimeout: delay } = require('node:timers/promises');
const { HUGE_MS, LINUX, MACOS, WINDOWS, describeIf } = require('../support/platform');
const { isRunning, killFixture, waitUntil, waitUntilGone } = require('../support/processes');
const { openWitness, shapesProgram } = require('../support/shapes');
const { blockUntil, eachMechanism, expectGone } = require('./harness');

// `size` is how many pids it prints. `strays`: only ancestry ties it to the job. `lost`: nothing does.
const SHAPES = [
  { what: 'a grandchild', args: ['group'], size: 2 },
  { what: 'one that ignores TERM', args: ['stubborn'], size: 2 },
  { what: 'one in its own group', args: ['groups'], size: 2, leavesGroup: true },
  { what: 'one in its own session', args: ['sessions'], size: 2, strays: true },
  { what: 'a double-forked daemon', args: ['daemon'], size: 2, lost: true },
  { what: 'a chain 100 deep', args: ['chain', '100'], size: 101, strays: true },
  { what: 'a stopped process', args: ['stopped'], size: 2 },
  { what: 'a process that keeps respawning', args: ['respawner'], size: 2 },
  { what: 'a process that keeps changing its pid', args: ['hopper'], size: 2 },
  ...(LINUX ? [{ what: 'a zombie leader with a running thread', args: ['threads'], size: 2 }] : []),
];

const ENDINGS = [
  { how: 'terminate()', reason: 'terminate', end: (job) => job.terminate() },
  { how: 'kill()', reason: 'kill', end: (job) => job.kill() },
  { how: 'killSync()', reason: 'kill', end: (job) => job.killSync() },
  { how: 'an abort', reason: 'abort', end: (job, controller) => controller.abort() },
  { how: "the root's own exit", reason: 'exit', end: (job) => job.child.stdin.write('x') },
];

describeIf(!WINDOWS)('hard shapes', () => {
  eachMechanism(({ mechanism, promises, start }) => {
    let witness;
    beforeEach(() => (witness = openWitness()));
    afterEach(() => witness.close());

    // It knows a child by its original parent, if it has seen that one. For a double fork that is a race.
    const follows = MACOS && mechanism === 'watched-group';

    for (const shape of SHAPES.filter(({ lost }) => !(lost && follows))) {
      for (const { how, reason, end } of ENDINGS) {
        const strays = shape.strays || (shape.leavesGroup && mechanism === 'process-group');
        const escapes = !promises.daemons && !follows && (shape.lost || (strays && reason === 'exit'));
        const name = escapes
          ? `${shape.what} outlives ${how}, and nothing is called proven`
          : `${how} ends ${shape.what}`;
        test(`${name}`, async () => {
          const controller = new AbortController();
          const options = { env: witness.env, graceMs: 30, confirmMs: HUGE_MS, signal: controller.signal };
          const { job, output, pids } = start(shapesProgram(), shape.args, options);
          const all = await pids(shape.size);
          await output.match(/^ready$/m);
          expect(witness.isHeld()).toBe(true);

          end(job, controller);
          const report = await job.ended;

          expect(witness.isHeld()).toBe(Boolean(escapes));
          if (!escapes) expectGone(all);
          expect(report).toMatchObject({ reason, cleanup: promises.gone, survivors: [] });
        });
      }
    }

    test.each(SHAPES.filter((shape) => promises.daemons || !shape.lost))(
      'a timeout ends $what',
      async (shape) => {
        // On a busy machine the timeout can come before the shape is complete; a longer one is tried then.
        for (const timeoutMs of [100, 300, 900, 2700, 8100]) {
          const program = shapesProgram();
          const dueAt = performance.now() + timeoutMs;
          const { job, output } = start(program, shape.args, { env: witness.env, graceMs: 30, timeoutMs });
          await delay(timeoutMs * 0.8);
          const wasComplete = /^ready$/m.test(output.text) && performance.now() < dueAt;
          const report = await job.ended;
          if (!wasComplete) {
            // A chain that is still growing can outrun a snapshot.
            await waitUntil(() => {
              if (!witness.isHeld()) return true;
              output.text
                .match(/(?<=^pid )\d+$/gm)
                ?.map(Number)
                .forEach(killFixture);
              return false;
            });
            continue;
          }
          expect(report).toMatchObject({ reason: 'timeout', cleanup: promises.gone });
          await waitUntil(() => !witness.isHeld());
          return;
        }
        throw new Error('The shape was never complete before its timeout');
      },
    );
  });
});

describe('trees of Node processes', () => {
  eachMechanism(({ promises, tree }) => {
    const kinds = ['plain', 'stubborn', 'detached', ...(promises.daemons ? ['daemon'] : [])];

    test.each(['terminate', 'kill'])('%s() ends every kind of descendant', async (method) => {
      const { job, pids } = tree(kinds, { graceMs: 50, confirmMs: HUGE_MS });
      const all = await pids(kinds.length + 1);
      expect(all.filter(isRunning)).toEqual(all);
      expect(await job[method]()).toMatchObject({ reason: method, cleanup: promises.gone, survivors: [] });
      if (promises.gone === 'observed' && WINDOWS) await waitUntilGone(all);
      expectGone(all);
    });

    test('killSync() needs no further turn of the event loop', async () => {
      const { job, pids } = tree(kinds);
      const [, ...descendants] = await pids(kinds.length + 1);
      job.killSync();
      blockUntil(() => !descendants.some(isRunning));
      expectGone(descendants);
    });
  });
});
