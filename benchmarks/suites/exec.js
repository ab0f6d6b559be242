const { inHost } = require('../../test/support/host');
const { atMost, progress, summarize } = require('../measure');
const { OURS } = require('../tools');

const MIB = 2 ** 20;

/** Runs in a host of its own, since what a fork costs depends on all that the host has ever allocated. */
async function raceInHost({ file, args, length, rounds, atOnce = 1, holdOnly, inputBytes }) {
  const execFile = require('node:util').promisify(require('node:child_process').execFile);
  const { execInJob } = require('spawn-in-job');
  const { interleave, timed } = require('./benchmarks/measure');
  const input = inputBytes && Buffer.alloc(inputBytes, 'a');
  const start = (run) => {
    const running = run(file, args, { maxBuffer: 2 ** 26, input });
    if (input) running.child?.stdin.end(input);
    return running;
  };
  const held = (run) => async () => {
    const before = performance.now();
    const running = start(run);
    const ms = performance.now() - before;
    await running;
    return ms;
  };
  const whole = (run) => () =>
    timed(async () => {
      const [{ stdout }] = await Promise.all(Array.from({ length: atOnce }, () => start(run)));
      // A search makes the engine join a string that it holds in pieces, so that neither can put that off.
      if (stdout.length !== length || stdout.startsWith('\n'))
        throw new Error(`Got ${stdout.length} characters`);
    });
  const sample = holdOnly ? held : whole;
  return interleave('', { 'spawn-in-job': sample(execInJob), execFile: sample(execFile) }, rounds);
}

/** The host's peak resident memory in MB, with the result in hand. */
async function floodInHost({ maxBuffer }) {
  const { execInJob } = require('spawn-in-job');
  const args = ['if=/dev/zero', 'bs=64k', 'count=32k', 'status=none'];
  const { stdout, droppedBytes } = await execInJob('dd', args, { maxBuffer, overflow: 'keep-ends' });
  if (stdout.length + droppedBytes !== 2 ** 31) throw new Error(`Dropped ${droppedBytes} bytes`);
  return (process.resourceUsage().maxRSS * 1024) / 1e6;
}

async function exec({ scale }) {
  const times = {};
  const targets = [];
  const trivial = { file: '/bin/true', args: [], length: 0 };
  const fifty = ['if=/dev/zero', 'bs=50000', 'count=1000', 'status=none'];
  for (const { label, rounds, limit, ...command } of [
    { label: 'a trivial command', ...trivial, rounds: 2000, limit: 0.75 },
    { label: 'eight at once', ...trivial, atOnce: 8, rounds: 300, limit: 0.58 },
    { label: 'the call holds the event loop', ...trivial, holdOnly: true, rounds: 2000, limit: 0.38 },
    { label: '50 MB of output', file: 'dd', args: fifty, length: 50e6, rounds: 40, limit: 1 },
    {
      label: '100 MB of input',
      file: 'wc',
      args: ['-c'],
      inputBytes: 100e6,
      length: 10,
      rounds: 40,
      limit: 1,
    },
  ]) {
    progress(`execInJob, ${label} 1/1`);
    const row = (times[label] = await inHost(raceInHost, { ...command, rounds: scale(rounds) }));
    targets.push(atMost(`execInJob, ${label}`, row[OURS].p50 / row.execFile.p50, limit, '×'));
  }

  const peaks = {};
  for (const mebibytes of [1, 16, 64]) {
    const samples = [];
    for (let round = 0; round < scale(5); round++)
      samples.push(await inHost(floodInHost, { maxBuffer: mebibytes * MIB }));
    const peak = summarize(samples);
    peaks[`${mebibytes} MiB`] = { [OURS]: peak };
    targets.push(atMost(`host memory, 2 GB kept to ${mebibytes} MiB`, peak.p50, 150, 'MB'));
  }
  return {
    tables: [
      { title: 'execInJob, until its result', key: 'command', unit: 'ms', rows: times },
      {
        title: "The host's peak memory, 2 GB through 'keep-ends'",
        key: 'maxBuffer',
        unit: 'MB',
        rows: peaks,
      },
    ],
    targets,
  };
}

module.exports = { exec };
