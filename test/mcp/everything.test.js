// The protocol's reference server keeps running after the end of stdin once it has a logging timer.
const fs = require('node:fs');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const { Client } = require('@modelcontextprotocol/sdk/client/index.js');
const { StdioClientTransport } = require('@modelcontextprotocol/sdk/client/stdio.js');
const { JobStdioClientTransport } = require('spawn-in-job/mcp');
const { watchOutput } = require('../support/output');
const { MECHANISMS, WINDOWS, testIf } = require('../support/platform');
const { isRunning, killFixture } = require('../support/processes');
const { scratchFolder } = require('../support/scratch');

const SERVER = require.resolve('@modelcontextprotocol/server-everything/dist/index.js');
const started = [];
afterEach(() => started.splice(0).forEach(killFixture));

/** A project in which the server, made to tell its pid and to end within a minute, is a script and a local bin. */
function project() {
  const cwd = scratchFolder();
  const source = `#!/usr/bin/env node
    console.error('pid ' + process.pid);
    setTimeout(process.exit, 55000).unref();
    import(${JSON.stringify(pathToFileURL(SERVER))});`;
  fs.writeFileSync(path.join(cwd, 'package.json'), '{}');
  fs.mkdirSync(path.join(cwd, 'node_modules', '.bin'), { recursive: true });
  for (const name of ['server.js', 'node_modules/.bin/everything']) {
    fs.writeFileSync(path.join(cwd, name), source, { mode: 0o755 });
  }
  const env = {
    NODE: process.execPath,
    npm_config_cache: path.join(cwd, 'cache'),
    npm_config_update_notifier: 'false',
  };
  return { cwd, env, stderr: 'pipe' };
}

const SHELL = WINDOWS
  ? { command: 'cmd.exe', args: ['/d', '/c', process.execPath, 'server.js'] }
  : { command: 'sh', args: ['-c', '"$NODE" server.js; exit'] };
const NPX = { command: 'npx', args: ['--offline', '--no', 'everything'] };

/** Whether the server still runs after a client has used it and closed. */
async function isOrphanedBy(transport) {
  const stderr = watchOutput(transport.stderr);
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(transport);
  const [pid] = await stderr.pids(1);
  started.push(pid);
  expect(pid).not.toBe(transport.pid);
  const { content } = await client.callTool({ name: 'toggle-simulated-logging', arguments: {} });
  expect(content[0].text).toMatch(/Started/);
  await client.close();
  return isRunning(pid);
}

test("the SDK's own transport orphans a server behind a shell", async () => {
  expect(await isOrphanedBy(new StdioClientTransport({ ...SHELL, ...project() }))).toBe(true);
});

test.each(MECHANISMS)('with %s, ours does not', async (mechanism) => {
  const transport = new JobStdioClientTransport({ ...SHELL, ...project() }, { mechanism, eofGraceMs: 200 });
  expect(await isOrphanedBy(transport)).toBe(false);
});

testIf(!WINDOWS)('nor does it behind npx', async () => {
  expect(await isOrphanedBy(new JobStdioClientTransport({ ...NPX, ...project() }))).toBe(false);
});
