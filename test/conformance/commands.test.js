// execInJob, waitFor, ports and argv, as far as they depend on the mechanism.
const { once } = require('node:events');
const fs = require('node:fs');
const net = require('node:net');
const os = require('node:os');
const path = require('node:path');
const { exec, failureOf, spawn, workplace } = require('../exec/support');
const { inHost } = require('../support/host');
const { LINUX, WINDOWS, testIf } = require('../support/platform');
const { statOf, waitUntil } = require('../support/processes');
const { shapesProgram } = require('../support/shapes');
const { TREE, eachMechanism, expectGone } = require('./harness');

const HAS_IPV6 = Object.values(os.networkInterfaces())
  .flat()
  .some(({ address }) => address === '::1');
const ADDRESSES = ['127.0.0.1', ...(HAS_IPV6 ? ['::1'] : [])];

/** Its child listens on each address, and holds a connection and a UDP socket, which are no listeners. */
const SERVER = `child_process.spawn(process.execPath, ['-e', ${JSON.stringify(`
  const listen = (host) => new Promise((resolve) => net.createServer().listen(0, host, function () { resolve(this.address()) }));
  Promise.all(${JSON.stringify(ADDRESSES)}.map(listen)).then((all) => {
    dgram.createSocket('udp4').bind(0, '127.0.0.1');
    const rows = all.map(({ port, address }) => ({ port, address, pid: process.pid }));
    net.connect(all[0].port, all[0].address, () => console.log(JSON.stringify(rows)));
  });
  setTimeout(process.exit, 55000)`)}], { stdio: 'inherit' })`;

const ALTERNATING = 'for (let i = 0; i < 400; i++) fs.writeSync(1 + i % 2, i + " ")';
const IN_ORDER = Array.from({ length: 400 }, (_, index) => `${index} `).join('');

eachMechanism(({ mechanism, node, start }) => {
  const run = (args, options) => exec(process.execPath, args, { mechanism, ...options });

  test('a command gets its input, and both of its outputs arrive', async () => {
    const script = 'process.stdin.pipe(process.stdout); console.error("é")';
    const input = '€'.repeat(100_000);
    expect(await run(['-e', script], { input })).toMatchObject({
      stdout: input,
      stderr: 'é\n',
      failed: false,
    });
  });

  // Only the addon can make one pipe for two descriptors, and taskkill does without it.
  testIf(mechanism !== 'taskkill')('mergeStderr keeps the exact order', async () => {
    const execution = run(['-e', ALTERNATING], { mergeStderr: true });
    expect(await execution).toMatchObject({ stdout: IN_ORDER, stderr: '' });
    expect(execution.job.child.stderr).toBe(null);
  });

  test('past maxBuffer the whole tree is stopped', async () => {
    const execution = run([TREE, 'plain'], { maxBuffer: 1, graceMs: 0 });
    const { result } = await failureOf(execution);
    expect(result).toMatchObject({ reason: 'limit', exceeded: 'maxBuffer', stdout: 'p', survivors: [] });
    expectGone([execution.job.pid]);
  });

  test("the ports are those that members listen on, and a stranger's does not count", async () => {
    const stranger = net.createServer().listen(0, '127.0.0.1').unref();
    await once(stranger, 'listening');
    const { job } = node(SERVER);
    const [any, [line]] = await Promise.all([
      job.waitFor({ port: 'any' }),
      job.waitFor({ output: /^\[.*\]$/m }),
    ]);
    const expected = JSON.parse(line).sort((a, b) => a.port - b.port);
    expect(job.ports()).toEqual(expected);
    expect(expected.map(({ port }) => port)).toContain(any);
    for (const { port } of expected) expect(await job.waitFor({ port })).toBe(port);
    await expect(job.waitFor({ port: stranger.address().port }, { timeoutMs: 30 })).rejects.toMatchObject({
      code: 'ERR_WAIT_TIMEOUT',
      message: expect.stringContaining(`It listens on ${expected[0].port}`),
    });
    const waiting = failureOf(job.waitFor({ port: stranger.address().port }));
    await job.kill();
    expect([(await waiting).code, job.ports()]).toEqual(['ERR_JOB_ENDED', []]);
    stranger.close();
  });

  test('members have their arguments, but only when asked', async () => {
    const args = [
      '-e',
      'console.log("up"); setTimeout(() => {}, 55000)',
      'é 😀',
      '',
      'a"b\\',
      'x'.repeat(9000),
    ];
    const { job } = start(process.execPath, args);
    await job.waitFor({ output: 'up' });
    expect(job.members({ argv: true })).toMatchObject([{ pid: job.pid, argv: [process.execPath, ...args] }]);
    expect(job.members()[0]).not.toHaveProperty('argv');
    await job.kill();
    expect(job.members({ argv: true })).toEqual([]);
  });
});

testIf(LINUX)('a member whose main thread has exited still has its arguments', async () => {
  const job = spawn(shapesProgram(), ['threads']);
  const [, pid] = await job.waitFor({ output: /pid (\d+)\n/ });
  await waitUntil(() => statOf(pid).state === 'Z');
  expect(job.members({ argv: true })).toContainEqual(
    expect.objectContaining({ pid: Number(pid), argv: [shapesProgram(), 'threads'] }),
  );
});

testIf(WINDOWS)('preferLocal finds a shim, however PATH is spelt', async () => {
  const { cwd } = workplace();
  const bin = path.join(cwd, 'node_modules', '.bin');
  fs.mkdirSync(bin, { recursive: true });
  fs.writeFileSync(path.join(bin, 'tool.cmd'), '@echo local\r\n');
  expect((await exec('tool', { cwd, env: { Path: 'C:\\nowhere' }, preferLocal: true })).stdout).toBe(
    'local\r\n',
  );
});

test('without the addon ports and arguments are refused, and merged output is all there', async () => {
  const env = { ...process.env, SPAWN_IN_JOB_BINARIES: 'none' };
  const seen = await inHost(
    async (script) => {
      const input = new (require('node:stream').PassThrough)();
      const options = { input, mergeStderr: true };
      const run = require('spawn-in-job').execInJob(
        process.execPath,
        ['-e', `${script}; process.stdin.resume()`],
        options,
      );
      const { job } = run;
      const calls = [() => job.ports(), () => job.members({ argv: true }), () => job.waitFor({ port: 1 })];
      const codes = await Promise.all(
        calls.map((call) =>
          Promise.resolve()
            .then(call)
            .catch(({ code }) => code),
        ),
      );
      input.end();
      return { codes, ...(await run) };
    },
    'fs.writeSync(1, "a"); fs.writeSync(2, "b"); fs.writeSync(1, "c")',
    { env },
  );
  expect(seen).toMatchObject({ codes: ['ENOTSUP', 'ENOTSUP', 'ENOTSUP'], stderr: '' });
  expect(['abc', 'acb', 'bac']).toContain(seen.stdout);
});
