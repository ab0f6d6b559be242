// Uses of spawnInJob.
const assert = require('node:assert/strict');
const { on } = require('node:events');
const { text } = require('node:stream/consumers');
const { spawnInJob } = require('spawn-in-job');
const { ERRAND, lines, provenWith, sameText, steps } = require('./tools');

async function linger({ roll, size, options }) {
  const daemons = roll.pick([[], ['daemon']]);
  const job = spawnInJob(ERRAND, steps(...daemons, 'helper', size), { ...options, lingerMs: 30_000 });
  sameText(await text(job.child.stdout), lines(size));
  const report = await job.closed;
  provenWith(report, { reason: 'exit', exitCode: 0 });
  assert.equal(report.leftovers.length, daemons.length);
}

async function parentsFirst({ size, options }) {
  const job = spawnInJob(ERRAND, steps('daemon', 'flush', size), {
    ...options,
    stopOrder: 'parents-first',
    graceMs: 80_000,
  });
  const output = text(job.child.stdout);
  await job.waitFor({ output: 'ready' });
  provenWith(await job.terminate(), { reason: 'terminate', exitCode: 0, escalated: false });
  sameText(await output, `ready\n${lines(size)}`);
}

async function limits({ roll, options }) {
  const [step, exceeded, limit] = roll.pick([
    ['hog', 'memoryBytes', 2 ** 21],
    ['burn', 'cpuMs', 2],
  ]);
  const report = await spawnInJob(ERRAND, ['daemon', step], { ...options, limits: { [exceeded]: limit } })
    .closed;
  provenWith(report, { reason: 'limit', exceeded, signalCode: 'SIGKILL' });
  assert(report.overrun.used >= limit);
}

async function server({ roll, size, options }) {
  const args = steps('print', size, 'serve', 'stay', `é ${size}`);
  const job = spawnInJob(ERRAND, args, { ...options, pty: roll.oneIn(4) });
  const never = assert.rejects(job.waitFor({ output: 'never' }), { code: 'ERR_JOB_ENDED' });
  const [[, pid, port], found] = await Promise.all([
    job.waitFor({ output: /pid (\d+) on (\d+)\./ }),
    job.waitFor({ port: 'any' }),
  ]);
  assert.equal(found, Number(port));
  assert.deepEqual(job.ports(), [{ port: found, address: '127.0.0.1', pid: Number(pid) }]);
  const argv = [ERRAND, ...args];
  assert.deepEqual(
    job.members({ argv: true }).map((member) => member.argv),
    [argv, argv],
  );
  provenWith(await job.terminate(), { reason: 'terminate' });
  assert.deepEqual(job.ports(), []);
  await Promise.all([never, job.closed]);
}

/** The root sends every byte back, so each message comes as it went. */
async function ipc({ roll, size, options }) {
  const job = spawnInJob(ERRAND, steps('daemon', 'copy', 3), {
    ...options,
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    serialization: roll.pick(['json', 'advanced']),
  });
  const sent = [lines(size), 'second', lines(1)];
  for (const body of sent) job.child.send({ body });
  for await (const [{ body }] of on(job.child, 'message')) {
    sameText(body, sent.shift());
    if (sent.length === 0) break;
  }
  await job.terminate();
  provenWith(await job.closed, { reason: 'terminate' });
}

/** One job writes straight into another's stdin. */
async function pipeline({ size, options }) {
  const reader = spawnInJob(ERRAND, steps('daemon', 'copy', 0), options);
  const output = text(reader.child.stdout);
  const stdio = ['ignore', reader.child.stdin, 'ignore'];
  const writer = spawnInJob(ERRAND, steps('daemon', 'print', size), { ...options, stdio });
  provenWith(await writer.closed, { reason: 'exit', exitCode: 0 });
  reader.child.stdin.end();
  provenWith(await reader.closed, { reason: 'exit', exitCode: 0 });
  sameText(await output, lines(size));
}

module.exports = { linger, parentsFirst, limits, server, ipc, pipeline };
