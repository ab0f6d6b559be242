// Every promise of a job, on a pty. test/pty has the stream, and test/windows/pty.test.js has ConPTY.
const fs = require('node:fs');
const path = require('node:path');
const { setTimeout: delay } = require('node:timers/promises');
const { execInJob } = require('spawn-in-job');
const { BASH, PROMPT, SHELL_ENV, eachPtyMechanism } = require('../pty/support');
const { startHost } = require('../support/host');
const { needsTools } = require('../support/needs');
const { HUGE_MS, LINUX, SETSID, WINDOWS, testIf } = require('../support/platform');
const { isRunning, signalFixture, statOf, waitUntil, waitUntilGone } = require('../support/processes');
const { scratchFolder } = require('../support/scratch');
const { blockUntil, cleanUpLater, eachMechanism, expectGone } = require('./harness');

/** Tells its pid, and on TERM takes its time, prints more than a pty holds, and then writes the file $1. */
const CAREFUL = `trap 'trap - TERM; sleep 0.3; head -c 200000 /dev/zero; echo saved > "$1"; exit' TERM; echo; sh -c "echo pid $$; exec sleep 50" & wait`;

function careful() {
  const folder = scratchFolder();
  const [script, file] = [path.join(folder, 'careful.sh'), path.join(folder, 'saved')];
  fs.writeFileSync(script, CAREFUL);
  return { line: `sh '${script}' '${file}'`, saved: () => fs.existsSync(file) };
}

eachPtyMechanism(({ mechanism, promises, sh, shell }) => {
  test('the root leads a session, and the pty is its terminal and its three descriptors', async () => {
    const script = 'test -t 0 && test -t 1 && test -t 2 && echo error >&2 && echo tty > /dev/tty; read line';
    const { job, output } = sh(script);
    await output.match(/^error\r\ntty\r\n$/);
    if (LINUX) expect(statOf(job.pid).sid).toBe(job.pid);
    job.pty.write('\r');
    expect(await job.closed).toMatchObject({ exitCode: 0, reason: 'exit', cleanup: promises.gone });
  });

  test('Ctrl-C ends the foreground job, Ctrl-Z suspends it, and the shell goes on', async () => {
    const { job, output, pids, type } = await shell();
    type(`sh -c 'echo pid $$; exec sleep 50'\r`);
    const [first] = await pids(1);
    type('\x03');
    await waitUntilGone([first]);
    await output.match(`${PROMPT}$`);
    type(`sh -c 'echo pid $$; exec sleep 50'\r`);
    const [, second] = await pids(2);
    type('\x1a');
    await output.match(/Stopped/);
    expect(isRunning(second)).toBe(true);
    expect(await job.terminate()).toMatchObject({ escalated: false, cleanup: promises.gone });
    expectGone([job.pid, second]);
  });

  for (const program of [BASH, ['dash', ['-i']], ['zsh', ['-f', '-i']]]) {
    testIf(program === BASH || (LINUX && needsTools(program[0])))(
      `terminate() ends ${program[0]} at its prompt, and its background jobs, with no escalation`,
      async () => {
        const { job, pids, type } = await shell(program);
        type(`sleep 50 & echo pid $!; nohup sleep 50 >/dev/null 2>&1 & echo pid $!\r`);
        const jobs = await pids(2);
        expect(await job.terminate()).toMatchObject({ escalated: false, cleanup: promises.gone });
        expectGone([job.pid, ...jobs]);
      },
    );
  }

  test('terminate() ends a shell that has only just been started', async () => {
    for (const pauseMs of [0, 1, 2, 4, 8]) {
      const { job } = sh(`exec ${BASH.flat().join(' ')}`, { env: SHELL_ENV });
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pauseMs);
      expect(await job.terminate()).toMatchObject({ escalated: false });
    }
  });

  test.each(['all', 'parents-first'])('%s ends a shell inside a shell, in a loop', async (stopOrder) => {
    const { job, pids, type } = await shell(BASH, { stopOrder });
    type(`${BASH.flat().join(' ')}\necho; echo pid $$; while :; do sleep 90; done\n`);
    const inner = await pids(1);
    expect(await job.terminate()).toMatchObject({ escalated: false, cleanup: promises.gone });
    expectGone(inner);
  });

  test("the shell's hang-up waits for a job that is using its grace", async () => {
    const { line, saved } = careful();
    const { job, pids, type } = await shell();
    type(`${line}\r`);
    await pids(1);
    expect(await job.terminate()).toMatchObject({ escalated: false, signalCode: 'SIGHUP' });
    expect(saved()).toBe(true);
  });

  test('a root that dies of the stop request does not take the grace of the others with it', async () => {
    const { line, saved } = careful();
    const { job, output, pids } = sh(`${line}; echo the root went on`);
    await pids(1);
    expect(await job.terminate()).toMatchObject({ escalated: false, signalCode: 'SIGTERM' });
    await job.closed;
    expect(saved()).toBe(true);
    expect(output.text).not.toContain('went on');
  });

  test('a root that handles the stop request gets no HUP, and one that ignores it gets its grace', async () => {
    const handling = sh(`trap 'sleep 0.2; exit 7' TERM; sh -c "echo pid $$; exec sleep 50" & wait`);
    const deaf = sh(`trap '' TERM; echo pid $$; exec sleep 50`, { graceMs: 200 });
    await Promise.all([handling.pids(1), deaf.pids(1)]);
    const reports = await Promise.all([handling.job.terminate(), deaf.job.terminate()]);
    expect(reports).toMatchObject([{ exitCode: 7 }, { signalCode: 'SIGKILL', escalated: true }]);
  });

  test("a shell's own exit ends the jobs that it leaves", async () => {
    const { job, pids, type } = await shell();
    type(`sleep 50 & echo pid $!; disown\r`);
    const left = await pids(1);
    type('exit 3\r');
    expect(await job.closed).toMatchObject({ exitCode: 3, leftovers: [{ pid: left[0] }] });
    expectGone(left);
  });

  testIf(LINUX)('a leftover that outlasts the hang-up lingers until a slow reader has it all', async () => {
    const { job, output } = sh(`trap '' HUP; head -c 400000 /dev/zero &`, { lingerMs: HUGE_MS });
    let pauses = 0;
    const slowly = () => {
      if (job.child.exitCode === null || pauses++ > 0) return;
      job.pty.pause();
      setTimeout(() => job.pty.resume(), 400);
    };
    job.pty.on('data', slowly);
    expect(await job.closed).toMatchObject({ leftovers: [] });
    expect(output.text).toHaveLength(400000);
  });

  test('an idle leftover does not linger', async () => {
    const { job } = sh(`trap '' HUP; sleep 90 & exec sleep 0.1`, { lingerMs: HUGE_MS });
    expect(await job.closed).toMatchObject({ leftovers: [{ name: 'sleep' }] });
  });

  test('a root whose output is unread exits in time while the host is blocked, and loses none', async () => {
    const cwd = scratchFolder();
    const { job, output } = sh(`printf 'first\\0\\nlast'; : >done`, { timeoutMs: 2000, cwd });
    const until = Date.now() + 2200;
    blockUntil(() => Date.now() > until && fs.existsSync(path.join(cwd, 'done')));
    expect(await job.closed).toMatchObject({ reason: 'exit', exitCode: 0 });
    expect(output.text).toBe('first\0\r\nlast');
  });

  test('KILL ends a root whose reader has paused', async () => {
    const { job } = sh('exec yes');
    job.pty.pause();
    await waitUntil(() => job.pty.readableLength >= job.pty.readableHighWaterMark);
    await delay(50);
    expect(await job.kill()).toMatchObject({ signalCode: 'SIGKILL', cleanup: promises.gone });
  });

  // On Linux it is the writer that waits.
  testIf(!LINUX)('a root exits after Ctrl-S, and its output arrives', async () => {
    const cwd = scratchFolder();
    const { job, output } = sh('until [ -e go ]; do sleep 0.05; done; echo held', { cwd });
    await new Promise((resolve) => job.pty.write('\x13', resolve));
    fs.writeFileSync(path.join(cwd, 'go'), '');
    expect(await job.closed).toMatchObject({ exitCode: 0 });
    expect(output.text).toBe('held\r\n');
  });

  test('destroying the pty hangs up', async () => {
    const { job, pids } = sh('echo pid $$; exec sleep 50');
    await pids(1);
    job.pty.destroy();
    expect(await job.closed).toMatchObject({ signalCode: 'SIGHUP', reason: 'exit' });
  });

  testIf(LINUX)('a lost keeper leaves no shell and no background job', async () => {
    const { job, pids, type } = await shell();
    type(`nohup sleep 50 >/dev/null 2>&1 & echo pid $!\r`);
    const left = await pids(1);
    signalFixture(statOf(job.pid).ppid, 'SIGKILL');
    expect(await job.closed).toMatchObject({ reason: 'keeper-lost' });
    expectGone([job.pid, ...left]);
  });

  async function killHostOf(file, args, options, keys, count) {
    const host = startHost(
      ({ file: command, args: words, options: settings, keys: typed }) => {
        const { pty } = require('spawn-in-job').spawnInJob(command, words, settings);
        pty.pipe(process.stdout);
        pty.write(typed);
      },
      { file, args, keys, options: { pty: true, mechanism, env: SHELL_ENV, graceMs: HUGE_MS, ...options } },
    );
    const pids = cleanUpLater(await host.stdout.pids(count));
    host.child.kill('SIGKILL');
    await host.exited;
    return pids;
  }

  test('a killed host takes a shell, its jobs and its daemons along, and leaves them their grace', async () => {
    const { line, saved } = careful();
    const daemon = promises.daemons
      ? `(${SETSID} sh -c 'echo; echo pid $$; exec sleep 50' &)`
      : 'echo pid $$';
    const keys = `echo; echo pid $$; ${daemon}; ${line}\r`;
    await waitUntilGone(await killHostOf(...BASH, {}, keys, 3));
    expect(saved()).toBe(true);
  });

  test("with onHostExit: 'continue' the job is neither hung up on nor blocked by its output", async () => {
    const folder = scratchFolder();
    const script = 'echo pid $$; until [ -e go ]; do sleep 0.05; done; head -c 900000 /dev/zero && : > done';
    await killHostOf('/bin/sh', ['-c', script], { onHostExit: 'continue', cwd: folder }, '', 1);
    fs.writeFileSync(path.join(folder, 'go'), '');
    expect(await waitUntil(() => fs.existsSync(path.join(folder, 'done')))).toBe(true);
  });
});

eachMechanism(
  ({ mechanism, node }) => {
    test('a pty is refused, with the cause', () => {
      const message = expect.stringContaining(`'${mechanism}'`);
      expect(() => node('', { pty: true })).toThrow(expect.objectContaining({ code: 'ENOTSUP', message }));
    });
  },
  (_, mechanism) => mechanism === (WINDOWS ? 'taskkill' : 'process-group'),
);

eachPtyMechanism(({ mechanism }) => {
  test.each([4000, 4001, 10_001, 100_000])('an input line of %d bytes arrives whole', async (bytes) => {
    const options = { mechanism, pty: true, input: `${'x'.repeat(bytes - 1)}\n` };
    const { stdout } = await execInJob('sh', ['-c', 'echo "[$(wc -c)]"'], options);
    expect(Number(/\[ *(\d+)\]/.exec(stdout)[1])).toBe(bytes);
    expect(stdout).not.toContain('^D\b\b');
  });
});
