import assert from 'node:assert/strict';
import { once } from 'node:events';
import { tmpdir } from 'node:os';
import type { Stream } from 'node:stream';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import type { StdioServerParameters } from '@modelcontextprotocol/sdk/client/stdio.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js';
import { capabilities, type Job } from 'spawn-in-job';
import { JobStdioClientTransport } from 'spawn-in-job/mcp';

const SERVER = `console.error('up');
  readline.createInterface(process.stdin).on('line', (line) => {
    const { id, params } = JSON.parse(line);
    const serverInfo = { name: process.env.NAME, version: '1' };
    const result = { protocolVersion: params?.protocolVersion, capabilities: {}, serverInfo };
    if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
  })`;

const server: StdioServerParameters = {
  command: process.execPath,
  args: ['-e', SERVER],
  env: { NAME: 'tiny' },
  cwd: tmpdir(),
  stderr: 'pipe',
  maxBufferSize: 10_000,
};
const options = { eofGraceMs: 20_000, graceMs: 10, mechanism: capabilities().mechanism };

const transport = new JobStdioClientTransport(server, options);
const stderr: Stream | null = transport.stderr;
const said = once(stderr!, 'data');
assert.equal(transport.pid satisfies number | null, null);
const client = new Client({ name: 'user', version: '1' });
await client.connect(transport satisfies Transport);
const job: Job | undefined = transport.job;
assert.deepEqual(
  [client.getServerVersion()?.name, String(await said), transport.pid],
  ['tiny', 'up\n', job!.pid],
);
await client.close();
assert.equal((await job!.ended).exitCode, 0);

const bare = new JobStdioClientTransport({ ...server, stderr: 'ignore' });
bare.onerror = (error: Error) => assert.fail(error);
const answer = new Promise<JSONRPCMessage>((resolve) => (bare.onmessage = resolve));
const closed = new Promise<void>((resolve) => (bare.onclose = resolve));
await bare.start();
await bare.send({ jsonrpc: '2.0', id: 7, method: 'ping' });
assert.equal(((await answer) as { id: number }).id, 7);
await Promise.all([bare.close(), closed]);
console.log('done');
