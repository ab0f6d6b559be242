const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { openJobs } = require('spawn-in-job/durable');
const { shapesProgram } = require('../support/shapes');
const { dice } = require('./draw');
const { underWarden } = require('./warden');

const LANES = 3;

/** No process is left, so each job has ended, or is lost because its host died before its keeper started it. */
async function faultInDurableJobs(dir) {
  const entries = await openJobs(dir).list();
  fs.rmSync(dir, { recursive: true });
  const isRight = ({ state, report }) =>
    state === 'ended' ? report.cleanup === 'proven' : report?.reason === 'spawn-error';
  const wrong = entries.find((entry) => !isRight(entry));
  return wrong && `a durable job is listed as ${JSON.stringify(wrong)}`;
}

async function killOneHost(seed, number) {
  const { below, oneIn, pick } = dice(seed, 'kill', number);
  const key = [seed, 'host', number];
  const order = { key, program: shapesProgram(), isHost: true, inWorker: oneIn(5), hooks: oneIn(2) };
  const how = { kill: pick(['process', 'group']), delayUs: below(pick([3000, 30_000, 100_000])) };
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'soak-host-'));
  if (oneIn(3)) order.durableDir = `${folder}-durable`;
  const { output, fault } = await underWarden([require.resolve('./victim'), JSON.stringify(order)], {
    ...how,
    env: { ...process.env, TMPDIR: folder },
  });
  const files = fs.readdirSync(folder);
  fs.rmSync(folder, { recursive: true });
  const misread = order.durableDir && (await faultInDurableJobs(order.durableDir));
  const found = fault ?? misread ?? (files.length > 0 ? `files stayed: ${files.join(', ')}` : undefined);
  if (found) console.log(`FAULT in host ${number}: ${found}\n  ${JSON.stringify({ ...how, ...order })}`);
  return { output, failed: Boolean(found) };
}

/** Sends SIGKILL to hosts that are busy starting jobs and hooks. Resolves with whether none left anything. */
async function killHosts({ seed, hostKills }) {
  const tally = { hosts: 0, midSpawn: 0, jobs: 0, hooks: 0, faults: 0 };
  let next = 0;
  const lane = async () => {
    while (next < hostKills && tally.faults === 0) {
      const { output, failed } = await killOneHost(seed, next++);
      tally.hosts++;
      tally.midSpawn += Number(output.endsWith('('));
      tally.jobs += output.split('(').length - 1;
      tally.hooks += output.split('h').length - 1;
      tally.faults += Number(failed);
      if (tally.hosts % 100 === 0 || tally.hosts === hostKills) console.log('killed', JSON.stringify(tally));
    }
  };
  await Promise.all(Array.from({ length: LANES }, lane));
  return tally.faults === 0;
}

module.exports = { killHosts };
