// Nothing that a server said is lost, and nothing that it says holds it up.
const { once } = require('node:events');
const { Writable } = require('node:stream');
const { pipeline } = require('node:stream/promises');
const { Client } = require('@modelcontextprotocol/sdk/client/index.js');
const { inHost } = require('../support/host');
const { waitUntil } = require('../support/processes');
const { serve } = require('./serve');

const note = (method) => JSON.stringify({ jsonrpc: '2.0', method });
const prints = (text) => `process.stdout.write(${JSON.stringify(text)})`;
const methodsOf = ({ messages }) => messages.map(({ method }) => method);

test('a title, a byte order mark, a blank line and a missing last line break cost no message', async () => {
  const { transport, seen, closed } = serve(
    prints(`\uFEFF${note('a')}\n\n\x1b]0;x\x07${note('b')}\n${note('c')}`),
  );
  await transport.start();
  await closed();
  expect([methodsOf(seen), seen.errors]).toEqual([['a', 'b', 'c'], []]);
});

test('maxBufferSize is a limit on one message, and those before a longer one arrive', async () => {
  const source = prints(`${note('a')}\n`.repeat(3) + 'x'.repeat(41));
  const { transport, seen, closed } = serve(source, { maxBufferSize: 40 });
  await transport.start();
  await closed();
  expect([methodsOf(seen), seen.errors]).toMatchObject([
    ['a', 'a', 'a'],
    [{ code: 'ERR_MESSAGE_TOO_LARGE' }],
  ]);
});

test('a server that dies on a bad flag tells connect() and onerror its exit code and its stderr', async () => {
  const source = `console.error('Unknown flag: --stdoi'); process.exitCode = 2`;
  const { transport, seen } = serve(source, { stderr: 'pipe' });
  const facts = { exitCode: 2, signalCode: null, stderrTail: 'Unknown flag: --stdoi' };
  await expect(new Client({ name: 'test', version: '1' }).connect(transport)).rejects.toMatchObject({
    code: -32000,
    message: expect.stringMatching(
      /Connection closed: the server exited with code 2.*\nUnknown flag: --stdoi$/,
    ),
    data: facts,
  });
  expect([seen.errors.at(-1), seen.closes]).toMatchObject([{ code: 'ERR_PROCESS_EXITED', ...facts }, 1]);
});

describe("with stderr: 'pipe'", () => {
  const SIZE = 3_000_000;
  const LOUD = `process.stderr.write('x'.repeat(${SIZE - 3}) + 'end', () => console.log('${note('done')}'))`;

  test('a server that nobody listens to is not held up, and a late reader gets the last MiB', async () => {
    const { transport, seen, closed } = serve(LOUD, { stderr: 'pipe' });
    await transport.start();
    await closed();
    const tail = Buffer.concat(await transport.stderr.toArray()).toString();
    expect([methodsOf(seen), tail.length, tail.slice(-4)]).toEqual([['done'], 1024 * 1024, 'xend']);
  });

  test('nor is one whose reader has left', async () => {
    const { transport, seen, closed } = serve(LOUD, { stderr: 'pipe' });
    const stuck = transport.stderr.pipe(new Writable({ write() {} }));
    await transport.start();
    await waitUntil(() => transport.job.child.stderr.isPaused());
    transport.stderr.unpipe(stuck);
    await closed();
    expect(methodsOf(seen)).toEqual(['done']);
  });

  test('a slow reader gets every byte, also after onclose', async () => {
    const { transport, closed } = serve(LOUD, { stderr: 'pipe' });
    let size = 0;
    function write(chunk, _, done) {
      size += chunk.length;
      if (size < SIZE - 60_000) setTimeout(() => done(), 1);
      else closed().then(() => done());
    }
    await Promise.all([pipeline(transport.stderr, new Writable({ write })), transport.start()]);
    expect(size).toBe(SIZE);
  });

  test('a reader that is stuck does not hold close() up', async () => {
    const { transport, seen } = serve(LOUD, { stderr: 'pipe' }, { eofGraceMs: 10 });
    transport.stderr.pipe(new Writable({ write() {} }));
    await Promise.all([once(transport.stderr, 'data'), transport.start()]);
    await transport.close();
    expect(seen.closes).toBe(1);
  });
});

test('callbacks that reject end nothing: onmessage is told to onerror, and the others become warnings', async () => {
  const main = async (source) => {
    const { JobStdioClientTransport } = require('spawn-in-job/mcp');
    const warnings = [];
    process.on('warning', ({ message }) => warnings.push(message));
    const transport = new JobStdioClientTransport({ command: process.execPath, args: ['-e', source] });
    transport.onmessage = ({ method }) => Promise.reject(new Error(method));
    transport.onerror = (error) => Promise.reject(error);
    transport.onclose = () => Promise.reject(new Error('late'));
    await transport.start();
    await transport.job.exited;
    await transport.close();
    await new Promise(setImmediate);
    return warnings;
  };
  expect(await inHost(main, prints(`${note('a')}\n${note('b')}\n`))).toEqual([
    'onerror failed: a',
    'onerror failed: b',
    'onclose failed: late',
  ]);
});

test("a survivor's name stays on its line in ERR_CLEANUP_UNCONFIRMED", () => {
  const { unconfirmedError } = require('../../dist/framing/stdio-server');
  const survivors = [{ name: 'a\n\x1b[2Jb', pid: 7 }];
  const error = unconfirmedError(
    { pid: 6, mechanism: 'process-group' },
    { survivors, unconfirmedBecause: 'x\ny' },
  );
  expect(error.message).toMatch(/: x\\x0ay\. Survivors: a\\x0a\\x1b\[2Jb \(7\)$/);
});
