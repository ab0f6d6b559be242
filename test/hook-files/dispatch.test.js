const fs = require('node:fs');
const path = require('node:path');
const { warpEnvironment } = require('spawn-in-job/hooks');
const { UNTIL_GO } = require('../hooks/support');
const { startHost } = require('../support/host');
const { WINDOWS, describeIf } = require('../support/platform');
const { isRunning, waitUntil } = require('../support/processes');
const { FILES, gist, says, setUp, settings } = require('./support');

const decides = (permissionDecision, permissionDecisionReason, updatedInput) =>
  says({
    hookSpecificOutput: {
      hookEventName: 'PreToolUse',
      permissionDecision,
      permissionDecisionReason,
      updatedInput,
    },
  });
const awaits = (file) => UNTIL_GO.replace('-e go', `-e ${file}`);

test('a program with arguments gets the folder as one, on every system', async () => {
  const { fire, project } = setUp();
  const args = ['-e', 'console.error(process.argv[1]); process.exit(2)', '${CLAUDE_PROJECT_DIR}'];
  const verdict = await fire('claude', 'PreToolUse', [{ command: process.execPath, args }]);
  expect(gist(verdict)).toEqual({ decision: 'deny', reason: project });
});

test("a script is found by an unquoted variable in the system's own shell", async () => {
  const { fire, write, project } = setUp();
  if (WINDOWS) write(project, 'guard.cmd', '@exit /b 2\r\n');
  else write(project, 'guard.cmd', '#!/bin/sh\nexit 2\n', 0o755);
  const command = `$CURSOR_PROJECT_DIR${path.sep}guard.cmd`;
  const { results } = await fire('cursor', 'preToolUse', [command]);
  expect(results).toMatchObject([{ outcome: 'blocking', hook: { command } }]);
});

test.each([
  [Promise.resolve({ hooks: [] }), { event: 'Stop' }, 'set must be'],
  [{ hooks: [] }, {}, 'event must be'],
  [{ hooks: [] }, [{ event: 'Stop', format: 'Claude' }], 'format must be'],
])('a wrong argument rejects: %j, %j', async (set, calls, message) => {
  await expect(setUp().runner.dispatch(set, calls)).rejects.toThrow(message);
});

describeIf(!WINDOWS)('several hooks', () => {
  test.each(['012', '021', '102', '120', '201', '210'])(
    'run side by side, and the strictest wins when they finish in the order %s',
    async (order) => {
      const hooks = [decides('allow', 'a'), decides('deny', 'd'), decides('ask', 'k')].map(
        (answer, index) => {
          const before = order[order.indexOf(index) - 1];
          return `${before ? awaits(before) : ':'}; ${answer}; touch ${index}`;
        },
      );
      const verdict = await setUp().fire('claude', 'PreToolUse', hooks);
      expect(gist(verdict)).toEqual({ decision: 'deny', reason: 'd' });
      expect(verdict.results.map(({ decision }) => decision)).toEqual(['allow', 'deny', 'ask']);
    },
  );

  test('the same command runs once for a call, with the longest timeout and the variables of each format', async () => {
    const { home, project, write, dispatch, read } = setUp();
    const command = 'sleep 0.05; echo "$QWEN_PROJECT_DIR" >>ran; exit 1';
    write(home, FILES.claude, settings('claude', 'PreToolUse', [{ command, timeout: 0.001 }]));
    write(
      project,
      FILES.claude,
      settings('claude', 'PreToolUse', [{ command, timeout: 0.001, onFailure: 'block' }]),
    );
    write(project, FILES.qwen, settings('qwen', 'PreToolUse', [command]));
    expect(await dispatch({ event: 'PreToolUse' })).toMatchObject({
      decision: 'deny',
      results: [{ exitCode: 1 }],
    });
    expect(read('ran')).toBe(`${project}\n`);
  });

  test("Cursor's user hooks run in their own folder, so the same words there are another command", async () => {
    const { home, project, root, write, fire } = setUp();
    write(home, FILES.cursor, settings('cursor', 'stop', ['pwd']));
    const { results } = await fire('cursor', 'stop', ['pwd'], { cwd: root });
    expect(results.map(({ stdout }) => stdout.trim())).toEqual([project, path.join(home, '.cursor')]);
  });

  test('each format gets its own call, and there is one verdict', async () => {
    const { project: cwd, write, load, runner } = setUp();
    write(cwd, FILES.claude, settings('claude', 'PreToolUse', ['cat >&2; exit 2']));
    write(cwd, FILES.qwen, settings('qwen', 'PreToolUse', ['echo not asked >&2; exit 2']));
    write(cwd, FILES.gemini, settings('gemini', 'BeforeTool', ['cat >&2; exit 2']));
    const verdict = await runner.dispatch(await load(), [
      { format: 'claude', event: 'PreToolUse', input: 'Bash', cwd },
      { event: 'BeforeTool', input: 'run_shell_command', cwd },
    ]);
    expect(gist(verdict)).toEqual({ decision: 'deny', reason: 'Bash\nrun_shell_command' });
  });

  test("of two rewrites the later hook's wins though it ends first, and the other's allow goes with its input", async () => {
    const { fire, warnings } = setUp();
    const hooks = [
      `${awaits('b')}; ${decides('allow', '', { a: 1 })}`,
      `${decides(undefined, '', { b: 2 })}; touch b`,
    ];
    expect(gist(await fire('claude', 'PreToolUse', hooks))).toEqual({ input: { b: 2 } });
    expect(warnings).toEqual([expect.stringMatching(/line 6 gave way .* line 14$/)]);
  });

  test('a denial leaves no rewritten input', async () => {
    const verdict = await setUp().fire('claude', 'PreToolUse', [
      decides('allow', '', { a: 1 }),
      decides('deny'),
    ]);
    expect(gist(verdict)).toEqual({ decision: 'deny' });
  });

  test.each([
    ['gemini', 'BeforeTool'],
    ['qwen', 'PreToolUse'],
  ])('%s: one sequential group passes each rewrite on to all later hooks', async (format, event) => {
    const { fire, read, warnings } = setUp();
    const rewrite = (patch) => says({ hookSpecificOutput: { tool_input: patch } });
    const hooks = [rewrite({ a: 2 }), { command: rewrite({ c: 3 }), sequential: true }, 'cat >seen'];
    const input = { tool_name: 't', tool_input: { a: 1, b: 1 } };
    expect(gist(await fire(format, event, hooks, { input }))).toEqual({ input: { a: 2, b: 1, c: 3 } });
    expect(JSON.parse(read('seen'))).toEqual({ tool_name: 't', tool_input: { a: 2, b: 1, c: 3 } });
    expect([input.tool_input, warnings]).toEqual([{ a: 1, b: 1 }, []]);
  });

  test('twelve guards all answer after waiting for a slot beyond their deadline, which run() does not allow', async () => {
    const { fire, runner, project: cwd, write } = setUp({ maxConcurrent: 1 });
    const call = { event: 'PreToolUse', input: {}, cwd };
    const holder = runner.run({ command: UNTIL_GO }, call);
    const guards = Array.from({ length: 12 }, (_, n) => ({ command: `echo ${n} >&2; exit 2`, timeout: 3 }));
    const verdict = fire('claude', 'PreToolUse', guards);
    expect(await runner.run({ command: 'true', timeoutMs: 3500 }, call)).toMatchObject({
      outcome: 'timeout',
    });
    write(cwd, 'go', '');
    await holder;
    expect((await verdict).reason).toBe([...guards.keys()].join('\n'));
    expect((await verdict).results[11].durationMs).toBeGreaterThan(3000);
  });

  test('an abort ends the running and the waiting, and leaves no allow', async () => {
    const { fire, has, read } = setUp({ maxConcurrent: 1 });
    const controller = new AbortController();
    const hooks = [decides('allow', '', { a: 1 }), 'sleep 50 & echo $! >new; mv new pid; wait', 'touch late'];
    const pending = fire('claude', 'PreToolUse', hooks, { signal: controller.signal });
    await waitUntil(() => has('pid'), 'the second hook');
    controller.abort();
    const verdict = await pending;
    expect(verdict.results.map(({ outcome }) => outcome)).toEqual(['success', 'cancelled', 'cancelled']);
    expect([gist(verdict), isRunning(Number(read('pid'))), has('late')]).toEqual([{}, false, false]);
  });

  test('surviving hooks have all started when the host exits on its next line', async () => {
    const { home, project, write, has } = setUp();
    const hooks = ['touch a', { command: 'touch b', sequential: true }];
    write(home, FILES.qwen, settings('qwen', 'SessionDelete', hooks));
    const main = async (options) => {
      const { HookRunner, loadHooks } = require('spawn-in-job/hooks');
      void new HookRunner().dispatch(await loadHooks(options), {
        event: 'SessionDelete',
        cwd: options.projectDir,
      });
      process.exit();
    };
    expect((await startHost(main, { homeDir: home, projectDir: project }).closed).code).toBe(0);
    await waitUntil(() => has('a') && has('b'), 'both hooks');
  });
});

describeIf(!WINDOWS)("the project's folder", () => {
  test.each([
    '$V/guard',
    '${V}/guard',
    '"$V"/guard',
    '"$V/guard"',
    'x="$(dirname "$V/a")"; "$x"/guard',
    '"$(echo $V/guard)"',
    "echo 'it is \\' \\' >/dev/null; (cd $V && ./guard)",
    'sh -c \'"$V"/guard\'',
    'sh <<END\n"\\$V"/guard\nEND',
  ])('reaches the command %j whole', async (form) => {
    const { fire, write, project, root } = setUp();
    write(project, 'guard', '#!/bin/sh\nexit 2\n', 0o755);
    const { results } = await fire('gemini', 'BeforeTool', [form.replace('V', 'GEMINI_PROJECT_DIR')], {
      cwd: root,
    });
    expect(results).toMatchObject([{ exitCode: 2, stderrTail: '' }]);
  });

  test("is found between single quotes by Gemini's hooks alone, if its name is plain", async () => {
    const env = { CLAUDE_PROJECT_DIR: '/plain' };
    const hooks = ['gemini', 'qwen'].map((format) => {
      return {
        format,
        event: 'SessionEnd',
        command: `echo '$CLAUDE_PROJECT_DIR' ${format}`,
        env,
        source: 'host',
      };
    });
    const { messages } = await setUp().runner.dispatch({ hooks }, { event: 'SessionEnd', cwd: '/' });
    expect(messages).toEqual(['/plain gemini', '$CLAUDE_PROJECT_DIR qwen']);
  });

  test('is set under a policy that protects its name, and a session cannot change it', async () => {
    const { fire, project, warnings } = setUp({ environment: warpEnvironment });
    const hook = 'echo "$CLAUDE_PROJECT_DIR|$GEMINI_PROJECT_DIR|$GEMINI_SESSION_ID"';
    const call = { input: { session_id: 's' }, sessionEnv: { GEMINI_PROJECT_DIR: '/elsewhere' } };
    const { messages } = await fire('gemini', 'SessionEnd', [hook], call);
    expect([messages, warnings]).toEqual([[`${project}|${project}|s`], []]);
  });
});

describe('CLAUDE_ENV_FILE', () => {
  const appends = (text) => {
    const script =
      'const f = process.env.CLAUDE_ENV_FILE; fs.appendFileSync(f, process.argv[1]); console.log(f)';
    return { command: process.execPath, args: ['-e', script, text] };
  };

  test('gives plain assignments on every system, and is gone afterwards', async () => {
    const text = '\ufeff# set up\r\nexport A="b c"\r\nB=\'$d\'\r\nexport C=é';
    const { env, context } = await setUp().fire('claude', 'SessionStart', [appends(text)]);
    expect(env).toEqual({ A: 'b c', B: '$d', C: 'é' });
    expect(fs.existsSync(path.dirname(context[0]))).toBe(false);
  });

  describeIf(!WINDOWS)('as shell code', () => {
    const writes = (text) => `cat >"$CLAUDE_ENV_FILE" <<'END'\n${text}\nEND`;

    test('is read in the order of the hooks, on top of the session', async () => {
      const { fire, write, project, warnings } = setUp();
      write(project, 'activate', 'export VIRTUAL_ENV="$CLAUDE_PROJECT_DIR/.venv"; echo activated');
      const hooks = [
        `${awaits('second')}; ${writes('export LIST="$LIST:1"\nsource ./activate\ncd /')}`,
        `touch second; ${writes('declare -x LIST="$LIST:2" Q="a \\"b\\"\nc=d"\nexport N=$(echo 3)\nexit')}`,
      ];
      const { env } = await fire('claude', 'SessionStart', hooks, { sessionEnv: { LIST: '0', OLD: 'x' } });
      expect(env).toEqual({ LIST: '0:1:2', VIRTUAL_ENV: `${project}/.venv`, Q: 'a "b"\nc=d', N: '3' });
      expect(warnings).toEqual([]);
    });

    test.each([
      ['a syntax error', writes('export A="secret'), 'failed on line'],
      ['a FIFO in its place', 'rm "$CLAUDE_ENV_FILE"; mkfifo "$CLAUDE_ENV_FILE"', 'not a regular file'],
    ])('with %s costs only itself', async (_, broken, warning) => {
      const { fire, warnings } = setUp();
      const { env } = await fire('claude', 'SessionStart', [broken, writes('export B=1')]);
      expect([env, warnings]).toEqual([{ B: '1' }, [expect.stringContaining(warning)]]);
      expect(warnings[0]).not.toContain('secret');
    });

    test('is not given for other events', async () => {
      const call = { sessionEnv: { CLAUDE_ENV_FILE: 'none' } };
      const { context } = await setUp().fire('claude', 'UserPromptSubmit', ['echo $CLAUDE_ENV_FILE'], call);
      expect(context).toEqual(['none']);
    });

    test.each(['abort', 'exit', 'SIGTERM', 'SIGKILL'])(
      'is removed when a running hook meets %s',
      async (how) => {
        const { home, project, root, write, has } = setUp();
        write(
          home,
          FILES.claude,
          settings('claude', 'SessionStart', ['echo A=1 >"$CLAUDE_ENV_FILE"; touch up; sleep 50']),
        );
        const TMPDIR = fs.mkdtempSync(path.join(root, 'tmp'));
        const main = async ({ ending, ...options }) => {
          const { HookRunner, loadHooks } = require('spawn-in-job/hooks');
          const controller = new AbortController();
          process.stdin.resume().on('end', () => (ending === 'exit' ? process.exit() : controller.abort()));
          const call = { event: 'SessionStart', cwd: options.projectDir, signal: controller.signal };
          const verdict = new HookRunner().dispatch(await loadHooks(options), call);
          console.log(String(process.listenerCount('SIGTERM')));
          console.log((await verdict).env);
        };
        const host = startHost(
          main,
          { ending: how, homeDir: home, projectDir: project },
          { env: { ...process.env, TMPDIR } },
        );
        await waitUntil(() => has('up') && host.stdout.text, 'the hook');
        expect(fs.readdirSync(TMPDIR)).toHaveLength(1);
        if (how.startsWith('SIG')) host.child.kill(how);
        else host.child.stdin.end();
        await host.closed;
        await waitUntil(() => fs.readdirSync(TMPDIR).length === 0, 'the removal');
        expect(host.stdout.text).toBe(how === 'abort' ? '0\n{}\n' : '0\n');
      },
    );
  });
});
