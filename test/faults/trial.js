// Runs inside a host that has been deprived of something. Its witness needs no /proc.
const { spawnInJob } = require('spawn-in-job');
const { watchOutput } = require('../support/output');
const { HUGE_MS } = require('../support/platform');
const { openWitness, shapesProgram } = require('../support/shapes');

/** Starts a shape, ends it with the job's method `how`, and tells what came of it. */
async function trial(args, how, { whenReady, ...options } = {}) {
  const witness = openWitness();
  const job = spawnInJob(shapesProgram(), args, {
    env: witness.env,
    graceMs: HUGE_MS,
    confirmMs: 15_000,
    ...options,
  });
  const output = watchOutput(job.child.stdout);
  await output.match(/ready/);
  whenReady?.(job);
  const [members, alive] = [job.members().length, job.isAlive()];
  const { cleanup, escalated } = await job[how]();
  const survived = witness.isHeld();
  witness.close();
  return { mechanism: job.mechanism, members, alive, cleanup, escalated, survived };
}

/** The obedient tree has a huge grace, so it ends only if TERM reaches every generation. */
async function trials(options) {
  return {
    obedient: await trial(['chain', '5'], 'terminate', options),
    daemons: await trial(['daemon', '3'], 'terminate', { ...options, graceMs: 20 }),
    killed: await trial(['sessions', '10'], 'kill', options),
  };
}

const proven = { mechanism: 'subreaper', alive: true, cleanup: 'proven', survived: false };
/** What `trials` gives when nothing is lost. */
const UNHARMED = {
  obedient: { ...proven, members: 6, escalated: false },
  daemons: { ...proven, members: 4, escalated: true },
  killed: { ...proven, members: 11, escalated: false },
};

module.exports = { UNHARMED, trial, trials };
