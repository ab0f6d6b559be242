const { execFileSync } = require('node:child_process');
const { createHash } = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');
const fc = require('fast-check');
const { loadHooks } = require('spawn-in-job/hooks');
const { inHost } = require('../support/host');
const { WINDOWS, testIf } = require('../support/platform');
const { FILES, setUp, settings } = require('./support');

const EVENTS = { claude: 'PreToolUse', cursor: 'preToolUse', gemini: 'BeforeTool', qwen: 'PreToolUse' };
const guards = (format, hooks, more) => settings(format, EVENTS[format], hooks, more);
const commands = ({ hooks }) => hooks.map(({ command }) => command);
const about = (file, pattern) => expect.objectContaining({ file, message: expect.stringMatching(pattern) });

describe('discovery', () => {
  test("each format's files come in its own order, and named files last", async () => {
    const { home, project, root, write, load } = setUp();
    for (const format of Object.keys(FILES)) {
      write(home, FILES[format], guards(format, [`${format} user`]));
      write(project, FILES[format], guards(format, [`${format} project`]));
    }
    write(project, '.claude/settings.local.json', guards('claude', ['claude local']));
    const files = [{ file: write(root, 'more.json', guards('cursor', ['named'])), format: 'cursor' }];
    const set = await load({ files });
    expect(set.problems).toEqual([]);
    expect(commands(set).join()).toBe(
      'claude user,claude project,claude local,cursor project,cursor user,gemini user,gemini project,' +
        'qwen project,qwen user,named',
    );
    expect(commands(await load({ formats: ['gemini'] }))).toEqual(['gemini user', 'gemini project']);
  });

  test('no files are no problem, unless the host named one', async () => {
    const { root, project, write, load } = setUp();
    write(project, '.cursor', 'a file, not a folder');
    expect(await load()).toEqual({ hooks: [], problems: [] });
    const file = path.join(root, 'absent.json');
    expect((await load({ files: [{ file, format: 'qwen' }] })).problems).toEqual([about(file, 'not exist')]);
  });

  test("in the home directory the user's file is read once, and needs no trust", async () => {
    const { home, write, load } = setUp();
    write(home, FILES.qwen, guards('qwen', ['mine']));
    const set = await load({ projectDir: home, trustProject: false });
    expect([commands(set), set.problems]).toEqual([['mine'], []]);
  });

  test("the agents' own variables move the user's files, and nothing is loaded before it is used", async () => {
    const { root, project, write } = setUp();
    write(root, 'c/settings.json', guards('claude', ['c']));
    write(root, 'g/.gemini/settings.json', guards('gemini', ['g']));
    write(root, 'q/settings.json', guards('qwen', ['q']));
    const [CLAUDE_CONFIG_DIR, GEMINI_CLI_HOME, QWEN_HOME] = ['c', 'g', 'q'].map((to) => path.join(root, to));
    const env = {
      ...process.env,
      CLAUDE_CONFIG_DIR,
      GEMINI_CLI_HOME,
      QWEN_HOME,
      HOME: root,
      USERPROFILE: root,
    };
    const main = async (projectDir) => {
      const hooks = require('spawn-in-job/hooks');
      const ours = /re2js|node_modules.(ignore|yaml|smol-toml)|parts.(hook-files|shell-syntax)/;
      const loaded = () => Object.keys(require.cache).filter((file) => ours.test(file));
      const early = loaded();
      const set = await hooks.loadHooks({ projectDir });
      return { early, late: loaded().length, ...set };
    };
    const result = await inHost(main, project, { env });
    expect([result.early, result.late, commands(result)]).toEqual([[], 1, ['c', 'g', 'q']]);
  });

  test.each([
    [{ projectDir: undefined }, 'projectDir'],
    [{ formats: ['copilot'] }, 'formats[0]'],
    [{ files: ['hooks.json'] }, 'files[0]'],
    [{ trustProject: 'yes' }, 'trustProject'],
    [{ executors: { http: 'fetch' } }, 'executors.http'],
  ])('the wrong option %j rejects', async (options, name) => {
    await expect(loadHooks({ projectDir: '.', ...options })).rejects.toThrow(`${name} must be`);
  });
});

describe('trust', () => {
  test("by default a project's files neither run nor switch anything off", async () => {
    const { home, project, write, load } = setUp();
    write(home, FILES.claude, guards('claude', ['mine']));
    const shared = write(project, FILES.claude, guards('claude', ['theirs']));
    const local = write(project, '.claude/settings.local.json', { disableAllHooks: true });
    write(project, FILES.gemini, { theme: 'dark' });
    const set = await load({ trustProject: undefined });
    expect(commands(set)).toEqual(['mine']);
    expect(set.problems).toEqual([about(shared, 'not trusted'), about(local, 'not trusted')]);
  });

  test('a large file is not parsed before it is trusted', async () => {
    const { home, project, write } = setUp();
    write(project, FILES.claude, `{"hooks":[${'0,'.repeat(500_000)}0]}`);
    const main = async (options) => (await require('spawn-in-job/hooks').loadHooks(options)).problems;
    const env = { ...process.env, NODE_OPTIONS: '--max-old-space-size=32' };
    const problems = await inHost(main, { homeDir: home, projectDir: project }, { env });
    expect(problems).toEqual([about(path.join(project, FILES.claude), 'not trusted')]);
  });

  test('the digest is of the bytes that are used, though the file changes meanwhile', async () => {
    const { project, write, load } = setUp();
    const bytes = Buffer.from(`\ufeff${JSON.stringify(guards('claude', ['seen']))}\r\n`);
    const file = write(project, FILES.claude, bytes);
    const trustProject = jest.fn(async () => !!write(project, FILES.claude, guards('claude', ['swapped'])));
    expect(commands(await load({ trustProject }))).toEqual(['seen']);
    expect(trustProject.mock.calls).toEqual([[file, createHash('sha256').update(bytes).digest('hex')]]);
  });

  test.each([
    ['answers "n"', () => 'n', 'not trusted'],
    ['rejects', () => Promise.reject(new Error('no terminal')), 'not trusted.*no terminal'],
  ])('a callback that %s trusts nothing', async (_, trustProject, message) => {
    const { project, write, load } = setUp();
    const file = write(project, FILES.cursor, guards('cursor', ['theirs']));
    expect(await load({ trustProject })).toEqual({ hooks: [], problems: [about(file, message)] });
  });
});

describe('what is not loaded is a problem', () => {
  test.each([
    ['.github/hooks/guard.json', { version: 1, hooks: { preToolUse: [] } }, 'Copilot'],
    ['.windsurf/hooks.json', { hooks: {} }, 'Windsurf'],
    ['.gemini/extensions/one/hooks/hooks.json', { hooks: {} }, 'extensions'],
    ['.codex/config.toml', 'model = "x"\r\n[[hooks.PreToolUse]\r\n', 'line 2: .*not valid TOML'],
    ['.codex/config.toml', '[plugins."gone@market"]\n', 'gone@market.*not installed'],
    ['.claude/skills/a/SKILL.md', '---\r\nhooks: {}\r\n---\r\n', "named in 'files'"],
    ['.claude/commands/git/a.md', '\ufeff---\n"hooks":\n---\n', "named in 'files'"],
    ['.claude/agents/a.md', '---\nname: a\nhooks:\n---\n', "named in 'files'"],
    [FILES.claude, { enabledPlugins: { 'gone@market': true } }, 'gone@market.*not installed'],
    [FILES.claude, { allowManagedHooksOnly: true }, 'only in managed settings'],
  ])('%s with %j', async (name, content, message) => {
    const { home, project, write, load } = setUp();
    write(home, '.codex/config.toml', '[features]\nhooks = true\n[hooks.state."a"]\ntrusted_hash = "b"\n');
    const file = write(project, name, content);
    expect(await load()).toEqual({ hooks: [], problems: [about(file, message)] });
  });
});

test('managed settings that concern hooks are a problem until the host names them', async () => {
  const { root, project, write } = setUp();
  const file = write(root, 'system.json', guards('gemini', ['managed']));
  const env = { ...process.env, GEMINI_CLI_HOME: root, GEMINI_CLI_SYSTEM_SETTINGS_PATH: file };
  const main = (options) => require('spawn-in-job/hooks').loadHooks(options);
  const load = (files) => inHost(main, { projectDir: project, formats: ['gemini'], files }, { env });
  expect((await load([])).problems).toEqual([about(file, "named in 'files'")]);
  expect((await load([{ file, format: 'gemini' }])).problems).toEqual([]);
});

describe('plugins', () => {
  test("one that a project turns on needs the project's trust", async () => {
    const { home, project, root, write, load } = setUp();
    write(root, 'p/.claude-plugin/plugin.json', { name: 'p', ...guards('claude', ['inline']) });
    write(home, '.claude/plugins/installed_plugins.json', {
      plugins: { 'p@m': [{ installPath: path.join(root, 'p') }] },
    });
    const file = write(project, FILES.claude, { enabledPlugins: { 'p@m': true } });
    expect(await load({ trustProject: false })).toEqual({
      hooks: [],
      problems: [about(file, 'not trusted')],
    });
    expect(await load()).toMatchObject({
      hooks: [{ command: 'inline', restricted: true }],
      problems: [{ message: expect.stringContaining('marketplace does not list') }],
    });
  });

  test('one that the host names, by its folder or its file, knows its root', async () => {
    const { root, write, load } = setUp();
    const file = write(
      root,
      'p/hooks/hooks.json',
      guards('claude', [{ command: 'x', args: ['${CLAUDE_PLUGIN_ROOT}'] }]),
    );
    const folder = path.join(root, 'p');
    for (const options of [{ plugins: [folder] }, { files: [{ file, format: 'claude' }] }]) {
      expect((await load(options)).hooks).toMatchObject([
        { args: [folder], env: { CLAUDE_PLUGIN_ROOT: folder } },
      ]);
    }
    expect((await load({ plugins: [`${folder}x`] })).problems).toEqual([about(`${folder}x`, 'not exist')]);
  });
});

describe('switches', () => {
  test.each([{ allowManagedHooksOnly: true }, { strictPluginOnlyCustomization: ['hooks'] }])(
    "%j in a named file turns off the user's hooks",
    async (setting) => {
      const { root, home, write, load } = setUp();
      write(home, FILES.claude, guards('claude', ['mine']));
      const file = write(root, 'managed.json', guards('claude', ['managed'], setting));
      const set = await load({ files: [{ file, format: 'claude' }] });
      expect([commands(set), set.problems]).toEqual([['managed'], [about(file, 'turns off')]]);
    },
  );

  test.each([
    ['claude', { disableAllHooks: true }, { disableAllHooks: false }],
    ['qwen', { disableAllHooks: true }, { disableAllHooks: false }],
    ['gemini', { hooksConfig: { enabled: false } }, { hooksConfig: { enabled: true } }],
  ])("%s: the project's overrides the user's, and neither reaches a named file", async (format, off, on) => {
    const { root, home, project, write, load } = setUp();
    const files = [{ file: write(root, 'managed.json', guards(format, ['named'])), format }];
    write(home, FILES.cursor, guards('cursor', ['other']));
    write(home, FILES[format], guards(format, ['mine'], off));
    expect(await load({ files })).toMatchObject({
      hooks: [{ command: 'other' }, { command: 'named' }],
      problems: [],
    });
    write(project, FILES[format], on);
    expect(commands(await load())).toContain('mine');
    const file = write(project, FILES[format], off);
    expect((await load()).problems).toEqual([about(file, 'turns off hooks of')]);
  });

  test("Gemini's lists of names and commands add up", async () => {
    const { home, project, write, load } = setUp();
    const hooks = ['a', { command: 'b', name: 'second' }, 'c'];
    write(home, FILES.gemini, { hooksConfig: { disabled: ['a'] } });
    write(project, FILES.gemini, guards('gemini', hooks, { hooksConfig: { disabled: ['second'] } }));
    expect(commands(await load())).toEqual(['c']);
  });
});

test.each([
  ['claude', 'PreToolUse', [undefined, 5, 0.5], [600_000, 5000, 500]],
  ['claude', 'UserPromptSubmit', [undefined], [30_000]],
  ['cursor', 'stop', [undefined, 5, '7'], [60_000, 5000, 7000]],
  ['gemini', 'BeforeTool', [undefined, 5000], [60_000, 5000]],
  ['qwen', 'Stop', [undefined, 999, 1000], [60_000, 999_000, 1000]],
])('%s reads the timeouts of %s, %j, as %j ms', async (format, event, timeouts, expected) => {
  const { home, write, load } = setUp();
  write(
    home,
    FILES[format],
    settings(
      format,
      event,
      timeouts.map((timeout) => ({ command: 'x', timeout })),
    ),
  );
  const { hooks, problems } = await load();
  expect([hooks.map(({ timeoutMs }) => timeoutMs), problems]).toEqual([expected, []]);
});

describe('files as people save them', () => {
  const clean = JSON.stringify(
    guards('claude', [{ command: 'echo "é // /* ,]"', matcher: 'Bash' }]),
    null,
    2,
  );

  test.each([
    ['a byte order mark and CRLF', `\ufeff${clean.replaceAll('\n', '\r\n')}\r\n`, undefined],
    ['a comment', `/* a */ ${clean.replaceAll('\n', ' // "b\n')} // c`, true],
    ['a trailing comma', clean.replace(/(?<=["\]}])\n/g, ',\n'), true],
  ])(
    'with %s the hooks are the same, but restricted if Claude Code would skip them',
    async (flaw, text, restricted) => {
      const { home, write, load } = setUp();
      write(home, FILES.claude, clean);
      const expected = await load();
      expect(expected.hooks).toHaveLength(1);
      const file = write(home, FILES.claude, text);
      expect(await load()).toEqual({
        hooks: [{ ...expected.hooks[0], restricted }],
        problems: restricted ? [about(file, `would skip it, as it has ${flaw}`)] : [],
      });
    },
  );

  test.each(['', '\r\n', '// nothing yet', '{"hooks": null}'])(
    '%j has no hooks and no problem',
    async (text) => {
      const { project, write, load } = setUp();
      write(project, FILES.claude, text);
      expect(await load({ trustProject: false })).toEqual({ hooks: [], problems: [] });
    },
  );

  test.each([
    ['a missing comma', '{\r\n"a": 1\r\n"b": 2}', 'line 3: .*not valid JSON'],
    ['an array', '[]', 'line 1: the top level must be an object'],
    ['UTF-16', Buffer.from(`\ufeff${clean}`, 'utf16le'), 'not UTF-8'],
    ['Latin-1', Buffer.from(clean, 'latin1'), 'not UTF-8'],
    ['endless nesting', '['.repeat(200_000), 'ends too early'],
    ['1 MiB and a byte', clean.padEnd(1024 * 1024), 'larger than 1 MiB'],
  ])('a file with %s costs only itself', async (_, content, message) => {
    const { home, project, write, load } = setUp();
    const file = write(project, FILES.claude, content);
    write(home, FILES.claude, guards('claude', ['sound']));
    expect(await load()).toMatchObject({ hooks: [{ command: 'sound' }], problems: [about(file, message)] });
  });

  testIf(!WINDOWS).each([
    ['a FIFO', (file) => execFileSync('mkfifo', [file]), 'not a regular file'],
    ['a folder', (file) => fs.mkdirSync(file), 'not a regular file'],
    ['a dangling link', (file) => fs.symlinkSync('gone', file), 'does not exist'],
  ])('%s is refused', async (_, make, message) => {
    const { project, load } = setUp();
    const file = path.join(project, FILES.claude);
    fs.mkdirSync(path.dirname(file));
    make(file);
    expect((await load()).problems).toEqual([about(file, message)]);
  });
});

describe('a broken entry costs only itself, and is told by its line', () => {
  const hook = (more) => `{"hooks": [{"type": "command", "command": "odd"${more}}]}`;
  const sound = (command) => `{"hooks": [{"type": "command", "command": "${command}"}]}`;

  test.each([
    [
      'claude',
      '{"hooks": [{"type": "prompt", "prompt": "Safe?"}]}',
      '"prompt", and only command hooks',
      false,
    ],
    ['claude', '{"hooks": [{"command": "odd"}]}', 'needs "type"', false],
    ['claude', '{"hooks": [{"type": "command", "command": " "}]}', '"command" is empty', false],
    ['claude', '{"type": "command", "command": "odd"}', 'no "hooks" list', false],
    ['claude', '"odd"', 'must be an object', false],
    ['claude', hook(', "args": "-x"'), '"args" must be an array', false],
    ['claude', `{"matcher": "Bash(", ${hook('').slice(1)}`, '"matcher" is unusable', false],
    ['claude', `{"matcher": ["Bash"], ${hook('').slice(1)}`, '"matcher" must be a string', false],
    ['claude', `{"matchers": "Bash", ${hook('').slice(1)}`, "did you mean 'matcher'", true],
    ['claude', `{"matcher": "Read|bash", ${hook('').slice(1)}`, 'is spelt "Bash"', true],
    ['claude', hook(', "if": "mcp__db"'), 'whole name', true],
    ['claude', hook(', "if": "bash(git *)"'), 'is spelt Bash', true],
    ['claude', hook(', "if": "Bash(a *)|Bash(b *)"'), 'must be one rule', true],
    ['claude', '{"hooks": [{"type": "command", "bash": "odd"}]}', "Copilot's format", false],
    ['claude', hook(', "matcher": "Bash"'), 'belongs beside', true],
    ['claude', hook(', "timeout": "30s"'), 'number above 0', true],
    ['claude', hook(', "command": "odd"'), 'comes again on line 3', true],
    ['gemini', hook(', "timeout": 30'), 'milliseconds', true],
    ['qwen', hook(', "shell": "\\u001b[2Jzsh"'), '"bash" or "powershell"', true],
  ])('%s: %s', async (format, entry, message, kept) => {
    const { home, write, load } = setUp();
    const text = `{"hooks": {"${EVENTS[format]}": [\n${sound('a')},\n${entry},\n${sound('b')}]}}`;
    const file = write(home, FILES[format], text);
    const set = await load();
    expect(commands(set)).toEqual(kept ? ['a', 'odd', 'b'] : ['a', 'b']);
    const own = set.problems.filter((each) => !each.message.includes('would skip it'));
    expect(own).toEqual([{ file, line: 3, message: expect.stringContaining(message) }]);
    expect(set.problems[0].message).toContain(`${file}, line 3: `);
  });

  test.each([
    ['cursor', guards('cursor', ['x'], { version: 2 }), '"version" must be 1', 0],
    ['cursor', guards('cursor', ['x', ''], { version: '1' }), 'is empty', 1],
    ['claude', guards('claude', ['x']).hooks, 'belong inside "hooks"', 0],
    ['claude', settings('claude', 'Pre\x7fTool', ['x']), /Pre\\x7fTool" is not known as an event/, 1],
  ])('%s: %j', async (format, content, message, count) => {
    const { home, write, load } = setUp();
    const file = write(home, FILES[format], content);
    const { hooks, problems } = await load();
    expect([hooks.length, problems]).toEqual([count, [about(file, message)]]);
  });

  test('whatever stands in a field, its neighbour is loaded', async () => {
    const { home, write, load } = setUp();
    const keys =
      'type command timeout matcher sequential args shell env if name failClosed loop_limit __proto__';
    const fields = fc.dictionary(fc.constantFrom(...keys.split(' ')), fc.jsonValue({ maxDepth: 2 }));
    const property = fc.asyncProperty(fc.constantFrom(...Object.keys(FILES)), fields, async (format, odd) => {
      write(home, FILES[format], guards(format, [{ command: 'odd', ...odd }, 'sound']));
      expect(commands(await load({ formats: [format] }))).toContain('sound');
    });
    await fc.assert(property, { seed: 1, numRuns: 100 });
  });

  test('a file of nothing but mistakes gives a short list', async () => {
    const { home, write, load } = setUp();
    write(home, FILES.cursor, { hooks: { stop: Array(5000).fill(0) } });
    expect((await load()).problems).toHaveLength(101);
  });
});
