// How a job reaches its keeper, which shows only in the host's own calls.
const { inHost } = require('../support/host');
const { WINDOWS, describeIf } = require('../support/platform');

describeIf(!WINDOWS)('with a keeper', () => {
  test('the first job is also the probe', async () => {
    const started = await inHost(async () => {
      const { addon } = require('./dist/addon/load').loadBinaries();
      const { spawnKeeper } = addon;
      let count = 0;
      addon.spawnKeeper = (...call) => (count++, spawnKeeper(...call));
      const { capabilities, spawnInJob } = require('spawn-in-job');
      const job = spawnInJob('true');
      return [(await job.closed).exitCode, capabilities().mechanism === job.mechanism, count];
    });
    expect(started).toEqual([0, true, 1]);
  });

  test('neither an ipc channel nor a stream in stdio forks the host', async () => {
    const result = await inHost(async () => {
      const { once } = require('node:events');
      const { spawnInJob } = require('spawn-in-job');
      const { prototype } = new (require('node:child_process').ChildProcess)()._handle.constructor;
      prototype.spawn = () => process.exit(9);
      const source = spawnInJob('echo', ['piped']);
      const relay =
        "process.stdin.on('data', (text) => process.send(String(text), () => process.disconnect()))";
      const job = spawnInJob(process.execPath, ['-e', relay], {
        stdio: [source.child.stdout, 'ignore', 'inherit', 'ipc'],
      });
      return [(await once(job.child, 'message'))[0], (await job.closed).exitCode];
    });
    expect(result).toEqual(['piped\n', 0]);
  });

  test('a job with an ipc channel leaves nothing in the host, whether or not it starts', async () => {
    const result = await inHost(async () => {
      require('node:v8').setFlagsFromString('--expose-gc');
      const collect = require('node:vm').runInNewContext('gc');
      const { spawnInJob } = require('spawn-in-job');
      const run = async (stderr) => {
        const job = spawnInJob('true', { stdio: ['ignore', 'ignore', stderr, 'ipc'] });
        return { code: (await job.closed).error?.code ?? 'ran', child: new WeakRef(job.child) };
      };
      const pipes = () => process.getActiveResourcesInfo().filter((name) => name === 'PipeWrap').length;
      const before = pipes();
      const runs = [await run('ignore'), await run(999)];
      for (let turn = 0; turn < 5; turn++) await new Promise(setImmediate).then(() => collect());
      return [...runs.map(({ code, child }) => [code, child.deref() !== undefined]), pipes() - before];
    });
    expect(result).toEqual([['ran', false], ['EBADF', false], 0]);
  });
});
