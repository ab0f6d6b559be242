// The stop request and the grace, which only POSIX has.
const fs = require('node:fs');
const path = require('node:path');
const { HUGE_MS, LINUX, testIf } = require('../support/platform');
const { isRunning } = require('../support/processes');
const { scratchFolder } = require('../support/scratch');
const { shapesProgram } = require('../support/shapes');
const { eachMechanism, expectGone } = require('./harness');

const termsIn = (text) =>
  [...text.matchAll(/^term (\d+)$/gm)].map((match) => Number(match[1])).sort((a, b) => a - b);

eachMechanism(
  ({ promises, start, sh }) => {
    test.each(['group', 'groups', 'sessions', 'chain'])(
      'an obedient tree (%s) spends no grace',
      async (shape) => {
        const { job, pids } = start(shapesProgram(), [shape, '20'], { graceMs: HUGE_MS });
        const all = await pids(21);
        expect(await job.terminate()).toMatchObject({
          escalated: false,
          signalCode: 'SIGTERM',
          leftovers: [],
        });
        expectGone(all);
      },
    );

    test('a stopped process gets to handle TERM without the grace being spent', async () => {
      const { job, output } = start(shapesProgram(), ['stopped'], { graceMs: HUGE_MS });
      await output.match(/^ready$/m);
      expect((await job.terminate()).escalated).toBe(false);
      await output.match(/^term$/m);
    });

    test('each member gets TERM once, however often the job is asked', async () => {
      const { job, output, pids } = start(shapesProgram(), ['counting', '5'], { graceMs: HUGE_MS });
      const all = await pids(6);
      job.terminate();
      job.terminate({ graceMs: 0 });
      await output.match(/(term \d+\n){6}/);
      expect(all.filter(isRunning)).toEqual(all);
      job.kill();
      expect(await job.closed).toMatchObject({
        reason: 'terminate',
        escalated: false,
        signalCode: 'SIGKILL',
      });
      expect(termsIn(output.text)).toEqual(all.sort((a, b) => a - b));
    });

    testIf(LINUX && promises.daemons)(
      'so does a member that has left a large group, and a clean-up that leaves it gets none',
      async () => {
        const script = `trap 'setsid sh -c "sleep 0.2; echo cleaned" & exit' TERM
        for i in $(seq 100); do sleep 50 & done; ("$0" counting 1; :) & wait`;
        const { job, output, pids } = start('sh', ['-c', script, shapesProgram()], { graceMs: HUGE_MS });
        const counting = await pids(2);
        job.terminate();
        await Promise.all([
          output.match(/cleaned/),
          ...counting.map((pid) => output.match(new RegExp(`term ${pid}`))),
        ]);
        job.kill();
        await job.closed;
        expect(termsIn(output.text)).toEqual(counting.sort((a, b) => a - b));
      },
    );

    test('KILL follows when the grace runs out, and no sooner', async () => {
      const { job, pids } = start(shapesProgram(), ['counting'], { graceMs: HUGE_MS });
      await pids(2);
      const asked = performance.now();
      expect(await job.terminate({ graceMs: 200 })).toMatchObject({ escalated: true, signalCode: 'SIGKILL' });
      expect(performance.now() - asked).toBeGreaterThanOrEqual(200);
    });

    test('clean-up that a trap starts is left to work, also after the root has exited', async () => {
      const cwd = scratchFolder();
      const script = `trap '(sleep 0.2; echo done >cleaned) & exit 7' TERM; sh -c 'echo ready; exec sleep 50' & wait`;
      const { job, output } = sh(script, { cwd, graceMs: HUGE_MS, leftovers: 'kill' });
      await output.match(/ready/);
      expect(await job.terminate()).toMatchObject({ exitCode: 7, reason: 'terminate', escalated: false });
      expect(fs.readFileSync(path.join(cwd, 'cleaned'), 'utf8')).toBe('done\n');
    });

    test.each(['stopSignal', 'killSignal'])('%s replaces TERM', async (option) => {
      const { job, pids } = start(shapesProgram(), ['stubborn'], { [option]: 'SIGUSR2', graceMs: HUGE_MS });
      await pids(2);
      expect(await job.terminate()).toMatchObject({ signalCode: 'SIGUSR2', escalated: false });
    });

    test('signal() reaches every member and ends nothing; child.kill() reaches the root alone', async () => {
      const { job, output, pids } = start(shapesProgram(), ['counting', '2'], { graceMs: 0 });
      const all = await pids(3);
      expect(job.child.kill()).toBe(true);
      await output.match(/term \d+\n/);
      expect(termsIn(output.text)).toEqual([job.pid]);
      expect(job.signal('SIGTERM')).toBe(true);
      await output.match(/(term \d+\n){4}/);
      expect(termsIn(output.text)).toEqual([...all, job.pid].sort((a, b) => a - b));
      expect((await job.kill()).reason).toBe('kill');
    });

    testIf(LINUX && promises.daemons)(
      'a daemon that holds the pipes neither delays the output nor survives',
      async () => {
        // The root's exit races with the daemon's leaving the group, so one round proves little.
        for (let round = 0; round < 50; round++) {
          const { job, output } = sh('setsid sleep 50 & echo ok', { graceMs: HUGE_MS });
          expect(await job.closed).toMatchObject({ exitCode: 0, cleanup: 'proven', escalated: false });
          expect(output.text).toBe('ok\n');
        }
      },
    );
  },
  (promises) => promises.grace,
);
