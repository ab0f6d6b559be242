const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { callsFor } = require('spawn-in-job/hooks');
const { WINDOWS, describeIf } = require('../support/platform');
const { FILES, gist, says, setUp, settings } = require('./support');

const SHELL = { kind: 'shell', command: 'ls' };
const MCP = { kind: 'mcp', server: 'db', name: 'query', input: { sql: 'a' } };
const WRITE = { kind: 'write', path: 'a.txt', content: 'a' };
const ALLOW = { hookEventName: 'PreToolUse', permissionDecision: 'allow' };
const READ = { kind: 'read', path: '/a' };
const specific = (fields) => says({ hookSpecificOutput: fields });

/** Configures `[format, event, hook]` for each of `hooks`, and dispatches the moment. */
async function at(moment, ...hooks) {
  const { project: cwd, write, load, runner } = setUp();
  for (const [format, event, hook] of hooks)
    write(cwd, FILES[format] ?? '.codex/hooks.json', settings(format, event, [hook]));
  return runner.dispatch(await load(), callsFor(moment, { cwd, sessionId: 's' }));
}

test.each([
  [{ type: 'before_tool' }, {}, 'moment.type'],
  [{ type: 'before-tool', tool: { kind: 'shell' } }, {}, 'tool.command'],
  [{ type: 'before-tool', tool: { ...MCP, input: 'a' } }, {}, 'tool.input'],
  [{ type: 'turn-end' }, { sessionId: undefined }, 'sessionId'],
])('%j with %j is refused', (moment, common, name) => {
  expect(() => callsFor(moment, { cwd: '.', sessionId: 's', ...common })).toThrow(`${name} must be`);
});

test("a call's other fields reach every call, and its input every payload", () => {
  const common = { cwd: '.', sessionId: 's', sessionEnv: { A: 'b' }, input: { model: 'm' } };
  const input = { model: 'm', session_id: 's', cwd: path.resolve() };
  expect(callsFor({ type: 'session-end' }, common)).toMatchObject(
    Array(5).fill({ sessionEnv: { A: 'b' }, input }),
  );
});

test('the moments of one tool call share an id, and those of one turn another', () => {
  const first = ids('prompt');
  const [before, after, again] = ['before-tool', 'after-tool', 'before-tool'].map(ids);
  expect([after, before.turn]).toEqual([before, first.turn]);
  expect(again.tool).not.toBe(before.tool);
  expect(ids('prompt').turn).not.toBe(first.turn);

  function ids(type) {
    const { input } = callsFor({ type, prompt: '', tool: SHELL }, { cwd: '.', sessionId: 's' })[0];
    return { tool: input.tool_use_id, turn: input.prompt_id };
  }
});

describeIf(!WINDOWS)('one moment', () => {
  test('reaches the guards of all five formats', async () => {
    const events = {
      claude: 'PreToolUse',
      cursor: 'beforeShellExecution',
      gemini: 'BeforeTool',
      qwen: 'PreToolUse',
      codex: 'PreToolUse',
    };
    const hooks = Object.entries(events).map(([format, event]) => [
      format,
      event,
      `grep -q '"command":"ls"' && echo ${format} >&2 && exit 2`,
    ]);
    const { reason } = await at({ type: 'before-tool', tool: SHELL }, ...hooks);
    expect(reason.split('\n').sort()).toEqual(Object.keys(events).sort());
  });

  test('runs a guard that several files list with each agent’s payload, and a notifier once', async () => {
    const formats = ['claude', 'qwen', 'codex'];
    const guards = formats.map((format) => [format, 'PreToolUse', 'echo "$CLAUDECODE" $(grep -c turn_id)']);
    const { results } = await at({ type: 'before-tool', tool: SHELL }, ...guards);
    const inherited = process.env.CLAUDECODE ?? '';
    expect(results.map(({ stdout }) => stdout)).toEqual(['1 0\n', `${inherited} 0\n`, `${inherited} 1\n`]);
    const notifiers = formats.map((format) => [format, 'Stop', 'true']);
    expect((await at({ type: 'turn-end' }, ...notifiers)).results).toHaveLength(1);
  });

  test('in a project that is opened through a link, folders and paths are spelt as the agents spell them', async () => {
    const { root, project, write, load, runner } = setUp();
    const cwd = path.join(root, 'link');
    fs.symlinkSync(project, cwd);
    write(project, FILES.claude, settings('claude', 'PreToolUse', ['echo "$CLAUDE_PROJECT_DIR" >&2; cat']));
    const set = await load({ projectDir: cwd });
    const inProject = path.join(project, 'a');
    for (const [given, shown] of [
      ['a', inProject],
      [path.join(cwd, 'a'), inProject],
      ['~/a', path.join(os.homedir(), 'a')],
    ]) {
      const calls = callsFor(
        { type: 'before-tool', tool: { ...READ, path: given } },
        { cwd, sessionId: 's' },
      );
      const [{ stdout, stderrTail }] = (await runner.dispatch(set, calls)).results;
      expect(JSON.parse(stdout)).toMatchObject({ cwd: project, tool_input: { file_path: shown } });
      expect(stderrTail).toBe(`${project}\n`);
    }
  });

  test('no hook allows the removal of the project or of a folder above it', async () => {
    const decisions = [];
    for (const command of ['rmdir .', 'rm -r ..', 'rm a']) {
      const moment = { type: 'before-tool', tool: { ...SHELL, command } };
      decisions.push((await at(moment, ['claude', 'PreToolUse', specific(ALLOW)])).decision);
    }
    expect(decisions).toEqual([undefined, undefined, 'allow']);
  });

  test("a failed command's output is part of its error", async () => {
    const moment = {
      type: 'after-tool',
      tool: SHELL,
      output: { stdout: 'why\n', stderr: '' },
      error: 'Exit code 3',
    };
    const { results } = await at(moment, ['claude', 'PostToolUseFailure', 'cat']);
    expect(JSON.parse(results[0].stdout).error).toBe('Exit code 3\nwhy');
  });

  test("a shell's reply reaches hooks as stdout, and its replacement is a reply", async () => {
    const output = { id: 1, state: 'exited', exitCode: 0, output: 'a secret\n' };
    const hide = specific({ updatedToolOutput: { stdout: 'hidden', stderr: '' } });
    const hook = ['claude', 'PostToolUse', `grep -q '"stdout":"a secret"' && ${hide}`];
    const verdict = await at({ type: 'after-tool', tool: SHELL, output }, hook);
    expect(verdict.output).toEqual({ ...output, output: 'hidden' });
  });

  test("the rules of a project that is not trusted still withhold the user's allow", async () => {
    const { home, project: cwd, write, load, runner } = setUp();
    write(home, FILES.claude, settings('claude', 'PreToolUse', [specific(ALLOW)]));
    write(
      cwd,
      FILES.claude,
      settings('claude', 'Stop', ['true'], { permissions: { deny: ['mcp__db', 'WebFetch(domain:a.test)'] } }),
    );
    const set = await load({ trustProject: false });
    const tools = [
      MCP,
      { kind: 'other', name: 'WebFetch', input: {} },
      { ...MCP, server: 'dba' },
      { ...SHELL, command: 'go test ./...' },
    ];
    const verdicts = await Promise.all(
      tools.map((tool) =>
        runner.dispatch(set, callsFor({ type: 'before-tool', tool }, { cwd, sessionId: 's' })),
      ),
    );
    expect(verdicts.map(({ decision }) => decision)).toEqual([undefined, undefined, 'allow', 'allow']);
  });

  test('a command that ran once is judged by the stricter of its formats', async () => {
    const hooks = ['claude', 'codex'].map((format) => [format, 'PostToolUse', 'echo no >&2; exit 2']);
    const verdict = await at({ type: 'after-tool', tool: MCP, output: 'secret' }, ...hooks);
    expect(verdict).toMatchObject({ output: 'no', results: [{ exitCode: 2 }] });
  });

  test.each([
    [
      'gemini',
      'BeforeTool',
      { ...WRITE, path: '/a.txt' },
      specific({ tool_input: { content: 'b' } }),
      { input: { path: '/a.txt', content: 'b' } },
    ],
    [
      'claude',
      'PreToolUse',
      MCP,
      specific({ ...ALLOW, updatedInput: { sql: 'b' } }),
      { decision: 'allow', input: { sql: 'b' } },
    ],
    [
      'claude',
      'PreToolUse',
      READ,
      specific({ ...ALLOW, updatedInput: { file_path: '/a', limit: 1 } }),
      { decision: 'deny', reason: expect.stringContaining('adds "limit"') },
    ],
    [
      'claude',
      'PreToolUse',
      { ...READ, extra: { offset: 2 } },
      specific({ ...ALLOW, updatedInput: { file_path: '/a', limit: 1 } }),
      { decision: 'allow', input: { path: '/a', extra: { limit: 1 } } },
    ],
    [
      'claude',
      'PreToolUse',
      SHELL,
      specific({ ...ALLOW, updatedInput: { command: 'pwd', description: 'Where' } }),
      { decision: 'allow', input: { command: 'pwd' } },
    ],
    [
      'cursor',
      'preToolUse',
      SHELL,
      says({ updated_input: { command: 'pwd' } }),
      { input: { command: 'pwd' } },
    ],
    [
      'codex',
      'PreToolUse',
      WRITE,
      specific({ ...ALLOW, updatedInput: { command: 'b' } }),
      { decision: 'deny', reason: expect.stringContaining('cannot take') },
    ],
  ])("%s %s: a rewrite of %j comes in the host's terms", async (format, event, tool, hook, expected) => {
    expect(gist(await at({ type: 'before-tool', tool }, [format, event, hook]))).toEqual(expected);
  });

  test.each([
    ['claude', 'PostToolUse', specific({ updatedMCPToolOutput: { rows: [] } })],
    ['cursor', 'postToolUse', says({ updated_mcp_tool_output: { rows: [] } })],
  ])("%s %s replaces an MCP tool's output", async (...hook) => {
    const verdict = await at({ type: 'after-tool', tool: MCP, output: { rows: ['secret'] } }, hook);
    expect(verdict.output).toEqual({ rows: [] });
  });
});
