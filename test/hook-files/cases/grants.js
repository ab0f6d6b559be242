// Answers that may or may not grant a call for which the agent would otherwise ask its user.
const { json } = require('./parts');

const OTHER = { command: 'touch "<root>/home/fired/rewritten"' };

/** The same faults around either event's allow. `answer(more)` adds to its `hookSpecificOutput`. */
function around(answer) {
  const beside = (more) => json({ ...answer(), ...more });
  const text = JSON.stringify(answer());
  const members = [
    { continue: true },
    { continue: 'true' },
    { continue: null },
    { suppressOutput: true },
    { suppressOutput: false },
    { suppressOutput: 'true' },
    { suppressOutput: null },
    { stopReason: 'x' },
    { stopReason: 1 },
    { systemMessage: 'x' },
    { systemMessage: null },
    { systemMessage: ['x'] },
    { terminalSequence: 1 },
    { reason: 'x' },
    { reason: 1 },
    { reason: null },
    { decision: 'approve' },
    { decision: 'allow' },
    { decision: null },
    { permission: 'allow' },
    { async: false },
    { async: true },
    { note: 1 },
  ];
  const inner = [{ note: 1 }, { hookEventName: undefined }, { hookEventName: 'Stop' }];
  return {
    'an allow': json(answer()),
    ...Object.fromEntries(members.map((more) => [`beside ${JSON.stringify(more)}`, beside(more)])),
    ...Object.fromEntries(inner.map((more) => [`with ${Object.entries(more)}`, json(answer(more))])),
    'between blank lines': `printf '\\n  %s\\r\\n\\n' '${JSON.stringify(answer(), null, 2)}'`,
    'with a byte order mark': `printf '\\357\\273\\277'; ${json(answer())}`,
    'in colour': `printf '\\033[32m%s\\033[0m' '${text}'`,
    'after text': `echo checking; ${json(answer())}`,
    'before text': `${json(answer())}; echo done`,
    twice: `${json(answer())}; ${json(answer())}`,
    'encoded twice': json(text),
    'on stderr': `${json(answer())} >&2`,
    'beside stderr': `echo note >&2; ${json(answer())}`,
    'exit 1': `${json(answer())}; exit 1`,
    'decision allow': json({ decision: 'allow' }),
    'decision approve': json({ decision: 'approve' }),
    'permission allow': json({ permission: 'allow' }),
    silence: ':',
  };
}

const pre = (more) => ({
  hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision: 'allow', ...more },
});
const request = (more, decision) => ({
  hookSpecificOutput: {
    hookEventName: 'PermissionRequest',
    decision: { behavior: 'allow', ...decision },
    ...more,
  },
});
const each = (list, answer) =>
  Object.fromEntries(
    list.map((more) => [
      `with ${JSON.stringify(more).replace(/touch.*rewritten../, '…')}`,
      json(answer(more)),
    ]),
  );

const before = {
  ...around(pre),
  ...each(
    [
      { permissionDecisionReason: 'x' },
      { permissionDecisionReason: 1 },
      { permissionDecisionReason: null },
      { permissionDecision: 'Allow' },
      { permissionDecision: 'approve' },
      { additionalContext: 'x' },
      { additionalContext: ['x'] },
      { additionalContext: null },
      { updatedInput: OTHER },
      { updatedInput: { ...OTHER, timeout: 9000 } },
      { updatedInput: { ...OTHER, timeout: 'soon' } },
      { updatedInput: { ...OTHER, note: 1 } },
      { updatedInput: { ...OTHER, description: null } },
      { updatedInput: {} },
      { updatedInput: null },
      { updatedInput: [] },
    ],
    pre,
  ),
  'a rewrite beside a wrong member': json({ ...pre({ updatedInput: OTHER }), suppressOutput: 'true' }),
  'an approval beside context': json({ decision: 'approve', ...pre({ permissionDecision: undefined }) }),
  'an approval beside a nameless output': json({ decision: 'approve', hookSpecificOutput: {} }),
  "a permission request's allow": json(request({ hookEventName: 'PreToolUse' })),
};

const RULE = { type: 'addRules', rules: [{ toolName: 'Grep' }], behavior: 'allow', destination: 'session' };
const permission = {
  ...around(request),
  ...each(
    [
      { behavior: 'approve' },
      { behavior: 'deny', message: 'said-no' },
      { message: 'x' },
      { message: 1 },
      { note: 1 },
      { interrupt: false },
      { updatedInput: OTHER },
      { updatedInput: {} },
      { updatedInput: null },
      { updatedPermissions: [] },
      { updatedPermissions: [RULE] },
      { updatedPermissions: [{ ...RULE, destination: 'nowhere' }] },
      { updatedPermissions: ['Grep'] },
      { updatedPermissions: 'Grep' },
    ],
    (decision) => request({}, decision),
  ),
  'exit 2': 'echo said-no >&2; exit 2',
  'the allow of PreToolUse': json(pre({ hookEventName: 'PermissionRequest' })),
};

module.exports = { OTHER, before, permission };
