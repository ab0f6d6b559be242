const fs = require('node:fs');
const path = require('node:path');
const { ProcessRegistry, createTerminalHandlers } = require('spawn-in-job/acp');
const { startHost } = require('../support/host');
const { LINUX, MECHANISMS, WINDOWS, describeIf, testIf } = require('../support/platform');
const { isRunning, killFixture, noteFixtures, waitUntil, waitUntilGone } = require('../support/processes');
const { scratchFolder } = require('../support/scratch');
const { withTools } = require('./fixtures/with-tools');

const opened = [];
const started = [];
afterEach(async () => {
  await Promise.all(opened.splice(0).map((handlers) => handlers.close()));
  started.splice(0).forEach(killFixture);
});

function handlersWith(options) {
  opened.push(createTerminalHandlers(options));
  return opened.at(-1);
}

const node = (source, ...args) => ({ command: process.execPath, args: ['-e', source, '--', ...args] });

/** Returns the parameters of the other four methods. */
async function create(handlers, params, sessionId = 'a') {
  return { sessionId, ...(await handlers.createTerminal({ sessionId, ...params })) };
}

async function run(params, options) {
  const handlers = handlersWith(options);
  const terminal = await create(handlers, params);
  await handlers.waitForTerminalExit(terminal);
  return handlers.terminalOutput(terminal);
}

/** A shell with a child that ignores TERM and, where `setsid` is there, a daemon. */
const TREE = `echo pid $$; (trap '' TERM; exec sh -c 'echo pid $$; exec sleep 50') &`;
const DAEMON = `(setsid sh -c 'echo pid $$; exec sleep 50' &);`;
const treeFor = (mechanism) =>
  mechanism === 'subreaper' ? [`${TREE} ${DAEMON} wait`, 3] : [`${TREE} wait`, 2];

async function startTree(handlers, mechanism, sessionId) {
  const [command, count] = treeFor(mechanism);
  const terminal = await create(handlers, { command }, sessionId);
  const pids = await waitUntil(async () => {
    const found = (await handlers.terminalOutput(terminal)).output.match(/\d+(?=\r?\n)/g) ?? [];
    return found.length === count && found.map(Number);
  });
  noteFixtures(pids);
  started.push(...pids);
  return { terminal, pids };
}

test("an agent on the official SDK drives all five methods, and every answer fits the protocol's schema", async () => {
  const main = async ({ open }) => {
    const { client, methods } = await import('@agentclientprotocol/sdk');
    const { $defs } = require('@agentclientprotocol/sdk/schema/v1/schema.json');
    const { fromJSONSchema } = require('zod');
    const handlers = require('spawn-in-job/acp').createTerminalHandlers();
    const app = client({ name: 'test' });
    const checked = new Set();
    const names = {
      create: 'createTerminal',
      output: 'terminalOutput',
      waitForExit: 'waitForTerminalExit',
      kill: 'killTerminal',
      release: 'releaseTerminal',
    };
    for (const [key, name] of Object.entries(names)) {
      const schema = $defs[`${name[0].toUpperCase()}${name.slice(1)}Response`];
      app.onRequest(methods.client.terminal[key], async ({ params, signal }) => {
        const response = await handlers[name](params, { signal });
        fromJSONSchema({ ...schema, additionalProperties: false, $defs }).parse(response);
        checked.add(key);
        return response;
      });
    }
    const { channel } = await open([require.resolve('./test/acp/fixtures/terminal-agent.mjs')]);
    const seen = await app.connect(channel.stream).agent.request('_run', {});
    channel.killSync();
    return { ...seen, checked: checked.size };
  };
  const exit = { exitCode: null, signal: 'SIGTERM' };
  expect(await withTools(main)).toEqual({
    running: { output: 'héllo\n', truncated: false },
    stranger: [-32002, -32002, -32002, -32002],
    exit,
    killed: { output: 'héllo\n', truncated: false, exitStatus: exit },
    cancelled: -32800,
    released: -32002,
    missing: -32602,
    checked: 5,
  });
});

describe('a command', () => {
  test('gets its arguments as text, its variables over the defaults, its directory, and no input', async () => {
    const cwd = scratchFolder();
    const source = `const { A, B } = process.env; const input = require('fs').readFileSync(0, 'utf8');
      console.log(JSON.stringify([process.argv[1], A, B, process.cwd(), input])); process.exitCode = 3`;
    const params = { ...node(source, '$(a) & "é"'), cwd, env: [{ name: 'B', value: 'b=1' }] };
    const { output, exitStatus } = await run(params, { job: { env: { ...process.env, A: 'a', B: 'old' } } });
    expect(JSON.parse(output)).toEqual(['$(a) & "é"', 'a', 'b=1', cwd, '']);
    expect(exitStatus).toEqual({ exitCode: 3, signal: null });
  });

  test('that is a whole line runs in the shell, with stdout and stderr in their order', async () => {
    const { output } = await run({ command: `echo a&&>${LINUX ? '/dev/stderr' : '&2'} echo b&&echo c` });
    expect(output.split(/\s+/)).toEqual(['a', 'b', 'c', '']);
  });

  testIf(!WINDOWS)('whose path has spaces is a program, and no line', async () => {
    const command = path.join(scratchFolder(), 'my tool; é');
    fs.writeFileSync(command, '#!/bin/sh\necho ran', { mode: 0o755 });
    expect((await run({ command })).output).toBe('ran\n');
  });

  test('is ended by the timeout of the job options', async () => {
    const { exitStatus } = await run(node('setTimeout(() => {}, 50000)'), { job: { timeoutMs: 50 } });
    expect(exitStatus).toEqual({ exitCode: null, signal: 'SIGTERM' });
  });
});

describe('outputByteLimit', () => {
  test('keeps the tail, and cuts between characters', async () => {
    const handlers = handlersWith();
    const text = 'aé€😀';
    const prints = WINDOWS ? node(`process.stdout.write('${text}')`) : { command: 'printf', args: [text] };
    const results = [];
    for (const outputByteLimit of [0, 3, 6, 7, 10]) {
      const terminal = await create(handlers, { ...prints, outputByteLimit });
      await handlers.waitForTerminalExit(terminal);
      const { output, truncated } = await handlers.terminalOutput(terminal);
      results.push([output, truncated]);
    }
    expect(results).toEqual([
      ['', true],
      ['', true],
      ['😀', true],
      ['€😀', true],
      [text, false],
    ]);
  });

  test('holds for bytes that are no text', async () => {
    const { output } = await run({
      ...node('process.stdout.write(Buffer.alloc(9, 255))'),
      outputByteLimit: 7,
    });
    expect(output).toBe('\uFFFD\uFFFD');
  });

  test('is 4 MiB at most', async () => {
    const source = `process.stdout.write('x'.repeat(5e6) + 'end')`;
    const { output, truncated } = await run({ ...node(source), outputByteLimit: 2 ** 63 });
    expect([output.length, output.slice(-4), truncated]).toEqual([4 * 1024 * 1024, 'xend', true]);
  });
});

describeIf(!WINDOWS).each(MECHANISMS)('with %s, nothing is left after', (mechanism) => {
  const job = { mechanism, graceMs: 100 };

  test.each(['killTerminal', 'releaseTerminal'])('%s, and a pending wait is answered', async (method) => {
    const handlers = handlersWith({ job });
    const { terminal, pids } = await startTree(handlers, mechanism);
    const exit = handlers.waitForTerminalExit(terminal);
    await handlers[method](terminal);
    expect([pids.filter(isRunning), await exit]).toEqual([[], { exitCode: null, signal: 'SIGTERM' }]);
  });

  test('releaseSession, of that session alone, and close, which waits for a release under way', async () => {
    const handlers = handlersWith({ job });
    const [a, b] = await Promise.all(['a', 'b'].map((session) => startTree(handlers, mechanism, session)));
    await handlers.releaseSession('a');
    expect([a.pids.filter(isRunning), b.pids.filter(isRunning)]).toEqual([[], b.pids]);
    handlers.releaseTerminal(b.terminal);
    await handlers.close();
    expect(b.pids.filter(isRunning)).toEqual([]);
  });

  test("the registry's shutdown, for which a command's death is clean", async () => {
    const processRegistry = new ProcessRegistry({ graceMs: 100 });
    const { pids } = await startTree(handlersWith({ processRegistry, job: { mechanism } }), mechanism);
    expect(processRegistry.activeProcessCount).toBe(1);
    await processRegistry.shutdown();
    expect([pids.filter(isRunning), processRegistry.activeProcessCount]).toEqual([[], 0]);
  });

  testIf(mechanism !== 'process-group')('SIGKILL of the host', async () => {
    const main = async ({ job, command, count }) => {
      const handlers = require('spawn-in-job/acp').createTerminalHandlers({ job });
      const terminal = { sessionId: 'a', ...(await handlers.createTerminal({ sessionId: 'a', command })) };
      const read = async () => (await handlers.terminalOutput(terminal)).output;
      await require('./test/support/processes').waitUntil(
        async () => (await read()).split('\n').length > count,
      );
      console.log(await read());
    };
    const [command, count] = treeFor(mechanism);
    const host = startHost(main, { job, command, count });
    const pids = await host.stdout.pids(count);
    started.push(...pids);
    expect(pids.filter(isRunning)).toEqual(pids);
    host.child.kill('SIGKILL');
    await waitUntilGone(pids);
  });
});

describeIf(!WINDOWS)('with pty: true', () => {
  test('a command has a terminal of the given size, no pager, and input that has ended', async () => {
    const command = 'test -t 2 && stty size; cat; read line; echo $? $PAGER >&2; exit 3';
    const job = { pty: { columns: 120 }, env: { ...process.env, PAGER: 'less' } };
    expect(await run({ command }, { pty: true, job })).toEqual({
      output: '24 120\n1 cat\n',
      truncated: false,
      exitStatus: { exitCode: 3, signal: null },
    });
  });

  test('with clean: false the last byte arrives, as it was written', async () => {
    const { output } = await run({ command: 'seq 20000', outputByteLimit: 14 }, { pty: true, clean: false });
    expect(output).toBe('19999\r\n20000\r\n');
  });

  test('a released terminal leaves nothing', async () => {
    const handlers = handlersWith({ pty: true, job: { graceMs: 100 } });
    const { terminal, pids } = await startTree(handlers, MECHANISMS[0]);
    await handlers.releaseTerminal(terminal);
    expect(pids.filter(isRunning)).toEqual([]);
  });
});

test('a session that is released while its terminal is being created leaves nothing', async () => {
  const processRegistry = new ProcessRegistry();
  const handlers = handlersWith({ processRegistry });
  await Promise.all([create(handlers, node('setTimeout(() => {}, 50000)')), handlers.releaseSession('a')]);
  expect(processRegistry.committedProcessCount).toBe(0);
});

test("what cannot be run gets the protocol's error with its cause, and holds no place", async () => {
  const cases = [
    [{ sessionId: 1 }, /^-32602 sessionId must/],
    [{ command: '' }, /^-32602 command must/],
    [{ command: 'no-such-program' }, /^-32602 spawn no-such-program ENOENT/],
    [{ command: 'no-such\nprogram', args: ['a'] }, /^-32602 spawn no-such\\x0aprogram ENOENT/],
    [{ command: 'echo a', job: { shell: false } }, /^-32602 spawn echo a ENOENT/],
    [{ args: ['a\0'] }, /^-32602 args\[0\] must/],
    [{ cwd: 'src' }, /^-32602 cwd must be an absolute path/],
    [{ cwd: path.join(scratchFolder(), 'absent') }, /^-32602 .*working directory.*does not exist/],
    [{ env: { A: 'secret' } }, /^-32602 env must(?!.*secret)/],
    [{ env: [{ name: 'A=secret', value: '' }] }, /^-32602 env\[0\]\.name must(?!.*secret)/],
    [{ env: [{ name: 'A' }] }, /^-32602 env\[0\]\.value must/],
    [{ outputByteLimit: -1 }, /^-32602 outputByteLimit must/],
    [{ before: 'close' }, /^-32603 The client starts no more/],
    [{ before: 'shutdown' }, /^-32603 The process registry is draining/],
  ];
  const main = async (_, cases) => {
    const { RequestError } = await import('@agentclientprotocol/sdk');
    const { ProcessRegistry, createTerminalHandlers } = require('spawn-in-job/acp');
    const processRegistry = new ProcessRegistry({ maxProcesses: 1 });
    const seen = [];
    for (const { job, before, ...params } of cases) {
      const handlers = createTerminalHandlers({ processRegistry, job });
      if (before) await (before === 'close' ? handlers.close() : processRegistry.shutdown());
      const request = { sessionId: 'a', command: process.execPath, ...params };
      const error = await handlers.createTerminal(request).catch((thrown) => thrown);
      seen.push(error instanceof RequestError && `${error.code} ${error.message}`);
    }
    return seen;
  };
  const seen = await withTools(
    main,
    cases.map(([params]) => params),
  );
  expect(seen).toEqual(cases.map(([, message]) => expect.stringMatching(message)));
});

test.each([
  [{ processRegistry: {} }, /^processRegistry must/],
  [{ job: { stdio: 'inherit' } }, /^job.stdio must/],
  [{ job: { leftovers: 'release' } }, /^job.leftovers must/],
  [{ job: { graceMs: -1 } }, /^graceMs must/],
  [{ pty: true, job: { mechanism: MECHANISMS.at(-1) } }, /^pty is unavailable/],
  [{ job: { cwd: 1 } }, /^cwd must/],
])("the host's own mistake %j is thrown at once", (options, message) => {
  expect(() => createTerminalHandlers(options)).toThrow(message);
});
