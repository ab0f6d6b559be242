// programs/ uses what the docs of version 0.1.0 show, and no more. It stands for users' code, which cannot be
// edited: if a program fails, it is the package that must change.
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { stop, transformSync } = require('esbuild');
const { ROOT } = require('../support/host');

const PROGRAMS = path.join(__dirname, 'programs');
const EXPORTS = {
  'spawn-in-job': ['ExecError', 'capabilities', 'execInJob', 'spawnInJob'],
  'spawn-in-job/child_process': [
    'jobOf',
    ...Object.keys(require('node:child_process')).filter((name) => name[0] !== '_'),
  ],
  'spawn-in-job/pty': ['spawn'],
  'spawn-in-job/native': [
    'JobObject',
    'groupLiveness',
    'isChildSubreaper',
    'killpg',
    'processTable',
    'reapOrphan',
    'setChildSubreaper',
    'setsid',
  ],
  'spawn-in-job/hooks': [
    'HookRunner',
    'buildEnvironment',
    'captureLoginPath',
    'environmentPolicy',
    'hostEnvironment',
    'invocationEnvironment',
    'loadHooks',
    'warpEnvironment',
    'workingDirectoryFor',
  ],
  'spawn-in-job/acp': [
    'ProcessRegistry',
    'createSpawnChannelFactory',
    'createTerminalHandlers',
    'installShutdownHandlers',
  ],
  'spawn-in-job/mcp': ['JobStdioClientTransport'],
  'spawn-in-job/testing': ['assertNoLeaks'],
};

afterAll(() => stop());

function node(args, input) {
  const options = { cwd: ROOT, input, encoding: 'utf8', timeout: 55_000, killSignal: 'SIGKILL' };
  const { status, stdout, stderr } = spawnSync(process.execPath, args, options);
  return { status, stdout, stderr };
}

test.each(Object.entries(EXPORTS))('require() finds the released names of %s', (entry, names) => {
  expect(names.filter((name) => require(entry)[name] === undefined)).toEqual([]);
});

test.each(['main', 'commands', 'native', 'hooks', 'acp', 'mcp', 'testing'])(
  '%s.mts runs, and gets no warning',
  (name) => {
    const source = fs.readFileSync(path.join(PROGRAMS, `${name}.mts`), 'utf8');
    const { code } = transformSync(source, { loader: 'ts', target: 'node20' });
    expect(node(['--input-type=module'], code)).toEqual({ status: 0, stdout: 'done\n', stderr: '' });
  },
);

test("the programs compile against the package's declarations", () => {
  const tsc = require.resolve('typescript/bin/tsc');
  expect(node([tsc, '--project', PROGRAMS])).toEqual({ status: 0, stdout: '', stderr: '' });
});
