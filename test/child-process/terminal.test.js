const { needsTools } = require('../support/needs');
const { WINDOWS, describeIf } = require('../support/platform');
const { waitUntilGone } = require('../support/processes');
const { inTerminal } = require('../terminal/support');
const { MECHANISMS, limitedTo } = require('./support');

describeIf(!WINDOWS && needsTools('python3'))('on a terminal', () => {
  test.each(MECHANISMS)('children prompt on it, and Ctrl-C reaches them, with %s', async (mechanism) => {
    const main = () => {
      const { execSync, spawn } = require('node:child_process');
      process.on('SIGINT', () => {});
      console.log(`got ${execSync('echo "word?" >/dev/tty; head -n 1 /dev/tty')}`);
      const child = spawn('sh', ['-c', 'echo pid $$; exec sleep 60'], { stdio: 'inherit' });
      child.on('exit', (_, signal) => console.log(`child: ${signal}`));
    };
    const { wrapper, env } = limitedTo(mechanism);
    const flag = ['--require', require.resolve('spawn-in-job/register')];
    const terminal = inTerminal([...wrapper, process.execPath, ...flag, '-e', `(${main})()`], env);
    await terminal.screen.match(/word\?/);
    terminal.type('secret\n');
    const pids = await terminal.screen.pids(1);
    terminal.type('\x03');
    expect(await terminal.ended()).toBe(0);
    await terminal.screen.match(/got secret[^]*child: SIGINT/);
    await waitUntilGone(pids);
  });
});
