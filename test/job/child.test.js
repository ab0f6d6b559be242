// What `job.child` does within its host, and where it does more than a plain child.
const { AsyncLocalStorage } = require('node:async_hooks');
const { text } = require('node:stream/consumers');
const { spawnInJob } = require('spawn-in-job');
const { inHost, startHost } = require('../support/host');
const { LINUX, MECHANISMS, WINDOWS, describeIf, testIf } = require('../support/platform');

describeIf(!WINDOWS).each(MECHANISMS)('%s', (mechanism) => {
  test("'inherit' and swapped descriptors are the host's", async () => {
    const host = startHost(async (mechanism) => {
      const { spawnInJob } = require('spawn-in-job');
      await spawnInJob('read line; echo $line', { shell: true, stdio: 'inherit', mechanism }).closed;
      await spawnInJob('echo to-err; echo to-out >&2', {
        shell: true,
        stdio: [0, process.stderr, 1],
        mechanism,
      }).closed;
    }, mechanism);
    host.child.stdin.end('typed\n');
    await host.closed;
    expect([host.stdout.text, host.stderr.text]).toEqual(['typed\nto-out\n', 'to-err\n']);
  });

  test('a listener that throws is an uncaught exception, and the job still closes', async () => {
    const seen = await inHost(async (mechanism) => {
      const errors = [];
      process.on('uncaughtException', (error) => errors.push(error.message));
      const job = require('spawn-in-job').spawnInJob('true', { mechanism });
      job.child.on('exit', () => {
        throw new Error('from a listener');
      });
      return [(await job.ended).exitCode, await new Promise((resolve) => setImmediate(resolve, errors))];
    }, mechanism);
    expect(seen).toEqual([0, ['from a listener']]);
  });

  test("events keep the spawner's async context", async () => {
    const storage = new AsyncLocalStorage();
    const child = storage.run('mine', () => spawnInJob('sleep', ['0.05'], { mechanism }).child);
    expect(await new Promise((resolve) => child.on('exit', () => resolve(storage.getStore())))).toBe('mine');
  });

  // child_process also passes on what the host itself inherited; a keeper does not.
  testIf(LINUX && mechanism !== 'process-group').each(['pipe', 'ipc'])(
    'the root has no stray descriptor (%s)',
    async (last) => {
      const wrapper = ['sh', '-c', 'exec "$@" 4</dev/null 9</dev/null', '-'];
      const listed = await inHost(
        async (options) => {
          const { child } = require('spawn-in-job').spawnInJob('ls', ['/proc/self/fd'], options);
          return require('node:stream/consumers').text(child.stdout);
        },
        { mechanism, stdio: [null, null, null, 'ignore', 'ignore', last] },
        { wrapper },
      );
      // 3 is the folder that ls is reading.
      expect(listed).toBe('0\n1\n2\n3\n5\n');
    },
  );

  testIf(LINUX)('with realPipes, /dev/stdin and /dev/stderr open', async () => {
    const job = spawnInJob('cat /dev/stdin >/dev/stderr', { shell: true, realPipes: true, mechanism });
    job.child.stdin.end('x');
    expect(await Promise.all([job.child.stdout, job.child.stderr].map(text))).toEqual(['', 'x']);
    expect(await job.closed).toMatchObject({ exitCode: 0 });
  });
});
