const fs = require('node:fs');
const net = require('node:net');
const path = require('node:path');
const { openJobs } = require('spawn-in-job/durable');
const { WINDOWS } = require('../support/platform');
const { noteFixtures, statOf } = require('../support/processes');
const { scratchFolder } = require('../support/scratch');

const dirs = [];
const held = [];

afterEach(async () => {
  for (const job of held.splice(0)) job.detach();
  for (const dir of dirs.splice(0).filter((each) => fs.existsSync(each))) {
    const jobs = openJobs(dir);
    for (const { name, state } of await jobs.list().catch(() => []))
      if (state === 'running') await (await jobs.attach(name)).kill();
  }
});

/** A new folder, whose jobs are killed after the test. */
function newJobs(dir = path.join(scratchFolder(), 'jobs')) {
  const jobs = openJobs(dir);
  for (const method of ['start', 'attach']) {
    const call = jobs[method].bind(jobs);
    jobs[method] = (...parameters) => call(...parameters).then((job) => (held.push(job), job));
  }
  dirs.push(dir);
  return { dir, jobs };
}

const node = (source) => [process.execPath, ['-e', source]];
const sh = (line) => ['sh', ['-c', line]];
/** The same behaviour, from a shell where there is one, since that starts far sooner. */
const either = (line, source) => (WINDOWS ? node(source) : sh(line));

const SLEEPER = either('exec sleep 50', 'setTimeout(() => {}, 50000)');
const ECHO = either('exec cat', 'process.stdin.pipe(process.stdout)');
const exiting = (code) =>
  either(`echo done; exit ${code}`, `console.log('done'); process.exitCode = ${code}`);
/** It prints "child PID" of a second process. */
const FAMILY = either(
  'sleep 50 & echo "child $!"; wait',
  `const { pid } = require('child_process').spawn(process.execPath, ['-e', 'setTimeout(() => {}, 50000)']);
   console.log('child', String(pid))`,
);

/** The pids of the root and of the child that it has announced. */
async function familyOf(job) {
  const [, child] = await job.waitFor({ output: /child (\d+)\r?\n/ });
  return noteFixtures([job.pid, Number(child)]);
}

function keeperOf(job) {
  const pid = WINDOWS ? job.members().find((member) => member.pid === job.pid).ppid : statOf(job.pid).ppid;
  return noteFixtures([pid])[0];
}

async function chunksOf(job, from) {
  const chunks = [];
  for await (const chunk of job.output(from)) chunks.push(chunk);
  return chunks;
}

async function textOf(job, from) {
  return Buffer.concat((await chunksOf(job, from)).map(({ bytes }) => bytes)).toString();
}

/** The stored record of a job, and the paths of its files. */
function filesOf(dir, name) {
  for (const entry of fs.readdirSync(dir).filter((each) => each !== 'keepers')) {
    const folder = path.join(dir, entry);
    const [json, socket] = ['job.json', 'socket'].map((file) => path.join(folder, file));
    const record = JSON.parse(fs.readFileSync(json, 'utf8'));
    const [events, log] = ['events', 'log'].map((kind) => path.join(folder, `${record.id}.${kind}`));
    const address = WINDOWS ? `\\\\.\\pipe\\spawn-in-job-${record.id}` : socket;
    if (record.name === name) return { folder, record, json, events, log, address };
  }
  throw new Error(`No folder holds ${name}`);
}

function frame(...fields) {
  const bytes = Buffer.from(`....${fields.map((field) => `${field}\0`).join('')}`);
  bytes.writeUInt32LE(bytes.length - 4);
  return bytes;
}

/** Sends bytes to a keeper, and resolves with all that it answers before it hangs up. */
function exchange(address, ...pieces) {
  return new Promise((resolve) => {
    let answer = '';
    const socket = net.connect(address).on('error', () => {});
    socket.on('data', (chunk) => (answer += chunk)).on('close', () => resolve(answer));
    socket.write(Buffer.concat(pieces));
  });
}

module.exports = {
  ECHO,
  FAMILY,
  SLEEPER,
  either,
  exiting,
  node,
  sh,
  chunksOf,
  exchange,
  familyOf,
  filesOf,
  frame,
  keeperOf,
  newJobs,
  textOf,
};
