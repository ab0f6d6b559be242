// Runs that show which files an agent loads. Each hook leaves its name as a trace.
const { claudeTrusts, codexTrusts, group, mark, repository, settings, shell, write } = require('./parts');

const steps = [['shell', shell(mark('ran'))]];
const marking = (name, event = 'PreToolUse') => ({ hooks: { [event]: [group(mark(name))] } });
const inToml = (name) =>
  `[[hooks.PreToolUse]]\n[[hooks.PreToolUse.hooks]]\ntype = "command"\ncommand = '${mark(name)}'\n`;
const plugin = (root, name, trace, more, folder = '.claude-plugin') => ({
  [`${root}/${folder}/plugin.json`]: { name, ...more },
  [`${root}/hooks/hooks.json`]: marking(trace),
});
const frontmatter = (name, trace, description = 'Reviews') =>
  `---\nname: ${name}\ndescription: ${description}\nhooks:\n  PreToolUse:\n    - matcher: Bash\n      hooks:\n` +
  `        - type: command\n          command: '${mark(trace)}'\n---\nReview.\n`;

const LEVELS = { above: '', root: 'repo/', between: 'repo/a/', cwd: 'repo/a/b/' };

/** The same files in each folder from above a repository down to where the agent starts. */
function atEachLevel(format) {
  const files = Object.entries(LEVELS).map(([level, folder]) =>
    format === 'codex'
      ? {
          [`${folder}.codex/hooks.json`]: marking(level),
          [`${folder}.codex/config.toml`]: inToml(`${level}-toml`),
        }
      : Object.fromEntries(
          ['settings', ...(format === 'claude' ? ['settings.local'] : [])].map((name) => [
            `${folder}.${format}/${name}.json`,
            marking(`${level}-${name}`, format === 'gemini' ? 'BeforeTool' : undefined),
          ]),
        ),
  );
  return Object.assign({}, ...files);
}

function inSubfolder(format, more) {
  return { cwd: 'repo/a/b', files: { ...repository('repo'), ...atEachLevel(format), ...more }, steps };
}

function inWorktree(format, more) {
  const own = 'main/.git/worktrees/repo';
  const files = {
    ...repository('main'),
    'repo/.git': `gitdir: <root>/${own}\n`,
    [`${own}/commondir`]: '../..\n',
    [`${own}/gitdir`]: '<root>/repo/.git\n',
    [`${own}/HEAD`]: 'ref: refs/heads/other\n',
  };
  return { cwd: 'repo/a/b', files: { ...files, ...atEachLevel(format), ...more }, steps };
}

const PLUGINS = 'home/.claude/plugins';
const cached = (id) => `${PLUGINS}/cache/${id.split('@').reverse().join('/')}/1.0.0`;
const catalog = (name, plugins) => ({ name, owner: { name: 'x' }, plugins });
const option = (type) => ({ type, title: 'An option', description: 'An option' });

/** Plugins where `claude plugin install` leaves them, and in the other places that Claude Code reads. */
function withPlugins(more) {
  const installed = ['edited@disk', 'copied@team', 'listed@team', 'off@team'];
  const known = (source, installLocation) => ({
    source,
    installLocation,
    lastUpdated: '2026-01-01T00:00:00.000Z',
  });
  const own = [
    group(`[ -d "$CLAUDE_PLUGIN_DATA" ] && [ -f "$CLAUDE_PLUGIN_ROOT/more.json" ] && ${mark('manifest')}`),
    group(mark('option-$CLAUDE_PLUGIN_OPTION_LEVEL-$CLAUDE_PLUGIN_OPTION_PATHS')),
    group('sh', undefined, { args: ['-c', mark('argument-$0'), '${user_config.level}'] }),
    group('sh', undefined, { args: ['-c', mark('unset-$0'), '${user_config.unset}'] }),
    group(mark('pasted-${user_config.level}')),
    group(`sh '\${CLAUDE_PLUGIN_ROOT}/quoted.sh' 2>/dev/null || :`),
  ];
  const userConfig = {
    level: option('number'),
    paths: { ...option('string'), multiple: true },
    unset: option('string'),
  };
  const on = [...installed, 'bare@disk'].map((id) => [id, id !== 'off@team']);
  return {
    cwd: 'my projé',
    files: {
      [`${PLUGINS}/known_marketplaces.json`]: {
        disk: known({ source: 'directory', path: '<root>/disk' }, '<root>/disk'),
        team: known({ source: 'github', repo: 'a/b' }, `<root>/${PLUGINS}/marketplaces/team`),
      },
      [`${PLUGINS}/installed_plugins.json`]: {
        version: 2,
        plugins: Object.fromEntries(
          installed.map((id) => [
            id,
            [{ scope: 'user', installPath: `<root>/${cached(id)}`, version: '1.0.0' }],
          ]),
        ),
      },
      'disk/.claude-plugin/marketplace.json': catalog('disk', [
        { name: 'edited', source: './edited' },
        { name: 'bare', source: './bare', strict: false, ...marking('entry-on-disk') },
      ]),
      ...plugin('disk/edited', 'edited', 'source', { hooks: './more.json', userConfig }),
      'disk/edited/more.json': { hooks: { PreToolUse: own } },
      'disk/edited/quoted.sh': mark('quoted'),
      'disk/bare/README.md': '',
      ...plugin(cached('edited@disk'), 'edited', 'stale'),
      [`${PLUGINS}/marketplaces/team/.claude-plugin/marketplace.json`]: catalog('team', [
        { name: 'copied', source: './copied' },
        { name: 'listed', source: './listed', ...marking('entry') },
        { name: 'off', source: './off' },
      ]),
      ...plugin(`${PLUGINS}/marketplaces/team/copied`, 'copied', 'clone'),
      ...plugin(cached('copied@team'), 'copied', 'cache'),
      [`${cached('listed@team')}/README.md`]: '',
      ...plugin(cached('off@team'), 'off', 'off'),
      ...plugin('home/.claude/skills/a', 'a', 'among-skills'),
      ...plugin('home/.claude/skills/b', 'renamed', 'turned-off'),
      ...plugin('home/.claude/skills/c', 'c', 'off-by-default', { defaultEnabled: false }),
      ...plugin('my projé/.claude/skills/d', 'd', 'in-project'),
      'home/.claude/skills/e/SKILL.md': frontmatter('e', 'idle-skill'),
      'home/.claude/agents/team/one.md': frontmatter(
        'review',
        'agent',
        'Use when: code changed. <example>user: "go"</example>',
      ),
      'home/.claude/agents/review.md': frontmatter('other', 'idle-agent'),
      'home/.claude.json': { ...claudeTrusts('my projé'), env: { A: 'record', B: 'record' } },
      'my projé/.claude/settings.json': { pluginConfigs: { 'edited@disk': { options: { level: 9 } } } },
      ...settings(
        'claude',
        { before: [group(mark('user-$A-$B'))] },
        {
          env: { B: 'settings' },
          agent: 'review',
          enabledPlugins: { ...Object.fromEntries(on), 'renamed@skills-dir': false },
          pluginConfigs: { 'edited@disk': { options: { level: 3, paths: ['a', 'b'] } } },
          ...more,
        },
      ),
    },
    steps,
  };
}

const links = {
  files: {
    'project/secrets/a': '',
    'project/link': { target: 'secrets' },
    'project/dangling': { target: 'secrets/gone' },
    'project/chain': { target: 'secrets/hop' },
    'project/secrets/hop': { target: '../elsewhere' },
    'project/.claude/settings.json': {
      hooks: { PreToolUse: [group(`${mark('hit')}; exit 2`, undefined, { if: 'Write(/secrets/**)' })] },
    },
  },
  steps: ['link/b', 'link/new/a', 'dangling', 'dangling/a', 'chain', 'secrets/hop', 'other'].map((file) => [
    file,
    write(file),
  ]),
};

const entry = (name) => `{ type = "command", command = '${mark(name)}' }`;
const SPELLINGS = [
  inToml('tables'),
  `hooks.PreToolUse = [{ hooks = [${entry('dotted')}] }]`,
  `hooks = { PreToolUse = [{ matcher = "Bash", hooks = [${entry('inline')}] }] }`,
  `[ "hooks" ]\r\n'PreToolUse' = [\r\n  # A guard\r\n  { hooks = [${entry('quoted')},] },\r\n]\r\n`,
  `\ufeff[[hooks.PreToolUse]]\n"h\\u006foks" = [{\n  type = "command",\n  command = """\n${mark('long')}\n""",\n}]`,
];

function withCodexPlugins(features = '') {
  const at = (path) => `home/.codex/plugins/cache/market/${path}`;
  const own = (path, trace, more) => plugin(at(path), path.split('/')[0], trace, more, '.codex-plugin');
  const named = `[ "$PLUGIN_ROOT" = "$CLAUDE_PLUGIN_ROOT" ] && [ -f '\${PLUGIN_ROOT}/more.json' ] && ${mark('named')}`;
  const table = (name, body = 'enabled = true') => `[plugins."${name}@market"]\n${body}\n`;
  const off = (key) => `[hooks.state."${key}"]\nenabled = false\n`;
  return {
    cwd: `project${'/a'.repeat(SPELLINGS.length)}`,
    files: {
      ...repository('project'),
      ...Object.fromEntries(
        SPELLINGS.map((text, n) => [`project${'/a'.repeat(n)}/.codex/config.toml`, text]),
      ),
      ...own('a/1.9.0', 'older'),
      ...own('a/1.10.0', 'newer'),
      ...own('b/local', 'local'),
      ...own('b/9.0.0', 'numbered'),
      ...own('c/1', 'replaced', { hooks: './more.json' }),
      [at('c/1/more.json')]: { hooks: { PreToolUse: [group(named)] } },
      ...own('d/1', 'replaced', { hooks: marking('manifest') }),
      ...plugin(at('e/1'), 'e', 'claudes'),
      ...own('f/1', 'off'),
      ...own('g/1', 'unlisted'),
      ...own('h/1', 'turned-off'),
      ...own('i/1', 'usual', { hooks: 'more.json' }),
      [at('i/1/more.json')]: marking('bare-path'),
      ...own('j/1', 'emptied', { hooks: {} }),
      ...settings('codex', { before: [group(mark('first')), group(mark('second'))] }),
      'home/.codex/config.toml': [
        features,
        ...['a', 'b', 'c', 'd', 'h', 'i', 'j'].map((name) => table(name)),
        table('e', ''),
        table('f', 'enabled = false'),
        off('<root>/home/.codex/hooks.json:pre_tool_use:1:0'),
        off('h@market:hooks/hooks.json:pre_tool_use:0:0'),
        inToml('user-toml'),
        codexTrusts('project'),
      ].join('\n'),
    },
    steps,
  };
}

const agents = Object.entries({ user: 'home/', root: 'repo/', between: 'repo/a/' }).map(([level, folder]) => [
  `${folder}.claude/agents/review.md`,
  frontmatter('review', `${level}-agent`).replaceAll('\n', '\r\n'),
]);

module.exports = {
  claude: {
    'a subfolder': inSubfolder('claude', {
      ...Object.fromEntries(agents),
      'home/.claude.json': claudeTrusts('repo'),
      'home/.claude/settings.json': { agent: 'review' },
    }),
    'a worktree': inWorktree('claude', { 'main/.claude/settings.local.json': marking('main') }),
    plugins: withPlugins({ allowManagedHooksOnly: true }),
    'plugins under disableAllHooks': withPlugins({ disableAllHooks: true }),
    links,
  },
  codex: {
    'a subfolder': inSubfolder('codex', { 'home/.codex/config.toml': codexTrusts('repo') }),
    'a marked root': inSubfolder('codex', {
      'repo/a/ROOT': '',
      'home/.codex/config.toml': `project_root_markers = ["ROOT"]\n${codexTrusts('repo')}`,
    }),
    'a worktree': inWorktree('codex', {
      'main/a/.codex/hooks.json': marking('main'),
      'main/.codex/config.toml': `features.hooks = false\n${inToml('main-toml')}`,
      'repo/.codex/config.toml': `features.hooks = true\n${inToml('own-toml')}`,
      'home/.codex/config.toml': `features.hooks = false\n${codexTrusts('main')}`,
    }),
    'plugins and TOML': withCodexPlugins(),
    'a patch in a command': {
      files: settings('codex', {
        before: [group(`${mark('guard')}; echo said-no >&2; exit 2`, 'Edit|Write')],
      }),
      steps: [['shell', shell("apply_patch <<'E'\n*** Begin Patch\n*** Add File: a\n+a\n*** End Patch\nE")]],
    },
    'plugins turned off': withCodexPlugins('features.plugins = false'),
    'hooks turned off': withCodexPlugins('features.hooks = false'),
  },
  atEachLevel,
};
