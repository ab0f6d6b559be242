// A host, or a worker, that starts jobs until it is ended from outside.
const fs = require('node:fs');
const { setImmediate: breathe } = require('node:timers/promises');
const { Worker, isMainThread, parentPort, workerData } = require('node:worker_threads');
const { spawnInJob } = require('spawn-in-job');
const { dice, drawTree } = require('./draw');

const MOST_JOBS = 40;
const WARDEN_CUE = 3;

const order = isMainThread ? JSON.parse(process.argv[2]) : workerData;
const roll = dice(...order.key);
/** An open bracket at the end of the output says that the host died inside a spawn. */
const mark = (text) => order.isHost && fs.writeSync(1, text);
/** Node itself never reaps what libuv started in a worker that is then terminated. Killed hosts cover those jobs. */
const LIBUV_MAY_SPAWN = order.isHost;

function startJob() {
  const { args, options } = drawTree(roll, {});
  const grouped = ['alone', 'group', 'stubborn'].includes(args[0]) && !options.terminal;
  if (grouped && roll.oneIn(10)) options.mechanism = 'watched-group';
  if (roll.oneIn(10)) Object.assign(options, { onHostExit: 'continue', timeoutMs: 50 });
  if (!LIBUV_MAY_SPAWN) options.stdio = options.stdio.filter((entry) => entry !== 'ipc');
  mark('(');
  const job = spawnInJob(order.program, args, { ...options, env: {} });
  mark(')');
  if (roll.oneIn(4)) job[roll.pick(['terminate', 'kill', 'killSync', 'members'])]();
}

/** The fronts have the default grace, so their trees obey TERM, and a killed host's end at once. */
const FRONTS = [
  (...command) => require('spawn-in-job').execInJob(...command, { input: '', reject: false }),
  ...(LIBUV_MAY_SPAWN ? [(...command) => require('spawn-in-job/child_process').spawn(...command)] : []),
  (...command) => require('spawn-in-job/child_process').spawnSync(...command, { timeout: 5 }),
  (...command) => require('spawn-in-job/pty').spawn(...command),
  (command, args) =>
    require('spawn-in-job/acp').createTerminalHandlers().createTerminal({ sessionId: 'one', command, args }),
];

function startByFront() {
  const args = [roll.pick(['alone', 'group', 'sessions', 'chain']), '2'];
  mark('(');
  roll.pick(FRONTS)(order.program, args);
  mark(')');
}

/** The input of a hook that outlives its host is staged in a file. */
function startHook(runner) {
  const hook = { command: order.program, args: drawTree(roll, {}).args, timeoutMs: 50 };
  const event = roll.pick(['SessionDelete', 'SessionDelete', 'PreToolUse']);
  mark('h');
  runner.run(hook, { event, input: 'x'.repeat(roll.pick([10, 1e6])), cwd: '/' }).then((result) => {
    if (result.outcome === 'spawn_failed') throw result.error;
  });
}

/** Its lease ends it soon after the host. Some names are taken, by a job that runs or by one that has ended. */
async function startDurable() {
  const jobs = require('spawn-in-job/durable').openJobs(order.durableDir);
  const options = { leaseMs: roll.below(20), graceMs: 5, env: {}, pty: roll.oneIn(4) };
  mark('(');
  const starting = jobs.start(`job ${roll.below(10)}`, order.program, drawTree(roll, {}).args, options);
  mark(')');
  try {
    const job = await starting;
    if (roll.oneIn(2)) job.detach();
  } catch (error) {
    if (error.code !== 'ERR_JOB_EXISTS') throw error;
  }
}

async function main() {
  const runner = order.hooks && new (require('spawn-in-job/hooks').HookRunner)({ graceMs: 5 });
  // Node leaks the files that an import() has open when its worker is terminated.
  if (!order.isHost) await import('@agentclientprotocol/sdk');
  // With the cue at 0, it is ended while it loads the addon and probes the keeper.
  const cueAt = roll.below(6);
  for (let count = 0; count < MOST_JOBS; count++) {
    if (count === cueAt && order.isHost) fs.writeSync(WARDEN_CUE, '!');
    else if (count === cueAt) parentPort.postMessage('cue');
    if (runner && roll.oneIn(2)) startHook(runner);
    else if (order.durableDir && roll.oneIn(2)) void startDurable();
    else if (roll.oneIn(5)) startByFront();
    else startJob();
    await breathe();
  }
}

setTimeout(() => process.exit(1), 60_000);
if (isMainThread && order.inWorker) new Worker(__filename, { workerData: order });
else main();
