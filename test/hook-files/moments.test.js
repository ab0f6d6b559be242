const path = require('node:path');
const { callsFor } = require('spawn-in-job/hooks');
const { WINDOWS, describeIf } = require('../support/platform');
const { FILES, gist, says, setUp, settings } = require('./support');

const SHELL = { kind: 'shell', command: 'ls' };
const MCP = { kind: 'mcp', server: 'db', name: 'query', input: { sql: 'a' } };
const WRITE = { kind: 'write', path: 'a.txt', content: 'a' };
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

  test('runs a command that several files list once for each different payload', async () => {
    const hooks = ['claude', 'qwen', 'codex'].map((format) => [format, 'PreToolUse', 'cat']);
    const { results } = await at({ type: 'before-tool', tool: SHELL }, ...hooks);
    expect(results.map(({ stdout }) => JSON.parse(stdout).tool_name)).toEqual(['Bash', 'run_shell_command']);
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
    ['claude', 'PreToolUse', MCP, specific({ updatedInput: { sql: 'b' } }), { input: { sql: 'b' } }],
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
      specific({ permissionDecision: 'allow', updatedInput: { command: 'b' } }),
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
