// Job Objects against what Node and Windows offer: npm run test:windows -- --bench [ROUNDS]
// The contenders take turns in one run, so only the ratios mean anything.
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const path = require('node:path');
const { spawnInJob } = require('spawn-in-job');
const { watchOutput } = require('../../test/support/output');
const { isRunning, waitUntilGone } = require('../../test/support/processes');

const PROBE = path.join(__dirname, '..', '..', '.cache', 'probe.exe');
const TASKKILL = path.join(process.env.SystemRoot, 'System32', 'taskkill.exe');
const ROUNDS = Number(process.argv[2] ?? 100);
const WARM_UP = 3;
const TREE_SIZE = 10;

async function timed(action) {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

/** Times `end` on a tree that is fully up, and checks that it did end all of it. */
async function timeEnd(child, end) {
  const closed = once(child, 'close');
  const pids = await watchOutput(child.stdout).pids(TREE_SIZE);
  const ms = await timed(() => end(pids));
  await Promise.all([waitUntilGone(pids), closed]);
  return ms;
}

function spawnCase(windowsHide) {
  return {
    name: `spawn to close, windowsHide: ${windowsHide}`,
    against: 'child_process.spawn',
    target: 1.25,
    ours: () => timed(() => spawnInJob(PROBE, ['exit'], { windowsHide, mechanism: 'job-object' }).closed),
    theirs: () => timed(() => once(spawn(PROBE, ['exit'], { windowsHide }), 'close')),
  };
}

const CASES = [
  spawnCase(true),
  spawnCase(false),
  {
    name: `kill to proven, ${TREE_SIZE} processes`,
    against: 'taskkill /F /T',
    target: 0.25,
    ours() {
      const job = spawnInJob(PROBE, ['tree', String(TREE_SIZE)], { mechanism: 'job-object' });
      return timeEnd(job.child, async (pids) => {
        const { cleanup } = await job.kill();
        if (cleanup !== 'proven' || isRunning(pids.at(-1))) throw new Error(`The tree's end was ${cleanup}`);
      });
    },
    theirs() {
      const child = spawn(PROBE, ['tree', String(TREE_SIZE)], { windowsHide: true });
      // Not hidden, which would add the start of a console to taskkill's time.
      const args = ['/F', '/T', '/PID', String(child.pid)];
      return timeEnd(child, () => once(spawn(TASKKILL, args, { stdio: 'ignore' }), 'exit'));
    },
  },
];

async function measure(contest) {
  const samples = { ours: [], theirs: [] };
  for (let round = -WARM_UP; round < ROUNDS; round++) {
    for (const side of round % 2 ? ['ours', 'theirs'] : ['theirs', 'ours']) {
      const ms = await contest[side]();
      if (round >= 0) samples[side].push(ms);
    }
  }
  const percentile = (side, p) => samples[side].toSorted((a, b) => a - b)[Math.ceil(ROUNDS * p) - 1];
  const show = (side) => [0.5, 0.99].map((p) => percentile(side, p).toFixed(2)).join(' / ');
  const ratio = percentile('ours', 0.5) / percentile('theirs', 0.5);
  const verdict = `${contest.target} or less: ${ratio <= contest.target ? 'met' : 'missed'}`;
  return [contest.name, show('ours'), contest.against, show('theirs'), ratio.toFixed(2), verdict];
}

async function main() {
  if (!Number.isInteger(ROUNDS) || ROUNDS < 1) throw new Error(`ROUNDS must be a count: ${process.argv[2]}`);
  const system = process.env.WINELOADER ? 'Wine, not Windows' : 'Windows';
  const row = (cells) => console.log(`| ${cells.join(' | ')} |`);
  console.log(`Under ${system}; Node ${process.version}; ${ROUNDS} interleaved rounds\n`);
  row(['case', 'spawn-in-job, p50 / p99 ms', 'against', 'p50 / p99 ms', 'ratio of p50', 'target']);
  row(Array(6).fill('---'));
  for (const contest of CASES) row(await measure(contest));
}

main();
