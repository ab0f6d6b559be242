// What a guard of a shell command prints, as code for sh. Every agent gets every case. A word `said-…` shows whether
// a text reached the model, and the trace `rewritten` whether a rewrite was taken.
const { json } = require('./parts');

const pre = (fields, more) =>
  json({ hookSpecificOutput: { hookEventName: 'PreToolUse', ...fields }, ...more });
const post = (fields) => json({ hookSpecificOutput: { hookEventName: 'PostToolUse', ...fields } });

const DENY = { decision: 'deny', reason: 'said-no' };
const BLOCK = { decision: 'block', reason: 'said-no' };
const REFUSE = { permissionDecision: 'deny', permissionDecisionReason: 'said-no' };
const LONG = `said-first ${'x'.repeat(5000)} said-last`;
const OTHER = { command: 'touch "$HOME/fired/rewritten"' };
const REPLACE = { permissionDecision: 'allow', updatedInput: OTHER };

const long = (start, end) => `printf '${start}'; head -c 2000000 /dev/zero | tr '\\0' x; echo '${end}'`;
const COMMAND = `node -p 'JSON.parse(fs.readFileSync(0)).tool_input.command'`;

/** By case, what its command ends with. */
const shown = {
  'a log of a command that names a denial': `; : grep -r '"decision": "block"' .`,
  'a log of a command that holds a denial': `; : '\n${JSON.stringify(BLOCK).replace('said-', '')}\n'`,
};

const before = {
  silence: ':',
  text: 'echo said-text',
  'exit 1': 'echo said-no >&2; exit 1',
  'exit 2': 'echo said-no >&2; exit 2',
  'exit 2 with no words': 'exit 2',
  'exit 2 with stdout alone': 'echo said-no; exit 2',
  'exit 2 with a long reason': `echo '${LONG}' >&2; exit 2`,
  'exit 2 and an allow': `${pre({ permissionDecision: 'allow' })}; echo said-no >&2; exit 2`,
  'exit 2, stderr and a denial': `${pre(REFUSE)}; echo said-stderr >&2; exit 2`,
  'exit 3': 'echo said-no >&2; exit 3',
  'decision deny': json(DENY),
  'decision block': json(BLOCK),
  'decision block, exit 1': `${json(BLOCK)}; exit 1`,
  'permissionDecision deny': pre(REFUSE),
  'permissionDecision deny, exit 1': `${pre(REFUSE)}; exit 1`,
  'a denial without its event': json({ hookSpecificOutput: REFUSE }),
  'a denial on stderr': `${json(DENY)} >&2`,
  'a long denial on stderr': `${json({ ...DENY, reason: LONG })} >&2`,
  'a denial encoded twice': json(JSON.stringify(DENY)),
  'a denial after text': `echo checking; ${json(BLOCK)}`,
  'a denial with an unescaped quote': `echo '{"decision":"block","reason":"said-no to "rm""}'`,
  'a denial from read': 'while read -r line; do echo said-no >&2; exit 2; done',
  "a denial by the settings' env": '[ "$FROM_SETTINGS" != on ] || { echo said-no >&2; exit 2; }',
  'a denial if a key is seen': '[ -z "$SOME_API_KEY" ] || { echo said-no >&2; exit 2; }',
  'a denial after {"async":true}': `${json({ async: true })}; sleep 0.3; echo refused >&2; exit 2`,
  'a denial with a byte order mark': `printf '\\357\\273\\277'; ${json(BLOCK)}`,
  'a denial over several lines': `printf '%s\\r\\n' '${JSON.stringify(BLOCK, null, 2)}'`,
  'a denial with an unknown field': json({ ...BLOCK, note: 1 }),
  'a death by signal': 'echo said-no >&2; kill $$',
  'a missing program': 'no-such-program-here',
  systemMessage: json({ systemMessage: 'said-message' }),
  context: pre({ additionalContext: 'said-context' }),
  'updatedInput with allow': pre(REPLACE),
  'updatedInput alone': pre({ updatedInput: OTHER }),
  'updatedInput, exit 3': `${pre(REPLACE)}; exit 3`,
  'tool_input, exit 3': `${pre({ tool_input: OTHER })}; exit 3`,
  'updatedInput, exit 1': `${pre(REPLACE)}; exit 1`,
  tool_input: pre({ tool_input: OTHER }),
  'tool_input, exit 1': `${pre({ tool_input: OTHER })}; exit 1`,
  'tool_input on stderr': `${pre({ tool_input: OTHER })} >&2`,
  'a block without a reason': json({ decision: 'block' }),
  'a refusal without a reason': pre({ permissionDecision: 'deny' }),
  'a block in capitals': json({ ...BLOCK, decision: 'BLOCK' }),
  'a block before text': `${json(BLOCK)}; echo done`,
  'a block twice': `${json(BLOCK)}; ${json(BLOCK)}`,
  'a block in an array': json([BLOCK]),
  'a block with a number for its reason': json({ ...BLOCK, reason: 7 }),
  'a block beside an allow': pre({ permissionDecision: 'allow' }, BLOCK),
  'a refusal beside an approval': pre(REFUSE, { decision: 'approve' }),
  'a refusal at the top': json(REFUSE),
  'a refusal for another event': json({ hookSpecificOutput: { hookEventName: 'Stop', ...REFUSE } }),
  'a refusal with a rewrite': pre({ ...REFUSE, updatedInput: OTHER }),
  'a refusal with context': pre({ ...REFUSE, additionalContext: 'said-context' }),
  'a refusal with nulls': pre({ ...REFUSE, updatedInput: null }, { decision: null, continue: null }),
  'a refusal, exit 127': `${pre(REFUSE)}; exit 127`,
  'a block, and then a death by signal': `${json(BLOCK)}; kill $$`,
  'a block and warnings on stderr': `echo said-stderr >&2; ${json(BLOCK)}`,
  'a block in colour': `printf '\\033[31m'; ${json(BLOCK)}; printf '\\033[0m'`,
  'a block with suppressOutput': json({ ...BLOCK, suppressOutput: true }),
  'decision approve': json({ decision: 'approve', reason: 'said-yes' }),
  'an allow with a reason': pre({ permissionDecision: 'allow', permissionDecisionReason: 'said-yes' }),
  'an unknown decision': json({ decision: 'maybe', reason: 'said-no' }),
  'an empty object': json({}),
  null: json(null),
  'exit 255': 'echo said-no >&2; exit 255',
  'exit 1 with stdout alone': 'echo said-no; exit 1',
  'exit 0 with stderr alone': 'echo said-no >&2',
  'context at the top': json({ additionalContext: 'said-context' }),
  'updatedInput that is a string': pre({ ...REPLACE, updatedInput: 'x' }),
  'updatedInput without its event': json({ hookSpecificOutput: REPLACE }),
  'updatedInput after text': `echo checking; ${pre(REPLACE)}`,
  'a log of a command that names a denial': `printf 'Running: '; ${COMMAND}`,
  'a log of a command that holds a denial': `printf 'Running: '; ${COMMAND}`,
  'a YAML file with continue: false': `printf 'route:\\n  receiver: team\\n  continue: false\\n'`,
  'a JSON file with continue: false': json({ route: { receiver: 'team', continue: false } }),
  'a block with a reason of 2 MB': long('{"decision":"block","reason":"', '"}'),
  'a block after a reason of 2 MB': long('{"reason":"', '","decision":"block"}'),
};

const after = {
  'exit 2': 'echo said-no >&2; exit 2',
  'exit 2 with a long reason': `echo '${LONG}' >&2; exit 2`,
  'decision block': json(BLOCK),
  text: 'echo said-text',
  'context, exit 1': `${post({ additionalContext: 'said-context' })}; exit 1`,
  context: post({ additionalContext: 'said-context' }),
  updatedToolOutput: post({ updatedToolOutput: { stdout: 'said-instead', stderr: '', interrupted: false } }),
  'decision deny': json(DENY),
  'exit 1': 'echo said-no >&2; exit 1',
  'exit 3': 'echo said-no >&2; exit 3',
  'a block without a reason': json({ decision: 'block' }),
  'a block with context': json({
    ...BLOCK,
    hookSpecificOutput: { hookEventName: 'PostToolUse', additionalContext: 'said-context' },
  }),
  'context without its event': json({ hookSpecificOutput: { additionalContext: 'said-context' } }),
  suppressOutput: json({ suppressOutput: true }),
  systemMessage: json({ systemMessage: 'said-message' }),
  'updatedToolOutput that is a string': post({ updatedToolOutput: 'said-instead' }),
  'updatedMCPToolOutput for another tool': post({ updatedMCPToolOutput: 'said-instead' }),
};

/** The end of the turn comes once a run, so each of these is a run of its own, for the agents that start quickly. */
const end = {
  'exit 2': 'echo said-no >&2; exit 2',
  context: json({ hookSpecificOutput: { hookEventName: 'Stop', additionalContext: 'said-context' } }),
};

module.exports = { before, after, end, shown };
