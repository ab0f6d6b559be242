// What a job does for the library's own fronts alone: it tells how background work ended, and spares a sandbox.
const { collect } = require('../../dist/exec/collect');
const { toCommand, toPlan } = require('../../dist/job/options');
const { merged } = require('../../dist/support/read-options');
const { HUGE_MS, WINDOWS, describeIf } = require('../support/platform');
const { waitUntil } = require('../support/processes');
const { scratchFolder } = require('../support/scratch');
const { eachMechanism } = require('./harness');

const runs = [];
afterEach(() => Promise.all(runs.splice(0).map((run) => run.job.kill())));

eachMechanism(
  ({ mechanism, promises }) => {
    function bash(line, given, plan) {
      const options = merged({ mechanism, ...given });
      const { run, stdout, done } = collect(
        toCommand('bash', ['-c', line], options),
        { ...toPlan(options), ...plan },
        {},
      );
      const seen = { run, done, text: '', finished: [] };
      stdout.watchers.add((chunk) => (seen.text += chunk ?? ''));
      run.onFinished = (member) => seen.finished.push(member);
      runs.push(run);
      return seen;
    }

    describeIf(mechanism === 'subreaper')('the end of background work', () => {
      const CRASHES = `(while kill -0 $$; do sleep 0.01; done; exec sh -c 'echo $$; exit 9') 2>&- &
        (while kill -0 $$; do sleep 0.01; done; exec sh -c 'kill -USR1 $$') 2>&- &`;

      test('is told with its name and status, before the end of the job', async () => {
        const seen = bash(CRASHES, { leftovers: 'wait' }, { tellsExits: true });
        await seen.done;
        expect(seen.finished).toHaveLength(2);
        expect(seen.finished).toContainEqual({
          pid: Number(seen.text),
          name: 'sh',
          exitCode: 9,
          signalCode: null,
        });
        expect(seen.finished).toContainEqual(
          expect.objectContaining({ exitCode: null, signalCode: 'SIGUSR1' }),
        );
      });

      test.each([
        ['unless a front asks', CRASHES, { leftovers: 'wait' }, {}],
        ['if the job stopped it', 'sleep 50 & sleep 50 | cat &', {}, { tellsExits: true }],
      ])('is not told %s', async (_, line, options, plan) => {
        const seen = bash(line, options, plan);
        await seen.done;
        expect(seen.finished).toEqual([]);
      });

      test('is told a bounded number of times, and successes do not crowd a crash out', async () => {
        const line = `(for i in {1..150}; do { read -r _ <&3; exit 0; } & done) 3< <(sleep 0.5); wait; ${CRASHES}`;
        const seen = bash(line, { leftovers: 'wait' }, { tellsExits: true });
        await seen.done;
        expect(seen.finished.filter(({ exitCode }) => exitCode === 0).length).toBeLessThanOrEqual(100);
        expect(seen.finished.filter(({ exitCode }) => exitCode !== 0)).toHaveLength(2);
      });
    });

    describe('a wrapper that is spared', () => {
      const WRAPPED = `mkfifo p; trap 'echo wrapper; exit' TERM HUP
        bash -c 'trap "sleep 0.3; echo saved; exit" TERM; echo ready; for i in {1..999}; do sleep 0.05 & wait; done' <&0 &
        read -t 50 <>p`;
      const words = ({ text }) => text.match(/wrapper|saved|inner/g) ?? [];
      async function wrapped(line, options) {
        const seen = bash(line, { graceMs: HUGE_MS, cwd: scratchFolder(), ...options });
        await waitUntil(() => seen.text.includes('ready'));
        seen.run.order({ type: 'spare', pids: [seen.run.pid] });
        return seen;
      }

      test.each([{}, { stopOrder: 'parents-first' }, ...(promises.keeper ? [{ pty: true }] : [])])(
        'gets the stop request after the others have gone, with %j',
        async (options) => {
          const seen = await wrapped(WRAPPED, options);
          expect(await seen.run.job.terminate()).toMatchObject({ escalated: false });
          await seen.done;
          expect(words(seen)).toEqual(['saved', 'wrapper']);
        },
      );

      test('is not asked while it is busy, so that it can tell how the others ended', async () => {
        const line = `mkfifo p; sh -c 'echo ready; exec sleep 50'; for ((i = 0; i < 300000; i++)); do :; done`;
        const seen = await wrapped(`${line}; echo inner; read -t 50 <>p`);
        expect(await seen.run.job.terminate()).toMatchObject({ escalated: false, signalCode: 'SIGTERM' });
        await seen.done;
        expect(words(seen)).toEqual(['inner']);
      });

      test('is killed after the grace if it is never idle', async () => {
        const line = `sh -c 'echo ready; exec sleep 50'; while ((SECONDS < 50)); do :; done`;
        const seen = await wrapped(line, { graceMs: 400 });
        expect(await seen.run.job.terminate()).toMatchObject({ escalated: true, cleanup: promises.gone });
      });

      test('gets no signal that is meant for the job', async () => {
        const seen = await wrapped(`trap 'echo wrapper' USR1; sh -c 'echo ready; exec sleep 50'; echo inner`);
        seen.run.job.signal('SIGUSR1');
        await seen.done;
        expect(words(seen)).toEqual(['inner']);
      });

      test('is killed with the others after the grace', async () => {
        const seen = await wrapped(`(trap '' TERM; echo ready; sleep 50); sleep 50`, { graceMs: 100 });
        expect(await seen.run.job.terminate()).toMatchObject({
          escalated: true,
          signalCode: 'SIGKILL',
          cleanup: promises.gone,
        });
      });
    });
  },
  () => !WINDOWS,
);
