// Sampling and statistics.

function progress(text) {
  if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${text}`);
  else if (/ 1\/\d+$/.test(text)) process.stderr.write(`${text.replace(/ \S+$/, '')}\n`);
}

function percentile(sorted, share) {
  return sorted[Math.min(sorted.length - 1, Math.ceil(share * sorted.length) - 1)];
}

/** A sample is a number, or `{ value, survivors }`. With under 100 samples, p99 is the worst one. */
function summarize(samples) {
  const values = samples.map((sample) => sample.value ?? sample).sort((a, b) => a - b);
  const survivors = Math.max(...samples.map((sample) => sample.survivors ?? 0));
  return { p50: percentile(values, 0.5), p99: percentile(values, 0.99), samples: values.length, survivors };
}

/**
 * Samples the contestants in turn, each round starting with the next one, so that drift and order hit all alike.
 * One that leaves survivors has no time worth refining, and is sampled no further.
 */
async function interleave(label, contestants, rounds, warmUp = Math.ceil(rounds / 10)) {
  const names = Object.keys(contestants);
  const samples = Object.fromEntries(names.map((name) => [name, []]));
  for (let round = 0; round < warmUp + rounds; round++) {
    progress(`${label} ${round + 1}/${warmUp + rounds}`);
    for (let turn = 0; turn < names.length; turn++) {
      const name = names[(round + turn) % names.length];
      if (samples[name].at(-1)?.survivors > 0) continue;
      const sample = await contestants[name]();
      if (round >= warmUp || sample.survivors > 0) samples[name].push(sample);
    }
  }
  return Object.fromEntries(names.map((name) => [name, summarize(samples[name])]));
}

async function timed(act) {
  const start = performance.now();
  await act();
  return performance.now() - start;
}

/** `bare` is the same figure for a program that does only what cannot be left out. */
const atMost = (what, measured, limit, unit, bare) => ({
  what,
  measured,
  bare,
  limit,
  unit,
  met: measured <= limit,
  bound: 'at most',
});
const atLeast = (what, measured, limit, unit) => ({
  what,
  measured,
  limit,
  unit,
  met: measured >= limit,
  bound: 'at least',
});
/** A figure to compare the others with, which is no target. */
const floorOf = (what, measured) => ({ what, measured, unit: '×' });

module.exports = { atLeast, atMost, floorOf, interleave, progress, summarize, timed };
