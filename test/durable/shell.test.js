const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { ProcessRegistry } = require('spawn-in-job/acp');
const { PATIENT, SERVER, openShell } = require('../shell/support');
const { inHost, startHost } = require('../support/host');
const { LINUX, WINDOWS, describeIf, testIf } = require('../support/platform');
const {
  isRunning,
  killFixture,
  noteFixtures,
  statOf,
  waitUntil,
  waitUntilGone,
} = require('../support/processes');
const { scratchFolder } = require('../support/scratch');
const { needsTools } = require('../support/needs');
const { filesOf, newJobs } = require('./support');

/** Runs lines in a host that then dies, and resolves with their replies. `wrap` is a command line to put in front. */
async function inEarlierHost(options, ...lines) {
  const main = async ({ options: { wrap: front, ...options }, lines }) => {
    const wrap =
      front && (({ file, args }) => ({ file: front[0], args: [...front.slice(1), file, ...args] }));
    const shell = require('spawn-in-job/shell').createShell({ ...options, wrap });
    const replies = [];
    for (const [line, how] of lines) replies.push(await shell.run(line, { waitMs: 40_000, ...how }));
    require('node:fs').writeSync(1, JSON.stringify(replies));
    process.kill(process.pid, 'SIGKILL');
  };
  const host = startHost(main, { options, lines });
  await host.closed;
  return JSON.parse(host.stdout.text || host.stderr.text);
}

function newPlace(durable) {
  const [{ dir, jobs }, cwd] = [newJobs(), scratchFolder()];
  const options = { cwd, durable: { dir, ...durable } };
  const hasEnded = (id) =>
    waitUntil(async () => (await jobs.list()).find(({ name }) => name === `task ${id}`).report);
  return { dir, jobs, options, hasEnded, go: () => fs.writeFileSync(path.join(cwd, 'go'), '') };
}

const BWRAP = ['bwrap', '--bind', '/', '/', '--dev', '/dev', '--unshare-pid', '--die-with-parent'];
const AWAIT_GO = 'for _ in $(seq 2500); do [ -e go ] && break; sleep 0.02; done';

describeIf(!WINDOWS)('a new shell on the same folder', () => {
  test('has the running tasks, the unread output and the statuses, under their ids', async () => {
    const { jobs, options, hasEnded, go } = newPlace();
    const [, server, build] = await inEarlierHost(
      options,
      ['echo read to its end'],
      [`${SERVER} &`, { until: { port: 'any' } }],
      [`echo compiling; ${AWAIT_GO}; echo linking é; exit 3`, { until: 'compiling' }],
    );
    expect([server.id, build.id, build.output]).toEqual([2, 3, 'compiling\n']);
    go();
    const { durationMs } = await hasEnded(3);

    const shell = openShell(options);
    const events = [];
    for (const name of ['start', 'output', 'exit', 'end'])
      shell.on(name, ({ id, text }) => id === 3 && events.push(text ?? name));
    expect(shell.tasks()).toMatchObject([
      {
        id: 2,
        line: server.line,
        state: 'exited',
        exitCode: 0,
        ports: server.ports,
        startedAt: expect.any(Number),
      },
      { id: 3, state: 'exited', exitCode: 3, background: [] },
    ]);
    expect(await (await fetch(`http://127.0.0.1:${server.ports[0]}/`)).text()).toBe('hello');
    const reply = await shell.read(3, { waitMs: 0 });
    expect(reply).toMatchObject({ state: 'exited', exitCode: 3, output: 'linking é\n' });
    expect(reply.durationMs).toBeLessThanOrEqual(durationMs);
    expect(events).toEqual(['start', 'linking é\n', 'exit', 'end']);
    expect(shell.tasks().map(({ id }) => id)).toEqual([2]);
    await expect(shell.read(1)).rejects.toThrow('it has ended');
    expect(await shell.run('echo next', PATIENT)).toMatchObject({ id: 4, output: 'next\n' });

    const pids = noteFixtures(shell.tasks()[0].background.map(({ pid }) => pid));
    await shell.close();
    expect([pids.length, pids.filter(isRunning), await jobs.list()]).toEqual([1, [], []]);
    expect((await openShell(options).run('true', PATIENT)).id).toBe(5);
  });

  test('emits the events of earlier tasks unasked', async () => {
    const { options, go } = newPlace();
    await inEarlierHost(options, [`${AWAIT_GO}; exit 5`, { waitMs: 0 }]);
    const shell = openShell(options);
    await new Promise((resolve) => shell.once('start', resolve));
    go();
    expect(await new Promise((resolve) => shell.once('end', resolve))).toMatchObject({ id: 1, exitCode: 5 });
  });

  test.each([{ interactive: true }, { pty: true }])('answers the prompt of a line with %j', async (how) => {
    const { options } = newPlace();
    const line = 'printf "Name? "; read name; printf "Age? "; read age; echo "$name is $age"';
    const [first] = await inEarlierHost(options, [line, { ...how, ...(!LINUX && { until: 'Name?' }) }]);
    expect(first).toMatchObject({
      state: LINUX ? 'input' : 'running',
      output: expect.stringMatching(/^Name\? ?$/),
    });
    const shell = openShell(options);
    expect([shell.tasks()[0].state, (await shell.read(1, { waitMs: 0 })).state]).toEqual([
      first.state,
      first.state,
    ]);
    const second = await shell.write(1, 'Ann\n', LINUX ? PATIENT : { ...PATIENT, until: 'Age?' });
    expect(second).toMatchObject({ state: first.state, output: expect.stringMatching(/^(Ann\n)?Age\? ?$/) });
    expect(await shell.write(1, '7\n', PATIENT)).toMatchObject({
      exitCode: 0,
      output: expect.stringContaining('Ann is 7\n'),
    });
  });

  test('learns what the lease and a crash did meanwhile, and is told each thing once', async () => {
    const { options, hasEnded } = newPlace({ leaseMs: 0 });
    const replies = await inEarlierHost(
      options,
      ['(sh -c "sleep 0.1; exit 9" &); sleep 50 &', { until: 'never', waitMs: 1000 }],
      ['echo up; sleep 50', { until: 'up' }],
    );
    await Promise.all([1, 2].map(hasEnded));
    const shell = openShell(options);
    const [kept, running] = [await shell.read(1), await shell.read(2)];
    expect(kept).toMatchObject({ exitCode: 0, background: [] });
    if (LINUX) expect((replies[0].output + kept.output).match(/exited with 9/g)).toHaveLength(1);
    expect(kept.output).not.toContain('The line was stopped');
    expect(running).toMatchObject({
      signalCode: 'SIGTERM',
      output: '[The line was stopped at the end of its lease]\n',
    });
  });

  test('has the status of a line that exited with no host and left background work', async () => {
    const { dir, options, go } = newPlace();
    await inEarlierHost(options, [`${AWAIT_GO}; sleep 50 & exit 4`, { waitMs: 0 }]);
    go();
    await waitUntil(() => fs.readFileSync(filesOf(dir, 'task 1').events, 'latin1').includes('drained'));
    const shell = openShell(options);
    expect(shell.tasks()).toMatchObject([{ state: 'exited', exitCode: 4, background: [{ name: 'sleep' }] }]);
    expect(await shell.stop(1)).toMatchObject({ exitCode: 4, background: [], output: '' });
  });

  test('ends what a task has left whose keeper was killed, and says that it cannot be sure', async () => {
    const { options } = newPlace();
    const [{ output }] = await inEarlierHost(options, ['echo "pid $$."; exec sleep 50', { until: '.' }]);
    const [root] = noteFixtures([Number(/\d+/.exec(output)[0])]);
    const [keeper] = noteFixtures([statOf(root).ppid]);
    killFixture(keeper);
    await waitUntilGone([keeper]);
    expect((await openShell(options).read(1)).output).toContain('Something may still run');
    expect(isRunning(root)).toBe(false);
  });

  testIf(LINUX && needsTools('bwrap'))('has a server that runs in a sandbox', async () => {
    const { options } = newPlace();
    const wrap = [...BWRAP, '--'];
    const [{ ports }] = await inEarlierHost({ ...options, wrap }, [
      `${SERVER} & exit 6`,
      { until: { port: 'any' } },
    ]);
    const shell = openShell(options);
    expect(await (await fetch(`http://127.0.0.1:${ports[0]}/`)).text()).toBe('hello');
    expect((await shell.read(1, { waitMs: 0 })).ports).toEqual(ports);
    expect(await shell.stop(1)).toMatchObject({ exitCode: 6, ports: [], background: [] });
  });

  test.each([
    [String.raw`printf 'at  10%%'`, String.raw`printf '\b\b\b\b100%%\n'`, 'at 100%\n'],
    [String.raw`printf 'at\342\202'`, String.raw`printf '\254\n'`, '€\n'],
    [String.raw`printf 'at\033[3'`, String.raw`printf '1mred\n'`, 'red\n'],
  ])('goes on from the middle of %s', async (before, after, output) => {
    const { options, go } = newPlace();
    await inEarlierHost(options, [`${before}; ${AWAIT_GO}; ${after}`, { until: 'at' }]);
    go();
    expect((await openShell(options).read(1, PATIENT)).output).toBe(output);
  });

  test('has a log with the output that an earlier reply left out', async () => {
    const { options, go } = newPlace();
    await inEarlierHost(options, [`seq 20000; ${AWAIT_GO}; seq 20001 40000`, { until: '20000\n' }]);
    go();
    const { output, logFile } = await openShell(options).read(1, PATIENT);
    expect(output).toMatch(/^20001\n/);
    expect(fs.readFileSync(logFile, 'utf8').split('\n')).toHaveLength(40_001);
  });

  describeIf(LINUX && needsTools('bwrap'))('has of a line in a sandbox', () => {
    const wrap = [...BWRAP, '--new-session', '--'];
    async function takenOver(line, how) {
      const place = newPlace();
      await inEarlierHost({ ...place.options, wrap }, [line, { until: 'up', ...how }]);
      return place;
    }

    test('the status and the crashed job, though no host was there', async () => {
      const { options, go, hasEnded } = await takenOver(`echo up; ${AWAIT_GO}; (sleep 0.3; exit 7) & exit 3`);
      go();
      await hasEnded(1);
      const reply = await openShell(options).read(1);
      expect(reply).toMatchObject({ exitCode: 3, finished: [{ exitCode: 7 }] });
      expect(reply.output).toMatch(/^\[job \(pid \d+\) exited with 7\]\n$/);
    });

    test('the exit when it comes, and only its own background work', async () => {
      const { options, go } = await takenOver(`echo up; ${AWAIT_GO}; sleep 50 & exit 3`);
      const shell = openShell(options);
      await shell.read(1, { waitMs: 0 });
      go();
      expect(await shell.read(1, PATIENT)).toMatchObject({
        exitCode: 3,
        background: [{ name: 'sleep' }],
        output: '',
      });
    });

    test.each([
      ['kill', false],
      ['stop', true],
    ])("leftovers: '%s', as the first shell would apply it", async (leftovers, isAsked) => {
      const { options, go } = newPlace();
      const job = `(trap 'touch asked; exit' TERM; echo up; for _ in $(seq 500); do sleep 0.1; done) &`;
      await inEarlierHost({ ...options, wrap, job: { leftovers } }, [
        `${job} ${AWAIT_GO}; exit 3`,
        { until: 'up' },
      ]);
      const shell = openShell(options);
      await shell.read(1, { waitMs: 0 });
      go();
      expect(await shell.read(1, { ...PATIENT, until: 'never' })).toMatchObject({
        exitCode: 3,
        background: [],
      });
      expect(fs.existsSync(path.join(options.cwd, 'asked'))).toBe(isAsked);
    });

    test('the status after a stop', async () => {
      const { options } = await takenOver('trap "echo bye; exit 0" TERM; sleep 50 & echo up; wait');
      expect(await openShell(options).stop(1)).toMatchObject({ exitCode: 0, output: 'bye\n', finished: [] });
    });

    test('Ctrl-C for the program, and not for the sandbox', async () => {
      const line = 'trap "echo bye; exit 5" INT; echo up; for _ in $(seq 500); do sleep 0.1; done';
      const { options } = await takenOver(line, { pty: true });
      const reply = await openShell(options).write(1, '\x03', { ...PATIENT, until: 'never' });
      expect(reply).toMatchObject({ exitCode: 5, output: expect.stringContaining('bye') });
    });

    test('the grace, though the host was too busy to hear from the keeper before it died', async () => {
      const { options } = newPlace();
      const main = async ({ options, front: [file, ...words] }) => {
        const wrap = (inner) => ({ file, args: [...words, inner.file, ...inner.args] });
        const shell = require('spawn-in-job/shell').createShell({ ...options, wrap });
        const block = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300);
        // Before and after the first look at the sockets.
        setTimeout(block);
        setImmediate(block);
        const line = 'trap "sleep 0.2; echo bye; exit 0" TERM; sleep 50 & echo up; wait';
        await shell.run(line, { until: 'up', waitMs: 40_000 });
        process.kill(process.pid, 'SIGKILL');
      };
      await startHost(main, { options, front: wrap }).closed;
      expect(await openShell(options).stop(1)).toMatchObject({ exitCode: 0, output: 'bye\n' });
    });
  });

  test.each([
    ['before its wrapper has started the shell', { isWrapped: true, bytes: 0 }],
    ['while a large state is being written', { isWrapped: false, bytes: 900_000 }],
  ])('is told that a line may not have run, if its host died %s', async (_, how) => {
    const { options, hasEnded, go } = newPlace();
    const main = async ({ options, isWrapped, bytes, gate }) => {
      const shell = require('spawn-in-job/shell').createShell(options);
      await shell.run(`V=$(head -c ${bytes} /dev/zero | tr '\\0' x)`, { waitMs: 40_000 });
      const wrap = ({ file, args }) => ({
        file: 'sh',
        args: ['-c', `${gate}; exec "$@"`, 'sh', file, ...args],
      });
      const reply = shell.run('echo done', { waitMs: 100, ...(isWrapped && { wrap }) });
      await (isWrapped ? reply : undefined);
      process.kill(process.pid, 'SIGKILL');
    };
    await startHost(main, { options, gate: AWAIT_GO, ...how }).closed;
    go();
    await hasEnded(2);
    const { output } = await openShell(options).read(2);
    expect(output).toContain('may not have run');
    expect(output).not.toContain('done\n');
  });
});

test.each(WINDOWS ? ['cmd'] : needsTools('pwsh') ? ['pwsh'] : [])(
  'a line of %s, which is in a file, runs to its end without its host, and the file then goes',
  async (name) => {
    const { dir, options, hasEnded, go } = newPlace();
    const wait = `console.log('up'); setInterval(() => fs.existsSync('go') && process.exit(), 20); setTimeout(process.exit, 5e4)`;
    fs.writeFileSync(path.join(options.cwd, 'wait.js'), `const fs = require('fs'); ${wait}`);
    const line = `node wait.js\necho after\nexit ${WINDOWS ? '/b ' : ''}3`;
    await inEarlierHost({ ...options, shell: name }, [line, { until: 'up' }]);
    const { folder } = JSON.parse(fs.readFileSync(filesOf(dir, 'task 1').log.replace(/log$/, 'note')));
    go();
    await hasEnded(1);
    const shell = openShell({ ...options, shell: name });
    expect(await shell.read(1)).toMatchObject({ exitCode: 3, output: expect.stringMatching(/^\n?after\n$/) });
    expect(fs.existsSync(folder)).toBe(false);
  },
);

describeIf(!WINDOWS)('a durable shell', () => {
  test('carries its state from line to line, and stores no variable', async () => {
    const { dir, options } = newPlace();
    const shell = openShell({ ...options, env: { ...process.env, FIRST: 'secret-a' } });
    await shell.run('mkdir sub; cd sub; export SECOND=$(echo terces | rev)-b', PATIENT);
    const reply = await shell.run('echo "${PWD##*/} ${#SECOND}"; sleep 50', { ...PATIENT, until: '\n' });
    expect(reply.output).toBe('sub 8\n');
    const grep = (text) => spawnSync('grep', ['-rlD', 'skip', text, dir]).status;
    expect([grep('sleep 50'), grep('secret')]).toEqual([0, 1]);
  });

  test('is the terminal of its lines', async () => {
    const line = String.raw`stty -echo -icanon; printf 'ab\033[6n'; IFS= read -rd R at; echo " at $at" | tr -d '\033'; test "$GPG_TTY" = "$(tty)"`;
    const reply = await openShell(newPlace().options).run(line, { ...PATIENT, pty: true, until: 'never' });
    expect(reply).toMatchObject({ exitCode: 0, output: 'ab at [1;3\n' });
  });

  test('shares no id with another on its folder', async () => {
    const { options } = newPlace();
    const main = async (options) => {
      const shell = require('spawn-in-job/shell').createShell(options);
      const ids = [];
      while (ids.length < 15) ids.push((await shell.run('true')).id);
      return ids;
    };
    const ids = await Promise.all([1, 2].map(() => inHost(main, options)));
    expect(new Set(ids.flat()).size).toBe(30);
  });

  test('runs a line all the same if its folder fails, and says so', async () => {
    const { dir, options } = newPlace();
    const shell = openShell(options);
    await shell.run('true', PATIENT);
    fs.chmodSync(dir, 0o777);
    const { output } = await shell.run('echo hi', PATIENT);
    expect(output).toMatch(/^hi\n\[This line will not outlive the host: .*cannot hold jobs.*\]\n$/);
    expect(() => openShell(options)).toThrow('cannot hold jobs');
  });

  test('does the same if its folder fails before the first call, and finds earlier tasks once it is back', async () => {
    const { dir, options } = newPlace();
    await inEarlierHost(options, ['echo up; sleep 50', { until: 'up' }]);
    const warn = jest.spyOn(process, 'emitWarning').mockImplementation(() => {});
    const [shell, unused] = [openShell(options), openShell(options)];
    fs.renameSync(dir, `${dir}-aside`);
    fs.writeFileSync(dir, '');
    try {
      expect((await shell.run('echo hi', PATIENT)).output).toMatch(
        /^hi\n\[This line will not outlive the host/,
      );
      await unused.close();
      expect(warn.mock.calls.map(([text]) => text)).toEqual(
        Array(2).fill(expect.stringContaining('not a folder')),
      );
    } finally {
      warn.mockRestore();
      fs.rmSync(dir);
      fs.renameSync(`${dir}-aside`, dir);
    }
    expect([shell.tasks().map(({ id }) => id), unused.tasks()]).toEqual([[1], []]);
  });

  test('removes the files of an unread task once 1,000 others have ended', async () => {
    const { jobs, options, go } = newPlace();
    const shell = openShell(options);
    await shell.run(AWAIT_GO, { waitMs: 0 });
    await new Promise((resolve) => (shell.once('end', resolve), go()));
    const signal = AbortSignal.abort();
    for (let count = 1; count < 1000; count++) await shell.run('true', { signal });
    expect(await jobs.list()).toHaveLength(1);
    await shell.run('true', { signal });
    await waitUntil(async () => (await jobs.list()).length === 0);
  });

  test('holds the files of unread tasks to 256 MiB, and can still read the oldest', async () => {
    const { jobs, options, go } = newPlace();
    const shell = openShell(options);
    const ended = [];
    shell.on('end', ({ id }) => ended.push(`task ${id}`));
    const line = `${AWAIT_GO}; yes ${'x'.repeat(200)} | head -c ${52 * 2 ** 20}; echo last; exit 3`;
    for (let count = 0; count < 5; count++) await shell.run(line, { waitMs: 0 });
    go();
    await waitUntil(() => ended.length === 5);
    await waitUntil(async () => (await jobs.list()).length < 5);
    expect(new Set((await jobs.list()).map(({ name }) => name))).toEqual(new Set(ended.slice(1)));
    expect(await shell.read(Number(ended[0].slice(5)))).toMatchObject({
      exitCode: 3,
      output: expect.stringMatching(/last\n$/),
    });
  });

  test("ends its tasks at a registry's shutdown, and leaves other jobs of its folder alone", async () => {
    const { jobs, options } = newPlace();
    await jobs.start('mine', 'sleep', ['50']);
    await inEarlierHost(options, ['echo up; sleep 50', { until: 'up' }]);
    const processRegistry = new ProcessRegistry();
    const shell = openShell({ ...options, processRegistry });
    await shell.run('echo up; sleep 50', { ...PATIENT, until: 'up' });
    await processRegistry.shutdown();
    for (const id of [1, 2]) expect((await shell.read(id, PATIENT)).signalCode).toBe('SIGTERM');
    await shell.close();
    expect(await jobs.list()).toMatchObject([{ name: 'mine', state: 'running' }]);
  });

  test.each([
    [{ durable: true }, 'durable must be'],
    [{ durable: { dir: '' } }, 'durable.dir must be'],
    [{ durable: { dir: 'x', leaseMs: Infinity } }, 'durable.leaseMs must be'],
    [{ durable: { dir: 'x' }, job: { onHostExit: 'kill' } }, 'job.onHostExit must be'],
  ])('refuses %j', (options, message) => expect(() => openShell(options)).toThrow(message));
});
