// What the plain case loads and holds, and what input of any size or pace may cost the host.
const { createHash } = require('node:crypto');
const { EventEmitter, once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const { text } = require('node:stream/consumers');
const { setTimeout: delay } = require('node:timers/promises');
const { ProcessRegistry, createSpawnChannelFactory } = require('spawn-in-job/acp');
const { MessageLines } = require('../../dist/framing/message-lines');
const { blockUntil } = require('../conformance/harness');
const { inHost } = require('../support/host');
const { needsTools } = require('../support/needs');
const { LINUX, WINDOWS, describeIf, testIf } = require('../support/platform');
const { waitUntil } = require('../support/processes');
const { exec, spawn } = require('./support');

const node = (source, options) => exec(process.execPath, ['-e', source], options);

describeIf(!WINDOWS)('the plain case', () => {
  test('builds no facade, and a hook loads no deputy', async () => {
    const loaded = await inHost(async () => {
      await require('spawn-in-job').execInJob('cat', { input: 'x', timeoutMs: 50_000 });
      await new (require('spawn-in-job/hooks').HookRunner)().run(
        { command: 'true' },
        { event: 'E', cwd: '/' },
      );
      return Object.keys(require.cache).flatMap((file) => /parts.([\w-]+)\.js$/.exec(file)?.[1] ?? []);
    });
    expect(loaded.sort()).toEqual(['core', 'hooks']);
  });

  testIf(LINUX)('has real pipes, which open by name', async () => {
    const result = await exec('sh', ['-c', 'cat /dev/stdin >/dev/stderr'], { input: 'named' });
    expect(result.stderr).toBe('named');
  });

  test('has a pid as soon as that is read, and none if the spawn fails', async () => {
    await exec('true');
    const [runs, fails] = [exec('sh', ['-c', 'echo $$']), exec('/no/such', { reject: false })];
    const pids = [runs.job.pid, fails.job.pid];
    expect(pids).toEqual([Number((await runs).stdout), undefined]);
    expect((await fails).error.code).toBe('ENOENT');
  });

  test('can be stopped before its root has started', async () => {
    await exec('true');
    const execution = exec('sleep', ['50'], { reject: false });
    void execution.job.terminate();
    expect(await execution).toMatchObject({ reason: 'terminate', signalCode: 'SIGTERM' });
  });

  test('shows a child that is first touched after the end', async () => {
    const execution = exec('sh', ['-c', 'echo hi; exit 3'], { reject: false });
    await execution;
    const { child } = execution.job;
    expect([child.exitCode, await text(child.stdout), (await execution.job.closed).exitCode]).toEqual([
      3,
      'hi\n',
      3,
    ]);
  });
});

test("a user's job has the documented members and no other", () => {
  const job = spawn(process.execPath, ['-v']);
  const names = [...Object.keys(job), ...Object.getOwnPropertyNames(Object.getPrototypeOf(job))];
  const manual = fs.readFileSync(path.join(__dirname, '..', '..', 'docs', 'api.md'), 'utf8');
  expect(
    names.filter((name) => name !== 'constructor' && !new RegExp(`\`${name}[\`(]`).test(manual)),
  ).toEqual([]);
});

describe('idleTimeoutMs', () => {
  test('spares a command that waits for input which a blocked host has not written', async () => {
    const input = Buffer.alloc(30e6, 'x');
    const md5 =
      "const hash = require('node:crypto').createHash('md5'); process.stdin.on('data', (d) => hash.update(d)).on('end', () => console.log(hash.digest('hex')))";
    const execution = node(md5, { input, idleTimeoutMs: 1500 });
    const until = Date.now() + 2000;
    blockUntil(() => Date.now() > until);
    expect((await execution).stdout.trim()).toBe(createHash('md5').update(input).digest('hex'));
  });

  test('is cleared by job.setTimeout()', async () => {
    const execution = node('setTimeout(() => {}, 700)', { idleTimeoutMs: 100 });
    execution.job.setTimeout(50_000);
    expect((await execution).reason).toBe('exit');
  });
});

describe('bad input', () => {
  testIf(LINUX && needsTools('prlimit')).each([
    [1.5e6, (codes) => codes.every((code) => code === 'whole')],
    [30e6, (codes) => codes.includes('ENOMEM') && codes.every((code) => ['whole', 'ENOMEM'].includes(code))],
  ])('forty commands of %d bytes under a cap on memory cost the host nothing', async (bytes, holds) => {
    const main = (bytes) => {
      const run = () =>
        require('spawn-in-job').execInJob('sh', ['-c', `head -c ${bytes} /dev/zero; sleep 1`]);
      const outcome = () =>
        run().then(
          ({ stdout }) => stdout.length === bytes && 'whole',
          (error) => error.code,
        );
      return Promise.all(Array.from({ length: 40 }, outcome));
    };
    expect(holds(await inHost(main, bytes, { wrapper: ['prlimit', '--data=1000000000'] }))).toBe(true);
  });

  test('a line of NUL bytes is no more texts than a line of letters', async () => {
    const main = () => {
      const lines = new (require('./dist/framing/message-lines').MessageLines)(2 ** 25, Error);
      return [...lines.push(Buffer.concat([Buffer.alloc(30e6), Buffer.from('{}\n')]))];
    };
    const env = { ...process.env, NODE_OPTIONS: '--max-old-space-size=100' };
    expect(await inHost(main, undefined, { env })).toEqual(['{}']);
    expect([...new MessageLines(99, Error).push(Buffer.from('a\0\0b\r\r{}\n'))]).toEqual(['a', 'b', '{}']);
  });

  test('waitFor takes a text of 400,000 characters', async () => {
    const job = spawn(process.execPath, ['-e', "console.log('ab'.repeat(200000) + '!')"]);
    expect((await job.waitFor({ output: `${'ab'.repeat(200_000)}!` }))[0]).toHaveLength(400_001);
  });

  // A backtracking search of these lines takes minutes, which is longer than a test may.
  test.each([
    /.*listening on (\d+)\n/,
    /^.*listening on (?<port>\d+)$/im,
    /.*(?<=listening on )(\d+)(?=\r?\n)/,
  ])('waitFor finds %s after a line of 2 MB', async (output) => {
    const source = "console.log('x'.repeat(2e6)); console.log('y'.repeat(5000) + ' listening on 80')";
    expect((await spawn(process.execPath, ['-e', source]).waitFor({ output }))[1]).toBe('80');
  });

  test('attach() refuses an emitter that is no ChildProcess', () => {
    const reservation = new ProcessRegistry().reserve();
    expect(() => reservation.attach(Object.assign(new EventEmitter(), { pid: 5 }))).toThrow(
      /a ChildProcess or a Job/,
    );
  });

  testIf(LINUX && needsTools('prlimit'))(
    "ACP terminals answer with the SDK's errors when no descriptor is left",
    async () => {
      const main = async () => {
        const handlers = require('spawn-in-job/acp').createTerminalHandlers();
        await new Promise((resolve) => setTimeout(resolve, 1500));
        const fs = require('node:fs');
        const held = [];
        try {
          for (;;) held.push(fs.openSync('/dev/null'));
        } catch {}
        const fail = (command) =>
          handlers.createTerminal({ sessionId: 'a', command }).catch((error) => error);
        const errors = [await fail('true')];
        held.forEach((fd) => fs.closeSync(fd));
        errors.push(await fail('/no/such'));
        const { RequestError } = await import('@agentclientprotocol/sdk');
        return errors.map((error) => [error instanceof RequestError, error.data.code]);
      };
      expect(await inHost(main, undefined, { wrapper: ['prlimit', '--nofile=200'] })).toEqual([
        [true, 'EMFILE'],
        [true, 'ENOENT'],
      ]);
    },
  );

  testIf(LINUX)(
    "a channel's agent gets its job options, and one that is misplaced is warned of",
    async () => {
      expect(() => createSpawnChannelFactory({ command: 'a', job: { stdio: 'ignore' } })).toThrow(
        /^job\.stdio must/,
      );
      const seen = await inHost(async () => {
        const warned = require('node:events').once(process, 'warning');
        const job = { limits: { processes: 1 } };
        const options = { command: 'sh', args: ['-c', 'sleep 50 & sleep 50'], job, stopOrder: 'all' };
        const channel = await require('spawn-in-job/acp').createSpawnChannelFactory(options)('/');
        return [(await channel.job.ended).exceeded, (await warned)[0].message];
      });
      expect(seen).toEqual(['processes', expect.stringMatching(/"stopOrder".*'job'/)]);
    },
  );
});

describe('waitFor({ url })', () => {
  const serve = (handler, host = '127.0.0.1') => {
    const source = `let count = 0; setTimeout(() => process.exit(), 50000);
      const server = http.createServer(${handler}).listen(0, '${host}', () => console.log('port', server.address().port + '.'))`;
    const job = spawn(process.execPath, ['-e', source]);
    return job.waitFor({ output: /port (\d+)\./ }).then(([, port]) => ({ job, port }));
  };
  const stranger = async () => {
    const seen = { requests: 0 };
    const server = require('node:http').createServer((_, response) => response.end(`${seen.requests++}`));
    await once(server.listen(0, '127.0.0.1').unref(), 'listening');
    return Object.assign(seen, { port: server.address().port, close: () => server.close() });
  };

  test.each(['localhost', '127.0.0.1'])('resolves with the first status below 400 at %s', async (host) => {
    const { job, port } = await serve('(_, response) => response.writeHead(++count < 3 ? 503 : 204).end()');
    expect(await job.waitFor({ url: `http://${host}:${port}/health` })).toBe(204);
  });

  test('follows a redirect that is not accepted, within its host', async () => {
    const { job, port } = await serve(
      "({ url }, response) => response.writeHead(url === '/' ? 302 : 200, { location: '/app' }).end()",
    );
    const url = new URL(`http://127.0.0.1:${port}/`);
    expect([await job.waitFor({ url }), await job.waitFor({ url, status: (code) => code === 200 })]).toEqual([
      302, 200,
    ]);
  });

  test('asks no stranger, whether it has the port or is redirected to', async () => {
    const other = await stranger();
    const { job, port } = await serve(
      `(_, response) => response.writeHead(302, { location: 'http://localhost:${other.port}/' }).end()`,
    );
    const wait = (url) => job.waitFor({ url, status: (code) => code === 200 }, { timeoutMs: 1000 });
    await expect(wait(`http://127.0.0.1:${other.port}/?secret`)).rejects.toThrow(
      /\d\/ after 1000 ms. No member listens on port/,
    );
    // On a crowded machine the time can be up before the first answer.
    await waitUntil(() =>
      wait(`http://127.0.0.1:${port}/`).then(
        () => false,
        ({ message }) => message.includes('status 302'),
      ),
    );
    await delay(50);
    other.close();
    expect(other.requests).toBe(0);
  });

  test.each([{ url: 'localhost:3000' }, { url: 'http://localhost', status: 200 }])(
    'refuses %j',
    async (what) => {
      await expect(spawn(process.execPath, ['-v']).waitFor(what)).rejects.toThrow(/^(url|status) must be/);
    },
  );
});
