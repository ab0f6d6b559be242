const fs = require('node:fs');
const path = require('node:path');
const { ProcessRegistry } = require('spawn-in-job/acp');
const { createShell } = require('spawn-in-job/shell');
const { inHost, startHost } = require('../support/host');
const { needsTools } = require('../support/needs');
const { LINUX, MECHANISMS, SEES_HELPERS, testIf } = require('../support/platform');
const { isRunning, waitUntil, waitUntilGone } = require('../support/processes');
const { scratchFolder } = require('../support/scratch');
const { PATIENT, SERVER, openShell } = require('./support');

describe.each(MECHANISMS)('with %s', (mechanism) => {
  test('a quick line has exited, with both outputs in order and an empty stdin', async () => {
    const line = 'echo a; echo b >&2; cat; echo c; exit 3';
    expect(await openShell({ job: { mechanism } }).run(line)).toEqual({
      id: 1,
      line,
      startedAt: expect.any(Number),
      durationMs: expect.any(Number),
      finished: [],
      state: 'exited',
      exitCode: 3,
      signalCode: null,
      output: 'a\nb\nc\n',
      omitted: 0,
      background: [],
      ports: [],
    });
  });

  test('a server comes back with its port, serves, and lives until it is stopped', async () => {
    const shell = openShell({ job: { mechanism } });
    // Under load, a server that starts at once can be up before the line's shell has exited.
    const line = `(sleep 0.3; exec ${SERVER}) &`;
    const { id, state, background, ports } = await shell.run(line, { until: 'up' });
    expect([state, background.length]).toEqual(['exited', 1]);
    expect(await (await fetch(`http://127.0.0.1:${ports[0]}`)).text()).toBe('hello');
    expect(shell.tasks()).toMatchObject([{ id, ports }]);
    expect(await shell.stop(id)).toMatchObject({ exitCode: 0, background: [], ports: [] });
    expect([isRunning(background[0].pid), shell.tasks()]).toEqual([false, []]);
  });

  test("a match that comes between the shell's exit and its helper's has the line's state", async () => {
    const shell = openShell({ job: { mechanism } });
    const line = 'cd /; exec > >(cat; sleep 0.2; echo up; sleep 0.05)';
    // On a crowded machine the helper can outlast the wait for it.
    await waitUntil(async () => (await shell.run(line, { until: 'up' })).state === 'exited');
    expect(shell.cwd).toBe('/');
  });

  test('an interactive line takes input in order, and then its end', async () => {
    const shell = openShell({ job: { mechanism } });
    const { id } = await shell.run('wc -c', { interactive: true, waitMs: 0 });
    await shell.write(id, 'x'.repeat(1e6), { waitMs: 0 });
    const { output, state } = await shell.write(id, 'abc\x04', PATIENT);
    expect([output.trim(), state]).toEqual(['1000003', 'exited']);
  });
});

test('with no `until`, the reply waits for a port that background work is about to open', async () => {
  const shell = openShell();
  // The wait is bounded, and a crowded machine can take longer to start Node.
  const { ports } = await waitUntil(async () => {
    const reply = await shell.run(`${SERVER} &`);
    return reply.ports.length > 0 && reply;
  });
  expect(ports).toHaveLength(1);
});

test.each([false, true])('a slow line is read on with nothing lost or repeated (pty: %s)', async (pty) => {
  const shell = openShell({ maxOutput: 1e6 });
  const line = 'for i in $(seq 30); do printf "é$i "; sleep 0.01; seq 200; done; printf end';
  const replies = [await shell.run(line, { waitMs: 0, pty })];
  while (replies.at(-1).state !== 'exited') replies.push(await shell.read(1, { waitMs: 3 }));
  expect(replies[0]).toMatchObject({ state: 'running', exitCode: null });
  const numbers = Array.from({ length: 200 }, (_, index) => `${index + 1}\n`).join('');
  const all = Array.from({ length: 30 }, (_, index) => `é${index + 1} ${numbers}`).join('');
  expect(replies.map(({ output }) => output).join('')).toBe(`${all}end`);
  expect(await shell.read(1)).toMatchObject({ state: 'exited', exitCode: 0, output: '' });
});

test('`until` sees output that came before the call, but not what an earlier reply had', async () => {
  const shell = openShell();
  const line =
    'printf "\\033[32mready\\033[0m\\n"; until [ -e go ]; do sleep 0.02; done; echo ready 2; : >said; sleep 50';
  expect(await shell.run(line, { until: /^ready$/m })).toMatchObject({ state: 'running', output: 'ready\n' });
  fs.writeFileSync(path.join(shell.cwd, 'go'), '');
  await waitUntil(() => fs.existsSync(path.join(shell.cwd, 'said')));
  expect((await shell.read(1, { until: 'ready', waitMs: 600_000 })).output).toBe('ready 2\n');
});

testIf(SEES_HELPERS)("a helper's output is in the reply", async () => {
  const reply = await openShell().run('printf "b\\na\\n" > >(sleep 0.3; sort)');
  expect(reply).toMatchObject({ output: 'a\nb\n', background: [] });
});

test('a timeout stops the line and says so, and its state does not carry over', async () => {
  const shell = openShell();
  const reply = await shell.run('cd /; sleep 50', { timeoutMs: 200 });
  expect(reply).toMatchObject({ state: 'exited', signalCode: 'SIGTERM' });
  expect(reply.output).toMatch(/\[The line was stopped at its timeout of 200 ms\]\n$/);
  expect(shell.cwd).not.toBe('/');
});

test("only an abort during run's own wait stops the task", async () => {
  const shell = openShell();
  const later = new AbortController();
  const { id } = await shell.run('sleep 50', { waitMs: 0, signal: later.signal });
  const reading = shell.read(id, { waitMs: 600_000, signal: later.signal });
  later.abort();
  expect((await reading).state).toBe('running');
  const aborted = await shell.run('sleep 50', { signal: AbortSignal.timeout(50) });
  expect([aborted.state, aborted.output]).toEqual([
    'exited',
    expect.stringContaining('[The line was aborted]'),
  ]);
  expect((await shell.run(': >made', { signal: later.signal })).output).toMatch('did not run');
  expect([fs.readdirSync(shell.cwd), shell.tasks().map((task) => task.id)]).toEqual([[], [id]]);
});

test('`until` waits for a port', async () => {
  const shell = openShell();
  const { ports } = await shell.run(`(sleep 0.2; ${SERVER}) &`, { until: { port: 'any' }, ...PATIENT });
  expect(ports).toHaveLength(1);
  expect((await shell.read(1, { until: { port: ports[0] }, waitMs: 600_000 })).ports).toEqual(ports);
});

test.each([
  ['a line without input', 'sh -c "echo up; exec sleep 50"', 'up'],
  ['background work', 'sleep 50 &', undefined],
])('Ctrl-C interrupts %s', async (_, line, until) => {
  const shell = openShell();
  await shell.run(line, { until });
  expect(await shell.write(1, '\x03', PATIENT)).toMatchObject({ state: 'exited', background: [] });
});

test("`background` answers a run at once, and ends its timeout and its signal's hold", async () => {
  const shell = openShell();
  const abort = new AbortController();
  const running = shell.run('sleep 0.8; echo done', { timeoutMs: 500, signal: abort.signal });
  shell.background(1);
  abort.abort();
  expect((await running).state).toBe('running');
  expect(await shell.read(1, PATIENT)).toMatchObject({ exitCode: 0, output: 'done\n' });
});

testIf(LINUX)('a crash in the background is told, before and after the exit of its line', async () => {
  const shell = openShell();
  const early = await shell.run(`sh -c 'exit 8' & while kill -0 $! 2>&-; do sleep 0.01; done; cat <(exit 1)`);
  expect(early.finished).toEqual([{ pid: expect.any(Number), name: 'sh', exitCode: 8, signalCode: null }]);
  expect(early.output).toBe(`[sh (pid ${early.finished[0].pid}) exited with 8]\n`);
  const { id, background } = await shell.run('sleep 50 &');
  await shell.run(`kill -SEGV ${background[0].pid}`);
  expect(await shell.read(id, PATIENT)).toMatchObject({
    exitCode: 0,
    output: `[sleep (pid ${background[0].pid}) was ended by SIGSEGV]\n`,
    finished: [{ pid: background[0].pid, exitCode: null, signalCode: 'SIGSEGV' }],
  });
});

testIf(needsTools('zsh'))(
  'zsh tells of its last job, if that has failed before the line has exited',
  async () => {
    const line = `sh -c 'exit 8' & while kill -0 $! 2>&-; do sleep 0.01; done`;
    expect((await openShell({ shell: 'zsh' }).run(line)).finished).toMatchObject([{ exitCode: 8 }]);
  },
);

testIf(LINUX)('the OOM killer prefers a line to its host', async () => {
  const hosts = Number(fs.readFileSync('/proc/self/oom_score_adj', 'utf8'));
  const { output } = await openShell().run('cat /proc/self/oom_score_adj /proc/$PPID/oom_score_adj');
  expect(output).toBe(`${Math.min(Math.max(hosts, 0) + 500, 1000)}\n${hosts}\n`);
});

test('close ends every task, answers those who wait, and refuses more', async () => {
  const shell = openShell();
  const { background } = await shell.run('sleep 50 &');
  const waiting = shell.run('sleep 50');
  await shell[Symbol.asyncDispose]();
  expect([(await waiting).state, isRunning(background[0].pid)]).toEqual(['exited', false]);
  await expect(shell.run('true')).rejects.toMatchObject({ code: 'ERR_SHELL_CLOSED' });
});

test('a registry counts the tasks, and ends them', async () => {
  const processRegistry = new ProcessRegistry({ maxProcesses: 2 });
  const shell = openShell({ processRegistry });
  const { background } = await shell.run('sleep 50 &');
  const { id } = await shell.run('sleep 50', { waitMs: 0, interactive: true });
  await expect(shell.run('true')).rejects.toMatchObject({ code: 'ERR_REGISTRY_FULL' });
  await processRegistry.shutdown();
  expect([isRunning(background[0].pid), (await shell.read(id, PATIENT)).state]).toEqual([false, 'exited']);
});

test.each(['returns', 'is killed'])('nothing runs on after a host that %s', async (how) => {
  const main = async (stays) => {
    const shell = require('spawn-in-job/shell').createShell();
    const kept = await shell.run('sleep 50 & echo pid $!');
    const running = await shell.run('echo pid $$; sleep 50', { until: '\n' });
    console.log(kept.output + running.output);
    if (stays) process.stdin.resume();
  };
  const host = startHost(main, how === 'is killed');
  const pids = await host.stdout.pids(2);
  if (how === 'is killed') host.child.kill('SIGKILL');
  expect((await host.closed).code).toBe(how === 'is killed' ? null : 0);
  await waitUntilGone(pids);
});

testIf(LINUX)('lines on pipes do not load the emulator', async () => {
  const loaded = await inHost(async () => {
    const shell = require('spawn-in-job/shell').createShell();
    await shell.write((await shell.run('cat', { interactive: true, waitMs: 0 })).id, 'a\x04', {
      waitMs: 40_000,
    });
    return Object.keys(require.cache).join();
  });
  expect(loaded).toMatch('shell.js');
  expect(loaded).not.toMatch('xterm');
});

test('mistakes get errors that name them', async () => {
  for (const [options, message] of [
    [{ cwd: path.join(scratchFolder(), 'absent') }, /^cwd must/],
    [{ shell: 'no-such-shell' }, /^shell must be a program that exists/],
    [{ shell: process.execPath }, /^shell must be bash/],
    [{ maxOutput: 0 }, /^maxOutput must/],
    [{ job: { stdio: 'inherit' } }, /^job.stdio must/],
    [{ job: { graceMs: -1 } }, /^graceMs must/],
    [{ wrap: 'bwrap' }, /^wrap must/],
    [{ profile: 'yes' }, /^profile must/],
    [{ processRegistry: {} }, /^processRegistry must/],
  ])
    expect(() => createShell(options)).toThrow(message);
  const shell = openShell();
  await expect(shell.run('a\0')).rejects.toThrow(/^line must/);
  await expect(shell.run('true', { until: '' })).rejects.toThrow(/^until must/);
  await expect(shell.run('true', { until: { port: 0 } })).rejects.toThrow(/^until.port must/);
  await expect(shell.run('true', { env: 'A=1' })).rejects.toThrow(/^env must/);
  await expect(shell.read(7)).rejects.toMatchObject({ code: 'ERR_NO_SUCH_TASK' });
  const { id } = await shell.run('sleep 50', { waitMs: 0 });
  await expect(shell.write(id, 'y')).rejects.toMatchObject({ code: 'ERR_NO_INPUT' });
});

test('a misspelt option gets a warning', async () => {
  const warnings = await inHost(async () => {
    const all = [];
    process.on('warning', ({ message }) => all.push(message));
    const shell = require('spawn-in-job/shell').createShell({ profil: true });
    await shell.read((await shell.run('true', { workdir: '/' })).id, { untill: 'a' });
    await new Promise(setImmediate);
    return all;
  });
  expect(warnings.map((message) => /'(\w+)'\?$/.exec(message)?.[1])).toEqual(['profile', 'cwd', 'until']);
});
