// Uses of durable jobs. Letting go and attaching again stands for a host's restart.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { setTimeout: delay } = require('node:timers/promises');
const { openJobs } = require('spawn-in-job/durable');
const { ERRAND, lines, provenWith, sameText, steps } = require('./tools');

async function withJobs(use) {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), 'soak-durable-'));
  try {
    await use(openJobs(dir));
  } finally {
    fs.rmSync(dir, { recursive: true });
  }
}

async function textOf(job) {
  const chunks = [];
  for await (const { bytes } of job.output()) chunks.push(bytes);
  return Buffer.concat(chunks).toString();
}

/** The root sends its input back, and a second hold reads it. */
const durableEcho = ({ roll, size, options }) =>
  withJobs(async (jobs) => {
    const first = await jobs.start('echo', ERRAND, steps('daemon', 'copy', 0), {
      ...options,
      interactive: true,
    });
    first.write(lines(size));
    first.write(null);
    first.detach();
    await delay(roll.below(5));
    const job = await jobs.attach('echo');
    sameText(await textOf(job), lines(size));
    provenWith(await job.ended, { reason: 'exit', exitCode: 0 });
  });

const durableLease = ({ roll, size, options }) =>
  withJobs(async (jobs) => {
    const args = steps('daemon', 'print', size, 'stay');
    const first = await jobs.start('server', ERRAND, args, { ...options, leaseMs: roll.below(5) });
    await first.waitFor({ output: 'ready' });
    first.detach();
    let report;
    while (!([{ report }] = await jobs.list())[0].report) await delay(5);
    provenWith(report, { reason: 'lease' });
    const job = await jobs.attach('server');
    sameText(await textOf(job), `${lines(size)}ready\n`);
    assert.deepEqual(await job.ended, report);
  });

module.exports = { durableEcho, durableLease };
