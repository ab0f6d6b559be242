const fs = require('node:fs');
const { inHost, startHost } = require('../support/host');
const { LINUX, WINDOWS, testIf } = require('../support/platform');
const { signalFixture, waitUntil } = require('../support/processes');
const { scratchFolder } = require('../support/scratch');
const {
  ECHO,
  SLEEPER,
  chunksOf,
  either,
  filesOf,
  keeperOf,
  newJobs,
  node,
  sh,
  textOf,
} = require('./support');

/** Each 8 bytes of its output are their own number, so any byte can be checked by its offset. */
const counting = (count) =>
  node(`for (let at = 0; at < ${count}; at += 5000) {
    const bytes = Buffer.from(Float64Array.from({ length: 5000 }, (_, index) => at + index).buffer);
    for (let done = 0; done < bytes.length; ) done += fs.writeSync(1, bytes, done);
  }`);

function isCounted({ offset, bytes }) {
  const first = Math.floor(offset / 8);
  const numbers = Float64Array.from({ length: bytes.length / 8 + 2 }, (_, index) => first + index);
  return Buffer.from(numbers.buffer, offset % 8, bytes.length).equals(bytes);
}

test('what was written with no host is all there, once and in order, from any offset', async () => {
  const { jobs } = newJobs();
  const lines = either(
    'i=0; while [ $i -lt 3000 ]; do echo "out é $i"; echo "err $i" >&2; i=$((i + 1)); done',
    'for (let i = 0; i < 3000; i++) { fs.writeSync(1, `out é ${i}\\n`); fs.writeSync(2, `err ${i}\\n`); }',
  );
  (await jobs.start('lines', ...lines)).detach();
  await waitUntil(async () => (await jobs.list())[0].state === 'ended');
  const job = await jobs.attach('lines');
  const all = Buffer.from(Array.from({ length: 3000 }, (_, i) => `out é ${i}\nerr ${i}\n`).join(''));
  for (const from of [undefined, 1, 5, 4096, all.length - 1, all.length, all.length + 9])
    expect(await textOf(job, from)).toBe(all.subarray(from).toString());
  expect((await job.waitFor({ output: /err (2999)/ }))[1]).toBe('2999');
  await expect(job.waitFor({ output: 'never' })).rejects.toMatchObject({ code: 'ERR_JOB_ENDED' });
});

test('a reader that starts beyond the end holds up no other', async () => {
  const job = await newJobs().jobs.start('echo', ...ECHO, { interactive: true });
  const ahead = textOf(job, 4);
  const first = job.output()[Symbol.asyncIterator]().next();
  job.write('ab');
  expect(String((await first).value.bytes)).toBe('ab');
  job.write('cdef');
  job.write(null);
  expect(await ahead).toBe('ef');
});

test.each([1000, 100_003, 1 << 20])(
  'a flood stays within %i bytes, and a reader who races it gets no wrong byte',
  async (maxLogBytes) => {
    const { dir, jobs } = newJobs();
    const job = await jobs.start('flood', ...counting(1_500_000), { maxLogBytes });
    const raced = await chunksOf(job);
    expect(raced.filter((chunk) => !isCounted(chunk))).toEqual([]);
    const overlaps = raced
      .slice(1)
      .filter(({ offset }, at) => offset < raced[at].offset + raced[at].bytes.length);
    expect(overlaps).toEqual([]);

    const kept = await chunksOf(job);
    expect(kept[0].offset).toBe(12_000_000 - maxLogBytes);
    expect(kept.reduce((sum, { bytes }) => sum + bytes.length, 0)).toBe(maxLogBytes);
    expect(kept.every(isCounted)).toBe(true);
    expect(fs.statSync(filesOf(dir, 'flood').log).size).toBeLessThanOrEqual(Math.max(4096, maxLogBytes + 32));
  },
);

test('a host that is stuck holds up neither the job nor other hosts', async () => {
  const { dir, jobs } = newJobs();
  const job = await jobs.start('echo', ...ECHO, { interactive: true });
  const stuck = startHost(async (dir) => {
    const job = await require('spawn-in-job/durable').openJobs(dir).attach('echo');
    let length = 0;
    for await (const { bytes } of job.output()) {
      if (length === 0) require('node:fs').writeSync(1, 'reading\n');
      if (length === 0) require('node:fs').readSync(0, Buffer.alloc(1));
      length += bytes.length;
    }
    console.log(length, (await job.ended).exitCode);
  }, dir);
  job.write('a');
  await waitUntil(() => stuck.stdout.text.includes('reading'));
  const others = await Promise.all([1, 2, 3].map(() => jobs.attach('echo')));
  job.write(Buffer.alloc(3_000_000, 'b'));
  job.write(null);
  for (const text of await Promise.all(others.map((other) => textOf(other))))
    expect(text.length).toBe(3_000_001);
  stuck.child.stdin.end('.');
  await stuck.closed;
  expect(stuck.stdout.text).toBe('reading\n3000001 0\n');
});

testIf(!WINDOWS)('a keeper that was stopped is continued for a host that needs it', async () => {
  const { jobs } = newJobs();
  const job = await jobs.start('dev', ...SLEEPER);
  const keeper = keeperOf(job);
  signalFixture(keeper, 'SIGSTOP');
  await jobs.attach('dev');
  signalFixture(keeper, 'SIGSTOP');
  expect(await job.terminate()).toMatchObject({ reason: 'terminate', signalCode: 'SIGTERM' });
});

testIf(LINUX)('an idle keeper is never woken, with a reader or without', async () => {
  const { jobs } = newJobs();
  const [held, left] = await Promise.all(['held', 'left'].map((name) => jobs.start(name, ...SLEEPER)));
  const keepers = [held, left].map(keeperOf);
  const reading = textOf(held);
  left.detach();
  const switches = () =>
    keepers
      .map((pid) => /^voluntary_ctxt_switches.*/m.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))[0])
      .join();
  await waitUntil(async () => {
    const before = switches();
    await new Promise((resolve) => setTimeout(resolve, 1200));
    return switches() === before;
  });
  await held.kill();
  expect(await reading).toBe('');
});

const mounts = LINUX && require('node:child_process').spawnSync('unshare', ['-m', 'true']).status === 0;

testIf(mounts)(
  'a full disk blocks nothing, keeps the report and the newest output, and is told',
  async () => {
    const disk = scratchFolder();
    const seen = await inHost(
      async ({ disk, command }) => {
        const fs = require('node:fs');
        const jobs = require('spawn-in-job/durable').openJobs(`${disk}/jobs`);
        const job = await jobs.start('flood', ...command, { interactive: true });
        const tail = async () => {
          let text = '';
          for await (const { bytes } of (await jobs.attach('flood')).output()) text += bytes;
          return text;
        };
        try {
          fs.writeFileSync(`${disk}/filler`, Buffer.alloc(2 << 20));
        } catch {}
        job.write('\n');
        await job.waitFor({ output: '100000\n' });
        const refusal = await jobs.start('other', 'true').catch(({ code }) => code);
        fs.rmSync(`${disk}/filler`);
        job.write('\n');
        await job.ended;
        const [{ report }, ...others] = await jobs.list();
        const { logError } = await jobs.attach('flood');
        return { refusal, others, exitCode: report.exitCode, told: logError.code, text: await tail() };
      },
      { disk, command: sh('read _; seq 100000; read _; seq 100001 150000; exit 4') },
      {
        wrapper: [
          'unshare',
          '-m',
          'sh',
          '-c',
          'mount -t tmpfs -o size=1m,mode=700 none "$0" && exec "$@"',
          disk,
        ],
      },
    );
    expect(seen).toMatchObject({ refusal: 'ENOSPC', others: [], exitCode: 4, told: 'ENOSPC' });
    const all = Array.from({ length: 150_000 }, (_, index) => `${index + 1}\n`).join('');
    // Once there is room again, nothing more is dropped.
    expect(seen.text.length).toBeGreaterThanOrEqual(350_000);
    expect(all.endsWith(seen.text)).toBe(true);
  },
);
