const { assertNoLeaks } = require('spawn-in-job/testing');
const { inHost } = require('../support/host');
const { LINUX, MECHANISMS, describeIf } = require('../support/platform');
const { setUp } = require('./support');

/** What a socket pair of `child_process` takes at once, and three times a plain pipe. */
const BYTES = 200_000;
const HASTY = `
  process.stdout.write(JSON.stringify({ reason: 'x'.repeat(${BYTES}), decision: 'block' }));
  process.stderr.write('y'.repeat(${BYTES}) + 'end');
  require('node:fs').writeFileSync('done', '');
  process.exit(0);`;

/** Keeps the host from reading or writing, which would make room in a pipe that is too small. */
function blockUntilDone({ has }) {
  const cell = new Int32Array(new SharedArrayBuffer(4));
  for (let left = 2000; left > 0 && !has('done'); left--) Atomics.wait(cell, 0, 0, 10);
  expect(has('done')).toBe(true);
}

describeIf(LINUX)('on Linux', () => {
  describe.each(MECHANISMS)('under %s', (mechanism) => {
    test('all that a Node hook prints just before process.exit() arrives', async () => {
      const place = setUp({ mechanism });
      const running = place.run({ command: process.execPath, args: ['-e', HASTY] });
      blockUntilDone(place);
      const { decision, reason, stderrTail } = await running;
      expect([decision, reason?.length, stderrTail.slice(-4)]).toEqual(['deny', BYTES, 'yend']);
    });

    test('a large input is there at once, for a hook that does not wait for more', async () => {
      const place = setUp({ mechanism });
      const running = place.run(`head -c ${BYTES} /dev/stdin | wc -c; : >done`, { input: 'x'.repeat(BYTES) });
      blockUntilDone(place);
      expect((await running).stdout).toBe(`${BYTES}\n`);
    });

    test('the leak check gets all of it too', async () => {
      const place = setUp();
      const running = assertNoLeaks(process.execPath, ['-e', HASTY], { mechanism, cwd: place.cwd });
      blockUntilDone(place);
      const { stdout, stderr } = await running;
      expect([JSON.parse(stdout).reason.length, stderr.length]).toEqual([BYTES, BYTES + 3]);
    });
  });

  test.each([
    ['a temporary folder', {}],
    ['no temporary folder', { TMPDIR: '/proc/absent' }],
  ])('without the binaries and with %s, a guard can open its streams by name', async (_, more) => {
    const main = async () => {
      const runner = new (require('spawn-in-job/hooks').HookRunner)();
      const open = () => require('node:fs').readdirSync('/proc/self/fd').length;
      const command =
        'echo one >&2; echo two >/dev/stderr; sleep 0.1; grep -q bad /dev/stdin && exit 2; echo fine >/dev/stdout';
      const judge = async (word) => {
        const call = { event: 'PreToolUse', cwd: '/', input: 'x'.repeat(300_000) + word };
        const { exitCode, stdout, stderrTail } = await runner.run({ command, failClosed: true }, call);
        return [exitCode, stdout, stderrTail.trim()];
      };
      const [bad, before, good] = [await judge('bad'), open(), await judge('good')];
      return [bad, good, open() - before];
    };
    const env = { ...process.env, SPAWN_IN_JOB_BINARIES: 'none', ...more };
    expect(await inHost(main, null, { env })).toEqual([[2, '', 'one\ntwo'], [0, 'fine\n', 'one\ntwo'], 0]);
  });

  test("a crowd of jobs leaves the user's other programs their pipe memory, and gives its own back", async () => {
    const roomy = await inHost(async () => {
      const { spawnInJob } = require('spawn-in-job');
      const start = () => spawnInJob('sleep', ['50'], { realPipes: true });
      const takesAtOnce = ({ child }) => {
        child.stdin.on('error', () => {}).write(Buffer.alloc(200_000));
        return child.stdin.writableLength === 0;
      };
      const counts = [];
      for (const length of [66, 1]) {
        const jobs = Array.from({ length }, start);
        counts.push(jobs.filter(takesAtOnce).length);
        for (const job of jobs) job.kill();
        await Promise.all(jobs.map((job) => job.closed));
      }
      return counts;
    });
    expect(roomy).toEqual([64, 1]);
  });
});
