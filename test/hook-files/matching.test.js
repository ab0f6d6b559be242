const { execFileSync } = require('node:child_process');
const { gist, says, setUp } = require('./support');
const { ROOT, inHost } = require('../support/host');
const { WINDOWS, testIf } = require('../support/platform');

/** An aborted call has a result for each hook that matches, and starts none. */
async function fires(format, event, hook, call) {
  const { results } = await setUp().fire(format, event, [{ command: 'x', ...hook }], {
    signal: AbortSignal.abort(),
    ...call,
  });
  return results.length === 1;
}

test.each([
  ['claude', 'PreToolUse', 'Edit|Write', ['Edit', 'Write'], ['TodoWrite', 'NotebookEdit', 'write']],
  ['claude', 'PreToolUse', 'Edit, Write', ['Write'], ['TodoWrite']],
  ['claude', 'PreToolUse', 'mcp__memory', [], ['mcp__memory__read']],
  ['claude', 'PreToolUse', 'Edit.*', ['NotebookEdit'], ['Write']],
  ['claude', 'PreToolUse', '*', ['Bash'], []],
  ['claude', 'PreToolUse', '', ['Bash'], []],
  ['claude', 'Stop', 'ignored', ['other'], []],
  ['cursor', 'beforeShellExecution', 'curl|nc ', ['cd x && curl y', 'nc -l'], ['rsync']],
  ['cursor', 'preToolUse', '*', ['Shell'], []],
  ['gemini', 'BeforeTool', ' file ', ['write_file'], ['glob']],
  ['gemini', 'SessionStart', 'startup', ['startup'], ['clear']],
  ['gemini', 'SessionStart', 'startup|clear', [], ['startup']],
  ['qwen', 'PreToolUse', 'Edit|Write', ['edit', 'write_file'], ['todo_write', 'notebook_edit']],
  ['qwen', 'PreToolUse', 'Bash | WebFetchTool|', ['run_shell_command', 'web_fetch'], ['glob']],
  ['qwen', 'PreToolUse', 'edit', ['notebook_edit'], ['glob']],
  ['qwen', 'PreToolUse', 'read_(file|x) | ', ['read_file'], ['x', 'glob']],
  ['qwen', 'PreToolUse', 'edit|*', ['glob'], []],
  ['qwen', 'PreToolUse', '|', [], ['glob']],
])('%s %s: %j matches %j and not %j', async (format, event, matcher, yes, no) => {
  const matched = [];
  for (const subject of [...yes, ...no]) {
    if (await fires(format, event, { matcher }, { subject })) matched.push(subject);
  }
  expect(matched).toEqual(yes);
});

test.each([
  ['claude', 'PreToolUse', 'Bash', { tool_name: 'Bash' }, { tool_name: 'Read' }],
  ['claude', 'SessionStart', 'clear', '{"source":"clear"}', Buffer.from('{"source":"startup"}')],
  ['claude', 'FileChanged', '^.env$', { file_path: '/a/.env' }, { file_path: '/.env/a' }],
  ['cursor', 'beforeShellExecution', '^rm', { command: 'rm x' }, { command: 'ls' }],
  ['cursor', 'beforeMCPExecution', 'MCP:query', { tool_name: 'query' }, { tool_name: 'list' }],
])('%s %s finds its subject in the input', async (format, event, matcher, yes, no) => {
  expect(await fires(format, event, { matcher }, { input: yes })).toBe(true);
  expect(await fires(format, event, { matcher }, { input: no })).toBe(false);
});

const ruled = (rules, tool_name, tool_input) => [
  {
    hooks: rules.map((rule, n) => ({
      event: 'PreToolUse',
      if: rule,
      command: `x${n}`,
      format: 'claude',
      source: 'host',
    })),
  },
  { event: 'PreToolUse', input: { tool_name, tool_input }, cwd: __dirname, signal: AbortSignal.abort() },
];

test.each([
  ['Bash(git *)', 'Bash', { command: 'ls; git log' }, { command: 'echo git' }],
  ['Edit(src/**)', 'Edit', { file_path: 'src/a/b.js' }, { file_path: 'lib/src/a.js' }],
])('the rule %s is decided on every system', async (rule, tool, yes, no) => {
  const count = async (input) =>
    (await setUp().runner.dispatch(...ruled([rule], tool, input))).results.length;
  expect([await count(yes), await count(no)]).toEqual([1, 0]);
});

test.each([
  ['a command of 1 MB', 'Bash(*a*a*a*b)', 'Bash', { command: 'a '.repeat(500_000) }],
  ['deep nesting', 'Bash(git *)', 'Bash', { command: '$('.repeat(4900) }],
  ['many folders', `Read(a/${'**/a/'.repeat(12)}b)`, 'Read', { file_path: `${'a/'.repeat(200)}c` }],
])('thirty rules that cannot be decided for %s all run', async (_, rule, ...call) => {
  const { results } = await setUp().runner.dispatch(...ruled(Array(30).fill(rule), ...call));
  expect(results).toHaveLength(30);
});

testIf(!WINDOWS)(
  'a host with no descriptor left survives a rule and a pattern, and their hooks are tried',
  () => {
    const [set, call] = ruled(['Bash(git * a * b *)', undefined], 'Bash', {
      command: `git ${'x'.repeat(112)}`,
    });
    set.hooks[1].matcher = '^(\\w+)+$';
    const program = `const [set, call] = JSON.parse(process.argv[1]);
    const runner = new (require('spawn-in-job/hooks').HookRunner)({ warn() {} });
    runner.dispatch({ hooks: [] }, call).then(async () => {
      try { for (;;) fs.openSync('/dev/null'); } catch {}
      const { results } = await runner.dispatch(set, call);
      fs.writeSync(1, results.map(({ outcome }) => outcome).join());
    });`;
    const args = [process.execPath, '-e', program, JSON.stringify([set, { ...call, signal: undefined }])];
    const output = execFileSync('sh', ['-c', 'ulimit -n 64; exec "$@"', 'sh', ...args], { cwd: ROOT });
    expect(String(output)).toBe('spawn_failed,spawn_failed');
  },
);

test('a rule from the home directory runs its hook if there is no home', async () => {
  const main = async ([set, call]) => {
    require('node:os').homedir = () => {
      throw new Error('no home');
    };
    const { HookRunner } = require('spawn-in-job/hooks');
    return (await new HookRunner().dispatch(set, { ...call, signal: AbortSignal.abort() })).results.length;
  };
  const [set, call] = ruled(['Read(~/.ssh/**)'], 'Read', { file_path: 'a' });
  expect(await inHost(main, [set, { ...call, signal: undefined }])).toBe(1);
});

test('a set that the host edits is matched as it is now', async () => {
  const { runner, project } = setUp();
  const hook = { event: 'PreToolUse', matcher: 'Read', command: 'x', format: 'claude', source: 'host' };
  const call = { event: 'PreToolUse', subject: 'Bash', input: {}, cwd: project, signal: AbortSignal.abort() };
  expect((await runner.dispatch({ hooks: [hook] }, call)).results).toEqual([]);
  hook.matcher = 'Bash';
  expect((await runner.dispatch({ hooks: [hook] }, call)).results[0].hook).toBe(hook);
});

test.each([
  ['nested repeats', '^(a+)+$', `${'a'.repeat(60)}!`],
  ['many choices', `${'(a|a)'.repeat(60)}$`, `${'a'.repeat(60)}!`],
  ['many options', `${'a?'.repeat(60)}$^`, 'a'.repeat(60)],
  ['a long subject', 'a.*a.*a.*b', 'a'.repeat(50_000)],
])('a pattern with %s is decided', async (_, matcher, subject) => {
  expect(await fires('cursor', 'beforeShellExecution', { matcher }, { subject })).toBe(false);
  expect(await fires('cursor', 'beforeShellExecution', { matcher: `${matcher}|a` }, { subject })).toBe(true);
});

test.each([
  ['a lookahead', '^(?=(a+)+$)', `${'a'.repeat(60)}!`],
  ['a huge subject', 'a.*a.*a.*b', 'a'.repeat(1e6)],
])('a thousand patterns with %s run their hook, and do not hang the host', async (_, matcher, subject) => {
  const { fire, warnings } = setUp();
  const hooks = Array(1000).fill({ command: 'x', matcher });
  const { results } = await fire('cursor', 'beforeShellExecution', hooks, {
    subject,
    signal: AbortSignal.abort(),
  });
  expect([results.length, warnings]).toEqual([1, [expect.stringMatching('took too long')]]);
});

testIf(!WINDOWS)('a hook that may not have matched can deny, but cannot allow or rewrite', async () => {
  const { fire } = setUp();
  const answer = (permissionDecision) => {
    const command = says({ hookSpecificOutput: { permissionDecision, updatedInput: { a: 1 } } });
    return fire('claude', 'PreToolUse', [{ matcher: 'Read', command }]);
  };
  expect(gist(await answer('allow'))).toEqual({});
  expect(gist(await answer('deny'))).toEqual({ decision: 'deny' });
});
