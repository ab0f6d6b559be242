const { spawn } = require('node:child_process');
const { once } = require('node:events');
const { spawnInJob } = require('spawn-in-job');
const { inHost } = require('../../test/support/host');
const { bareKeeper } = require('../bare-keeper');
const { atLeast, atMost, floorOf, interleave, progress, timed } = require('../measure');
const { OURS, execaUrl, peerUrl } = require('../tools');

/** Runs in a host of its own, since what a fork costs depends on all that the host has ever allocated. */
async function spawnsInHost({ megabytes, rounds, kind, peers, bare }) {
  const { spawn } = require('node:child_process');
  const { spawnInJob } = require('spawn-in-job');
  const { interleave, timed } = require('./benchmarks/measure');
  globalThis.held = Array.from({ length: megabytes * 16 }, () => Buffer.alloc(64 * 1024, 1));
  const sink = kind === 'stream' && spawn('cat', { stdio: ['pipe', 'ignore', 'ignore'] });
  const stdio = { pipes: 'pipe', ipc: ['pipe', 'pipe', 'pipe', 'ipc'], stream: ['pipe', sink.stdin, 'pipe'] }[
    kind
  ];
  const contestants = {
    'spawn-in-job': () => spawnInJob('/bin/true', { stdio }).closed,
    child_process: () => new Promise((resolve) => spawn('/bin/true', { stdio }).on('close', resolve)),
  };
  const race = (all, count) =>
    interleave(
      '',
      Object.fromEntries(Object.entries(all).map(([name, run]) => [name, () => timed(run)])),
      count,
    );
  const pair = await race(contestants, rounds);
  if (sink) sink.kill();
  if (kind !== 'pipes') return { row: pair };
  const { runAlone, runBare } = require('./benchmarks/bare-keeper');
  const floors = { 'spawn-in-job': () => runBare(bare), posix_spawn: runAlone };
  const least = await race({ ...contestants, ...floors }, Math.ceil(rounds / 2));
  const [tiny, nano, execa] = await Promise.all(peers.map((url) => import(url)));
  const others = {
    'process-group': () => spawnInJob('/bin/true', { mechanism: 'process-group' }).closed,
    tinyexec: () => tiny.x('/bin/true'),
    'nano-spawn': () => nano.default('/bin/true'),
    execa: () => execa.execa('/bin/true', { killDescendants: true }),
  };
  return {
    row: { ...pair, 'posix_spawn alone': least.posix_spawn, ...(await race(others, Math.ceil(rounds / 5))) },
    least,
  };
}

const ratio = (row) => row[OURS].p50 / row.child_process.p50;

async function spawns({ scale }) {
  const rows = {};
  const targets = [];
  for (const [label, megabytes, kind, rounds, limit] of [
    ['small', 0, 'pipes', 2000, 0.6],
    ['500 MB of Buffers', 500, 'pipes', 400, 0.08],
    ['500 MB, with ipc', 500, 'ipc', 200, 0.2],
    ['500 MB, with a stream', 500, 'stream', 200, 0.2],
  ]) {
    progress(`spawn, ${label} 1/1`);
    const { row, least } = await inHost(spawnsInHost, {
      megabytes,
      rounds: scale(rounds),
      kind,
      peers: [peerUrl('tinyexec'), peerUrl('nano-spawn'), execaUrl()],
      bare: bareKeeper(),
    });
    rows[label] = row;
    targets.push(atMost(`spawn to closed, host: ${label}`, ratio(row), limit, '×', least && ratio(least)));
    if (label === 'small')
      targets.push(floorOf('posix_spawn with no keeper', least.posix_spawn.p50 / least.child_process.p50));
  }
  return {
    tables: [{ title: 'Spawn to closed, /bin/true with three pipes', key: 'host', unit: 'ms', rows }],
    targets,
  };
}

const GIGABYTE = 2 ** 30;

async function readAll(child) {
  let bytes = 0;
  child.stdout.on('data', (chunk) => (bytes += chunk.length));
  await once(child, 'close');
  if (bytes !== GIGABYTE) throw new Error(`Read ${bytes} bytes`);
}

async function writeAll(child) {
  const chunk = Buffer.alloc(64 * 1024);
  const counted = once(child.stdout, 'data');
  for (let sent = 0; sent < GIGABYTE; sent += chunk.length) {
    if (!child.stdin.write(chunk)) await once(child.stdin, 'drain');
  }
  child.stdin.end();
  const [[bytes]] = await Promise.all([counted, once(child, 'close')]);
  if (Number(bytes) !== GIGABYTE) throw new Error(`Wrote ${Number(bytes)} bytes`);
}

async function throughput({ scale }) {
  const rows = {};
  const targets = [];
  for (const { label, drive, file, args } of [
    {
      label: 'stdout',
      drive: readAll,
      file: 'dd',
      args: ['if=/dev/zero', 'bs=64k', 'count=16k', 'status=none'],
    },
    { label: 'stdin', drive: writeAll, file: 'wc', args: ['-c'] },
  ]) {
    const contestants = {
      [OURS]: () => timed(() => drive(spawnInJob(file, args).child)),
      child_process: () => timed(() => drive(spawn(file, args))),
    };
    const row = (rows[label] = await interleave(`1 GB through ${label}`, contestants, scale(11)));
    targets.push(atLeast(`throughput of ${label}`, row.child_process.p50 / row[OURS].p50, 0.95, '×'));
  }
  return { tables: [{ title: '1 GB through a pipe', key: 'stream', unit: 'ms', rows }], targets };
}

module.exports = { spawn: spawns, throughput };
