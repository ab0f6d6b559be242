const fs = require('node:fs');
const path = require('node:path');
const { HookRunner } = require('spawn-in-job/hooks');
const { HUGE_MS } = require('../support/platform');
const { waitUntil } = require('../support/processes');
const { scratchFolder } = require('../support/scratch');

const FIXTURE = path.join(__dirname, 'fixtures', 'hook.js');

/** A hook that runs on every system: the steps of fixtures/hook.js, with no shell. */
const nodeHook = (steps, more) => ({ command: process.execPath, args: [FIXTURE, ...steps], ...more });

const runners = [];
afterEach(() => Promise.all(runners.splice(0).map((runner) => runner.shutdown())));

/** A folder that hooks run in, and in which they leave word for the test. */
function workplace() {
  const cwd = scratchFolder();
  const has = (name) => fs.existsSync(path.join(cwd, name));
  const read = (name) => (has(name) ? fs.readFileSync(path.join(cwd, name), 'utf8') : '');
  const lines = (name) => read(name).split(/\r?\n/).slice(0, -1);
  return {
    cwd,
    has,
    read,
    lines,
    write: (name, text = '', options) => fs.writeFileSync(path.join(cwd, name), text, options),
    appears: (name) => waitUntil(() => has(name), `the file ${name}`),
    /** Hooks append each pid to the file "pids" once that process is set up. */
    pids: (count) =>
      waitUntil(() => lines('pids').length >= count && lines('pids').map(Number), `${count} pids`),
  };
}

/** A runner in a workplace. Unless told otherwise its grace is too long for a passing test to have spent. */
function setUp(options) {
  const log = [];
  const place = workplace();
  const runner = new HookRunner({ graceMs: HUGE_MS, log: (line) => log.push(line), ...options });
  runners.push(runner);
  const call = (more) => ({ event: 'PreToolUse', input: {}, cwd: place.cwd, ...more });
  const run = (hook, more) => runner.run(typeof hook === 'string' ? { command: hook } : hook, call(more));
  return { ...place, runner, log, call, run };
}

/**
 * A deadline cannot wait for readiness, so on a stalled machine it passes before the hook is set up. `start(timeoutMs)`
 * resolves with a workplace, and is repeated with more time until `count` pids appear there before the deadline.
 */
async function readyInTime(count, start) {
  for (const timeoutMs of [1500, 5000, 15_000]) {
    const due = Date.now() + timeoutMs;
    const place = await start(timeoutMs);
    const ready = () => place.lines('pids').length >= count;
    await waitUntil(() => ready() || Date.now() > due);
    if (ready()) return place;
    place.write('go');
  }
  throw new Error('The hook was never set up before its deadline');
}

/** For sh: waits, a minute at most, until the test writes the file "go". */
const UNTIL_GO = 'n=0; until [ -e go ] || [ $((n += 1)) -gt 1200 ]; do sleep 0.05; done';

module.exports = { UNTIL_GO, nodeHook, readyInTime, setUp, workplace };
