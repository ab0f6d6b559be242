const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { HookRunner, warpEnvironment } = require('spawn-in-job/hooks');
const { inHost } = require('../support/host');
const { MECHANISMS, WINDOWS, describeIf, testIf } = require('../support/platform');
const { nodeHook, setUp } = require('./support');

const MIB = 1024 * 1024;

describe.each(MECHANISMS)('under %s', (mechanism) => {
  test('input reaches stdin as JSON, and the JSON on stdout decides', async () => {
    const input = { decision: 'block', reason: 'naïve 😀' };
    const hook = nodeHook(['cat']);
    expect(await setUp({ mechanism }).run(hook, { input })).toMatchObject({
      outcome: 'success',
      decision: 'deny',
      reason: 'naïve 😀',
      output: input,
      hook,
      event: 'PreToolUse',
      started: true,
      exitCode: 0,
      report: { reason: 'exit', survivors: [] },
    });
  });

  test('a command line runs in the shell as written, and exit 2 denies with stderr as the reason', async () => {
    const result = await setUp({ mechanism }).run('echo one&& echo not today>&2&& exit 2');
    expect(result).toMatchObject({ outcome: 'blocking', decision: 'deny', reason: 'not today', exitCode: 2 });
    expect(result.stdout.trim()).toBe('one');
  });

  test('4 MiB of input to a hook that never reads it is exit 0', async () => {
    const result = await setUp({ mechanism }).run('exit 0', { input: 'x'.repeat(4 * MIB) });
    expect(result).toMatchObject({ outcome: 'success', exitCode: 0 });
  });

  test('a hook that floods stderr before it reads stdin gets its input, and the tail is kept', async () => {
    const hook = nodeHook([`floodErr=${MIB}`, 'err=\x1b[31mend', 'cat']);
    const result = await setUp({ mechanism }).run(hook, { input: 'y'.repeat(MIB) });
    expect(result.stderrTail).toBe('\\x1b[31mend'.padStart(4096, 'x'));
    expect(result).toMatchObject({ outcome: 'success', stdoutTruncated: false });
    expect(result.stdout === 'y'.repeat(MIB)).toBe(true);
  });

  test('stdout past 1 MiB is read and dropped, and is malformed even if its start parses', async () => {
    const hook = nodeHook(['cat']);
    const result = await setUp({ mechanism }).run(hook, { input: '{"decision":"allow"}'.padEnd(2 * MIB) });
    expect(result.stdout.length).toBe(MIB);
    expect(result).toMatchObject({ outcome: 'non_blocking_error', exitCode: 0, stdoutTruncated: true });
    expect(result.decision).toBeUndefined();
  });

  test('each failure to start names its cause and frees the slot', async () => {
    const { run, cwd } = setUp({ mechanism, maxConcurrent: 1, shell: './no-such-shell' });
    const circular = {};
    circular.self = circular;
    const results = await Promise.all([
      run('exit 0'),
      run(nodeHook([]), { cwd: path.join(cwd, 'gone') }),
      run(nodeHook([]), { input: circular }),
      run(nodeHook([]), { input: { big: 1n } }),
      run(nodeHook(['a\0b'])),
      run(nodeHook([])),
    ]);
    expect(results.map(({ outcome, started, error }) => [outcome, started, error?.message])).toEqual([
      ['spawn_failed', false, expect.stringMatching(/no-such-shell ENOENT$/)],
      ['spawn_failed', false, expect.stringMatching(/working directory.*gone' does not exist/)],
      ['spawn_failed', false, expect.stringMatching(/input cannot be serialized.*circular/)],
      ['spawn_failed', false, expect.stringMatching(/input cannot be serialized.*BigInt/)],
      ['spawn_failed', false, expect.stringMatching(/args\[1\] must be a string without NUL/)],
      ['success', true, undefined],
    ]);
  });

  describeIf(!WINDOWS)('in sh', () => {
    test('/dev/stdin, /dev/stdout and /dev/stderr can be opened', async () => {
      const command = 'cat /dev/stdin >/dev/stdout && echo x >/dev/stderr';
      const result = await setUp({ mechanism }).run(command, { input: 'in' });
      expect(result).toMatchObject({ outcome: 'success', stdout: 'in', stderrTail: 'x\n' });
    });

    test('a hook that dies of a signal is a non-blocking error', async () => {
      const result = await setUp({ mechanism }).run('kill -USR1 $$');
      expect(result).toMatchObject({ outcome: 'non_blocking_error', exitCode: null, signalCode: 'SIGUSR1' });
    });

    test('a relative command is found in the working directory', async () => {
      const { run, write } = setUp({ mechanism });
      write('my hook.sh', '#!/bin/sh\necho "ran $1"', { mode: 0o755 });
      expect((await run(`'./my hook.sh' "a  b"`)).stdout).toBe('ran a  b\n');
    });
  });
});

test.each([
  ['a string', 'a "b"\r\né', 'a "b"\r\né'],
  ['a view of bytes', Buffer.from('[héllo]').subarray(1, 7), 'héllo'],
  ['nothing', undefined, ''],
])('%s goes to stdin as it is', async (_, input, expected) => {
  expect((await setUp().run(nodeHook(['cat']), { input })).stdout).toBe(expected);
});

test('with args there is no shell, so text stays text', async () => {
  const text = '$(echo a) `b` %PATH% & "c" | d';
  expect((await setUp().run(nodeHook([`out=${text}`]))).stdout).toBe(text);
});

test('a hook sees the directory and environment that the policy gives it', async () => {
  const { cwd } = setUp();
  fs.mkdirSync(path.join(cwd, 'sub'));
  const inherited = { WARP_API_KEY: 's', WARP_METADATA_X: 's', WARP_RUN_ID: 'outer', KEPT: 'yes' };
  const hook = nodeHook(['context'], {
    cwd: 'sub',
    format: 'cursor',
    env: { WARP_HOOK_PROTOCOL_VERSION: '7' },
  });
  const { seen, warnings } = await inHost(
    async ({ hook, cwd }) => {
      const { HookRunner, warpEnvironment } = require('spawn-in-job/hooks');
      const warnings = [];
      process.on('warning', (warning) => warnings.push(warning.message));
      const runner = new HookRunner({ environment: warpEnvironment, loginPath: 'login' });
      const call = { event: 'E', cwd, identity: { projectDir: cwd, version: '9' }, sessionEnv: { S: '1' } };
      const [result] = await runner.runAll([hook, hook], call);
      return { seen: result.output, warnings };
    },
    { hook, cwd },
    { env: { ...process.env, ...inherited } },
  );
  expect(seen.cwd).toBe(path.join(cwd, 'sub'));
  expect(seen.env).toMatchObject({
    KEPT: 'yes',
    S: '1',
    PATH: 'login',
    HOME: os.homedir(),
    CLAUDE_PROJECT_DIR: cwd,
  });
  expect(Object.fromEntries(Object.entries(seen.env).filter(([name]) => name in inherited))).toEqual({
    KEPT: 'yes',
  });
  expect(seen.env.WARP_HOOK_PROTOCOL_VERSION).toBe('1');
  expect(warnings).toEqual(['Dropped "WARP_HOOK_PROTOCOL_VERSION" from env: its name is protected']);
});

test('without a policy or a login path, PATH is inherited and nothing of a product is set', async () => {
  const { output } = await setUp().run(nodeHook(['context']), {
    identity: { projectDir: '/p', version: '9' },
  });
  expect(output.env.PATH ?? output.env.Path).toBe(process.env.PATH);
  expect(Object.keys(output.env).filter((name) => name !== 'HOME' && !(name in process.env))).toEqual([]);
});

test('a hook that prints 2 GB costs the host constant memory', async () => {
  const { outcome, exitCode, grownKib } = await inHost(
    async (hook) => {
      const runner = new (require('spawn-in-job/hooks').HookRunner)();
      const before = process.resourceUsage().maxRSS;
      const { outcome, exitCode } = await runner.run(hook, { event: 'E', cwd: '.' });
      return { outcome, exitCode, grownKib: process.resourceUsage().maxRSS - before };
    },
    nodeHook(['floodOut=2e9']),
  );
  expect({ outcome, exitCode }).toEqual({ outcome: 'non_blocking_error', exitCode: 0 });
  expect(grownKib).toBeLessThan(250 * 1024);
});

test('each invocation writes one line, which holds neither the input nor stdout', async () => {
  const { run, log } = setUp();
  const hook = nodeHook(['cat', 'err=a\nb'], { source: 'my\nhooks.json', binding: 2 });
  await run(hook, { input: '{secret' });
  const toJSON = () => {
    throw new Error('secret');
  };
  await run(hook, { input: { toJSON } });
  const start = String.raw`hook invocation: event=PreToolUse source="my\nhooks.json" binding=2`;
  expect(log.map((line) => line.replace(/_ms=\d+/, '_ms=N'))).toEqual([
    String.raw`${start} exit=0 duration_ms=N stderr_tail="a\nb" error=ERR_HOOK_OUTPUT`,
    `${start} exit=spawn_failed duration_ms=N stderr_tail="" error=ERR_HOOK_INPUT`,
  ]);
});

test('the default log is NODE_DEBUG, and a log callback that throws costs no result', async () => {
  const outcomes = await inHost(
    async () => {
      const { HookRunner } = require('spawn-in-job/hooks');
      const said = [];
      process.stderr.write = (text) => said.push(text);
      const run = (log) => new HookRunner({ log }).run({ command: 'exit 0' }, { event: '%s', cwd: '.' });
      const results = [await run(() => JSON.parse('')), await run(undefined)];
      return [...results.map(({ outcome }) => outcome), said.join('')];
    },
    undefined,
    { env: { ...process.env, NODE_DEBUG: 'spawn-in-job' } },
  );
  const said = expect.stringMatching(/log callback failed.*hook invocation: event="%s"/s);
  expect(outcomes).toEqual(['success', 'success', said]);
});

test('failClosed turns every failure into a denial, and leaves a success alone', async () => {
  const { run } = setUp({ graceMs: 0 });
  const closed = (steps, more) => nodeHook(steps, { failClosed: true, ...more });
  const results = await Promise.all([
    run(closed(['exit=1'])),
    run(closed(['out={'])),
    run(closed(['until=go'], { timeoutMs: 50 })),
    run(closed([]), { signal: AbortSignal.abort() }),
    run(closed([], { command: './no-such-program' })),
    run(closed([])),
  ]);
  expect(results.map(({ outcome, decision, reason }) => [outcome, decision, reason])).toEqual([
    ['non_blocking_error', 'deny', 'The hook exited with code 1'],
    ['non_blocking_error', 'deny', expect.stringContaining('malformed')],
    ['timeout', 'deny', expect.stringContaining('timed out after 50 ms')],
    ['cancelled', 'deny', expect.stringContaining('aborted')],
    ['spawn_failed', 'deny', expect.stringContaining('ENOENT')],
    ['success', undefined, undefined],
  ]);
});

test.each([
  [{ command: ' ' }, {}, /^command must be/],
  [{ args: 'a b' }, {}, /^args must be/],
  [{ timeoutMs: '5s' }, {}, /^timeoutMs must be .*'5s'/],
  [{ timeoutMs: 0 }, {}, /^timeoutMs must be/],
  [{ leftovers: 'save' }, {}, /^leftovers must be/],
  [{ lingerMs: '1s' }, {}, /^lingerMs must be/],
  [{ stopOrder: 'any' }, {}, /^stopOrder must be/],
  [{ async: true, failClosed: true }, {}, /^failClosed must be left out/],
  [{ failClosed: true }, { event: 'StopFailure' }, /^failClosed must be left out/],
  [{ terminal: true }, { event: 'StopFailure' }, /^terminal must be left out/],
  [{}, { cwd: undefined }, /^cwd must be/],
  [{}, { cwd: '' }, /^cwd must be/],
  [{}, { event: undefined }, /^event must be/],
  [{}, { signal: {} }, /^signal must be/],
  [{}, { input: () => {} }, /cannot be serialized/],
])('the hook %j with the call %j is refused in a result', async (hook, call, cause) => {
  const result = await setUp().run({ command: 'exit 0', ...hook }, call);
  expect(result).toMatchObject({ outcome: 'spawn_failed', started: false });
  expect(result.error.message).toMatch(cause);
});

test.each([
  { maxConcurrent: 0 },
  { graceMs: -1 },
  { stdoutLimit: '1MB' },
  { shell: '' },
  { survivingEvents: 'Stop' },
  { mechanism: 'cgroup' },
  { log: 'file.log' },
  { environment: { ...warpEnvironment, scrub: 'TOKEN' } },
])('wrong runner options throw, naming the option (%#)', (options) => {
  expect(() => new HookRunner(options)).toThrow(new RegExp(`^${Object.keys(options)[0]}\\S* must be`));
});

testIf(!WINDOWS)('Windows PowerShell, here a stand-in, gets a policy under which scripts run', async () => {
  const { cwd, run } = setUp();
  const shell = path.join(cwd, 'powershell');
  fs.writeFileSync(shell, '#!/bin/sh\necho "$PSExecutionPolicyPreference"', { mode: 0o755 });
  const results = await Promise.all([
    run({ shell, command: 'x' }),
    run({ command: shell, args: [] }),
    run('./powershell'),
  ]);
  expect(results.map(({ stdout }) => stdout.trim())).toEqual(['RemoteSigned', 'RemoteSigned', '']);
});
