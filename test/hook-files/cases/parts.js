// What runs are made of. A run has files, and steps that are tool calls. Hooks and tools leave their traces as files
// in $HOME/fired. With `asks` the agent would ask its user about each call, so only a hook's allow lets one run.
const EVENTS = {
  start: ['SessionStart', 'SessionStart'],
  prompt: ['UserPromptSubmit', 'BeforeAgent'],
  before: ['PreToolUse', 'BeforeTool'],
  permission: ['PermissionRequest'],
  after: ['PostToolUse', 'AfterTool'],
  failure: ['PostToolUseFailure'],
  end: ['Stop', 'AfterAgent'],
  leave: ['SessionEnd', 'SessionEnd'],
};

const json = (answer) => `printf '%s\\n' '${JSON.stringify(answer)}'`;
const group = (command, matcher, more) => ({ matcher, hooks: [{ type: 'command', command, ...more }] });
const mark = (name) => `true >"$HOME/fired/${name}"`;
const shell = (command) => ({ kind: 'shell', command });
const read = (file) => ({ kind: 'read', path: file });
const write = (file) => ({ kind: 'write', path: file, content: 'new' });
const fileTools = (file) => [
  write(`${file}.new.ts`),
  { kind: 'edit', path: file, oldText: 'old', newText: 'new' },
];

/** The user's file of a format, from groups by moment. */
function settings(format, groups, more) {
  const hooks = Object.entries(groups)
    .map(([when, list]) => [EVENTS[when][Number(format === 'gemini')], list])
    .filter(([event]) => event && (format !== 'codex' || event !== 'PostToolUseFailure'));
  const file = `home/.${format}/${format === 'codex' ? 'hooks' : 'settings'}.json`;
  return { [file]: { hooks: Object.fromEntries(hooks), ...more } };
}

/** Hands its input, byte for byte, to the case that the input names. */
const GUARD = `f=$(mktemp "$HOME/input.XXXXXX"); cat >"$f"
n=$(sed -n 's/.* case-\\([0-9]*\\).*/\\1/p' "$f" | head -1)
[ ! -f "$HOME/$1-$n.sh" ] || exec sh "$HOME/$1-$n.sh" <"$f"`;

/** The files for `cases`, which are `[when, name, code]`. A command runs the case whose number it has. */
function guarded(format, cases, more) {
  const groups = cases.map(([when]) => [when, [group(`sh "$HOME/guard.sh" ${when}`)]]);
  return {
    ...settings(format, Object.fromEntries(groups), more),
    ...Object.fromEntries(cases.map(([when, , code], n) => [`home/${when}-${n}.sh`, code])),
    'home/guard.sh': GUARD,
  };
}

/** Codex asks about what a rule tells it to. */
const CODEX_ASKS = { 'home/.codex/rules/touch.rules': 'prefix_rule(pattern=["touch"], decision="prompt")' };
const codexTrusts = (folder) => `[projects."<root>/${folder}"]\ntrust_level = "trusted"\n`;
const claudeTrusts = (folder) => ({ projects: { [`<root>/${folder}`]: { hasTrustDialogAccepted: true } } });

const repository = (folder) => ({
  [`${folder}/.git/HEAD`]: 'ref: refs/heads/main\n',
  [`${folder}/.git/objects/.keep`]: '',
  [`${folder}/.git/refs/.keep`]: '',
});

const SERVER = `require('node:readline').createInterface(process.stdin).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'db', version: '1' } },
    'tools/list': { tools: [{ name: 'query', inputSchema: { type: 'object' } }] },
    'tools/call': { content: [{ type: 'text', text: 'rows' }] },
  }[method];
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result: result ?? {} }));
})`;
const server = { command: 'node', args: ['-e', SERVER] };

module.exports = {
  CODEX_ASKS,
  EVENTS,
  claudeTrusts,
  codexTrusts,
  fileTools,
  group,
  guarded,
  json,
  mark,
  read,
  repository,
  server,
  settings,
  shell,
  write,
};
