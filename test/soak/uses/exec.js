// Uses of execInJob.
const assert = require('node:assert/strict');
const { Readable } = require('node:stream');
const { execInJob } = require('spawn-in-job');
const { ERRAND, LINE_BYTES, lines, provenWith, sameText, steps } = require('./tools');

async function exec({ roll, size, options }) {
  const text = lines(size);
  const input = roll.pick([text, Buffer.from(text), Readable.from([text.slice(0, 5), text.slice(5)])]);
  const mergeStderr = roll.oneIn(2);
  const args = steps('daemon', 'warn', 2, 'copy', 0, 'warn', size);
  const result = await execInJob(ERRAND, args, { ...options, input, mergeStderr });
  provenWith(result, { failed: false, droppedBytes: 0 });
  sameText(result.stdout, mergeStderr ? lines(2) + text + text : text);
  sameText(result.stderr, mergeStderr ? '' : lines(2) + text);
}

async function overflow({ roll, size, options }) {
  const all = lines(Math.max(size, 50));
  const [head, tail] = [(count) => lines(count), (count) => all.slice(-lines(count).length)];
  const kept = { stop: head(4), 'keep-head': head(4), 'keep-tail': tail(4), 'keep-ends': head(2) + tail(2) };
  const mode = roll.pick(Object.keys(kept));
  const result = await execInJob(ERRAND, steps('daemon', 'print', Math.max(size, 50)), {
    ...options,
    maxBuffer: 4 * LINE_BYTES,
    overflow: mode,
    reject: false,
  });
  sameText(result.stdout, kept[mode]);
  const droppedBytes = Buffer.byteLength(all) - 4 * LINE_BYTES;
  provenWith(result, mode === 'stop' ? { exceeded: 'maxBuffer' } : { failed: false, droppedBytes });
}

async function idle({ roll, options }) {
  const running = execInJob(ERRAND, ['daemon', 'stay'], {
    ...options,
    idleTimeoutMs: 1 + roll.below(20),
    graceMs: 20,
  });
  await assert.rejects(running, ({ result }) => {
    provenWith(result, { reason: 'limit', exceeded: 'idleTimeoutMs' });
    return true;
  });
}

module.exports = { exec, overflow, idle };
