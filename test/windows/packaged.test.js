const fs = require('node:fs');
const path = require('node:path');
const { ROOT, startHost } = require('../support/host');
const { needs } = require('../support/needs');
const { WINDOWS, testIf } = require('../support/platform');
const { isRunning } = require('../support/processes');
const { PROBE } = require('./support');

const LIBRARY = path.join(ROOT, '.cache', 'packaged.dll');

testIf(WINDOWS && process.arch === 'x64' && needs('packaged.dll', fs.existsSync(LIBRARY)))(
  'a program that refuses a job at its creation is contained all the same',
  async () => {
    const main = async ({ library, probe }) => {
      const { capabilities, spawnInJob } = require('spawn-in-job');
      capabilities();
      process.dlopen({ exports: {} }, library);
      const job = spawnInJob(probe, ['tree', '3']);
      await job.waitFor({ output: 'ready' });
      const pids = job.members().map(({ pid }) => pid);
      console.log(JSON.stringify({ pids, cleanup: (await job.kill()).cleanup }));
    };
    const host = startHost(main, { library: LIBRARY, probe: PROBE });
    await host.closed;
    expect(host.stderr.text).toBe('refused\n');
    const { pids, cleanup } = JSON.parse(host.stdout.text);
    expect([pids.length, pids.filter(isRunning), cleanup]).toEqual([3, [], 'proven']);
  },
);
