const { spawn } = require('node:child_process');
const { once } = require('node:events');
const { setTimeout: delay } = require('node:timers/promises');
const { spawnInJob } = require('spawn-in-job');
const { ProcessRegistry } = require('spawn-in-job/acp');
const { isRunning } = require('../../test/support/processes');
const { shapesProgram } = require('../../test/support/shapes');
const { bareKeeper } = require('../bare-keeper');
const { atMost, interleave, timed } = require('../measure');
const { OURS } = require('../tools');
const { readyPids } = require('../trees');

const AGENTS = 200;
const NODE_AGENT = 'console.log(process.pid + " ready"); setTimeout(() => {}, 60000)';

/** `prepare` gives a way to start one agent and a way to end them all. */
async function endAll(file, args, prepare) {
  const { start, end } = prepare();
  const children = [];
  for (let count = 0; count < AGENTS; count++) {
    children.push(start(file, args));
    await readyPids(children.at(-1).stdout);
  }
  await delay(100);
  const closed = Promise.all(children.map((child) => once(child, 'close')));
  const value = await timed(() => end(children));
  const survivors = children.filter((child) => isRunning(child.pid)).length;
  await closed;
  return { value, survivors };
}

function inRegistry() {
  const registry = new ProcessRegistry({ acceptStopSignal: true });
  const start = (file, args) => {
    const reservation = registry.reserve();
    const job = spawnInJob(file, args, { leftovers: 'kill' });
    reservation.attach(job);
    return job.child;
  };
  return { start, end: () => registry.shutdown() };
}

function plain() {
  return {
    start: spawn,
    end: (children) => Promise.all(children.map((child) => child.kill() && once(child, 'exit'))),
  };
}

async function acp({ scale }) {
  const rows = {};
  const targets = [];
  for (const { label, file, args, rounds } of [
    { label: 'Node programs', file: process.execPath, args: ['-e', NODE_AGENT], rounds: 5 },
    { label: 'tiny C programs', file: shapesProgram(), args: ['alone'], rounds: 15 },
  ]) {
    const contestants = {
      [OURS]: () => endAll(file, args, inRegistry),
      child_process: () => endAll(file, args, plain),
      bare: () => endAll(bareKeeper(), [file, ...args], plain),
    };
    const row = (rows[label] = await interleave(`shutdown() of ${label}`, contestants, scale(rounds), 0));
    const ratio = (name) => row[name].p50 / row.child_process.p50;
    targets.push(atMost(`shutdown() of ${AGENTS} ${label}`, ratio(OURS), 1.5, '×', ratio('bare')));
  }
  return {
    tables: [{ title: `Shutting down ${AGENTS} obedient agents`, key: 'agents', unit: 'ms', rows }],
    targets,
  };
}

module.exports = { acp };
