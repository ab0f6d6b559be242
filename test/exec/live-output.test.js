// job.child.stdout of a command whose output is collected.
const { once } = require('node:events');
const { PassThrough } = require('node:stream');
const { buffer } = require('node:stream/consumers');
const { finished, pipeline } = require('node:stream/promises');
const zlib = require('node:zlib');
const { inHost } = require('../support/host');
const { WINDOWS, describeIf } = require('../support/platform');
const { waitUntil } = require('../support/processes');
const { exec, workplace } = require('./support');

const MB = 1e6;

describeIf(!WINDOWS).each([
  ["the addon's pipes", {}],
  ["the child's streams", { mechanism: 'process-group' }],
  ['streams on the same pipes', { stdio: ['ignore', 'pipe', 'pipe', 'pipe'] }],
  ['a pty', { pty: true }],
])('through %s', (_, options) => {
  const sh = (line, more) => exec('sh', ['-c', line], { ...options, ...more });

  test.each([
    ['is destroyed', (reader) => reader.destroy()],
    ['is unpiped', (reader, stdout) => stdout.unpipe(reader)],
    ['loses its listener', (_, stdout) => stdout.removeAllListeners('data')],
    ['takes the stream with it', (_, stdout) => stdout.destroy()],
  ])('the result is whole although a reader that holds the job up %s', async (_, leave) => {
    const run = sh(`head -c ${8 * MB} /dev/zero`);
    const { stdout } = run.job.child;
    const reader = stdout.pipe(new PassThrough());
    await waitUntil(() => reader.writableNeedDrain && stdout.readableLength > MB);
    leave(reader, stdout);
    expect((await run).stdout).toHaveLength(8 * MB);
  });

  test("the result is whole although a pipeline's destination fails", async () => {
    const run = sh(`head -c ${3 * MB} /dev/zero`);
    const reader = new PassThrough().once('readable', () => reader.destroy(new Error('left')));
    await expect(pipeline(run.job.child.stdout, reader)).rejects.toThrow('left');
    expect((await run).stdout).toHaveLength(3 * MB);
  });

  test.each([
    ['nothing', () => {}],
    ['the child', (job) => job.closed],
    ['the stream', (job) => job.child.stdout],
  ])('a late reader gets the earlier output too, if %s was touched before', async (_, touch) => {
    const { cwd } = workplace();
    const run = sh(`head -c ${2 * MB} /dev/zero; until [ -e go ]; do sleep 0.01; done; printf end`, { cwd });
    touch(run.job);
    await waitUntil(() => run.output().stdout.length === 2 * MB);
    const read = buffer(run.job.child.stdout);
    require('node:fs').writeFileSync(`${cwd}/go`, '');
    expect((await read).equals(Buffer.from((await run).stdout))).toBe(true);
  });

  test.each([5, 2 * MB])('a reader that comes after the end gets all %d bytes', async (bytes) => {
    const run = sh(`head -c ${bytes} /dev/zero`);
    await Promise.all([run, run.job.closed]);
    expect(await buffer(run.job.child.stdout)).toHaveLength(bytes);
  });

  test.each([
    ['taken', () => {}],
    ['paused', (stdout) => stdout.pause().on('end', () => {})],
    ['given an encoding', (stdout) => stdout.setEncoding('latin1')],
  ])('a stream that was %s at once and is read after the end has it all', async (_, touch) => {
    const run = sh('head -c 300000 /dev/zero');
    const { stdout } = run.job.child;
    touch(stdout);
    await Promise.all([run, run.job.closed]);
    expect(await buffer(stdout)).toHaveLength(300_000);
  });

  test("a stream that is not read gives 'end' to somebody who waits for it", async () => {
    const run = sh('echo unread');
    const { stdout } = run.job.child;
    await Promise.all([once(stdout, 'end'), run]);
    expect(stdout.readableEnded).toBe(true);
  });

  test('a stream that was never read finishes for somebody who waits after the result', async () => {
    const run = sh('echo unread');
    const { stdout } = run.job.child;
    await Promise.all([run, run.job.closed]);
    await finished(stdout);
    expect(stdout.readableEnded).toBe(true);
  });

  test('a slow destination has been given everything when the result comes', async () => {
    const run = sh('head -c 1500000 /dev/zero');
    const gzip = zlib.createGzip();
    const zipped = buffer(gzip);
    run.job.child.stdout.pipe(gzip, { end: false });
    await run;
    gzip.end();
    expect(zlib.gunzipSync(await zipped)).toHaveLength(1_500_000);
  });

  test("a slow reader has had everything by the child's 'close'", async () => {
    const { child } = sh('head -c 300000 /dev/zero').job;
    let seen = 0;
    child.stdout.on('data', ({ length }) => {
      seen += length;
      child.stdout.pause();
      setTimeout(() => child.stdout.resume(), 2);
    });
    await once(child, 'close');
    expect(seen).toBe(300_000);
  });
});

describeIf(!WINDOWS)('output that is no longer held', () => {
  test('is warned of, and the last MiB is shown', async () => {
    const seen = await inHost(async () => {
      const options = { maxBuffer: 10, overflow: 'keep-head' };
      const run = require('spawn-in-job').execInJob('head', ['-c', '2000000', '/dev/zero'], options);
      await run;
      const warned = require('node:events').once(process, 'warning');
      const { length } = await require('node:stream/consumers').buffer(run.job.child.stdout);
      return [length, (await warned)[0].message];
    });
    expect(seen).toEqual([2 ** 20, expect.stringContaining(`first ${2e6 - 2 ** 20} bytes`)]);
  });
});
