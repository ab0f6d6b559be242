// The host of the soak's jobs. It works in equal rounds, and after each must be as it was after the one before.
const { subscribe } = require('node:diagnostics_channel');
const { once } = require('node:events');
const fs = require('node:fs');
const { setImmediate: breathe, setTimeout: delay } = require('node:timers/promises');
const { Worker } = require('node:worker_threads');
const { execInJob } = require('spawn-in-job');
const { waitUntil } = require('../support/processes');
const { openWitness } = require('../support/shapes');
const { FAULTS, NEXT, PEAK, USED, churn, runNext } = require('./churn');
const { dice } = require('./draw');
const { PROGRAM } = require('./job');
const { USES, runUse } = require('./use');

const WORKERS = 2;
/** Until then the compiler and the allocator are still settling. */
const WARM_ROUNDS = 2;
const MIB = 2 ** 20;
/** How much each measure may grow once warm. */
const SLACK = { descriptors: 0, jobsKept: 2, heapMiB: 2, buffersMiB: 2, residentMiB: 32 };

const { seed, jobs, rounds, crowd, useEvery, workerKills, sanitized } = JSON.parse(process.argv[2]);
const counters = new Int32Array(new SharedArrayBuffer(4 * (USED + USES.length)));
const witnesses = Array.from({ length: crowd }, openWitness);
process.on('exit', () => witnesses.forEach((witness) => witness.close()));

/** A few kept jobs are lost in the heap's noise, so they are counted. */
let started = [];
subscribe('spawn-in-job:spawn', ({ job }) => started.push(new WeakRef(job)));

function fault(text) {
  Atomics.add(counters, FAULTS, 1);
  console.log(`FAULT: ${text}`);
}

/** Starts jobs and ends none until all of them run. Resolves when they do, with a promise of their end. */
async function gather(round) {
  let disperse;
  const held = new Promise((resolve) => (disperse = resolve));
  const running = [];
  for (const witness of witnesses) {
    running.push(runNext(round, witness, held));
    await breathe();
  }
  return { disperse, dispersed: Promise.all(running) };
}

async function startChurner(round) {
  const worker = new Worker(require.resolve('./churn'), { workerData: round });
  const [[count]] = await Promise.all([once(worker, 'message'), once(worker, 'exit')]);
  return count;
}

/** What such a worker leaves is found among the host's children and descriptors, or by the warden. */
async function terminateWorkers(index) {
  for (let count = 0; count < workerKills / rounds; count++) {
    const key = [seed, 'worker', index, count];
    const worker = new Worker(require.resolve('./victim'), { workerData: { key, program: PROGRAM } });
    await once(worker, 'message');
    await delay(dice(...key, 'when').below(30));
    await worker.terminate();
  }
}

/** Zombies too. */
function children() {
  return fs.readdirSync('/proc/self/task').flatMap((thread) => {
    try {
      return fs.readFileSync(`/proc/self/task/${thread}/children`, 'latin1').match(/\d+/g) ?? [];
    } catch {
      return []; // The thread has just ended.
    }
  });
}

async function measureAtRest() {
  await waitUntil(() => children().length === 0).catch(() =>
    fault(`children stayed: ${children().join(' ')}`),
  );
  for (let pass = 0; pass < 3; pass++) {
    await delay(20);
    global.gc();
  }
  started = started.filter((job) => job.deref());
  const { heapUsed, arrayBuffers, rss } = process.memoryUsage();
  const descriptors = fs.readdirSync('/proc/self/fd').length;
  return {
    descriptors,
    jobsKept: started.length,
    heapMiB: +(heapUsed / MIB).toFixed(1),
    buffersMiB: +(arrayBuffers / MIB).toFixed(1),
    residentMiB: Math.round(rss / MIB),
  };
}

/** Modules load at their first use in a thread. Chance could put that off until any round, where it looks like a leak. */
async function loadAll() {
  for (const use of USES) {
    const faults = await runUse(use, dice(seed, 'first', use.name), witnesses[0]);
    if (faults.length > 0) fault(`${use.name}: ${faults.join('; ')}`);
  }
  // No use is sure to need xterm.js.
  await execInJob('echo', ['warm'], { pty: true, clean: true });
}

async function main() {
  await loadAll();
  let warm;
  let inWorkers = 0;
  for (let index = 1; index <= rounds && counters[FAULTS] === 0; index++) {
    const round = { seed, counters, useEvery, end: Math.round((jobs * index) / rounds) };
    const { disperse, dispersed } = await gather(round);
    const churners = Array.from({ length: WORKERS }, () => startChurner(round));
    const others = [dispersed, churn(round), terminateWorkers(index), delay(500).then(disperse)];
    const [counts] = await Promise.all([Promise.all(churners), ...others]);
    for (const count of counts) inWorkers += count;

    const now = await measureAtRest();
    console.log(
      `${counters[NEXT]} jobs, ${inWorkers} in workers, peak ${counters[PEAK]}`,
      JSON.stringify(now),
    );
    if (index === WARM_ROUNDS) warm = now;
    for (const name in warm) {
      // ASan holds freed memory back on purpose.
      if (sanitized && name === 'residentMiB') continue;
      if (now[name] > warm[name] + SLACK[name]) fault(`${name} grew from ${warm[name]} to ${now[name]}`);
    }
  }
  const uses = USES.map(({ name }, index) => [name, counters[USED + index]]);
  console.log('uses', JSON.stringify(Object.fromEntries(uses)));
  if (uses.some(([, count]) => count === 0)) fault('a use never ran');
  // After a fault, a job may hold the event loop for good.
  if (counters[FAULTS] > 0) process.exit(1);
  setTimeout(() => {
    fault(`the event loop is still held by ${process.getActiveResourcesInfo().join(', ')}`);
    process.exit(1);
  }, 5000).unref();
}

main();
