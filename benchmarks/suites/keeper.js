const fs = require('node:fs');
const { setTimeout: delay } = require('node:timers/promises');
const { startHost } = require('../../test/support/host');
const { statOf } = require('../../test/support/processes');
const { openWitness, shapesProgram } = require('../../test/support/shapes');
const { privateKiB, wakeUps } = require('../keeper-cost');
const { atMost, interleave, progress } = require('../measure');
const { OURS } = require('../tools');

/** Holds `lifeline` open, and a job that writes to this host's stdout. */
function host({ program, args, lifeline }) {
  if (lifeline) require('node:fs').openSync(lifeline, 'w');
  const stdio = ['ignore', 'inherit', 'ignore'];
  require('spawn-in-job').spawnInJob(program, args, { stdio, onHostExit: 'kill', timeoutMs: 50_000 });
}

async function afterHostKill() {
  const [ofHost, ofTree] = [openWitness(), openWitness()];
  const data = { program: shapesProgram(), args: ['sessions', '9'], lifeline: ofHost.env.SHAPES_WITNESS };
  const started = startHost(host, data, { env: ofTree.env });
  await started.stdout.match(/ready/);
  await delay(10);
  // Blocking reads, which return when the last writer has gone, leave both cores to the work.
  const [hostEnd, treeEnd] = [ofHost, ofTree].map(({ env }) => fs.openSync(env.SHAPES_WITNESS, 'r'));
  started.child.kill('SIGKILL');
  fs.readSync(hostEnd, Buffer.alloc(1));
  const start = performance.now();
  fs.readSync(treeEnd, Buffer.alloc(1));
  const elapsed = performance.now() - start;
  await started.closed;
  for (const fd of [hostEnd, treeEnd]) fs.closeSync(fd);
  for (const witness of [ofHost, ofTree]) witness.close();
  return elapsed;
}

async function hostKill({ scale }) {
  const row = await interleave('host SIGKILL', { [OURS]: afterHostKill }, scale(100));
  return {
    tables: [
      {
        title: "From a killed host's descriptors closing to its tree gone",
        key: 'processes',
        unit: 'ms',
        rows: { 10: row },
      },
    ],
    targets: [atMost('host SIGKILL to tree gone', row[OURS].p50, 5, 'ms')],
  };
}

async function idle() {
  progress('an idle job 1/1');
  const started = startHost(host, { program: shapesProgram(), args: ['alone'] });
  const [root] = await started.stdout.pids(1);
  const watched = [statOf(root).ppid, started.child.pid];
  await delay(500);
  const before = watched.map(wakeUps);
  await delay(3000);
  const [ofKeeper, ofHost] = watched.map((pid, index) => wakeUps(pid) - before[index]);
  const memory = privateKiB(watched[0]);
  started.child.kill('SIGKILL');
  await started.closed;
  return {
    tables: [],
    targets: [
      atMost('wake-ups of an idle keeper in 3 s', ofKeeper, 0, ''),
      atMost('wake-ups of its host in 3 s', ofHost, 0, ''),
      atMost("an idle keeper's private memory", memory, 128, 'KiB'),
    ],
  };
}

module.exports = { 'host-kill': hostKill, idle };
