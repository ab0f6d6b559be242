const path = require('node:path');
const { Client } = require('@modelcontextprotocol/sdk/client/index.js');
const { StdioClientTransport } = require('@modelcontextprotocol/sdk/client/stdio.js');
const { ROOT } = require('../support/host');
const { waitUntilGone } = require('../support/processes');
const { SERVER } = require('./support');

const EXAMPLE = path.join(ROOT, 'examples', 'shell-server', 'server.mjs');

test('the example server serves the official client and leaves nothing', async () => {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [EXAMPLE] }));
  const call = async (name, input) => {
    const { content } = await client.callTool({ name, arguments: input });
    const [status, ...lines] = content[0].text.split('\n');
    return { ...JSON.parse(status), output: lines.join('\n') };
  };
  let tasks;
  try {
    const { ports } = await call('run', { line: `cd /; ${SERVER} &`, until: 'up' });
    expect(await (await fetch(`http://127.0.0.1:${ports[0]}`)).text()).toBe('hello');
    const { id } = await call('run', { line: 'read a; echo $a$PWD; sleep 50', interactive: true, waitMs: 0 });
    expect((await call('write', { id, keys: 'in\n', until: '\n', waitMs: 40_000 })).output).toBe('in/\n');
    expect(await call('read', { id, waitMs: 0 })).toMatchObject({ state: 'running', output: '' });
    expect(await call('stop', { id })).toMatchObject({ state: 'exited', signalCode: 'SIGTERM' });
    ({ tasks } = await call('tasks', {}));
    expect(tasks).toMatchObject([{ ports }]);
  } finally {
    await client.close();
  }
  await waitUntilGone([tasks[0].background[0].pid]);
});
