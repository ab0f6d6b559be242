// The drop-in's children that Node would have to start itself.
const { inHost } = require('../support/host');
const { WINDOWS, describeIf } = require('../support/platform');
const { noteFixtures, waitUntilGone } = require('../support/processes');

describeIf(WINDOWS)('under the drop-in', () => {
  test.each([
    ['ipc', { stdio: ['ignore', 'pipe', 'ignore', 'ipc'] }],
    ['detached', { stdio: ['ignore', 'pipe', 'ignore'], detached: true }],
    ["another child's stream", { stdio: ['stream', 'pipe', 'ignore'] }],
  ])('what a child with %s starts at once is in its job, however slow the host is', async (_, options) => {
    const { pids, members } = await inHost(async (options) => {
      const { jobOf, spawn } = require('spawn-in-job/child_process');
      if (options.stdio[0] === 'stream') options.stdio[0] = spawn(process.execPath, ['-v']).stdout;
      const { Process } = process.binding('process_wrap');
      const plain = Process.prototype.spawn;
      Process.prototype.spawn = function (...parameters) {
        const errno = plain.apply(this, parameters);
        if (errno === 0) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2000);
        return errno;
      };
      const child = spawn(process.execPath, ['test/fixtures/tree.js', 'plain'], options);
      const [said] = await require('node:events').once(child.stdout, 'data');
      const members = jobOf(child).members();
      child.kill();
      return { pids: `${said}`.match(/\d+/g).map(Number), members: members.map(({ pid }) => pid) };
    }, options);
    expect(members).toEqual(expect.arrayContaining(noteFixtures(pids)));
    await waitUntilGone(pids);
  });

  test('a forked child has its own pid, and takes a socket', async () => {
    const [pid, said] = await inHost(async () => {
      const net = require('node:net');
      const code = "process.once('message', (_, socket) => socket.end(`${process.pid}`))";
      const stdio = ['ignore', 'inherit', 'inherit', 'ipc'];
      const child = require('spawn-in-job/child_process').spawn(process.execPath, ['-e', code], { stdio });
      const server = net.createServer({ pauseOnConnect: true }, (socket) => child.send('take', socket));
      await require('node:events').once(server.listen(0, '127.0.0.1').unref(), 'listening');
      const socket = net.connect(server.address().port, '127.0.0.1');
      return [child.pid, await require('node:stream/consumers').text(socket)];
    });
    expect(said).toBe(`${pid}`);
  });

  test("a child with ipc that cannot start gives Node's error and 'close'", async () => {
    const events = await inHost(async () => {
      const options = { stdio: ['pipe', 'pipe', 'pipe', 'ipc'], cwd: 'no such folder' };
      const child = require('spawn-in-job/child_process').spawn(process.execPath, ['-v'], options);
      const seen = [];
      child.on('error', ({ code }) => seen.push(code));
      await new Promise((resolve) => child.on('close', resolve));
      return seen;
    });
    expect(events).toEqual(['ENOENT']);
  });
});
