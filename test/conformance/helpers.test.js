// A helper finishes the root's output, so it is waited for. Plain child_process runs beside each case, and is the judge.
const { execFile } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { buffer } = require('node:stream/consumers');
const { setTimeout: delay } = require('node:timers/promises');
const { promisify } = require('node:util');
const { execInJob, spawnInJob } = require('spawn-in-job');
const { ProcessRegistry, createTerminalHandlers } = require('spawn-in-job/acp');
const { HookRunner } = require('spawn-in-job/hooks');
const { ROOT, inHost, startHost } = require('../support/host');
const { HUGE_MS, LINUX, MECHANISMS, SEES_HELPERS, describeIf, testIf } = require('../support/platform');
const { isRunning } = require('../support/processes');
const { scratchFolder } = require('../support/scratch');
const { blockUntil, eachMechanism, expectGone } = require('./harness');

const plain = (file, args, options) => promisify(execFile)(file, args, { maxBuffer: 2 ** 26, ...options });
const CLI = path.join(ROOT, 'dist', 'cli', 'main.js');
/** Silent for longer than background work may be idle, and than it may linger. */
const LATE = 'exec > >(sleep 1.3; cat); echo hello';
const NEVER = 'exec > >(sleep 50; cat); echo hello';
const SERVER = `"${process.execPath}" -e '
  net.createServer().listen(0, "127.0.0.1", () => process.env.UP && (fs.writeSync(1, "up\\n"), fs.writeFileSync(process.env.UP, "")));
  setTimeout(process.exit, 50_000)'`;
const THROUGH_TEE = 'exec > >(tee /dev/null); head -c 400000 /dev/zero';

eachMechanism(
  ({ mechanism, promises }) => {
    const bash = (line, options) => execInJob('bash', ['-c', line], { mechanism, ...options });

    test.concurrent.each([
      ['is silent at first', LATE],
      ['starts a child for the work', 'exec > >(sleep 0.3; sort | cat); seq 3'],
      ['feeds another helper', 'exec > >(sleep 0.3; cat) 2> >(sleep 0.3; cat); echo out; echo err >&2'],
      [
        'has read all, and closed its stdin',
        'exec > >(read -r line; sleep 0.8; exec <&-; sleep 0.5; echo $line); echo hi',
      ],
      // macOS does not show whether a named pipe has writers.
      ...(LINUX
        ? [
            ['reads a named pipe', 'mkfifo p; (sleep 0.3; cat) <p & exec >p; rm p; echo hello'],
            ['leaves input in a named pipe for long', 'mkfifo p; (sleep 1.3; cat) <p & echo hello >p'],
          ]
        : []),
    ])('the output of a helper that %s arrives', async (_, line) => {
      const [ours, theirs] = await Promise.all([
        bash(line, { cwd: scratchFolder() }),
        plain('bash', ['-c', line], { cwd: scratchFolder() }),
      ]);
      expect(ours).toMatchObject({
        stdout: theirs.stdout,
        failed: false,
        leftovers: [],
        cleanup: promises.gone,
      });
      expect(theirs.stdout).not.toBe('');
    });

    test('the file of a helper that works for longer than background work may is whole', async () => {
      const line = 'seq 9 > >(end=$((SECONDS + 2)); while ((SECONDS < end)); do :; done; sort -r >f)';
      const folders = [scratchFolder(), scratchFolder()];
      await Promise.all([bash(line, { cwd: folders[0] }), plain('bash', ['-c', line], { cwd: folders[1] })]);
      const [ours, theirs] = folders.map((folder) => fs.readFileSync(path.join(folder, 'f'), 'utf8'));
      expect([ours, theirs]).toEqual(Array(2).fill('9\n8\n7\n6\n5\n4\n3\n2\n1\n'));
    });

    test.concurrent.each(['kill', 'release', 'keep'])(
      'it finishes under leftovers: %s too',
      async (leftovers) => {
        expect(await bash('exec > >(sleep 0.3; cat); echo hello', { leftovers })).toMatchObject({
          stdout: 'hello\n',
          failed: false,
        });
      },
    );

    test('nothing is lost while the host is blocked', async () => {
      const both = [bash(THROUGH_TEE, { realPipes: false }), plain('bash', ['-c', THROUGH_TEE])];
      const until = Date.now() + 1500;
      blockUntil(() => Date.now() > until);
      expect((await Promise.all(both)).map(({ stdout }) => stdout.length)).toEqual([400_000, 400_000]);
    });

    test.each([
      ['a helper', 'exec > >(tee /dev/null); head -c 130000 /dev/zero', { lingerMs: 500 }],
      [
        'one whose pipe a server holds open',
        'exec > >(tee /dev/null); sleep 50 & head -c 130000 /dev/zero',
        {},
      ],
    ])('a reader that pauses costs %s nothing', async (_, line, options) => {
      const job = spawnInJob('bash', ['-c', `head -c 150000 /dev/zero; ${line}`], { mechanism, ...options });
      job.child.stdout.on('readable', () => {});
      await delay(1500);
      expect(await buffer(job.child.stdout)).toHaveLength(280_000);
      expect((await job.ended).reason).toBe('exit');
    });

    test('the command waits for a reader that starts late', async () => {
      const work = `bash -c 'exec > >(tee /dev/null); head -c 100000 /dev/zero'`;
      const count = (prefix) =>
        plain('bash', ['-o', 'pipefail', '-c', `${prefix} ${work} | { sleep 1.6; wc -c; }`]);
      const counts = await Promise.all(
        [`"${process.execPath}" "${CLI}" --mechanism ${mechanism} --`, ''].map(count),
      );
      expect(counts.map(({ stdout }) => Number(stdout))).toEqual([100_000, 100_000]);
    });

    test("a helper finishes after the host's end", async () => {
      const main = (mechanism) => {
        const args = ['-c', 'exec > >(sleep 0.3; sort -n | tail -n 1); seq 20000'];
        const options = { stdio: 'inherit', mechanism };
        const child = mechanism
          ? require('spawn-in-job').spawnInJob('bash', args, options).child
          : require('node:child_process').spawn('bash', args, options);
        child.on('exit', () => process.exit());
      };
      const hosts = [startHost(main, mechanism), startHost(main, false)];
      await Promise.all(hosts.map(({ closed }) => closed));
      expect(hosts.map(({ stdout }) => stdout.text)).toEqual(['20000\n', '20000\n']);
    });

    test.each([{ lingerMs: 300 }, { timeoutMs: 1500 }])(
      'one that is cut by %j is a failure',
      async (bound) => {
        const { result, message } = await bash(NEVER, bound).catch((error) => error);
        expect(result).toMatchObject({ exitCode: 0, reason: 'limit', exceeded: 'lingerMs', failed: true });
        expect(message).toMatch(/a helper had not finished/);
        expectGone(result.leftovers.map(({ pid }) => pid));
      },
    );

    test('one whose pipe a server has inherited finishes once that server has been stopped', async () => {
      const result = await bash('exec > >(sort); sleep 50 & echo hello', { graceMs: HUGE_MS });
      expect(result).toMatchObject({ stdout: 'hello\n', failed: false });
    });

    test.concurrent.each([
      ['stop', 'sleep 50'],
      ['kill', 'sleep 50'],
      ['stop', "(trap '' TERM; sleep 50)"],
      ...(LINUX ? [['stop', 'cat < <(sleep 50)']] : []),
    ])("that one then has a helper's time, under leftovers: %s beside %s", async (leftovers, server) => {
      const line = `exec > >(while read l; do sleep 0.05; echo $l; done; sort); ${server} & sleep 0.05; seq 30`;
      const result = await bash(line, { leftovers, graceMs: 300 });
      expect(result.stdout.trim().split('\n')).toHaveLength(30);
      expect(result).toMatchObject({ failed: false, escalated: server.includes('trap') });
      expect(result.leftovers).toContainEqual(expect.objectContaining({ name: 'sleep' }));
    });

    testIf(LINUX)('so does one behind a named pipe that holds unread input', async () => {
      const line = 'mkfifo p; (sleep 1.3; sort) <p & exec >p; sleep 50 & echo hello';
      expect((await bash(line, { cwd: scratchFolder() })).stdout).toBe('hello\n');
    });

    test.concurrent('and if it is cut, that is a failure', async () => {
      const line = 'exec > >(sleep 50; cat); sleep 50 & echo hello';
      const result = await bash(line, { lingerMs: 300, graceMs: 300, reject: false });
      expect(result).toMatchObject({ reason: 'limit', exceeded: 'lingerMs', failed: true });
    });

    test.concurrent.each([
      ['keep', { lingerMs: 200 }],
      ['keep', { timeoutMs: 1000 }],
      ['release', { lingerMs: 200 }],
    ])('under %s, a helper that is late for %j runs on, and the result says so', async (leftovers, bound) => {
      const cwd = scratchFolder();
      const line =
        'echo hello | { until [ -e go ] || ((SECONDS > 30)); do sleep 0.05; done; cat >f; mv f done; } &';
      const execution = bash(line, { cwd, leftovers, reject: false, ...bound });
      const cleanup = leftovers === 'keep' ? 'kept' : 'released';
      expect(await execution).toMatchObject({ failed: true, exceeded: 'lingerMs', cleanup });
      fs.writeFileSync(path.join(cwd, 'go'), '');
      while (!fs.existsSync(path.join(cwd, 'done'))) await delay(20);
      expect(fs.readFileSync(path.join(cwd, 'done'), 'utf8')).toBe('hello\n');
      expect((await execution.job.terminate()).exceeded).toBeUndefined();
    });

    test.each([
      ['', `echo y | ${SERVER} &`],
      ['behind a wrapper', `echo y | { sleep 50 & ${SERVER}; :; } &`],
      ['whose stdin is held open', `sleep 50 | ${SERVER} &`],
    ])('a member that listens on a port %s is background work', async (_, line) => {
      const kept = bash(line, { leftovers: 'keep' });
      const results = await Promise.all([bash(line), kept]);
      await kept.job.terminate();
      expect(results).toMatchObject([{ failed: false }, { failed: false, cleanup: 'kept' }]);
      expect(results[0].leftovers).not.toEqual([]);
    });

    test("a server's own logger is still a helper", async () => {
      const line = `${SERVER} > >(sort -r) & until [ -e up ]; do sleep 0.02; done`;
      expect((await bash(line, { cwd: scratchFolder(), env: { ...process.env, UP: 'up' } })).stdout).toBe(
        'up\n',
      );
    });

    test.concurrent.each(['end', 'write'])(
      'a child that Node has fed with %s() through a socket finishes',
      async (method) => {
        const source = `const { stdin } = child_process.spawn('sh', ['-c', 'sleep 1.2; cat'], { stdio: ['pipe', 1, 2] });
        stdin.${method}('hello', () => process.exit())`;
        const results = await Promise.all([
          execInJob(process.execPath, ['-e', source], { mechanism }),
          plain(process.execPath, ['-e', source]),
        ]);
        expect(results.map(({ stdout }) => stdout)).toEqual(['hello', 'hello']);
      },
    );

    test.concurrent.each([
      ['through tee', 'exec > >(tee f) 2>&1; KID', 'read all; sleep 0.4; echo $all', "['pipe', 1, 2]"],
      [
        'to the job after a redirection',
        'KID >f',
        'read all; { sleep 0.4; } >/dev/null 2>&1; echo $all',
        "['pipe', 1, 2]",
      ],
      ['to a file', 'KID', 'sleep 0.4; cat >f', "'pipe'"],
    ])('so does one whose output goes %s', async (_, line, work, stdio) => {
      const cwd = scratchFolder();
      const KID = `child_process.spawn('sh', ['-c', '${work}'], { stdio: ${stdio} }).stdin.end('hello\\n', () => process.exit())`;
      await bash(line.replace('KID', `"${process.execPath}" -e "$KID"`), {
        cwd,
        env: { ...process.env, KID },
      });
      expect(fs.readFileSync(path.join(cwd, 'f'), 'utf8')).toBe('hello\n');
    });

    test("one that has neither input nor the job's output is background work", async () => {
      const source = `child_process.spawn('sleep', ['50']); process.exit()`;
      const result = await execInJob(process.execPath, ['-e', source], { mechanism, lingerMs: 4000 });
      expect(result).toMatchObject({ failed: false, leftovers: [{ name: 'sleep' }] });
    });

    test.concurrent('what a helper leaves behind is a helper', async () => {
      const { stdout } = await bash(
        'seq 3 > >(sleep 0.3; while read l; do (sleep 0.4; echo x) </dev/null & done)',
      );
      expect(stdout).toBe('x\nx\nx\n');
    });

    test("under 'keep', nobody waits for a script on a pipe, as from a heredoc, that holds none of the output", async () => {
      const execution = bash('sh >/dev/null 2>&1 < <(echo "sleep 50; :"; seq 9999) &\nsleep 0.1', {
        leftovers: 'keep',
      });
      expect(await execution.finally(() => execution.job.kill())).toMatchObject({
        failed: false,
        cleanup: 'kept',
      });
    });

    test("an agent's helper that is cut makes its shutdown unclean", async () => {
      const job = spawnInJob('bash', ['-c', 'exec 2> >(sleep 50; cat); cat; echo goodbye >&2'], {
        mechanism,
      });
      const tracked = new ProcessRegistry({ graceMs: 300, deadlineMs: 30_000 })
        .reserve()
        .attach(job, { eofGraceMs: 20_000 });
      await expect(tracked.terminate()).rejects.toMatchObject({
        code: 'ERR_UNCLEAN_EXIT',
        message: expect.stringMatching(/helper/),
      });
    });

    describeIf(mechanism === MECHANISMS[0])('a helper that has read all is not resting while it', () => {
      const EACH_SECOND = `"${process.execPath}" -e 'for (let n = 1; n < 7; n++) setTimeout(console.log, n * 1000, n)'`;
      test.concurrent.each([
        ['starts programs', `seq 6 > >(xargs -n1 sh -c 'sleep 1; mkdir $0'; ls)`],
        ...(LINUX ? [['writes', `: > >(exec ${EACH_SECOND})`]] : []),
      ])('%s', async (_, line) => {
        expect((await bash(line, { cwd: scratchFolder() })).stdout).toBe('1\n2\n3\n4\n5\n6\n');
      });
    });

    test.concurrent('a server with a dead stdin is background work after all', async () => {
      const result = await bash('echo config | { cat; exec sleep 50; } &');
      expect(result).toMatchObject({ stdout: 'config\n', failed: false, leftovers: [{ name: 'sleep' }] });
    });

    test("a process that reads the root's own stdin is no helper", async () => {
      const result = await bash('sleep 50 <&0 &', { input: 'unread', lingerMs: HUGE_MS });
      expect(result).toMatchObject({ failed: false, leftovers: [{ name: 'sleep' }] });
    });

    test('a guard that denies through a helper denies, and one whose helper is cut fails closed', async () => {
      const runner = new HookRunner({ mechanism, shell: 'bash' });
      const run = (hook) => runner.run(hook, { event: 'PreToolUse', cwd: '/' });
      const denial = `echo '{"decision":"block"}'`;
      expect(await run({ command: `exec > >(sleep 0.3; cat); ${denial}` })).toMatchObject({
        decision: 'deny',
      });
      const cut = { decision: 'deny', error: { code: 'ERR_HOOK_LIMIT' } };
      expect(await run({ command: NEVER, lingerMs: 200, failClosed: true })).toMatchObject(cut);
      expect(await run({ command: `${denial}; ${NEVER}`, lingerMs: 200 })).toMatchObject({
        decision: 'deny',
      });
    });

    test('a cut helper makes the command exit with 122, and an ACP terminal say truncated', async () => {
      const args = [CLI, '--mechanism', mechanism, '--linger', '200ms', '--', 'bash', '-c', NEVER];
      await expect(plain(process.execPath, args)).rejects.toMatchObject({ code: 122 });
      const handlers = createTerminalHandlers({ job: { mechanism, lingerMs: 200 } });
      const terminal = {
        sessionId: 'a',
        ...(await handlers.createTerminal({ sessionId: 'a', command: NEVER })),
      };
      await handlers.waitForTerminalExit(terminal);
      expect(await handlers.terminalOutput(terminal)).toMatchObject({ truncated: true });
    });

    test("an agent's helper finishes before the registry kills its leftovers", async () => {
      const cwd = scratchFolder();
      const line = 'sleep 50 & exec 2> >(sleep 0.4; cat >log); cat; echo goodbye >&2';
      const job = spawnInJob('bash', ['-c', line], { mechanism, cwd });
      await new ProcessRegistry({ graceMs: 30_000 })
        .reserve()
        .attach(job, { eofGraceMs: 20_000 })
        .terminate();
      expect(fs.readFileSync(path.join(cwd, 'log'), 'utf8')).toBe('goodbye\n');
      expect((await job.ended).leftovers).toMatchObject([{ name: 'sleep' }]);
    });
  },
  () => SEES_HELPERS,
);

testIf(SEES_HELPERS)(
  'the shell answers while a batch behind a pipe runs on, and stops it with the host',
  async () => {
    const main = async (cwd) => {
      const shell = require('spawn-in-job/shell').createShell({ cwd });
      const batch =
        'seq 3 | while read i; do until [ -e go ] || ((SECONDS > 30)); do sleep 0.1; done; echo $i; done &';
      const replies = await Promise.all([shell.run(batch), shell.run('echo y | sleep 50 &')]);
      require('node:fs').writeFileSync(`${cwd}/go`, '');
      const { output } = await shell.read(replies[0].id, { waitMs: 20_000 });
      return { replies, output };
    };
    const { replies, output } = await inHost(main, scratchFolder());
    expect(replies).toMatchObject(Array(2).fill({ state: 'exited', exitCode: 0, output: '' }));
    expect(output).toBe('1\n2\n3\n');
    const pids = replies[1].background.map(({ pid }) => pid);
    expect(pids).toHaveLength(1);
    blockUntil(() => !pids.some(isRunning));
    expectGone(pids);
  },
);

testIf(SEES_HELPERS)("under the flag a helper finishes after the host's end", async () => {
  const source = `child_process.spawn('bash', ['-c', 'exec > >(sleep 0.2; sort); seq 20000'], { stdio: 'inherit' })`;
  const run = (flags) => plain(process.execPath, [...flags, '-e', source], { cwd: ROOT });
  const [ours, theirs] = await Promise.all([run(['-r', 'spawn-in-job/register']), run([])]);
  expect([ours.stdout.length, ours.stdout === theirs.stdout]).toEqual([108_894, true]);
});
