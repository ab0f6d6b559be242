// Runs the jobs of a round. The main thread and the workers draw from one count.
const { setTimeout: delay } = require('node:timers/promises');
const { isMainThread, parentPort, workerData } = require('node:worker_threads');
const { openWitness } = require('../support/shapes');
const { dice, drawTree } = require('./draw');
const { drawEnding, runJob } = require('./job');
const { USES, runUse } = require('./use');

const LANES = 6;
/** Places in the counters that the threads share. From `USED` on there is one for each use. */
const [NEXT, ALIVE, PEAK, FAULTS, USED] = [0, 1, 2, 3, 4];
/** More than enough to see what is wrong. */
const MOST_FAULTS = 20;

/** Each of these two resolves with the faults, and the choices that led to them. */
async function runShape(roll, witness, counters, held) {
  const fallbacks = held ? [] : ['watched-group', 'process-group'];
  const plan = {
    ...drawTree(roll, { fallbacks, quiet: Boolean(held) }),
    ...drawEnding(roll, { inCrowd: held }),
  };
  const running = runJob(plan, witness, {
    held: held?.then(() => delay(roll.below(1000))),
    onEnd: () => Atomics.sub(counters, ALIVE, 1),
  });
  const alive = Atomics.add(counters, ALIVE, 1) + 1;
  if (isMainThread && alive > counters[PEAK]) counters[PEAK] = alive;
  return [await running, plan];
}

async function runFeature(roll, witness, counters, turn) {
  const index = turn % USES.length;
  Atomics.add(counters, USED + index, 1);
  return [await runUse(USES[index], roll, witness), { use: USES[index].name }];
}

/** Runs the next job that is due, and says whether there was one. */
async function runNext({ seed, counters, end, useEvery }, witness, held) {
  const number = Atomics.add(counters, NEXT, 1);
  if (number >= end || Atomics.load(counters, FAULTS) >= MOST_FAULTS) {
    Atomics.sub(counters, NEXT, 1);
    return false;
  }
  const roll = dice(seed, 'job', number);
  const [faults, plan] = await (held || number % useEvery !== 0
    ? runShape(roll, witness, counters, held)
    : runFeature(roll, witness, counters, number / useEvery));
  if (faults.length === 0) return true;
  if (Atomics.add(counters, FAULTS, 1) < MOST_FAULTS) {
    console.log(`FAULT in job ${number}: ${faults.join('; ')}\n  ${JSON.stringify(plan)}`);
  }
  // Its witness may stay held, and would blame the next job too.
  return false;
}

/** Resolves with the number of jobs that this thread ran without a fault. */
async function churn(round) {
  let count = 0;
  const lane = async () => {
    const witness = openWitness();
    while (await runNext(round, witness)) count++;
    witness.close();
  };
  await Promise.all(Array.from({ length: LANES }, lane));
  return count;
}

if (!isMainThread) churn(workerData).then((count) => parentPort.postMessage(count));

module.exports = { FAULTS, NEXT, PEAK, USED, churn, runNext };
