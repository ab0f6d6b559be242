// One job of the soak: how it is ended, and what must be true afterwards.
const { setTimeout: delay } = require('node:timers/promises');
const { spawnInJob } = require('spawn-in-job');
const { killUnlessGone, statOf, waitUntil } = require('../support/processes');
const { shapesProgram } = require('../support/shapes');

const PROGRAM = shapesProgram();
/** Far beyond any delay that load causes, and short of the minute after which a shape ends by itself. */
const CONFIRM_MS = 30_000;
const SETTLE_MS = 45_000;
/** On a starved machine a crowd takes so long to gather that its first shapes may end by themselves. */
const OLD_MS = 55_000;

/** `by` lists what may have ended the root, so a signal that was meant for another job shows. */
const stopped = ['SIGTERM', 'SIGKILL'];
const killed = ['SIGKILL'];
const ENDINGS = {
  terminate: { reason: 'terminate', by: stopped, act: (job) => job.terminate() },
  kill: { reason: 'kill', by: killed, act: (job) => job.kill() },
  killSync: { reason: 'kill', by: killed, act: (job) => job.killSync() },
  hurried: { reason: 'terminate', by: stopped, act: (job) => [job.terminate({ graceMs: 1e6 }), job.kill()] },
  abort: { reason: 'abort', by: stopped, act: (_job, controller) => controller.abort() },
  deadline: { reason: 'timeout', by: stopped, act: (job) => [0, 1e6, 1].map((ms) => job.setTimeout(ms)) },
  exit: { reason: 'exit', by: [0], act: (job) => (job.pty ?? job.child.stdin).write('x\n') },
  rootKilled: { reason: 'exit', by: killed, act: (job) => job.child.kill('SIGKILL') },
  broadcast: { reason: 'exit', by: ['SIGHUP'], act: (job) => job.signal('SIGHUP') },
  // These need no act, so they cannot wait for a crowd.
  timeout: { reason: 'timeout', by: stopped },
  limit: { reason: 'limit', by: killed },
  missing: { reason: 'spawn-error', by: [null] },
};

/** These meet members that are starting or exiting, and must not throw. */
const LOOKS = {
  members: (job) => job.members(),
  argv: (job) => job.members({ argv: true }),
  ports: (job) => job.ports(),
  usage: (job) => job.usage(),
};

function drawEnding({ below, oneIn, pick }, { inCrowd }) {
  const acts = Object.keys(ENDINGS).filter((name) => ENDINGS[name].act);
  const ending = inCrowd ? pick(acts) : oneIn(50) ? 'missing' : pick([...acts, 'timeout', 'limit']);
  const looks = oneIn(20) ? pick(Object.keys(LOOKS)) : undefined;
  return { ending, moment: pick(['at once', 'ready', below(4), below(30)]), looks };
}

/** A job that is to end by a limit gets one member too many. A mechanism that keeps no limit times out instead. */
function withLimits(drawn) {
  if (drawn.ending !== 'limit') return drawn;
  if (drawn.options.mechanism === 'process-group') return { ...drawn, ending: 'timeout' };
  const options = { ...drawn.options, limits: { ...drawn.options.limits, processes: 2 } };
  return { ...drawn, args: ['group', '3'], options };
}

/** Resolves with the job's faults. `witness` must be the job's alone, and `held` delays its ending. */
async function runJob(drawn, witness, { held, onEnd } = {}) {
  const { args, options, ending, moment, looks } = withLimits(drawn);
  const startedAt = performance.now();
  let actedAt;
  const controller = new AbortController();
  const job = spawnInJob(ending === 'missing' ? `${PROGRAM}-missing` : PROGRAM, args, {
    ...options,
    env: { SHAPES_WITNESS: witness.env.SHAPES_WITNESS },
    confirmMs: CONFIRM_MS,
    signal: controller.signal,
    timeoutMs: ending === 'timeout' ? 1 + (Number(moment) || 0) : 0,
  });
  const root = job.pid && statOf(job.pid);
  const faults = [];
  const checked = job.ended.then((report) => {
    onEnd?.();
    if (gaveUpHonestly(report, options.mechanism)) return sweep(job.pid, witness);
    if (witness.isHeld()) faults.push(`a member still ran at '${report.cleanup}'`);
    if (root && statOf(job.pid)?.startTime === root.startTime) faults.push('the root was not reaped');
    const tooOld = held && (actedAt ?? performance.now()) - startedAt > OLD_MS;
    if (!tooOld) faults.push(...misreported(report, ENDINGS[ending], options.mechanism));
    // A report does not wait for the keeper's own exit.
    const keeperIsThere = () => {
      const keeper = root && statOf(root.ppid);
      return keeper?.ppid === process.pid && keeper.startTime <= root.startTime;
    };
    return waitUntil(() => !keeperIsThere()).catch(() => faults.push('the keeper stayed'));
  });
  const ready = new Promise((resolve) => {
    job.child.stdout.on('data', (chunk) => chunk.includes('ready') && resolve());
  });
  const act = async () => {
    if (moment === 'ready') await Promise.race([ready, job.ended]);
    else if (moment !== 'at once') await delay(moment);
    LOOKS[looks]?.(job);
    actedAt = performance.now();
    ENDINGS[ending].act?.(job, controller);
  };

  if (held) await held;
  const late = await faultsInTime(Promise.all([act(), job.exited, checked, job.closed]).then(() => []));
  return [...faults, ...late];
}

function faultsInTime(faults) {
  let timer;
  const overdue = new Promise(
    (resolve) => (timer = setTimeout(resolve, SETTLE_MS, ['a promise did not settle'])),
  );
  return Promise.race([overdue, faults]).finally(() => clearTimeout(timer));
}

/** After a second without a look, as in a starved host, this mechanism no longer trusts its group's id. */
function gaveUpHonestly({ cleanup, unconfirmedBecause }, mechanism) {
  return mechanism === 'process-group' && cleanup === 'unconfirmed' && /reused/.test(unconfirmedBecause);
}

/** The members stay in the root's group, so while one holds the witness the id is still theirs. */
function sweep(group, witness) {
  console.log(`note: process-group gave up on group ${group}, and said so`);
  if (witness.isHeld()) killUnlessGone(-group);
  return waitUntil(() => !witness.isHeld());
}

function misreported(report, { reason, by }, mechanism) {
  const right =
    report.reason === reason &&
    by.includes(report.signalCode ?? report.exitCode) &&
    report.cleanup === (mechanism === 'subreaper' ? 'proven' : 'observed') &&
    report.survivors.length === 0;
  return right ? [] : [`a wrong report: ${JSON.stringify(report)}`];
}

module.exports = { CONFIRM_MS, PROGRAM, drawEnding, faultsInTime, runJob };
