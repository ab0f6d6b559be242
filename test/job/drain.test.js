// A plain child stands for the job, and its exit for the job's end. A child of its own is the process that escaped.
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const { Writable } = require('node:stream');
const { pipeline } = require('node:stream/promises');
const { drainPipes } = require('../../dist/facade/drain');
const { HUGE_MS, WINDOWS, testIf } = require('../support/platform');
const { isRunning, killFixture, noteFixtures, waitUntil } = require('../support/processes');

/** A pipe of libuv 1.52 holds less than one of 1.46. */
const ROOMY_PIPES = !WINDOWS && Number(process.versions.uv.split('.')[1]) <= 46;
/** More than a stream takes in before it pushes back, and less than it and the pipe hold together. */
const SIZE = ROOMY_PIPES ? 150_000 : 100_000;
const HOLDERS = {
  silent: ['', 'exec sleep 50'],
  trickling: [
    `setInterval(() => require('fs').writeSync(1, 'y'), 1)`,
    'while printf y; do sleep 0.001; done',
  ],
  flooding: [`(function more() { process.stdout.write('y'.repeat(65536), more) })()`, 'exec yes'],
};

const started = [];
afterEach(() => started.splice(0).forEach(killFixture));

/** Resolves once the child has written `SIZE` times "x" and exited, with its stdout full and paused. */
async function endedChild(holder) {
  const [inNode, inShell] = HOLDERS[holder] ?? [];
  const script = `require('fs').writeFileSync(1, 'x'.repeat(${SIZE}));
    const options = { detached: true, stdio: ['ignore', 1, 'ignore'] };
    const args = ['-e', ${JSON.stringify(`setTimeout(process.exit, 50000); ${inNode}`)}];
    if (${Boolean(holder)}) console.error(require('child_process').spawn(process.execPath, args, options).pid + '');
    process.exit()`;
  const line = `head -c ${SIZE} /dev/zero | tr '\\0' x; ${holder ? `(${inShell}) 2>&- & echo $! >&2` : ''}`;
  const child = WINDOWS ? spawn(process.execPath, ['-e', script]) : spawn('sh', ['-c', line]);
  // Without this listener Node would discard the output at the exit.
  const hold = () => {};
  child.stdout.on('readable', hold);
  const [[said]] = await Promise.all([child.stderr.toArray(), once(child, 'exit')]);
  if (holder) started.push(...noteFixtures([Number(said)]));
  return { child, holderPid: Number(said), release: () => child.stdout.off('readable', hold) };
}

const written = (chunks) => Buffer.concat(chunks).toString().replace(/[^x]/g, '').length;

test('a pipe that nobody holds is not waited for, and keeps its bytes for a later reader', async () => {
  const { child } = await endedChild();
  expect(await drainPipes(child, { waitMs: HUGE_MS })).toBe(true);
  expect(written(await child.stdout.toArray())).toBe(SIZE);
});

describe.each(Object.keys(HOLDERS))('when a %s process holds the pipe', (holder) => {
  test('a reader that comes afterwards gets every byte, and then the end', async () => {
    const { child } = await endedChild(holder);
    expect(await drainPipes(child, { waitMs: 10 })).toBe(false);
    expect(child.stdout.readableLength).toBeLessThan(17 * 1024 * 1024);
    const closed = once(child, 'close');
    expect(written(await child.stdout.toArray())).toBe(SIZE);
    await closed;
  });
});

test('a slow reader gets every byte, however long after the wait', async () => {
  const { child, release } = await endedChild('silent');
  const chunks = [];
  const write = (chunk, _, done) => {
    chunks.push(chunk);
    setTimeout(() => done(), 50);
  };
  release();
  await Promise.all([pipeline(child.stdout, new Writable({ write })), drainPipes(child, { waitMs: 0 })]);
  expect(written(chunks)).toBe(SIZE);
});

test('a flowing reader has every byte, though the loop was blocked for the whole wait', async () => {
  const { child, release } = await endedChild('silent');
  const chunks = [];
  release().on('data', (chunk) => chunks.push(chunk));
  const drained = drainPipes(child, { waitMs: 10 });
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
  expect([await drained, written(chunks)]).toEqual([false, SIZE]);
});

test('a flood ends the wait early', async () => {
  const { child } = await endedChild('flooding');
  const results = [drainPipes(child, { waitMs: HUGE_MS }), drainPipes(child)];
  expect(await Promise.all(results)).toEqual([false, false]);
});

testIf(!WINDOWS)('with keepOpen the holder can write on, and what it writes is discarded', async () => {
  const { child, holderPid } = await endedChild('trickling');
  expect(await drainPipes(child, { waitMs: 0, keepOpen: true })).toBe(false);
  const { bytesRead, readableLength } = child.stdout;
  await waitUntil(() => child.stdout.bytesRead > bytesRead + 2);
  expect([isRunning(holderPid), child.stdout.readableLength]).toEqual([true, readableLength]);
  child.stdout.destroy();
});
