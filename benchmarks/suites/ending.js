const { spawnInJob } = require('spawn-in-job');
const { shapesProgram } = require('../../test/support/shapes');
const { atMost, interleave, summarize } = require('../measure');
const { capped } = require('../room');
const { OURS, loadPtyTools, loadTools, underBareKeeper } = require('../tools');
const { endTree, floor, readyPids } = require('../trees');

const SHAPES = { group: 'in one group', sessions: 'each in its own session' };
const ROUNDS = { 1: 100, 10: 100, 100: 40, 1000: 15, 10000: 5 };
/** It starts a `ps` for every process, which takes minutes for more. */
const TREE_KILL_MOST = 100;

/** `goals` has, by size, the rival and the most that we may take of its time. */
async function bySize({ scale }, verb, signal, sizes, goals) {
  const tools = await loadTools();
  const tables = [];
  const targets = [];
  for (const [shape, layout] of Object.entries(SHAPES)) {
    const rows = {};
    for (const wanted of sizes) {
      const size = capped(wanted);
      const args = [shape, String(size - 1)];
      const label = `${verb}, ${size} ${layout}`;
      const rounds = scale(ROUNDS[wanted]);
      const sample = (name) => [name, () => endTree(tools[name], args, signal)];
      // The others leave orphans for init to reap in the background, which would disturb the pair with a target.
      const [rival, limit] = goals[wanted] ?? [];
      const pair = { floor: () => floor(args, signal), [OURS]: sample(OURS)[1] };
      if (rival in tools) pair[rival] = sample(rival)[1];
      if (rival && (shape === 'group' || size === 1))
        pair.bare = () => endTree(underBareKeeper, args, signal);
      const others = Object.keys(tools).filter(
        (name) => !(name in pair) && (name !== 'tree-kill' || size <= TREE_KILL_MOST),
      );
      rows[size] = {
        ...(await interleave(label, pair, rounds)),
        ...(wanted <= 1000 &&
          (await interleave(
            `${label}, peers`,
            Object.fromEntries(others.map(sample)),
            Math.ceil(rounds / 5),
          ))),
      };
      // A rival that leaves survivors has no time to beat.
      const against = rows[size][rival];
      const ratio = (name) => rows[size][name] && rows[size][name].p50 / against.p50;
      if (against?.survivors === 0)
        targets.push(atMost(`${label}, against ${rival}`, ratio(OURS), limit, '×', ratio('bare')));
      if (size < wanted) break;
    }
    tables.push({ title: `${verb} to gone, ${layout}`, key: 'processes', unit: 'ms', rows });
  }
  return { tables, targets };
}

const kill = (settings) =>
  bySize(settings, 'kill()', 'SIGKILL', [1, 10, 100, 1000, 10000], {
    1: ['child_process', 1.65],
    100: ['floor', 1.15],
    1000: ['floor', 1.15],
  });
const terminate = (settings) =>
  bySize(settings, 'terminate()', 'SIGTERM', [1, 10, 100, 1000], {
    1: ['execa', 1],
    10: ['execa', 1],
    100: ['execa', 1.15],
  });

/** The crowd comes and goes several times, so that both figures span the same stretch of time. */
async function crowded({ scale }) {
  const tools = await loadTools();
  const size = capped(5000);
  const others = `${size.toLocaleString('en-US')} others`;
  const samples = {
    quiet: { [OURS]: [], 'process-group': [] },
    [others]: { [OURS]: [], 'process-group': [] },
  };
  const sampleInto = async (label) => {
    for (const [name, list] of Object.entries(samples[label])) {
      const sample = async () =>
        list[list.push(await endTree(tools[name], ['sessions', '9'], 'SIGKILL')) - 1];
      await interleave(`kill(), ${label}`, { sample }, name === OURS ? 40 : 4, 0);
    }
  };
  for (let block = 0; block < scale(4); block++) {
    await sampleInto('quiet');
    const crowd = spawnInJob(shapesProgram(), ['group', String(size - 1)]);
    await readyPids(crowd.child.stdout);
    await sampleInto(others);
    await crowd.kill();
  }
  const summarizeAll = (lists) =>
    Object.fromEntries(Object.entries(lists).map(([name, list]) => [name, summarize(list)]));
  const rows = { quiet: summarizeAll(samples.quiet), [others]: summarizeAll(samples[others]) };
  const ratio = rows[others][OURS].p50 / rows.quiet[OURS].p50;
  return {
    tables: [{ title: 'kill() of 10 processes on a crowded system', key: 'system', unit: 'ms', rows }],
    targets: [atMost(`kill() among ${others}, against quiet`, ratio, 1.2, '×')],
  };
}

async function containment() {
  const tools = { ...(await loadTools()), ...loadPtyTools() };
  const shapes = {
    grandchildren: ['group', '3'],
    'in groups of their own': ['groups', '3'],
    'in sessions of their own': ['sessions', '3'],
    'a double-forked daemon': ['daemon'],
    'a chain 100 deep': ['chain', '100'],
    'a stopped process': ['stopped'],
    'a zombie leader with a thread': ['threads'],
    'a respawner': ['respawner'],
  };
  const rows = {};
  for (const [label, args] of Object.entries(shapes)) {
    const contestants = Object.entries(tools).map(([name, tool]) => [
      name,
      () => endTree(tool, args, 'SIGKILL'),
    ]);
    rows[label] = await interleave(`containment, ${label}`, Object.fromEntries(contestants), 1, 0);
  }
  const left = Object.values(rows).reduce(
    (sum, row) => sum + row[OURS].survivors + row[`${OURS}/pty`].survivors,
    0,
  );
  return {
    tables: [{ title: 'Survivors of a SIGKILL', key: 'shape', unit: 'survivors', rows }],
    targets: [atMost('survivors, all shapes', left, 0, '')],
  };
}

module.exports = { kill, terminate, crowded, containment };
