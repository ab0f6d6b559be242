// A program's tests often replace functions of `fs` after their imports, and before their first job.
const path = require('node:path');
const { inHost } = require('../support/host');
const { WINDOWS, describeIf, testIf } = require('../support/platform');

const CALLS = {
  execInJob: ['spawn-in-job', async ({ execInJob }) => (await execInJob('echo', ['hi'])).stdout],
  spawnInJob: ['spawn-in-job', async ({ spawnInJob }) => (await spawnInJob('true').closed).cleanup],
  capabilities: ['spawn-in-job', ({ capabilities }) => capabilities().mechanism],
  'an MCP transport': [
    'spawn-in-job/mcp',
    async ({ JobStdioClientTransport }) => {
      const transport = new JobStdioClientTransport({ command: 'cat' });
      await transport.start();
      return transport.close().then(() => 'started');
    },
  ],
  'a shell': ['spawn-in-job/shell', async ({ createShell }) => (await createShell().run('echo hi')).output],
};

describeIf(!WINDOWS)('with every synchronous function of fs replaced', () => {
  test.each(Object.keys(CALLS))('the first call of %s gives what it gives without that', async (name) => {
    const [entry, call] = CALLS[name];
    const main = `async (stubs) => {
      const [library, fs] = [require('${entry}'), require('node:fs')];
      const saved = Object.entries(fs).filter(([key]) => stubs && key.endsWith('Sync'));
      for (const [key] of saved) fs[key] = () => '';
      try {
        return await (${call})(library);
      } finally {
        Object.assign(fs, Object.fromEntries(saved));
      }
    }`;
    expect(await inHost(main, true)).toBe(await inHost(main, false));
  });
});

testIf(!WINDOWS && process.getBuiltinModule)("the library's own I/O passes jest.mock('fs') by", async () => {
  // The search for a source build is node-gyp-build's, which would get the mock.
  const folder = path.dirname(require('../../dist/addon/load').loadBinaries().keeperPath);
  await jest.isolateModulesAsync(async () => {
    jest.doMock('fs', () => ({}));
    require('spawn-in-job').useBinaries(folder);
    const shell = require('spawn-in-job/shell').createShell();
    expect(require('node:fs')).toEqual({});
    expect((await shell.run('echo hi').finally(() => shell.close())).output).toBe('hi\n');
    const { execSync } = require('spawn-in-job/child_process');
    expect(execSync('cat', { input: 'x', encoding: 'utf8', timeout: 20_000 })).toBe('x');
  });
  jest.dontMock('fs');
});
