const { spawnInJob } = require('spawn-in-job');
const { MAIN, start } = require('../cli/support');
const { watchOutput } = require('../support/output');
const { isRunning } = require('../support/processes');

const sh = (script) => ['--pty', 'sh', '-c', script];

describe('spawn-in-job --pty', () => {
  test('gives the command a terminal where there is none, and passes on its input and its status', async () => {
    const { child, done } = start(
      sh('test -t 0 && stty size >&2; read line </dev/tty; cat; echo "<$line>"; exit 3'),
    );
    await watchOutput(child.stdout).match('24 80');
    child.stdin.end('typed\n');
    expect(await done).toEqual({ status: 3, stdout: '24 80\r\ntyped\r\n<typed>\r\n', stderr: '' });
  });

  test('writes all of the output to a slow reader before it dies as the command did', async () => {
    const bash = '"$@" </dev/null | { sleep 0.5; wc -c; }; echo "${PIPESTATUS[0]}"';
    const { stdout } = await start(sh('head -c 100000 /dev/zero; kill $$'), { bash }).done;
    expect(stdout.trim().split(/\s+/)).toEqual(['100000', '143']);
  });

  test('hangs up when its reader has gone', async () => {
    const bash = '"$@" </dev/null | head -1; echo "${PIPESTATUS[0]}"';
    expect(await start(['--pty', 'yes'], { bash }).done).toMatchObject({ stdout: 'y\r\n129\n', stderr: '' });
  });

  test('times out, with stdin still open', async () => {
    expect(await start(['--timeout', '100ms', ...sh('sleep 50')]).done).toMatchObject({ status: 124 });
  });

  test('does not wait for what it has released, and tells of a missing command', async () => {
    const released = await start(['--leftovers', 'release', ...sh(`trap '' HUP; cat /dev/tty & echo $!`)])
      .done;
    expect(released).toMatchObject({ status: 0, stdout: expect.stringMatching(/^\d+\r\n/) });
    expect(await start(['--pty', 'no-such-program']).done).toMatchObject({ status: 127 });
  });

  test('on a terminal it follows the size, passes keys and bytes as they are, and restores the modes', async () => {
    const inner = `trap 'stty size' WINCH; trap 'stty -opost; printf "bare\\n"; exit' INT; stty size; echo pid $$
      while :; do sleep 50 & wait; done`;
    // On its way back to line mode macOS sets PENDIN, which is no setting.
    const modes = '$(stty -g | sed s/lflag=20000/lflag=/)';
    const outer = `before=${modes}; "$@"; test "$before" = "${modes}" && echo restored`;
    const words = ['-c', outer, '-', process.execPath, MAIN, '--quiet', ...sh(inner)];
    const job = spawnInJob('sh', words, { pty: { columns: 100, rows: 30 }, timeoutMs: 50_000 });
    const output = watchOutput(job.pty);
    const [pid] = await output.pids(1);
    job.pty.resize(90, 20);
    await output.match('20 90');
    job.pty.write('\x03');
    await job.closed;
    // One resize can bring several WINCH, and the last may be handled after the key's echo, or even after -opost.
    expect(output.text).toMatch(/^30 100\r\npid \d+\r\n(20 90\r\n)+\^C(20 90\r?\n)*bare\nrestored\r\n$/);
    expect(isRunning(pid)).toBe(false);
  });
});
