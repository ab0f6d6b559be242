// The soak, as test/soak/README.md describes it.
const { availableParallelism } = require('node:os');
const { parseArgs } = require('node:util');
const { Worker } = require('node:worker_threads');
const { killHosts } = require('./host-kills');
const { restartAgents } = require('./restarts');
const { underWarden } = require('./warden');

const USAGE = 'usage: node test/soak/run.js [--short | --sanitized] [--seed N] [--only jobs|hosts|restarts]';
const SIZES = {
  full: {
    jobs: 100_000,
    rounds: 10,
    crowd: 1000,
    useEvery: 20,
    workerKills: 200,
    hostKills: 1000,
    restarts: 30,
  },
  short: { jobs: 2000, rounds: 4, crowd: 100, useEvery: 8, workerKills: 12, hostKills: 30, restarts: 3 },
  sanitized: {
    jobs: 600,
    rounds: 3,
    crowd: 20,
    useEvery: 4,
    workerKills: 6,
    hostKills: 12,
    restarts: 0,
    sanitized: true,
  },
};

async function runJobs(settings) {
  const args = ['--expose-gc', require.resolve('./jobs'), JSON.stringify(settings)];
  // With an arena for each thread, resident memory drifts as workers come and go.
  const env = { ...process.env, MALLOC_ARENA_MAX: '1' };
  const { fault } = await underWarden(args, { env, stdout: 'inherit', patienceMs: 1000 });
  if (fault) console.log(`FAULT: ${fault}`);
  return !fault;
}

const PARTS = { jobs: runJobs, hosts: killHosts, restarts: restartAgents };

function readArguments() {
  const [flag, text] = [{ type: 'boolean' }, { type: 'string' }];
  const { values } = parseArgs({ options: { short: flag, sanitized: flag, seed: text, only: text } });
  const { short, sanitized, seed = '1', only } = values;
  if (only !== undefined && !Object.hasOwn(PARTS, only)) throw new Error(`There is no part '${only}'`);
  if (process.platform !== 'linux') throw new Error('The soak runs on Linux only');
  const size = SIZES[sanitized ? 'sanitized' : short ? 'short' : 'full'];
  return { parts: only ? [only] : Object.keys(PARTS), settings: { seed, ...size } };
}

async function main({ parts, settings }) {
  console.log('soak', JSON.stringify(settings));
  // As threads, the spinners cannot outlive the run. On Linux a priority is the thread's own.
  const spin = "require('node:os').setPriority(Math.max(10, require('node:os').getPriority())); for (;;);";
  for (let core = 0; core < availableParallelism(); core++) new Worker(spin, { eval: true }).unref();
  let passed = true;
  for (const part of parts) {
    const startedAt = performance.now();
    const ok = await PARTS[part](settings);
    console.log(
      `${part}: ${ok ? 'passed' : 'FAILED'} in ${Math.round((performance.now() - startedAt) / 1000)} s`,
    );
    passed &&= ok;
  }
  process.exitCode = passed ? 0 : 1;
}

try {
  main(readArguments());
} catch (error) {
  console.error(`${error.message}\n${USAGE}`);
  process.exitCode = 2;
}
