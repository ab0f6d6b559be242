// What one hook's answer means, by format and event.
const { WINDOWS, testIf } = require('../support/platform');
const { gist, says, setUp } = require('./support');

const BLOCKS = 'echo why >&2; exit 2';
const DENIED = { decision: 'deny', reason: 'why' };
const specific = (fields, more) => says({ hookSpecificOutput: fields, ...more });
const failure = (pattern) => ({ messages: [expect.stringMatching(pattern)] });
const deniedFor = (pattern) => ({ decision: 'deny', reason: expect.stringMatching(pattern) });

const CASES = {
  claude: [
    ['PreToolUse', BLOCKS, DENIED],
    ['Stop', says({ decision: 'block', reason: 'why' }), DENIED],
    ['PostToolUse', BLOCKS, { context: ['why'] }],
    ['PostToolUse', says({ decision: 'block', reason: 'why' }), { context: ['why'] }],
    ['PostToolBatch', BLOCKS, { stop: { reason: 'why' } }],
    ['SessionStart', BLOCKS, { messages: ['why'] }],
    [
      'PreToolUse',
      says({ continue: false, stopReason: 'why', decision: 'approve' }),
      { stop: { reason: 'why' } },
    ],
    ['UserPromptSubmit', 'printf "\\033[1mon main\\033[0m\\n"', { context: ['on main'] }],
    ['SessionStart', `echo Package:; ${says({ name: 'app' })}`, { context: ['Package:\n{"name":"app"}'] }],
    ['SessionStart', `echo hi; ${specific({ additionalContext: 'c' })}`, { context: ['c', 'hi'] }],
    ['PreToolUse', 'echo checked', {}],
    ['PreToolUse', specific({ permissionDecision: 'defer' }), { decision: 'ask', deferred: true }],
    [
      'PreToolUse',
      `echo '{"decision":"block","reason":"a "b""}'`,
      deniedFor('seems to deny.*goes wrong at `b'),
    ],
    ['PreToolUse', says({ permissionDecision: 'deny' }), deniedFor('misplaced')],
    ['PreToolUse', says({ decision: 'Block' }), deniedFor("Received 'Block'")],
    ['PreToolUse', `echo '{"decision":"approve",}'`, failure('goes wrong')],
    [
      'PreToolUse',
      says({ permissionDecision: 'ask' }),
      { ...deniedFor('seems to ask'), decision: 'ask', ...failure('misplaced') },
    ],
    ['UserPromptSubmit', 'echo "Notes. decision: block"', { context: ['Notes. decision: block'] }],
    ...[
      `echo checking; echo "{'decision': 'block'}"`,
      `echo '{"status":1,"decision":"block","reason":"a "b""}'; echo done`,
      says([{ decision: 'block' }]),
      says(JSON.stringify({ decision: 'block' })),
      says({ result: { decision: 'block' } }),
      `printf 'decision: block\\nreason: no\\n'`,
      `printf 'Name      Value\\n----      -----\\ndecision  block\\n'`,
    ].map((command) => ['PreToolUse', command, deniedFor('seems to deny')]),
    ...[
      `echo 'last run: decision=block'`,
      `echo 'continue: false'`,
      `printf 'steps:\\n  - { name: a, continue: false }\\n'`,
      `printf 'Rules:\\n{ continue: false }\\nEnd of rules\\n'`,
    ].map((command) => ['PreToolUse', { command, onFailure: 'block' }, {}]),
    ['Stop', `echo '{"decision":"block",}'`, failure('goes wrong')],
    ['Elicitation', specific({ action: 'decline' }), { decision: 'deny' }],
    ['Elicitation', specific({ action: 'accept' }), {}],
    ['PostToolUse', `echo hi; ${specific({ updatedToolOutput: 'less' })}`, { output: 'less' }],
    [
      'PreToolUse',
      specific({ additionalContext: 'c' }, { systemMessage: 'm\x07' }),
      { context: ['c'], messages: ['m\\x07'] },
    ],
    [
      'PreToolUse',
      specific({ hookEventName: 'PreToolUse', permissionDecision: 'ask', updatedInput: { b: 2 } }),
      { decision: 'ask', input: { b: 2 } },
    ],
    ['PreToolUse', `echo hi; ${specific({ permissionDecision: 'allow', updatedInput: { b: 2 } })}`, {}],
    [
      'PreToolUse',
      `${specific({ permissionDecision: 'deny', permissionDecisionReason: 'why' })}; exit 1`,
      DENIED,
    ],
    ['PreToolUse', `${specific({ permissionDecision: 'allow' })}; exit 1`, failure(/line 6: .*code 1/)],
    ['PermissionRequest', specific({ decision: { behavior: 'allow', updatedInput: { b: 2 } } }), {}],
    [
      'PermissionRequest',
      specific({
        hookEventName: 'PermissionRequest',
        decision: { behavior: 'allow', updatedInput: { b: 2 } },
      }),
      { decision: 'allow', input: { b: 2 } },
    ],
    [
      'PermissionRequest',
      specific({ decision: { behavior: 'deny', message: 'why', interrupt: true } }),
      { ...DENIED, stop: { reason: 'why' } },
    ],
    ['PreToolUse', { command: 'exit 1', onFailure: 'block' }, deniedFor('code 1')],
    ['Stop', { command: 'exit 1', onFailure: 'block' }, failure('code 1')],
    ['PreToolUse', { command: '[[ -n $BASH ]] && echo why >&2 && exit 2', shell: 'bash' }, DENIED],
    ['PreToolUse', { command: BLOCKS, async: true, onFailure: 'block' }, { pending: [expect.any(Promise)] }],
  ],
  cursor: [
    [
      'beforeShellExecution',
      says({ permission: 'deny', user_message: 'why', agent_message: 'c' }),
      { ...DENIED, messages: ['why'], context: ['c'] },
    ],
    [
      'preToolUse',
      says({ permission: 'allow', updated_input: { b: 2 } }),
      { decision: 'allow', input: { b: 2 } },
    ],
    ['beforeSubmitPrompt', says({ continue: false, user_message: 'why' }), { ...DENIED, messages: ['why'] }],
    ['subagentStart', says({ permission: 'ask' }), { decision: 'deny' }],
    ['beforeReadFile', 'echo fine', deniedFor('JSON')],
    ['beforeReadFile', 'true', {}],
    ['beforeReadFile', 'exit 1', failure('code 1')],
    ['beforeReadFile', { command: 'true', failClosed: true }, deniedFor('no answer')],
    ['beforeReadFile', { command: 'sleep 50', timeout: 0.05, failClosed: true }, deniedFor('timed out')],
    ['stop', says({ followup_message: 'why' }), DENIED],
    ['stop', { command: says({ followup_message: 'why' }), loop_limit: 3 }, {}],
    [
      'sessionStart',
      says({ env: { A: 'b' }, additional_context: 'c', continue: false }),
      { env: { A: 'b' }, context: ['c'] },
    ],
    ['afterFileEdit', says({ env: { A: 'b' }, permission: 'deny' }), {}],
  ],
  gemini: [
    ['BeforeTool', specific({ tool_input: { b: 2 } }), { input: { a: 1, b: 2 } }],
    ['BeforeTool', 'echo why >&2; exit 3', DENIED],
    ['BeforeTool', `${says({ decision: 'deny', reason: 'why' })} >&2`, DENIED],
    ['BeforeTool', says({ decision: 'allow' }), {}],
    ['AfterTool', BLOCKS, { ...DENIED, output: 'why' }],
    ['SessionStart', 'echo hello', { messages: ['hello'] }],
    ['SessionStart', says({ continue: false }), {}],
    ['BeforeTool', { command: 'echo $A$B >&2; exit 2', env: { A: '${NOT_SET:-wh}', B: 'y' } }, DENIED],
  ],
  qwen: [
    ['PreToolUse', specific({ hookEventName: 'PreToolUse', permissionDecision: 'allow' }), {}],
    ['PreToolUse', `${says({ decision: 'deny', reason: 'why' })} >&2; exit 2`, DENIED],
    ['PreToolUse', 'echo why >&2; exit 3', failure('code 3: why')],
    ['PreToolUse', specific({ updatedInput: { b: 2 } }), { input: { b: 2 } }],
    ['SessionStart', 'echo hello', { context: ['hello'] }],
    ['PreCompact', BLOCKS, { messages: ['why'] }],
  ],
};

describe.each(Object.keys(CASES))('%s', (format) => {
  testIf(!WINDOWS).each(CASES[format])('%s: %j', async (event, hook, expected) => {
    const verdict = await setUp().fire(format, event, [hook], {
      input: { tool_input: { a: 1 }, loop_count: 3 },
    });
    expect(verdict.results).toHaveLength(1);
    expect(gist(verdict)).toEqual(expected);
  });
});
