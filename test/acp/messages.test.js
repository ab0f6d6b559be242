// Nothing that an agent said is lost.
const fc = require('fast-check');
const { MessageLines } = require('../../dist/framing/message-lines');
const { MECHANISMS, WINDOWS } = require('../support/platform');
const { withTools } = require('./fixtures/with-tools');

describe('lines', () => {
  function textsOf(chunks, limit = 1e6) {
    const lines = new MessageLines(limit, () => new Error('too long'));
    return [...chunks.flatMap((chunk) => [...lines.push(Buffer.from(chunk))]), ...lines.end()];
  }

  test('a message comes out as it was, however it is decorated and wherever the chunks are cut', () => {
    const escapes = [
      '\x1b]0;é {x}: ready\x07',
      '\x1b]8;;https://a.test\x1b\\',
      '\x1b[1;31m',
      '\x1b[?25l',
      '\x1b(B',
    ];
    const decoration = fc.array(fc.constantFrom(...escapes, '\x07', '\0', '\uFEFF', ' ', '\r'), {
      maxLength: 3,
    });
    const text = fc.string({
      unit: fc.oneof(
        fc.constantFrom('\x1b', '\x9b', '\u2028', '\r'),
        fc.string({ unit: 'binary', maxLength: 1 }),
      ),
    });
    const line = fc.tuple(
      decoration,
      text.map((value) => JSON.stringify({ value })),
      decoration,
    );
    const property = fc.property(
      fc.array(line, { maxLength: 4 }),
      fc.integer({ min: 1, max: 40 }),
      (lines, size) => {
        const bytes = Buffer.from(lines.map((parts) => parts.flat().join('')).join('\n'));
        const count = Math.ceil(bytes.length / size);
        const chunks = Array.from({ length: count }, (_, at) => bytes.subarray(at * size, (at + 1) * size));
        expect(textsOf(chunks)).toEqual(lines.map(([, message]) => message));
      },
    );
    fc.assert(property, { seed: 11, numRuns: 300 });
  });

  test.each([
    ['a progress line', '10%\r99%\r\x1b[K{"id":1}', ['10%', '99%', '{"id":1}']],
    ['a title inside a message', '{"id"\x1b]0;x\x07:1}', ['{"id":1}']],
    ['logged traffic, which is no message', '\x1b[2mGot:\x1b[0m {"id":1}', ['Got: {"id":1}']],
  ])('%s', (_, line, texts) => {
    expect(textsOf([line])).toEqual(texts);
  });

  test('the limit is on one line, without its line break', () => {
    expect(textsOf(['1234\r', '\n1234\n12', '34'], 4)).toEqual(['1234', '1234', '1234']);
    expect(() => textsOf(['123', '45'], 4)).toThrow('too long');
  });
});

test.each(MECHANISMS)(
  'with %s, a loop that is blocked after the exit loses no message',
  async (mechanism) => {
    const main = async ({ open, readAll }, { mechanism, count }) => {
      const line = JSON.stringify(`${JSON.stringify({ method: 'note', params: 'x'.repeat(1500) })}\n`);
      const agent = `() => process.stdout.write(${line}.repeat(${count}), process.exit)`;
      const { channel } = await open(agent, { mechanism });
      await channel.job.ended;
      await new Promise(process.nextTick);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1100);
      return (await readAll(channel)).length;
    };
    // All must fit into the pipe and the stream, since nobody reads before the exit.
    const count = WINDOWS ? 40 : 100;
    expect(await withTools(main, { mechanism, count })).toBe(count);
  },
);

test('noise on stdout goes to onDiagnosticLine, and costs no message, though it cannot be answered', async () => {
  const result = await withTools(async ({ open, readAll }) => {
    const agent = () => process.stdout.write('Welcome\n\x1b]0;x\x07{"id":1}\n{oops\n{"id":2}', process.exit);
    const { channel, lines } = await open(agent);
    await channel.job.closed;
    return [await readAll(channel), lines];
  });
  expect(result).toEqual([
    [{ id: 1 }, { id: 2 }],
    ['Welcome', '{oops'],
  ]);
});

test('a line that is no message is answered with a parse error', async () => {
  const reply = await withTools(async ({ open }) => {
    const { channel } = await open(`() => { console.log('hello'); process.stdin.pipe(process.stdout) }`);
    return (await channel.stream.readable.getReader().read().finally(channel.killSync)).value;
  });
  expect(reply).toEqual({ jsonrpc: '2.0', id: null, error: { code: -32700, message: 'Parse error' } });
});

test('a reply that a dead agent cannot take does not cost the messages after its request', async () => {
  const count = await withTools(async ({ open }) => {
    const { client } = await import('@agentclientprotocol/sdk');
    const { channel } = await open(() => {
      const note = '{"jsonrpc":"2.0","method":"_note","params":{}}\n';
      process.stdout.write(`{"jsonrpc":"2.0","id":1,"method":"_ask"}\n${note.repeat(50)}`, process.exit);
    });
    await channel.job.closed;
    let notes = 0;
    const app = client({ name: 'test' }).onNotification(
      '_note',
      (params) => params,
      () => (notes += 1),
    );
    await app.connect(channel.stream).closed;
    return notes;
  });
  expect(count).toBe(50);
});

test.each(['before', 'after'])(
  'an agent that dies %s its first request tells the caller its exit code and its stderr',
  async (when) => {
    const main = async ({ open }, when) => {
      const { client, methods } = await import('@agentclientprotocol/sdk');
      const die = `process.stderr.write('x'.repeat(20000) + '\\nUnknown flag: \\x1b[1m--acq\\n', () => process.exit(2))`;
      const agent = when === 'before' ? `() => ${die}` : `() => process.stdin.on('data', () => ${die})`;
      const { channel } = await open(agent);
      if (when === 'before') await channel.job.closed;
      const connection = client({ name: 'test' }).connect(channel.stream);
      const error = await connection.agent
        .request(methods.agent.initialize, { protocolVersion: 1 })
        .catch((e) => e);
      return [{ ...error, message: error.message }, channel.stderrTail, connection.signal.aborted];
    };
    const [error, stderrTail, closed] = await withTools(main, when);
    expect(stderrTail).toMatch(/^x{8000,8192}\nUnknown flag: \\x1b\[1m--acq$/);
    const message = `ACP connection closed: the agent exited with code 2. Its stderr ends with:\n${stderrTail}`;
    expect(error).toEqual({ code: 'ERR_PROCESS_EXITED', exitCode: 2, signalCode: null, stderrTail, message });
    expect(closed).toBe(true);
  },
);

test('an onDiagnosticLine that rejects gets every line, and one warning', async () => {
  const result = await withTools(async ({ open, waitUntil }) => {
    const [lines, warnings] = [[], []];
    process.on('warning', ({ message }) => warnings.push(message));
    const onDiagnosticLine = (line) => Promise.reject(new Error(`no room for ${line}`, lines.push(line)));
    const { channel } = await open(() => process.stderr.write('a\nb\n', process.exit), { onDiagnosticLine });
    await channel.job.closed;
    await waitUntil(() => warnings.length);
    return [lines, warnings];
  });
  expect(result).toEqual([['a', 'b'], ['onDiagnosticLine failed: no room for a']]);
});

test('every call warns of a misspelt option, and reads none from Object.prototype', async () => {
  const warnings = await withTools(async () => {
    const acp = require('spawn-in-job/acp');
    const { JobStdioClientTransport } = require('spawn-in-job/mcp');
    const seen = [];
    process.on('warning', ({ message }) => seen.push(message.match(/'(\w+)'/)[1]));
    const child = require('node:child_process').spawn('no-such-program-anywhere');
    const names = ['maxProcesses', 'eofGraceMs', 'beforeShutdownMs', 'scrubEnv', 'maxBufferSize'];
    for (const name of names) Object.defineProperty(Object.prototype, name, { value: -1 });
    const registry = new acp.ProcessRegistry({ deadline: 1 });
    registry.reserve().attach(child, { ownProcessTree: true });
    acp.installShutdownHandlers(registry, { beforeShutDown() {} })();
    acp.createSpawnChannelFactory({ command: 'a', env: {} });
    await new JobStdioClientTransport({ command: 'a', stdErr: 'pipe' }, { grace: 1 }).close();
    await new Promise(setImmediate);
    return seen;
  });
  expect(warnings).toEqual([
    'deadlineMs',
    'ownsProcessTree',
    'beforeShutdown',
    'sourceEnv',
    'stderr',
    'graceMs',
  ]);
});
