// The runs that the real agents make (test/agents/record.test.js), and that we make in their place (agents.test.js).
// A run has files, and steps that are tool calls. Hooks and tools leave their traces as files in $HOME/fired.
const fs = require('node:fs');
const path = require('node:path');
const answers = require('./answers');
const matching = require('./matching');

const EVENTS = {
  start: ['SessionStart', 'SessionStart'],
  prompt: ['UserPromptSubmit', 'BeforeAgent'],
  before: ['PreToolUse', 'BeforeTool'],
  after: ['PostToolUse', 'AfterTool'],
  end: ['Stop', 'AfterAgent'],
};
const FORMATS = ['claude', 'codex', 'gemini', 'qwen'];
const QUICK = ['claude', 'codex'];

const group = (command, matcher, more) => ({ matcher, hooks: [{ type: 'command', command, ...more }] });
const mark = (name) => `true >"$HOME/fired/${name}"`;
const shell = (command) => ({ kind: 'shell', command });
const fileTools = (file) => [
  { kind: 'write', path: `${file}.new.ts`, content: 'new' },
  { kind: 'edit', path: file, oldText: 'old', newText: 'new' },
];

/** The user's file of a format, from groups by moment. */
function settings(format, groups, more) {
  const hooks = Object.entries(groups).map(([when, list]) => [
    EVENTS[when][Number(format === 'gemini')],
    list,
  ]);
  const file = `home/.${format}/${format === 'codex' ? 'hooks' : 'settings'}.json`;
  return { [file]: { hooks: Object.fromEntries(hooks), ...more } };
}

/** Hands its input, byte for byte, to the case that the input names. */
const GUARD = `f=$(mktemp "$HOME/input.XXXXXX"); cat >"$f"
n=$(sed -n 's/.*: case \\([0-9]*\\);.*/\\1/p' "$f" | head -1)
[ ! -f "$HOME/$1-$n.sh" ] || exec sh "$HOME/$1-$n.sh" <"$f"`;

/** On a busy machine Qwen loses the output of a command that exits at once. */
const PRINTS = '; cat output; sleep 0.2';

const MORE = {
  claude: { env: { FROM_SETTINGS: 'on' } },
  gemini: { security: { environmentVariableRedaction: { enabled: true } } },
  qwen: { env: { FROM_SETTINGS: 'on' } },
};

function answering(format) {
  const cases = ['before', 'after'].flatMap((when) =>
    Object.entries(answers[when]).map((each) => [when, ...each]),
  );
  const guard = (when) => [group(`sh "$HOME/guard.sh" ${when}`)];
  return {
    files: {
      ...settings(format, { before: guard('before'), after: guard('after') }, MORE[format]),
      ...Object.fromEntries(cases.map(([when, , code], n) => [`home/${when}-${n}.sh`, code])),
      'home/guard.sh': GUARD,
      'project/output': 'said-output',
    },
    steps: cases.map(([when, name], n) => [
      `${when}: ${name}`,
      shell(`: case ${n}; ${mark('ran')}${when === 'after' ? PRINTS : ''}`),
    ]),
  };
}

/** Each hook is known by its place in `labels`. One more hook refuses every call. */
function selecting(format, labels, groupOf, tools) {
  const before = [...labels.map((label, n) => groupOf(mark(n), label)), group('echo refused >&2; exit 2')];
  const files = Object.fromEntries(matching.paths.map((file) => [`project/${file}`, 'old']));
  return {
    labels,
    files: { ...files, 'project/link': { target: '.env' }, ...settings(format, { before }) },
    steps: tools.map((tool) => [
      `${tool.name ?? tool.kind} ${tool.command ?? tool.path ?? ''}`
        .trim()
        .replace(/x{99,}/, ({ length }) => `x*${length}`),
      tool,
    ]),
  };
}

const ruled = (command, rule) => group(command, undefined, { if: rule });
const read = (file) => ({ kind: 'read', path: file });
const AGENT = {
  kind: 'other',
  name: 'Agent',
  input: { description: 'x', prompt: 'x', subagent_type: 'Explore' },
};
const FETCH = { kind: 'other', name: 'WebFetch', input: { url: 'https://example.test/a', prompt: 'x' } };

const QUERY = { kind: 'mcp', server: 'db', name: 'query', input: {} };

/** Gives the same result to `initialize` and to `tools/list`. */
const SERVER = `require('node:readline').createInterface(process.stdin).on('line', (line) => {
  const { id, params } = JSON.parse(line);
  const tools = [{ name: 'query', inputSchema: { type: 'object' } }];
  const result = { ...params, capabilities: { tools: {} }, serverInfo: { name: 'db', version: '1' }, tools };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
})`;

function withServer(run) {
  const mcpServers = { db: { command: 'node', args: ['-e', SERVER] } };
  return { ...run, files: { ...run.files, 'home/.claude.json': { mcpServers } } };
}

function ending(format, code) {
  const once = `grep -q '"stop_hook_active": *true' || { ${code}; }`;
  return { files: settings(format, { end: [group(once)] }), steps: [], endsTurn: true };
}

/** A plugin where `claude plugin install` leaves it. */
function withPlugin(more) {
  const folder = 'home/.claude/plugins/cache/market/guard/1.0.0';
  const manifest = { name: 'guard', hooks: './more.json' };
  const hooks = (command) => ({ hooks: { PreToolUse: [group(command)] } });
  const market = { name: 'market', owner: { name: 'x' }, plugins: [{ name: 'guard', source: './guard' }] };
  const plugin = (root) => ({
    [`${root}/.claude-plugin/plugin.json`]: manifest,
    [`${root}/hooks/hooks.json`]: hooks('sh "${CLAUDE_PLUGIN_ROOT}/guard.sh"'),
    [`${root}/more.json`]: hooks(`[ -d "$CLAUDE_PLUGIN_DATA" ] && ${mark('manifest')}`),
    [`${root}/guard.sh`]: `[ -f "$CLAUDE_PLUGIN_ROOT/guard.sh" ] && ${mark('plugin')}`,
  });
  const installed = [{ scope: 'user', installPath: `<root>/${folder}`, version: '1.0.0' }];
  const source = { source: 'directory', path: '<root>/market' };
  return {
    files: {
      ...plugin(folder),
      ...plugin('market/guard'),
      'market/.claude-plugin/marketplace.json': market,
      'home/.claude/plugins/installed_plugins.json': { version: 2, plugins: { 'guard@market': installed } },
      'home/.claude/plugins/known_marketplaces.json': {
        market: { source, installLocation: source.path, lastUpdated: '2026-01-01T00:00:00.000Z' },
      },
      ...settings(
        'claude',
        { before: [group(mark('user'))] },
        { enabledPlugins: { 'guard@market': true }, ...more },
      ),
    },
    steps: [['shell', shell(mark('ran'))]],
  };
}

/** Every moment, under a hook that keeps its input. */
function witnessing(format) {
  const witness = [group('{ tr -d "\\n"; echo; } >>"$HOME/payloads"')];
  const tools = [shell('true'), ...(format === 'codex' ? [] : [read('a.ts')]), ...fileTools('a.ts')];
  return {
    files: {
      'project/a.ts': 'old\n',
      ...settings(format, Object.fromEntries(Object.keys(EVENTS).map((when) => [when, witness]))),
    },
    steps: tools.map((tool) => [tool.kind, tool]),
    keepsPayloads: true,
  };
}

function runsOf(format) {
  const { commandRules, commands, pathRules, paths, matchers } = matching;
  const tools = [shell('git push'), ...(format === 'codex' ? [] : [read('a.ts')]), ...fileTools('a.ts')];
  const ends = Object.entries(answers.end).map(([name, code]) => [`end: ${name}`, ending(format, code)]);
  return {
    answers: answering(format),
    matchers: selecting(format, matchers, group, format === 'claude' ? [...tools, AGENT] : tools),
    payloads: witnessing(format),
    ...(QUICK.includes(format) && Object.fromEntries(ends)),
    ...(format === 'claude' && {
      'command rules': selecting(format, commandRules, ruled, commands.map(shell)),
      'path rules': selecting(format, pathRules, ruled, [
        ...paths.map(read),
        ...fileTools('src/a.ts'),
        AGENT,
        FETCH,
      ]),
      'MCP rules': withServer(selecting(format, matching.mcpRules, ruled, [QUERY])),
      'a plugin': withPlugin(),
      'a plugin that is off': withPlugin({ enabledPlugins: { 'guard@market': false } }),
      'a plugin under disableAllHooks': withPlugin({ disableAllHooks: true }),
      "the user's allowManagedHooksOnly": withPlugin({ allowManagedHooksOnly: true }),
    }),
  };
}

/** Writes a run's files under `root`. */
function layOut({ files }, root) {
  const [home, project] = ['home', 'project'].map((name) => path.join(root, name));
  for (const folder of [path.join(home, 'fired'), project]) fs.mkdirSync(folder, { recursive: true });
  for (const [name, content] of Object.entries(files)) {
    const file = path.join(root, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    if (content.target) fs.symlinkSync(content.target, file);
    else
      fs.writeFileSync(
        file,
        typeof content === 'string' ? content : JSON.stringify(content).replaceAll('<root>', root),
      );
  }
  return { home, project };
}

/** The traces since the last call. */
function takeTraces(home) {
  const names = fs.readdirSync(path.join(home, 'fired'));
  for (const name of names) fs.rmSync(path.join(home, 'fired', name));
  return names;
}

/** A step's traces and what the model was told, as one line. */
function summary(traces, told = '') {
  const words = new Set([...traces, ...(told.match(/said-[a-z]+/g) ?? [])]);
  return [...words].sort((a, b) => a.localeCompare(b, 'en', { numeric: true })).join(' ');
}

module.exports = { FORMATS, layOut, runsOf, summary, takeTraces };
