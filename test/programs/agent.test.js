// examples/agent, as its user sees it on a terminal.
const fs = require('node:fs');
const path = require('node:path');
const { Terminal } = require('@xterm/headless');
const { spawn } = require('spawn-in-job/pty');
const { ROOT } = require('../support/host');
const { findTool, needsTools } = require('../support/needs');
const { LINUX, describeIf } = require('../support/platform');
const { isRunning, waitUntil } = require('../support/processes');
const { scratchFolder } = require('../support/scratch');

const started = [];
afterEach(() => Promise.all(started.splice(0).map((end) => end())));

function startAgent(flags, { cwd = scratchFolder(), HOME = scratchFolder() } = {}) {
  const size = { cols: 200, rows: 100 };
  const env = { PATH: process.env.PATH, HOME, SHELL: findTool('bash') };
  const pty = spawn(process.execPath, [path.join(ROOT, 'examples/agent/agent.mjs'), ...flags], {
    ...size,
    cwd,
    env,
  });
  const terminal = new Terminal({ ...size, allowProposedApi: true });
  pty.onData((data) => terminal.write(data));
  const exited = new Promise((resolve) => pty.onExit(resolve));
  started.push(() => Promise.all([pty.job.kill(), exited]));
  const screen = () =>
    Array.from({ length: size.rows }, (_, row) => terminal.buffer.active.getLine(row).translateToString(true))
      .join('\n')
      .trimEnd();
  const sees = (pattern) =>
    waitUntil(() => screen().match(pattern)).catch(() => {
      throw new Error(`No ${pattern} in:\n${screen()}`);
    });
  const enter = async (keys) => (await sees(/^>$(?!\n)/m), pty.write(keys));
  return {
    screen,
    sees,
    press: (keys) => pty.write(keys),
    ask: (request) => enter(`${request}\r`),
    leave: async () => (await enter('\x04'), exited),
  };
}

describeIf(LINUX && needsTools('bwrap'))('the example agent', () => {
  test('shows a progress bar in place, stops a line at Esc, and lets one go at Ctrl-B', async () => {
    const agent = startAgent([]);
    await agent.ask('build');
    await agent.sees(/^building [1-9]\d%$/m);
    expect(agent.screen().match(/^building/gm)).toHaveLength(1);
    agent.press('\x1b');
    await agent.sees(/\[Task 1 was ended by SIGTERM\]/);
    await agent.ask('echo pid $$; sleep 50');
    const [, pid] = await agent.sees(/^pid (\d+)$/m);
    agent.press('\x02');
    await agent.sees(/\[Task 2 is still running\]/);
    expect(isRunning(Number(pid))).toBe(true);
    expect([(await agent.leave()).exitCode, isRunning(Number(pid))]).toEqual([0, false]);
  });

  test.each([[[]], [['--sandbox']]])('tells of a crashed server: %j', async (flags) => {
    const agent = startAgent(flags);
    await agent.ask('serve');
    const [, port] = await agent.sees(/listening on port (\d+)/);
    await expect(fetch(`http://127.0.0.1:${port}`)).rejects.toThrow('fetch failed');
    await agent.sees(/Task 1: \S+ has crashed \(9\)/);
    await agent.ask('why');
    await agent.sees(/\(pid \d+\) exited with 9\]/);
  });

  test("has the user's profile in its sandbox, and resumes", async () => {
    const places = { cwd: scratchFolder(), HOME: scratchFolder() };
    fs.writeFileSync(path.join(places.HOME, '.bashrc'), 'alias hi="echo from the profile"');
    const flags = ['--profile', '--sandbox', '--session', path.join(places.HOME, 'session.json')];
    const first = startAgent(flags, places);
    await first.ask('mkdir app; cd app; WORD=kept; touch ~/outside');
    await first.sees(/Read-only file system\n\[Task 1 exited with 1\]/);
    await first.leave();
    const second = startAgent(flags, places);
    await second.ask('hi $WORD ${PWD##*/}');
    expect((await second.sees(/^(.*)\n\[Task 2 exited with 0\]/m))[1]).toBe('from the profile kept app');
  });
});
