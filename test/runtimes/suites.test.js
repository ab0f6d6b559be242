// The project's own suites with Bun and Deno as the host, on the usual mechanism. Their fixtures stay Node programs.
const { execFile } = require('node:child_process');
const path = require('node:path');
const { promisify } = require('node:util');
const { ROOT } = require('../support/host');
const { RUNTIMES } = require('./provision');

const FILES = [
  'conformance/failed-spawn',
  'conformance/helpers',
  'conformance/keep',
  'conformance/observing',
  'conformance/pty',
  'conformance/reports',
  'conformance/stopping',
  'exec/exec',
  'exec/wait',
  'hooks/guard',
  'hooks/output',
  'hooks/pipes',
  'hooks/run',
  'hook-files/dispatch',
  'acp/attached',
  'acp/registry',
  'acp/terminals',
  'mcp/messages',
  'mcp/transport',
  'pty/front',
  'pty/stream',
  'shell/output',
  'shell/prompts',
  'shell/replies',
  'shell/state',
];

const LEFT_OUT = [
  '^(under )?(watched-group|process-group) ',
  // It expects V8's words for a circular structure.
  'each failure to start names its cause',
];

describe.each(['Bun', 'Deno'])('%s', (runtime) => {
  test.concurrent.each(FILES)('passes %s', async (name) => {
    const [file, ...args] = RUNTIMES[runtime]();
    const suite = path.join(ROOT, 'test', `${name}.test.js`);
    args.push(
      path.join(__dirname, 'run-suite.js'),
      process.execPath,
      suite,
      `^(?!.*(${LEFT_OUT.join('|')}))`,
    );
    const env = { ...process.env, DO_NOT_TRACK: '1', DENO_NO_UPDATE_CHECK: '1' };
    const { stdout } = await promisify(execFile)(file, args, {
      cwd: ROOT,
      env,
      timeout: 300_000,
      killSignal: 'SIGKILL',
    });
    const outcomes = [...stdout.matchAll(/^outcome (.*)$/gm)].map(([, json]) => JSON.parse(json));
    expect(outcomes.filter(({ failure }) => failure !== undefined)).toEqual([]);
    expect([outcomes.length > 0, stdout.endsWith('finished\n')]).toEqual([true, true]);
  });
});
