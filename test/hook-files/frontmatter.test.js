// Hooks in the Markdown of skills, commands and subagents, and in Codex's config.toml.
const path = require('node:path');
const { FILES, setUp } = require('./support');

const SKILL = `---
name: review
description: Reviews
hooks:
  PreToolUse:
    - matcher: Bash
      hooks:
        - type: command
          command: guard
---
hooks: not these
`;
const TOML = '[[hooks.PreToolUse]]\n[[hooks.PreToolUse.hooks]]\ntype = "command"\ncommand = "guard"\n';

async function loadNamed(text) {
  const { home, write, load } = setUp();
  const file = write(home, '.claude/skills/review/SKILL.md', text);
  return { file, ...(await load({ files: [{ file, format: 'claude' }] })) };
}

test.each([
  ['as it is', SKILL],
  ['with a byte order mark and CRLF', `\ufeff${SKILL.replaceAll('\n', '\r\n')}`],
  ['with a colon in its description', SKILL.replace('Reviews', 'Use when: asked')],
  ['with spaces after its dashes', SKILL.replaceAll('---', '--- ')],
])('a skill that the host names is loaded %s, and its folder is its root', async (_, text) => {
  const { file, hooks, problems } = await loadNamed(text);
  const env = { CLAUDE_PLUGIN_ROOT: path.dirname(file) };
  expect({ hooks, problems }).toMatchObject({ hooks: [{ command: 'guard', line: 8, env }], problems: [] });
  expect(hooks[0].restricted).toBeUndefined();
});

const laughs = Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`);

test.each([
  ['a tab for indentation', SKILL.replace('  PreToolUse', '\tPreToolUse'), /line 5: .*not valid YAML/],
  ['aliases that multiply', `---\na0: &a0 x\n${laughs.join('\n')}\n---\n`, /not loaded, as .*alias/],
  ['no end to its frontmatter', SKILL.replace('guard\n---', 'guard'), /not loaded, as .*frontmatter/],
])('one with %s is a problem', async (_, text, message) => {
  expect(await loadNamed(text)).toMatchObject({
    hooks: [],
    problems: [{ message: expect.stringMatching(message) }],
  });
});

test("a project's subagent, plugin and config.toml each need trust", async () => {
  const { home, project, write, load } = setUp();
  write(home, FILES.claude, { agent: 'review' });
  write(project, '.claude/skills/p/.claude-plugin/plugin.json', { name: 'p' });
  const hooks = { Stop: [{ hooks: [{ type: 'command', command: 'guard' }] }] };
  const files = [
    write(project, '.codex/config.toml', TOML),
    write(project, '.claude/skills/p/hooks/hooks.json', { hooks }),
    write(project, '.claude/agents/a.md', SKILL),
  ];
  const problems = files.map((file) => ({ file, message: expect.stringContaining('not trusted') }));
  expect(await load({ trustProject: false })).toEqual({ hooks: [], problems });
  expect(await load()).toMatchObject({ hooks: files.map((source) => ({ source })), problems: [] });
});

test('a named file is TOML by its extension, in any case', async () => {
  const { root, write, load } = setUp();
  const files = [{ file: write(root, 'MANAGED.TOML', TOML), format: 'codex' }];
  expect(await load({ files })).toMatchObject({ hooks: [{ command: 'guard' }], problems: [] });
});

test("a plugin's skills are reported wherever it keeps them", async () => {
  const { root, write, load } = setUp();
  write(root, 'p/.claude-plugin/plugin.json', { name: 'p', skills: ['./extra'] });
  const files = ['SKILL.md', 'skills/a/SKILL.md', 'extra/b/SKILL.md'].map((name) =>
    write(root, `p/${name}`, SKILL),
  );
  const { problems } = await load({ plugins: [path.join(root, 'p')] });
  expect(problems.map(({ file }) => file)).toEqual(files);
});
