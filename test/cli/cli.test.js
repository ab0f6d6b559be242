const { once } = require('node:events');
const path = require('node:path');
const { parseArguments } = require('../../dist/cli/arguments');
const { version } = require('../../package.json');
const { UNTIL_GO, workplace } = require('../hooks/support');
const { ROOT } = require('../support/host');
const { MECHANISMS, WINDOWS, describeIf, testIf } = require('../support/platform');
const { isRunning, signalGroup, waitUntil, waitUntilGone } = require('../support/processes');
const { start, steps } = require('./support');

describe.each(MECHANISMS)('under %s', (mechanism) => {
  const run = (...args) => start(['--mechanism', mechanism, '--grace', '10m', ...args]);

  test('stdio and arguments pass through untouched, and it exits as the command did', async () => {
    const { child, done } = run(...steps('cat', 'out= --quiet "é" $x', 'err=oops', 'exit=42'));
    child.stdin.end('in');
    expect(await done).toEqual({ status: 42, stdout: 'in --quiet "é" $x', stderr: 'oops' });
  });

  test('--shell runs a line, and --fail-on-leak lets a clean one pass', async () => {
    const { status, stdout, stderr } = await run('--fail-on-leak', '--shell', 'echo one&&', 'echo two').done;
    expect([status, stdout.split(/\s+/), stderr]).toEqual([0, ['one', 'two', ''], '']);
  });

  test('a timeout ends the tree, and is status 124', async () => {
    const { done, lines } = run('--timeout', '1s', ...steps('child', 'pid', 'until=go'));
    expect(await done).toMatchObject({
      status: 124,
      stderr: expect.stringMatching(/^spawn-in-job: .* timed out\n$/),
    });
    expect(lines('pids').map(Number).filter(isRunning)).toEqual([]);
  });

  // taskkill cannot find the descendants of a root that has exited.
  describeIf(mechanism !== 'taskkill')('when the command leaves a process behind', () => {
    test('that is ended, told of and written to the report', async () => {
      const { done, pids, read } = run('--report', 'the report.json', ...steps('child', 'exit=3'));
      const { status, stderr } = await done;
      const [pid] = await pids(1);
      expect([status, isRunning(pid)]).toEqual([3, false]);
      expect(stderr).toMatch(new RegExp(`^spawn-in-job: ended 1 leftover process: .+ \\(pid ${pid}\\)\n$`));
      expect(JSON.parse(read('the report.json'))).toMatchObject({
        reason: 'exit',
        exitCode: 3,
        leftovers: [{ pid }],
      });
    });

    test.each([
      ['stop', 0, 123, 'ended'],
      ['kill', 3, 3, 'ended'],
      ['release', 0, 123, 'still running'],
    ])('--fail-on-leak lists it under %s, and turns status %d into %d', async (action, own, status, fate) => {
      const flags = ['--fail-on-leak', '--quiet', '--leftovers', action];
      const { child, done, pids, write } = run(...flags, ...steps('child', `exit=${own}`));
      await once(child, 'exit');
      write('go');
      const listed = `: .+ leaked 1 process:\nspawn-in-job:   .+ \\(pid ${await pids(1)}\\), ${fate}\n$`;
      expect(await done).toEqual({ status, stdout: '', stderr: expect.stringMatching(new RegExp(listed)) });
    });

    test('--quiet says nothing', async () => {
      expect(await run('--quiet', ...steps('child')).done).toEqual({ status: 0, stdout: '', stderr: '' });
    });
  });

  test('--leftovers release lets a daemon go', async () => {
    const { child, pids, write, lines, done } = run('--leftovers=release', ...steps('child'));
    expect(await once(child, 'exit')).toEqual([0, null]);
    write('go');
    await waitUntilGone(await pids(1));
    expect([lines('notes'), (await done).stderr]).toEqual([['child done'], '']);
  });

  test('a whole line for a command gets the advice to use --shell', async () => {
    const { stderr } = await run('echo one').done;
    expect(stderr).toBe('spawn-in-job: echo one: command not found; a whole command line needs --shell\n');
  });

  test('a command that is not found is status 127, also in the report', async () => {
    const { done, read } = run('--report=report', './no-such-program');
    expect(await done).toEqual({
      status: 127,
      stdout: '',
      stderr: 'spawn-in-job: ./no-such-program: command not found\n',
    });
    expect(JSON.parse(read('report'))).toMatchObject({ reason: 'spawn-error', error: { code: 'ENOENT' } });
  });

  testIf(!['process-group', 'taskkill'].includes(mechanism))(
    'the tree ends if it is itself killed',
    async () => {
      const { child, pids } = run(...steps('child', 'pid', 'until=go'));
      const tree = await pids(2);
      expect(tree.filter(isRunning)).toEqual(tree);
      child.kill('SIGKILL');
      await waitUntilGone(tree);
    },
  );

  testIf(!WINDOWS)('--linger says how long a busy leftover may go on', async () => {
    const busy = '(until [ -e go ]; do :; done; echo finished) & echo $$ >>pids';
    const cut = await run('--linger', '0', '--shell', busy).done;
    expect([cut.stdout, cut.stderr]).toEqual(['', expect.stringMatching(/ended 1 leftover/)]);
    const { done, pids, write } = run('--linger', '10m', '--shell', busy);
    await waitUntilGone(await pids(1));
    write('go');
    expect(await done).toEqual({ status: 0, stdout: 'finished\n', stderr: '' });
  });

  testIf(!WINDOWS)('under --stop-order parents-first, a parent can still use its helper', async () => {
    const line = `exec > >(cat); trap 'echo flushed; exec >&-; wait $!; exit 0' TERM; echo $$ >>pids; ${UNTIL_GO}`;
    const { child, done, pids } = run('--stop-order', 'parents-first', 'bash', '-c', line);
    await pids(1);
    child.kill();
    expect(await done).toEqual({ status: 0, stdout: 'flushed\n', stderr: '' });
  });

  describeIf(!WINDOWS)('signals', () => {
    const noting = (signal) => `trap 'echo ${signal} >>notes' ${signal}; echo $$ >>pids; ${UNTIL_GO}; exit 6`;

    test.each(['SIGTERM', 'SIGHUP'])('%s is a stop request, and a second one a kill', async (signal) => {
      const { child, done, pids, lines } = run('sh', '-c', noting('TERM'));
      const tree = await pids(1);
      child.kill(signal);
      await waitUntil(() => lines('notes').length > 0);
      expect(tree.filter(isRunning)).toEqual(tree);
      child.kill(signal);
      expect((await done).status).toBe('SIGKILL');
      expect([tree.filter(isRunning), lines('notes')]).toEqual([[], ['TERM']]);
    });

    test('with no terminal, INT to its group reaches the command once', async () => {
      const { child, done, pids, lines, write } = run('sh', '-c', noting('INT'));
      await pids(1);
      signalGroup(child, 'SIGINT');
      await waitUntil(() => lines('notes').length > 0);
      write('go');
      expect([(await done).status, lines('notes')]).toEqual([6, ['INT']]);
    });

    test.each([
      ['TERM', 'SIGTERM'],
      ['ALRM', 128 + 14],
    ])('when the command dies of %s, the status is %s', async (signal, status) => {
      expect(await run('sh', '-c', `kill -${signal} $$`).done).toEqual({ status, stdout: '', stderr: '' });
    });
  });
});

testIf(!WINDOWS)('a command that cannot be run is status 126', async () => {
  const place = workplace();
  place.write('script', 'exit 0', { mode: 0o644 });
  const stderr = 'spawn-in-job: ./script: permission denied\n';
  expect(await start(['./script'], { place }).done).toEqual({ status: 126, stdout: '', stderr });
});

test.each([
  [['--timeout', '5 minutes'], /--timeout must be a duration.*'5 minutes'/],
  [['--grace=-1s'], /--grace must be a duration.*'-1s'/],
  [['--timeout', '--quiet'], /'--timeout'/],
  [['--timout', '5s'], /Unknown option '--timout'/],
  [['--fail-on-leak', '--leftovers=wait'], /--leftovers must be .* with --fail-on-leak/],
  [['--stop-order', 'children-first'], /--stop-order must be one of/],
  [['--quiet=yes'], /--quiet/],
  [['--leftovers', 'keep\nthem'], /--leftovers must be one of/],
  [['--mechanism', WINDOWS ? 'subreaper' : 'job-object'], /is unavailable/],
  [['--report', 'no/such/folder'], /--report cannot be written: ENOENT/],
])('%j gives one line that names it, status 125, and runs nothing', async (flags, cause) => {
  const { done, has } = start([...flags, ...steps('pid')]);
  const { status, stdout, stderr } = await done;
  expect([status, stdout, has('pids')]).toEqual([125, '', false]);
  expect(stderr).toMatch(/^spawn-in-job: .*\n$/);
  expect(stderr).toMatch(cause);
});

test('--help and --version print and exit 0', async () => {
  expect(await start(['--version']).done).toEqual({ status: 0, stdout: `${version}\n`, stderr: '' });
  expect(await start(['-h']).done).toEqual({
    status: 0,
    stdout: expect.stringMatching(/^Usage: /),
    stderr: '',
  });
});

describe('arguments', () => {
  const durations = {
    '500ms': 500,
    30: 30_000,
    '1.1S': 1100,
    '.5m': 30_000,
    '1h30m': 5_400_000,
    '0.1ms': 1,
    0: 0,
  };
  test.each(Object.entries(durations))('the duration %s is %d ms', (text, timeoutMs) => {
    expect(parseArguments(['--timeout', text, 'x']).options.timeoutMs).toBe(timeoutMs);
  });

  test.each(['', 's', '1,5s', '1e3', '1m30', '9'.repeat(30)])('%j is no duration', (text) => {
    expect(() => parseArguments([`--timeout=${text}`, 'x'])).toThrow(/--timeout must be a duration/);
  });

  test('options end where the command begins', () => {
    const parsed = parseArguments(['-q', '--report', 'doctor', 'npm', '--help', '--', '-x']);
    expect(parsed).toMatchObject({
      quiet: true,
      report: 'doctor',
      command: 'npm',
      args: ['--help', '--', '-x'],
    });
    expect(parseArguments(['--', 'doctor'])).toMatchObject({ action: 'run', command: 'doctor' });
    expect(() => parseArguments(['doctor', 'now'])).toThrow(/doctor must be used alone/);
    expect(() => parseArguments(['-q', '--'])).toThrow(/no command given/);
  });
});

describe('doctor', () => {
  testIf(!WINDOWS)(
    '--full prints a table of every shape on every mechanism, and fails none that is promised',
    async () => {
      const { status, stdout } = await start(['doctor', '--full']).done;
      const rows = stdout.match(/^\|.*/gm).map((row) => row.split(/ *\| */).slice(1, -1));
      expect(rows[0].slice(1).sort()).toEqual([...MECHANISMS].sort());
      const daemon = rows.find(([name]) => name === 'a daemon ends');
      expect(daemon[1]).toMatch(/^ok/);
      expect(daemon[rows[0].indexOf(MECHANISMS.at(-1))]).toBe('escaped, not promised');
      expect([stdout.match(/.*FAILED[^]*/), status]).toEqual([null, 0]);
    },
  );

  test('it prints the mechanism and its guarantees, and passes its self-test', async () => {
    const { status, stdout } = await start(['doctor']).done;
    expect(stdout).toMatch(new RegExp(`^mechanism: +${MECHANISMS[0]}$`, 'm'));
    expect(stdout).toMatch(/ignores TERM ends: +ok\n.*daemon ends: .*\n.*killed host: +ok\n$/);
    expect(stdout).not.toMatch(/degraded|FAILED/);
    expect(status).toBe(0);
  });

  test('with no binary it says why it is degraded, how to mend that, and what is not promised', async () => {
    const { status, stdout } = await start(['doctor'], { env: { SPAWN_IN_JOB_BINARIES: 'none' } }).done;
    expect(stdout).toMatch(new RegExp(`^mechanism: +${MECHANISMS.at(-1)}$`, 'm'));
    expect(stdout).toMatch(/^degraded because: .*is 'none'\nto mend it: +install /m);
    expect(stdout).toMatch(/TERM ends: +ok\n.*daemon ends: +not promised here\n/);
    expect(status).toBe(0);
  });

  testIf(!WINDOWS)('a promise that is not kept fails the self-test', async () => {
    const place = workplace();
    // The fallback, made to claim what it cannot do. The daemon that escapes it ends by itself.
    place.write(
      'boast.js',
      `const core = require(${JSON.stringify(path.join(ROOT, 'dist/parts/core.js'))});
      const real = core['backends/select']();
      const capabilities = () => ({ mechanism: 'process-group', containsDaemons: true });
      core['backends/select'] = () => ({ ...real, capabilities });`,
    );
    const { status, stdout } = await start(['doctor'], { place, node: ['-r', './boast.js'] }).done;
    expect(stdout).toMatch(/daemon ends: +FAILED: a process still ran/);
    expect(status).toBe(1);
  });
});
