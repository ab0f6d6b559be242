const { spawnSync } = require('node:child_process');
const { createHash } = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');
const { ROOT, inHost, startHost } = require('../support/host');
const { LINUX, MECHANISMS, WINDOWS, describeIf, testIf } = require('../support/platform');
const { isRunning, signalFixture, statOf, waitUntil, waitUntilGone } = require('../support/processes');
const { scratchFolder } = require('../support/scratch');
const { UNTIL_GO, nodeHook, readyInTime, setUp, workplace } = require('./support');

const MIB = 1024 * 1024;
const digestOf = (text) => createHash('sha256').update(text).digest('hex');

// A surviving hook's completion does not hold the event loop.
let keepAlive;
beforeAll(() => void (keepAlive = setInterval(() => {}, 1000)));
afterAll(() => clearInterval(keepAlive));

/** Starts the hooks for each event, waits for nothing, and leaves in the given way. */
function hostMain({ options, hooks, cwd, events = ['SessionDelete'], size = 0, leave }) {
  const runner = new (require('spawn-in-job/hooks').HookRunner)(options);
  for (const event of events) runner.runAll(hooks, { event, cwd, input: 'é'.repeat(size / 2) }, 'sequential');
  if (leave === 'exit') process.exit();
  if (leave === 'kill') process.kill(process.pid, 'SIGKILL');
}

/** Resolves once the host has gone and its own pipes have closed. */
async function afterHost(data, env) {
  const place = workplace();
  const temporary = scratchFolder();
  const folders = { TMPDIR: temporary, TEMP: temporary, TMP: temporary };
  const host = startHost(
    hostMain,
    { ...data, cwd: place.cwd },
    { env: { ...process.env, ...folders, ...env } },
  );
  return { ...place, temporary, exit: await host.closed };
}

describe.each(MECHANISMS)('under %s', (mechanism) => {
  const options = { mechanism };
  const event = 'StopFailure';

  test('hooks of the three events let the host exit by itself, and finish afterwards', async () => {
    const events = ['MessageDisplay', 'StopFailure', 'SessionDelete'];
    const hooks = [nodeHook(['pid', 'until=go', 'out=unread', 'note=done'])];
    const { exit, pids, write, lines } = await afterHost({ options, hooks, events });
    expect(exit).toEqual({ code: 0, signal: null });
    const running = await pids(3);
    write('go');
    await waitUntilGone(running);
    expect(lines('notes')).toEqual(['done', 'done', 'done']);
  });

  test.each(['exit', 'kill'])(
    '8 MiB of input arrive whole after the next line is %s, and no file remains',
    async (leave) => {
      const hooks = ['a', 'b'].map((name) => nodeHook(['pid', 'until=go', `digest=${name}`]));
      const { write, read, pids, temporary } = await afterHost({ options, hooks, size: 8 * MIB, leave });
      if (!WINDOWS) expect(fs.readdirSync(temporary)).toEqual([]);
      write('go');
      await waitUntilGone(await pids(2));
      expect([read('a'), read('b')]).toEqual(Array(2).fill(digestOf('é'.repeat(4 * MIB))));
      await waitUntil(() => fs.readdirSync(temporary).length === 0);
    },
  );

  test('the deadline holds after the host has gone, against a tree that ignores TERM', async () => {
    const stubborn = { command: `trap '' TERM; sleep 60 & echo $! >>pids; echo $$ >>pids; wait` };
    const hook = WINDOWS ? nodeHook(['child', 'pid', 'until=go']) : stubborn;
    const { pids } = await readyInTime(2, (timeoutMs) =>
      afterHost({ options: { mechanism, graceMs: 100 }, hooks: [{ ...hook, timeoutMs }], leave: 'exit' }),
    );
    const tree = await pids(2);
    await waitUntilGone(tree);
    expect(tree.filter(isRunning)).toEqual([]);
  });

  // taskkill cannot find the descendants of a root that has exited.
  describeIf(mechanism !== 'taskkill')('when the root exits before a descendant', () => {
    test('the hook is complete only once the descendant has finished', async () => {
      const { run, pids, write, lines } = setUp(options);
      const { completion } = await run(nodeHook(['pid', 'child', 'exit=3']), { event });
      await waitUntilGone((await pids(2)).slice(0, 1));
      write('go');
      expect(await completion).toMatchObject({ outcome: 'non_blocking_error', exitCode: 3 });
      expect(lines('notes')).toEqual(['child done']);
    });

    test('the descendant is still held to the deadline after the host has gone', async () => {
      const { pids, lines } = await readyInTime(1, (timeoutMs) =>
        afterHost({ options, hooks: [nodeHook(['child'], { timeoutMs })], leave: 'exit' }),
      );
      await waitUntilGone(await pids(1));
      expect(lines('notes')).toEqual([]);
    });

    test.each([
      ['stop', false],
      ['kill', false],
      ['release', true],
    ])("with leftovers: '%s' the descendant's running on is %s", async (leftovers, runsOn) => {
      const { run, pids, write } = setUp(options);
      const { completion } = await run(nodeHook(['child'], { leftovers }), { event });
      expect((await completion).outcome).toBe('success');
      const [child] = await pids(1);
      expect(isRunning(child)).toBe(runsOn);
      write('go');
      await waitUntilGone([child]);
    });
  });

  test('it takes no slot and shutdown leaves it alone, but an abort ends its whole tree', async () => {
    const { runner, run, pids, log } = setUp({ mechanism, maxConcurrent: 1 });
    const controller = new AbortController();
    const result = await run(nodeHook(['child', 'pid', 'until=go']), { event, signal: controller.signal });
    expect(result).toMatchObject({ outcome: 'background', started: true });
    const tree = await pids(2);
    expect((await run('exit 0')).outcome).toBe('success');
    await runner.shutdown();
    expect(tree.filter(isRunning)).toEqual(tree);
    controller.abort();
    expect((await result.completion).outcome).toBe('cancelled');
    expect(tree.filter(isRunning)).toEqual([]);
    expect(log.map((line) => line.match(/exit=(\w+)/)[1])).toEqual(['background', '0', 'cancelled']);
  });

  test('while the host lives its failure is logged, and its success is not', async () => {
    const { run, log } = setUp(options);
    for (const command of ['exit 0', 'exit 3']) await (await run(command, { event })).completion;
    expect(log.map((line) => line.match(/exit=(\w+)/)[1])).toEqual(['background', 'background', '3']);
  });

  test('while the host lives it learns of a timeout, and of the cause of a failed start', async () => {
    const { run, cwd } = setUp(options);
    const final = async (hook) => run(hook, { event }).then((result) => result.completion ?? result);
    const results = await Promise.all([
      final(nodeHook(['until=go'], { timeoutMs: 500 })),
      final({ command: './no-such-program', args: [] }),
      final({ command: 'exit 0', cwd: path.join(cwd, 'gone') }),
    ]);
    expect(results.map(({ outcome, error }) => [outcome, error.message])).toEqual([
      ['timeout', 'The hook timed out after 500 ms'],
      ['spawn_failed', expect.stringMatching(/no-such-program ENOENT$/)],
      ['spawn_failed', expect.stringMatching(/working directory.*gone' does not exist/)],
    ]);
  });

  test("the hook, and no supervisor, sees the user's NODE_OPTIONS", async () => {
    const { run, write, lines, cwd } = setUp(options);
    const notes = JSON.stringify(path.join(cwd, 'notes'));
    write('preload.js', `require('fs').appendFileSync(${notes}, process.argv.at(-1) + '\\n')`);
    const sessionEnv = { NODE_OPTIONS: `--require ${JSON.stringify(path.join(cwd, 'preload.js'))}` };
    await (
      await run(nodeHook(['exit=0']), { event, sessionEnv })
    ).completion;
    expect(lines('notes')).toEqual(['exit=0']);
  });

  testIf(LINUX)('its stdin is a file of mode 0600 with no name, which /dev/stdin opens', async () => {
    const { run, lines } = setUp(options);
    const command = '{ stat -Lc "%a %h" /dev/stdin; cat /dev/stdin; } >notes';
    await (
      await run(command, { event, input: 'text\n' })
    ).completion;
    expect(lines('notes')).toEqual(['600 0', 'text']);
  });

  testIf(LINUX)("TERM to its supervisor ends the hook's tree and then the supervisor", async () => {
    const { run, pids } = setUp(options);
    const { completion } = await run(`sleep 60 & echo $! >>pids; echo $$ >>pids; wait`, { event });
    const tree = await pids(2);
    const supervisor = statOf(tree[1]).ppid;
    expect(statOf(supervisor).ppid).toBe(process.pid);
    signalFixture(supervisor, 'SIGTERM');
    expect((await completion).outcome).toBe('cancelled');
    expect(tree.filter(isRunning)).toEqual([]);
    await waitUntilGone([supervisor]);
  });
});

testIf(!WINDOWS)('the 65th running at once is refused', async () => {
  const { runner, call } = setUp({ survivingEvents: ['Mine'] });
  const controller = new AbortController();
  const hooks = Array(65).fill({ command: 'sleep', args: ['60'] });
  const results = await runner.runAll(hooks, call({ event: 'Mine', signal: controller.signal }));
  controller.abort();
  await Promise.all(results.map(async ({ completion }) => completion));
  expect(results.map(({ error }) => error?.code)).toEqual([...Array(64), 'ERR_HOOK_LIMIT']);
});

testIf(!WINDOWS)('a signal that reclaims the other hooks leaves it alone', async () => {
  const { cwd, write, appears } = workplace();
  const host = startHost(
    ({ cwd, wait }) => {
      const runner = new (require('spawn-in-job/hooks').HookRunner)({ hostSignals: true });
      runner.run({ command: `${wait}; : >done` }, { event: 'SessionDelete', cwd });
      runner.run({ command: wait }, { event: 'Other', cwd });
      process.kill(process.pid, 'SIGTERM');
    },
    { cwd, wait: UNTIL_GO },
  );
  expect(await host.closed).toEqual({ code: null, signal: 'SIGTERM' });
  write('go');
  expect(await appears('done')).toBe(true);
});

test('input that cannot be staged gives a result that names the folder', async () => {
  const gone = path.join(scratchFolder(), 'gone');
  const main = async () => {
    const runner = new (require('spawn-in-job/hooks').HookRunner)();
    const { outcome, error } = await runner.run({ command: 'exit 0' }, { event: 'StopFailure', cwd: '.' });
    return [outcome, error.code, error.message];
  };
  const result = await inHost(main, undefined, {
    env: { ...process.env, TMPDIR: gone, TEMP: gone, TMP: gone },
  });
  expect(result).toEqual(['spawn_failed', 'ERR_HOOK_STAGING', expect.stringContaining(gone)]);
});

test('without any binary, a surviving hook still gets its input after the host has gone', async () => {
  const data = { hooks: [nodeHook(['until=go', 'digest=digest'])], size: MIB, leave: 'exit' };
  const { write, read, appears } = await afterHost(data, { SPAWN_IN_JOB_BINARIES: 'none' });
  write('go');
  await appears('digest');
  expect(read('digest')).toBe(digestOf('é'.repeat(MIB / 2)));
});

// esbuild's program is installed for one system, and Windows may be an emulation of another.
testIf(!WINDOWS)('the Node supervisor works from a minified bundle', () => {
  const { cwd, read } = workplace();
  const contents = `
    const keepAlive = setInterval(() => {}, 1000);
    new (require('spawn-in-job/hooks').HookRunner)({ mechanism: 'process-group' })
      .run({ command: 'cat >copy; sleep 0.1 &' }, { event: 'StopFailure', cwd: '.', input: 'text' })
      .then((result) => result.completion)
      .then((result) => console.log(result.outcome, 'report' in result))
      .finally(() => clearInterval(keepAlive));`;
  const flags = ['--bundle', '--platform=node', '--minify', '--keep-names', '--target=es2017'];
  const esbuild = path.join(ROOT, 'node_modules', '.bin', 'esbuild');
  const built = spawnSync(esbuild, [...flags, `--outfile=${path.join(cwd, 'app.js')}`], {
    cwd: ROOT,
    input: contents,
  });
  expect(built.status).toBe(0);
  const { stdout } = spawnSync(process.execPath, ['app.js'], { cwd, encoding: 'utf8', timeout: 30_000 });
  expect([stdout, read('copy')]).toEqual(['success false\n', 'text']);
});
