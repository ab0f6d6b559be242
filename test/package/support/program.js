// The user's program in these tests: it ends a job with a daemon in it, and prints what it saw.
const fs = require('node:fs');
const path = require('node:path');
const { run } = require('./run');

async function main({ capabilities, spawnInJob }, { readFileSync }) {
  const { containsDaemons, degradedBecause } = capabilities();
  const member = 'sh -c "echo \\$\\$; exec sleep 50" &';
  // A mechanism that would lose a daemon gets an ordinary grandchild.
  const job = spawnInJob('sh', ['-c', `${containsDaemons ? `(setsid ${member})` : member}\nexec sleep 50`]);
  const pid = Number(await new Promise((resolve) => job.child.stdout.once('data', resolve)));
  const runs = () => {
    try {
      return !readFileSync(`/proc/${pid}/stat`, 'latin1').includes(') Z ');
    } catch {
      return false;
    }
  };
  const ranBefore = runs();
  const { cleanup } = await job.terminate();
  const { mechanism } = job;
  console.log(JSON.stringify({ mechanism, degradedBecause, ranBefore, runsAfter: runs(), cleanup }));
}

const SOURCES = {
  'require.cjs': `(${main})(require('spawn-in-job'), require('node:fs'));`,
  'import.mjs': `import * as fs from 'node:fs';
    import { capabilities, spawnInJob } from 'spawn-in-job';
    await (${main})({ capabilities, spawnInJob }, fs);`,
};

const PROGRAMS = Object.keys(SOURCES);

/** Writes one of `PROGRAMS` below `folder`, and returns its path. */
function writeProgram(folder, name = 'require.cjs') {
  const file = path.join(fs.mkdtempSync(path.join(folder, 'program-')), name);
  fs.writeFileSync(file, SOURCES[name]);
  return file;
}

/** What a program printed, as JSON, and its `stderr`. */
function resultOf(file, { command = [process.execPath], env } = {}) {
  const [runtime, ...args] = command;
  const { stdout, stderr } = run(runtime, [...args, file], {
    cwd: path.dirname(file),
    env,
    timeout: 120_000,
  });
  return { ...JSON.parse(stdout), stderr };
}

const CONTAINED = {
  mechanism: 'subreaper',
  ranBefore: true,
  runsAfter: false,
  cleanup: 'proven',
  stderr: '',
};

/** The result of a fallback whose reason matches `because`. */
const fallenBack = (because) => ({
  mechanism: 'process-group',
  degradedBecause: expect.stringMatching(because),
  ranBefore: true,
  runsAfter: false,
  cleanup: 'observed',
  stderr: expect.stringContaining('SPAWN_IN_JOB_DEGRADED'),
});

module.exports = { CONTAINED, PROGRAMS, fallenBack, resultOf, writeProgram };
