// Signals, and children that outlive their host. Where plain Node has the same case, it is run beside the flag.
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const { readFileSync } = require('node:fs');
const { workplace } = require('../hooks/support');
const { ROOT } = require('../support/host');
const { needsTools } = require('../support/needs');
const { watchOutput } = require('../support/output');
const { LINUX, WINDOWS, describeIf } = require('../support/platform');
const { isRunning, killFixture, noteFixtures, waitUntil, waitUntilGone } = require('../support/processes');
const { inTerminal } = require('../terminal/support');

const FLAG = ['--require', require.resolve('spawn-in-job/register')];
const BOTH = [
  ['plain Node', []],
  ['the flag', FLAG],
];
const source = (main, data) => `(${main})(${JSON.stringify(data)})`;
const fixtures = [];
afterEach(() => fixtures.splice(0).forEach(killFixture));

function run(flags, main, data, env) {
  const place = workplace();
  const options = { cwd: place.cwd, env: { ...process.env, ...env }, detached: true, timeout: 55_000 };
  const child = spawn(process.execPath, [...flags, '-e', source(main, data)], options);
  const [stdout, stderr] = [watchOutput(child.stdout), watchOutput(child.stderr)];
  async function pids(count) {
    const found = noteFixtures(await place.pids(count));
    fixtures.push(...found);
    return found;
  }
  return { ...place, child, stdout, stderr, pids, exited: once(child, 'exit') };
}

/** Notes its pid, and ends within a minute. */
const SLEEPER = ['sh', ['-c', 'echo $$ >>pids; exec sleep 50']];

describeIf(!WINDOWS).each(BOTH)('under %s', (_, flags) => {
  test('a signal to the parent reaches the host, and the child lives', async () => {
    const host = run(flags, () => {
      const line = 'kill -USR2 $PPID; read go; kill -WINCH $PPID; read go; exit 7';
      for (const name of ['SIGUSR2', 'SIGWINCH']) process.on(name, () => child.stdin.write('go\n'));
      const child = require('node:child_process').spawn('sh', ['-c', line]);
      child.on('exit', (code) => (process.exitCode = code));
    });
    expect(await host.exited).toEqual([7, null]);
  });

  test.each(['ignore', 'a file', 'spawnSync'])(
    'a detached child outlives process.exit(): %s',
    async (how) => {
      const main = ({ how, sleeper }) => {
        const { spawn, spawnSync } = require('node:child_process');
        const log = how === 'a file' ? require('node:fs').openSync('log', 'w') : 'ignore';
        const options = { detached: true, stdio: ['ignore', log, log] };
        if (how === 'spawnSync') spawnSync('sh', ['-c', 'sleep 50 & echo $! >>pids'], options);
        else spawn(...sleeper, options);
        // It shares the host's fate, and so shows when a stop would have come.
        spawn('sh', ['-c', 'echo $$ >plain; exec sleep 2'], { stdio: 'ignore' });
        process.stdin.resume().on('end', () => process.exit());
      };
      const host = run(flags, main, { how, sleeper: SLEEPER });
      const pids = await host.pids(1);
      const plain = Number(await waitUntil(() => host.lines('plain')[0]));
      host.child.stdin.end();
      await waitUntilGone([host.child.pid, plain]);
      expect(pids.filter(isRunning)).toEqual(pids);
    },
  );

  test('a detached child sees its parent change', async () => {
    const watcher = () => {
      const { ppid } = process;
      require('node:fs').writeFileSync('pids', `${process.pid}\n`);
      setInterval(() => (process.ppid !== ppid || process.uptime() > 50) && process.exit(), 10);
    };
    const main = (code) => {
      require('node:child_process').spawn(process.execPath, ['-e', code], { detached: true }).unref();
      process.stdin.resume().on('end', () => process.exit());
    };
    const host = run(flags, main, source(watcher));
    const pids = await host.pids(1);
    host.child.stdin.end();
    await waitUntilGone(pids);
    expect(await host.exited).toEqual([0, null]);
  });
});

describeIf(LINUX)('a program that relaunches itself', () => {
  const inner = ({ sleeper, root }) => {
    const { spawn } = require('node:child_process');
    const { appendFileSync } = require('node:fs');
    const note = (name, { pid }) => appendFileSync(name, `${pid}\n`);
    spawn(...sleeper, { detached: true, stdio: 'ignore' });
    spawn(...sleeper, { detached: true }).unref();
    require(root).spawnInJob(...sleeper, { onHostExit: 'continue', stdio: 'ignore' });
    note('leak', spawn('sleep', ['50']));
    process.stdin.resume().on('end', () => process.exit());
  };
  const outer = ({ code, root, explicit }) => {
    const start = explicit ? require(root).spawnInJob : require('node:child_process').spawn;
    start(process.execPath, [...process.execArgv.slice(0, 2), '-e', code], { stdio: 'inherit' });
  };
  async function relaunch(explicit) {
    const code = source(inner, { sleeper: SLEEPER, root: ROOT });
    const host = run(FLAG, outer, { code, root: ROOT, explicit });
    const leak = Number(await waitUntil(() => host.lines('leak')[0]));
    return { host, leak, pids: await host.pids(3) };
  }

  test.each(['an exit', 'KILL'])('keeps its detached work, and nothing else, after %s', async (how) => {
    const { host, leak, pids } = await relaunch(false);
    const keeper = Number(readFileSync(`/proc/${host.child.pid}/task/${host.child.pid}/children`));
    expect(isRunning(keeper)).toBe(true);
    if (how === 'KILL') host.child.kill('SIGKILL');
    else host.child.stdin.end();
    await waitUntilGone([leak, keeper]);
    expect(pids.filter(isRunning)).toEqual(pids);
  });

  test('loses it to an explicit job around it', async () => {
    const { host, leak, pids } = await relaunch(true);
    host.child.stdin.end();
    await host.exited;
    expect([leak, ...pids].filter(isRunning)).toEqual([]);
  });
});

describeIf(LINUX && needsTools('python3'))('after Ctrl-C has ended the host', () => {
  /** Its shell dies of the INT at once. */
  const start = (env) => {
    const saver = () => {
      const { appendFileSync, existsSync } = require('node:fs');
      for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => appendFileSync('notes', `${name}\n`));
      process.on('SIGHUP', () => {});
      setInterval(() => (existsSync('go') || process.uptime() > 50) && process.exit(), 10);
      console.log(`pid ${process.pid}`);
    };
    const main = (code) => {
      const args = ['-c', '"$0" -e "$1"; :', process.execPath, code];
      require('node:child_process').spawn('sh', args, { stdio: 'inherit' });
    };
    const command = [process.execPath, ...FLAG, '-e', source(main, source(saver))];
    return inTerminal(command, env);
  };

  test('a grandchild has longer than the usual grace, and gets no other signal', async () => {
    const terminal = start();
    const pids = await terminal.screen.pids(1);
    terminal.type('\x03');
    await terminal.ended();
    await new Promise((resolve) => setTimeout(resolve, 2500));
    expect([terminal.lines('notes'), pids.filter(isRunning)]).toEqual([['SIGINT'], pids]);
  });

  test('SPAWN_IN_JOB_GRACE bounds that', async () => {
    const terminal = start({ SPAWN_IN_JOB_GRACE: '400ms' });
    const pids = await terminal.screen.pids(1);
    terminal.type('\x03');
    await waitUntilGone(pids);
    expect(terminal.lines('notes')[0]).toBe('SIGINT');
  });
});

describeIf(!WINDOWS)('the settings', () => {
  test("exempt children are the host's own, by name or by function", async () => {
    const main = async (entry) => {
      const { exec, execFileSync, execSync } = require('node:child_process');
      const isOwn = (output) => Number(output) === process.pid;
      const ask = (...more) => isOwn(execFileSync('sh', ['-c', ':; echo $PPID', ...more]));
      const seen = [
        ask(),
        isOwn(execFileSync('bash', ['-c', 'echo $PPID'])),
        isOwn(execSync('A=1 "/bin/echo" $PPID')),
      ];
      require(entry).configure({ exempt: (file, args) => args.includes('mine') || file === '/bin/sh' });
      seen.push(
        ask(),
        ask('mine'),
        isOwn((await require('node:util').promisify(exec)('true; echo $PPID')).stdout),
      );
      console.log(JSON.stringify(seen));
    };
    const host = run(FLAG, main, require.resolve('spawn-in-job/child_process'), {
      SPAWN_IN_JOB_EXEMPT: 'x, bash ,echo',
    });
    expect((await host.stdout.match(/.*\n/))[0]).toBe('[false,true,true,false,true,true]\n');
  });

  test('graceMs is the time from TERM to KILL', async () => {
    const main = (entry) => {
      require(entry).configure({ graceMs: 40_000 });
      const line =
        'trap "echo TERM >notes; sleep 2.5; echo saved >>notes; exit" TERM; echo $$ >pids; sleep 50 & wait';
      require('node:child_process').spawn('sh', ['-c', line], { stdio: 'ignore' });
    };
    const host = run(FLAG, main, require.resolve('spawn-in-job/child_process'));
    const pids = await host.pids(1);
    host.child.kill('SIGKILL');
    await waitUntilGone(pids);
    expect(host.lines('notes')).toEqual(['TERM', 'saved']);
  });

  test('wrong ones are named', async () => {
    const { configure } = require('spawn-in-job/child_process');
    expect(() => configure({ graceMs: -1 })).toThrow(/graceMs must be/);
    expect(() => configure({ exempt: ['pm2'] })).toThrow(/exempt must be a function/);
    const host = run(FLAG, () => console.log('ran'), null, { SPAWN_IN_JOB_GRACE: 'soon' });
    await host.stderr.match(/SPAWN_IN_JOB_GRACE must be a duration/);
    expect([await host.exited, host.stdout.text]).toEqual([[1, null], '']);
  });
});
