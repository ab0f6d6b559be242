// Runs that show when a hook's allow spares the user's confirmation: by its answer, its file, its `if` and the rules.
const grants = require('./grants');
const {
  CODEX_ASKS,
  codexTrusts,
  group,
  guarded,
  json,
  mark,
  repository,
  settings,
  shell,
  write,
} = require('./parts');

const ALLOW = { hookEventName: 'PreToolUse', permissionDecision: 'allow' };
const GRANT = json({
  hookSpecificOutput: { hookEventName: 'PermissionRequest', decision: { behavior: 'allow' } },
});
const touching = (name) => shell(`touch "<root>/home/fired/ran" ${name}`);

function byAnswer(format) {
  // Codex grants nothing before a tool, and a few cases show that.
  const before = Object.entries(grants.before).filter(
    ([name]) => format === 'claude' || /allow$|approve$|Input/.test(name),
  );
  const cases = [
    ...before.map((each) => ['before', ...each]),
    ...Object.entries(grants.permission).map((each) => ['permission', ...each]),
  ];
  return {
    asks: true,
    files: { ...guarded(format, cases), ...CODEX_ASKS },
    steps: cases.map(([when, name], n) => [`${when}: ${name}`, touching(`case-${n}`)]),
  };
}

const text = (change) => (file) => change(JSON.stringify(file));
const beside = (more) => (file) => ({ ...file, ...more });
const withEvent = (more) => (file) => ({ hooks: { ...file.hooks, ...more } });
const withGroup = (more) => (file) => ({
  hooks: { PermissionRequest: [...file.hooks.PermissionRequest, more] },
});
const withEntry = (more) => withGroup(group(':', undefined, more));

const FLAWS = {
  nothing: (file) => file,
  'a trailing comma': text((file) => file.replace(/}$/, ',}')),
  'a comment': text((file) => `// Guards\n${file}`),
  'a byte order mark': text((file) => `\ufeff${file}`),
  'a repeated key': text((file) => `{"hooks":{},${file.slice(1)}`),
  'an unknown key': beside({ note: 1 }),
  'a description': beside({ description: 'Guards' }),
  'an unknown event': withEvent({ Later: [] }),
  'a broken Stop hook': withEvent({ Stop: [{ hooks: [{ command: ':' }] }] }),
  'a broken PreToolUse hook': withEvent({ PreToolUse: [{ hooks: [{ command: ':' }] }] }),
  'a group without hooks': withGroup({ matcher: 'Read' }),
  'a list for a matcher': withGroup({ matcher: ['Read'], hooks: [] }),
  'a null matcher': withGroup({ matcher: null, hooks: [] }),
  'a broken pattern': withGroup({ matcher: '(', hooks: [] }),
  'an unknown type': withEntry({ type: 'script' }),
  'a quoted timeout': withEntry({ timeout: '5' }),
  'a timeout of 0': withEntry({ timeout: 0 }),
  'a timeout of 5.5': withEntry({ timeout: 5.5 }),
  'a quoted async': withEntry({ async: 'false' }),
  'an unknown shell': withEntry({ shell: 'zsh' }),
  'an unknown field': withEntry({ note: 1 }),
};
/** Claude Code reads four files of settings in a run. */
const IN_SETTINGS = [
  {
    nothing: FLAWS.nothing,
    'a trailing comma': text((file) => file.replace(/}$/, ',"disableAllHooks":true,}')),
    'a quoted number': beside({ cleanupPeriodDays: '30' }),
    'values that it repairs': beside({
      note: 1,
      theme: 1,
      env: { A: 1 },
      permissions: { allow: ['bash(', 1] },
    }),
  },
  {
    'a text for a status line': beside({ statusLine: 'date', disableAllHooks: true }),
    'an unknown mode': beside({ permissions: { defaultMode: 'yolo' } }),
    'an event outside hooks': beside({ PreToolUse: [group(':')] }),
    'a byte order mark': FLAWS['a byte order mark'],
  },
];

/** Each flaw is in a file of its own, whose hook allows only its own step. */
function byFile(flaws, placeOf, more) {
  const allowing = (n) => ({ hooks: { PermissionRequest: [group(`! grep -q 'file-${n}"' || ${GRANT}`)] } });
  const files = Object.values(flaws).map((flaw, n) => placeOf(n, flaw(allowing(n))));
  return {
    asks: true,
    ...more,
    files: Object.assign({ ...more?.files }, ...files),
    steps: Object.keys(flaws).map((name, n) => [name, touching(`file-${n}`)]),
  };
}

const SETTINGS = [
  'home/.claude/settings',
  'project/a/.claude/settings',
  'project/a/.claude/settings.local',
  'project/.claude/settings.local',
];
const inSettings = (flaws) =>
  byFile(flaws, (n, file) => ({ [`${SETTINGS[n]}.json`]: file }), {
    cwd: 'project/a',
    files: repository('project'),
  });

const inPlugins = byFile(FLAWS, (n, file) => ({
  [`home/.claude/skills/p${n}/.claude-plugin/plugin.json`]: { name: `p${n}` },
  [`home/.claude/skills/p${n}/hooks/hooks.json`]: file,
}));

/** What a plugin's manifest and its marketplace's entry have beside the name. */
const LISTINGS = {
  nothing: [{ agents: ['./agents/a.md'] }, {}],
  'a folder of agents': [{ agents: './agents/' }, {}],
  'a whole file for hooks': [{ hooks: { hooks: {} } }, {}],
  'a bare path to servers': [{ mcpServers: '.mcp.json' }, {}],
  'a number for a version': [{ version: 1 }, {}],
  'a bare source': [{}, { source: 'p5' }],
  'two definitions': [{ agents: ['./agents/a.md'] }, { strict: false, agents: ['./agents/a.md'] }],
  'an entry that is not strict': [{}, { strict: false }],
};
const listings = Object.values(LISTINGS);
const inMarketplace = byFile(
  Object.fromEntries(Object.keys(LISTINGS).map((name) => [name, FLAWS.nothing])),
  (n, file) => ({
    [`market/p${n}/.claude-plugin/plugin.json`]: { name: `p${n}`, ...listings[n][0] },
    [`market/p${n}/agents/a.md`]: '---\nname: a\ndescription: A\n---\n',
    [`market/p${n}/hooks/hooks.json`]: file,
  }),
  {
    files: {
      'market/.claude-plugin/marketplace.json': {
        name: 'disk',
        owner: { name: 'x' },
        plugins: listings.map(([, entry], n) => ({ name: `p${n}`, source: `./p${n}`, ...entry })),
      },
      'home/.claude/plugins/known_marketplaces.json': {
        disk: {
          source: { source: 'directory', path: '<root>/market' },
          installLocation: '<root>/market',
          lastUpdated: '2026-01-01T00:00:00.000Z',
        },
      },
      'home/.claude/settings.json': {
        enabledPlugins: Object.fromEntries(listings.map((_, n) => [`p${n}@disk`, true])),
      },
    },
  },
);

const inLayers = byFile(FLAWS, (n, file) => ({ [`project${'/a'.repeat(n)}/.codex/hooks.json`]: file }), {
  cwd: `project${'/a'.repeat(Object.keys(FLAWS).length)}`,
  files: { ...repository('project'), ...CODEX_ASKS, 'home/.codex/config.toml': codexTrusts('project') },
});

// prettier-ignore
const WRAPPED = [
  'touch x', 'sudo touch x', 'env A=1 touch x', 'A=1 touch x', 'timeout 5 touch x', 'time touch x', 'nice touch x', 'nohup touch x',
  'command touch x', 'exec touch x', 'ls | xargs touch', 'xargs -n1 touch', 'mkdir y; touch x', 'echo $(touch x)', 'touch $A',
  'sudo ls; touch x', 'mkdir y',
];

const byCondition = {
  asks: true,
  files: settings('claude', {
    before: [
      group(
        `${mark('hook')}; ${json({ hookSpecificOutput: { ...ALLOW, updatedInput: grants.OTHER } })}`,
        undefined,
        { if: 'Bash(touch *)' },
      ),
    ],
  }),
  steps: WRAPPED.map((command) => [command, shell(command)]),
};

const permissions = {
  deny: ['Bash(touch *)', 'Read(.env*)', 'Edit(locked/**)', 'Bash(mkdir:*)'],
  ask: ['Bash(cp a *)', 'Edit(*.lock)'],
};
// prettier-ignore
const RULED = [
  ...['cp b c', 'touch x', 'env touch x', 'cp b c && mkdir y', 'cp a c', 'cp .env c', 'echo a > locked/a', 'cd locked && cp ../b c',
    'echo a >.git/config.x', 'cp b .claude/x.json', 'cp b swap'].map(shell),
  ...['free', 'locked/b', 'deep/locked/b', '.env.new', 'a.lock', '.claude/y.json', '.vscode/tasks.json', '.mcp.json', '.npmrc', '.cargo/config.toml', 'bunfig.toml', '.github/a.yml'].map(write),
];

function byRules(when, answer) {
  const updatedInput = { command: 'cp a c' };
  const decision = { behavior: 'allow', updatedInput };
  const swap =
    when === 'before' ? { ...ALLOW, updatedInput } : { hookEventName: 'PermissionRequest', decision };
  const code = `if grep -q swap; then ${json({ hookSpecificOutput: swap })}; else ${answer}; fi`;
  return {
    asks: true,
    files: {
      ...repository('project'),
      ...Object.fromEntries(['a', 'b', '.env', 'locked/x'].map((file) => [`project/${file}`, 'old'])),
      'project/.claude/settings.json': { permissions },
      ...settings('claude', { [when]: [group(code)], after: [group(mark('ran'))] }),
    },
    steps: RULED.map((tool) => [`${tool.kind} ${tool.command ?? tool.path}`, tool]),
  };
}

module.exports = {
  claude: {
    'grants by answer': byAnswer('claude'),
    'grants by file': inPlugins,
    'grants by listing': inMarketplace,
    'grants by settings': inSettings(IN_SETTINGS[0]),
    'grants by more settings': inSettings(IN_SETTINGS[1]),
    'grants by condition': byCondition,
    'grants under rules': byRules('before', json({ hookSpecificOutput: ALLOW })),
    'requests under rules': byRules('permission', GRANT),
  },
  codex: { 'grants by answer': byAnswer('codex'), 'grants by file': inLayers },
};
