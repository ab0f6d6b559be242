// Every choice of the soak follows from its seed and the number of the job, whichever thread gets that job.
const { createHash } = require('node:crypto');

/** These stay in the root's group, so every mechanism must end them. */
const IN_ONE_GROUP = ['alone', 'group', 'stubborn', 'stopped', 'threads'];
const SCATTERED = ['groups', 'sessions', 'daemon', 'chain', 'counting'];
/** These fork without end, so a crowd of them would leave no time for anything else. */
const RESTLESS = ['respawner', 'hopper'];

/** Random choices that depend on `key` alone. */
function dice(...key) {
  let rolls = 0;
  const below = (end) => createHash('sha256').update(`${key}/${rolls++}`).digest().readUInt32LE() % end;
  return { below, oneIn: (odds) => below(odds) === 0, pick: (list) => list[below(list.length)] };
}

/** What to start. `fallbacks` are used for a few jobs only, since each of their looks reads the whole table. */
function drawTree({ below, oneIn, pick }, { fallbacks = [], quiet = false }) {
  const mechanism = fallbacks.length > 0 && oneIn(50) ? pick(fallbacks) : 'subreaper';
  const restless = !quiet && oneIn(20);
  const shape = pick(
    restless ? RESTLESS : [...IN_ONE_GROUP, ...(mechanism === 'subreaper' ? SCATTERED : [])],
  );
  const most = restless || quiet ? 2 : oneIn(100) ? 40 : 4;
  const stdio = pick([
    ['pipe', 'pipe', 'pipe'],
    ['pipe', 'pipe', 'ignore'],
    ['pipe', 'pipe', 'ignore', 'ignore', 'pipe'],
  ]);
  const pty = mechanism !== 'process-group' && oneIn(8);
  if (pty) stdio[2] = 'pipe';
  return {
    args: [shape, String(1 + below(most))],
    options: {
      mechanism,
      stdio: oneIn(50) ? [...stdio, 'ipc'] : stdio,
      realPipes: oneIn(4),
      terminal: mechanism === 'subreaper' && oneIn(10) && !pty,
      pty,
      // Never reached, so these jobs are sampled while they end in every other way.
      limits:
        mechanism !== 'process-group' && oneIn(5) ? { memoryBytes: 2 ** 30, cpuMs: 600_000 } : undefined,
      graceMs: pick([0, 1, 5, 20]),
      lingerMs: pick([0, 5, undefined]),
      stopOrder: oneIn(4) ? 'parents-first' : 'all',
      leftovers: pick(['stop', 'kill']),
      onHostExit: pick(['stop', 'kill']),
    },
  };
}

module.exports = { dice, drawTree };
