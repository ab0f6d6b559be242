// Each case runs through child_process.spawn and through a job, and must give the same result.
const { ChildProcess, spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const net = require('node:net');
const path = require('node:path');
const { text } = require('node:stream/consumers');
const { pathToFileURL } = require('node:url');
const { spawnInJob } = require('spawn-in-job');
const { LINUX, MECHANISMS, WINDOWS, describeIf } = require('../support/platform');
const { scratchFolder } = require('../support/scratch');

const folder = scratchFolder();
const inFolder = (name, content, mode) => {
  const file = path.join(folder, name);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, content, { mode });
  return file;
};

/** All that a user can see of a child, from now until its 'close'. */
async function observe(child, act) {
  const events = [];
  const shape = (stream) => stream && { socket: stream instanceof net.Socket, readable: stream.readable };
  const seen = {
    isChildProcess: child instanceof ChildProcess,
    hasPid: child.pid > 0,
    connected: child.connected,
  };
  Object.assign(seen, { file: child.spawnfile, args: child.spawnargs, stdio: child.stdio.map(shape) });
  for (const name of ['spawn', 'exit', 'close']) child.on(name, (...args) => events.push([name, ...args]));
  child.on('error', ({ code, errno, syscall, path, spawnargs, message, name }) => {
    events.push(['error', { code, errno, syscall, path, spawnargs, message, name }]);
  });
  const closed = new Promise((resolve) => child.on('close', resolve));
  const output = Promise.all(child.stdio.slice(1).map((stream) => stream && text(stream)));
  const acted = await act?.(child);
  await closed;
  const { exitCode, signalCode, killed } = child;
  return {
    ...seen,
    events,
    acted,
    output: await output,
    exitCode,
    signalCode,
    killed,
    stdinGone: child.stdin?.destroyed,
  };
}

const sh = (script, options, act) => (start) => observe(start('sh', ['-c', script], options), act);
const node = (source, options, act) => (start) =>
  observe(start(process.execPath, ['-e', source], options), act);
const IPC = { stdio: ['pipe', 'pipe', 'pipe', 'ipc'] };
const ECHO = 'process.once("message", (message) => process.send(message, () => process.disconnect()))';
const roundTrip = (message) => async (child) => {
  const disconnected = once(child, 'disconnect');
  child.send(message);
  const [answer] = await once(child, 'message');
  await disconnected;
  return [answer, child.connected];
};

// Each case is [what it shows, how to run it, a part of the result that proves that the case did its work].
const CASES = [
  ['output and exit code', sh('echo out; echo err >&2; exit 3'), { output: ['out\n', 'err\n'], exitCode: 3 }],
  [
    'the real pid',
    async (start) => {
      const child = start('sh', ['-c', 'echo $$']);
      return { same: Number(await text(child.stdout)) === child.pid };
    },
    { same: true },
  ],
  ['stdin', sh('cat', {}, (child) => void child.stdin.end('héllo')), { output: ['héllo', ''] }],
  ['death by a signal', sh('kill -USR1 $$'), { signalCode: 'SIGUSR1' }],
  [
    'kill() by default',
    sh('exec sleep 50', {}, (child) => [child.kill(0), child.kill()]),
    { signalCode: 'SIGTERM' },
  ],
  [
    'kill() by number',
    sh('exec sleep 50', {}, (child) => child.kill(9)),
    { signalCode: 'SIGKILL', killed: true },
  ],
  [
    'kill() after the exit',
    sh('true', {}, (child) => once(child, 'exit').then(() => child.kill())),
    { acted: false },
  ],
  [
    'arguments as they are',
    (start) => observe(start('printf', ['[%s]', '', 'a b', '$é', '"'])),
    { output: ['[][a b][$é]["]', ''] },
  ],
  ['argv0', sh('echo $0', { argv0: 'renamed' }), { output: ['renamed\n', ''] }],
  ['shell', (start) => observe(start('echo $((1+2))', { shell: true })), { output: ['3\n', ''] }],
  ['a named shell', (start) => observe(start('echo $0', { shell: 'bash' })), { output: ['bash\n', ''] }],
  ['cwd', sh('pwd', { cwd: folder }), { output: [`${folder}\n`, ''] }],
  ['cwd as a URL', sh('pwd', { cwd: pathToFileURL(folder) }), { output: [`${folder}\n`, ''] }],
  ['the inherited environment', (start) => observe(start('env', [], { env: process.env })), { exitCode: 0 }],
  [
    'a given environment',
    (start) => {
      const env = Object.assign(Object.create({ INHERITED: 'x' }), {
        A: 'é=\n',
        EMPTY: '',
        NONE: undefined,
        N: 5,
      });
      return observe(start('/usr/bin/env', [], { env }));
    },
    { exitCode: 0 },
  ],
  [
    "look-up by the child's PATH, past a file that may not be run",
    (start) => {
      const places = [inFolder('no/tool', '', 0o644), inFolder('yes/tool', '#!/bin/sh\necho found', 0o755)];
      return observe(
        start('tool', [], { env: { PATH: ['/missing', ...places.map(path.dirname)].join(':') } }),
      );
    },
    { output: ['found\n', ''] },
  ],
  [
    "no look-up by the host's PATH",
    (start) => observe(start('sh', [], { env: { PATH: '/missing' } })),
    { hasPid: false },
  ],
  ['look-up with no PATH', sh('echo fine', { env: {} }), { output: ['fine\n', ''] }],
  [
    'a command relative to cwd',
    (start) => {
      inFolder('here', '#!/bin/sh\necho here', 0o755);
      return observe(start('./here', [], { cwd: folder }));
    },
    { output: ['here\n', ''] },
  ],
  ['a missing command', (start) => observe(start('no-such-command', ['x'])), { exitCode: -2 }],
  ['no permission', (start) => observe(start(inFolder('plain', '', 0o644), [])), { exitCode: -13 }],
  ['a directory as the command', (start) => observe(start(folder, [])), { exitCode: -13 }],
  ["stdio 'ignore'", sh('cat; echo lost', { stdio: 'ignore' }), { stdio: [null, null, null], exitCode: 0 }],
  ['a short stdio list', sh('cat; echo out', { stdio: ['ignore'] }), { output: ['out\n', ''] }],
  [
    'extra pipes, both ways',
    sh(
      'read line <&3; echo $line >&5',
      { stdio: [null, null, null, 'pipe', null, 'overlapped'] },
      (child) => void child.stdio[3].write('over\n'),
    ),
    { output: ['', '', '', null, 'over\n'] },
  ],
  [
    'descriptors and file streams',
    async (start) => {
      const input = fs.openSync(inFolder('input', 'from a file'), 'r');
      const sink = fs.createWriteStream(path.join(folder, 'sink'));
      await once(sink, 'open');
      const seen = await observe(
        start('sh', ['-c', 'cat <&4; echo ! >&2'], { stdio: ['ignore', sink, sink.fd, null, input] }),
      );
      fs.closeSync(input);
      sink.close();
      return { ...seen, written: fs.readFileSync(sink.path, 'utf8') };
    },
    { written: 'from a file!\n' },
  ],
  [
    "another child's stream",
    async (start) => {
      const first = start('sh', ['-c', 'head -c 1000000 /dev/zero']);
      const seen = await observe(
        start('sh', ['-c', 'sleep 0.1; wc -c | tr -d " "'], { stdio: [first.stdout, 'pipe', 'pipe'] }),
      );
      first.stdout.destroy();
      return seen;
    },
    { output: ['1000000\n', ''] },
  ],
  [
    'output that nobody reads',
    async (start) => ({ close: await once(start('echo', ['unread']), 'close') }),
    { close: [0, null] },
  ],
  ['ipc', node(ECHO, IPC, roundTrip({ a: [1] })), { acted: [{ a: [1] }, false] }],
  [
    'advanced ipc',
    node(ECHO, { ...IPC, serialization: 'advanced' }, roundTrip({ big: 5n })),
    { acted: [{ big: 5n }, false] },
  ],
  [
    'an ipc message sent before anyone listens',
    node(
      'process.send("early", () => console.log("sent")); process.once("message", () => process.exit())',
      IPC,
      async (child) => {
        await new Promise((resolve) => setTimeout(resolve, 300));
        const [message] = await once(child, 'message');
        child.send('enough');
        return message;
      },
    ),
    { acted: 'early' },
  ],
  [
    'a handle sent over ipc',
    node(
      'process.once("message", (_, server) => process.send(typeof server.address().port, () => process.exit()))',
      IPC,
      async (child) => {
        const server = net.createServer().listen(0, '127.0.0.1');
        await once(server, 'listening');
        child.send('take', server);
        return once(child, 'message').finally(() => server.close());
      },
    ),
    { acted: ['number', undefined] },
  ],
  [
    'an abort',
    (start) => {
      const controller = new AbortController();
      return observe(start('sleep', ['50'], { signal: controller.signal }), async (child) => {
        await once(child, 'spawn');
        controller.abort();
      }).then(({ events }) => ({ events, count: events.length }));
    },
    { count: 4 },
  ],
];

const LINUX_CASES = [
  [
    'a script without #!',
    (start) => observe(start(inFolder('bare', 'echo bare $1', 0o755), ['x'])),
    { output: ['bare x\n', ''] },
  ],
  [
    'default dispositions and an empty mask',
    (start) => observe(start('grep', ['-E', '^Sig(Blk|Ign)', '/proc/self/status'])),
    { output: [`SigBlk:\t${'0'.repeat(16)}\nSigIgn:\t${'0'.repeat(16)}\n`, ''] },
  ],
  ['blocking stdio', sh('grep flags /proc/self/fdinfo/0 /proc/self/fdinfo/1'), { exitCode: 0 }],
];

describeIf(!WINDOWS).each(MECHANISMS)('%s', (mechanism) => {
  const inJob = (command, second, third) =>
    Array.isArray(second)
      ? spawnInJob(command, second, { ...third, mechanism }).child
      : spawnInJob(command, { ...second, mechanism }).child;

  test.each([...CASES, ...(LINUX ? LINUX_CASES : [])])(
    '%s is as with child_process',
    async (_, run, proof) => {
      const [expected, actual] = [await run(spawn), await run(inJob)];
      // A job that never had a process has plain empty streams.
      if (actual.hasPid === false) for (const seen of [expected, actual]) delete seen.stdio;
      expect(actual).toEqual(expected);
      expect(actual).toMatchObject(proof);
    },
  );
});
