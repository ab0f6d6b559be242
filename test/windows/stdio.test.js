const { spawn } = require('node:child_process');
const { randomBytes } = require('node:crypto');
const { once } = require('node:events');
const fs = require('node:fs');
const net = require('node:net');
const path = require('node:path');
const { buffer, text } = require('node:stream/consumers');
const { spawnInJob } = require('spawn-in-job');
const { ROOT, inHost, startHost } = require('../support/host');
const { WINDOWS, describeIf } = require('../support/platform');
const { noteFixtures, signalFixture } = require('../support/processes');
const { scratchFolder } = require('../support/scratch');
const { IDLE, NODE, PROBE, pidsOf, run, testWithProbe } = require('./support');

const CAT = ['-e', 'process.stdin.pipe(process.stdout)'];
const WITH_IPC = ['pipe', 'pipe', 'pipe', 'ipc'];

describeIf(WINDOWS)("the descriptors of a Job Object's root", () => {
  test.each(['pipe', 'overlapped'])("carry more than a buffer's worth both ways as %p", async (stdio) => {
    const input = randomBytes(1 << 20);
    const { child } = spawnInJob(NODE, CAT, { stdio });
    child.stdin.end(input);
    expect((await buffer(child.stdout)).equals(input)).toBe(true);
  });

  test('include files and numbers above 2', async () => {
    const file = path.join(scratchFolder(), 'out');
    const fd = fs.openSync(file, 'w');
    const code = "fs.writeSync(1, 'one'); fs.writeSync(4, 'four')";
    const job = spawnInJob(NODE, ['-e', code], { stdio: ['ignore', fd, 'ignore', 'ignore', 'pipe'] });
    fs.closeSync(fd);
    expect(await text(job.child.stdio[4])).toBe('four');
    await job.closed;
    expect(fs.readFileSync(file, 'utf8')).toBe('one');
  });

  test("can be the host's own, in any order", async () => {
    const host = startHost(() => {
      const code = "console.log(fs.readFileSync(0, 'utf8')); console.error('to-out')";
      require('spawn-in-job').spawnInJob(process.execPath, ['-e', code], {
        stdio: ['inherit', process.stderr, 1],
      });
    });
    host.child.stdin.end('typed');
    await host.closed;
    expect([host.stdout.text, host.stderr.text]).toEqual(['to-out\n', 'typed\n']);
  });

  testWithProbe('are the only handles that it inherits', async () => {
    const lend = async (line) => {
      const { exitCode, stdout } = await run(PROBE, ['lend', line], {
        cwd: ROOT,
        env: { ...process.env, PROBE },
      });
      return [exitCode, stdout];
    };
    const job = "require('spawn-in-job').spawnInJob(process.env.PROBE, ['touch'])";
    expect(await lend(`"${PROBE}" touch`)).toEqual([0, 'set']);
    expect(await lend(`"${NODE}" -e "${job}.ended.then((end) => process.exit(end.exitCode ?? 1))"`)).toEqual([
      0,
      'untouched',
    ]);
  });

  test('make the spawn fail if one is not open', async () => {
    const job = spawnInJob(NODE, ['-v'], { stdio: ['ignore', 1999, 'ignore'] });
    expect((await job.closed).error.code).toBe('EBADF');
  });

  test("can be another child's stream", async () => {
    const reader = spawn(NODE, CAT);
    const job = spawnInJob(NODE, ['-p', '6 * 7'], { stdio: ['ignore', reader.stdin, 'ignore'] });
    await job.closed;
    reader.stdin.end();
    expect(await text(reader.stdout)).toBe('42\n');
  });

  test.each(['json', 'advanced'])('include an ipc channel with %s messages', async (serialization) => {
    const code =
      "process.once('message', (got) => process.send({ got, pid: process.pid }, () => process.disconnect()))";
    const job = spawnInJob(NODE, ['-e', code], { stdio: WITH_IPC, serialization });
    expect(pidsOf(job.members())).toEqual([job.pid]);
    job.child.send('é');
    expect((await once(job.child, 'message'))[0]).toEqual({ got: 'é', pid: job.pid });
    expect(await job.closed).toMatchObject({ exitCode: 0, cleanup: 'proven', leftovers: [] });
    expect(job.child.connected).toBe(false);
  });

  test('carry a socket to the root', async () => {
    const code = "process.on('message', (_, socket) => socket.end('from the root'))";
    const job = spawnInJob(NODE, ['-e', code], { stdio: WITH_IPC });
    const server = net.createServer({ pauseOnConnect: true }, (socket) => job.child.send('take', socket));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    expect(await text(net.connect(server.address().port, '127.0.0.1'))).toBe('from the root');
    server.close();
    await job.kill();
  });

  test('are all made by a carrier in a runtime whose sockets cannot adopt one', async () => {
    const main = async (cat) => {
      process.versions.bun = '1';
      const job = require('spawn-in-job').spawnInJob(process.execPath, cat);
      job.child.stdin.end('through');
      return [await require('node:stream/consumers').text(job.child.stdout), (await job.closed).exitCode];
    };
    expect(await inHost(main, CAT)).toEqual(['through', 0]);
  });

  test("leave the host's own pipes to close with the host, though the job and its keeper go on", async () => {
    const main = async (idle) => {
      const options = { stdio: 'ignore', onHostExit: 'continue', timeoutMs: 50_000 };
      const job = require('spawn-in-job').spawnInJob(process.execPath, idle, options);
      job.unref();
      return job.pid;
    };
    const [pid] = noteFixtures([await inHost(main, IDLE)]);
    expect(signalFixture(pid, 'SIGKILL')).toBe(true);
  });
});
