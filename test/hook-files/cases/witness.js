// Every moment, under a hook that keeps its payload and its environment.
const fs = require('node:fs');
const path = require('node:path');
const { atEachLevel } = require('./loading');
const {
  CODEX_ASKS,
  EVENTS,
  fileTools,
  group,
  read,
  repository,
  server,
  settings,
  shell,
} = require('./parts');

const WITNESS = `f=$(mktemp "$HOME/seen/XXXXXX"); { tr -d '\\n'; echo; env; } >"$f"`;
/** What each agent's model calls the tool. */
const QUERY = {
  kind: 'mcp',
  server: 'my.db-1',
  name: 'query',
  input: {},
  as: { claude: 'mcp__my_db-1__query', gemini: 'mcp_my.db-1_query', qwen: 'mcp__my_db-1__query_02l5pdj' },
};
/** Set by the test, by a shell, or only on some machines. */
const NOT_THE_AGENTS =
  /^(?:_|HOME|PATH|PWD|SHLVL|\w+_API_KEY|\w+_BASE_URL|OPENAI_MODEL|GEMINI_CLI_NO_RELAUNCH|CLAUDE_CODE_DISABLE_\w+|\w+_COREDUMP_FILTER)$/;

/** The slow agents also show here how far up they look for files. */
function witnessing(format) {
  const isCodex = format === 'codex';
  const groups = Object.fromEntries(Object.keys(EVENTS).map((when) => [when, [group(WITNESS)]]));
  const mcpServers = { [isCodex ? 'my-db' : QUERY.server]: server };
  const more = {
    claude: { permissions: { allow: ['mcp__my_db-1'], ask: ['Bash(touch *)'] } },
    gemini: { mcpServers },
    qwen: { mcpServers },
  };
  const query = isCodex ? { ...QUERY, server: 'my-db' } : QUERY;
  return {
    cwd: 'repo/a/b',
    files: {
      ...repository('repo'),
      ...(['gemini', 'qwen'].includes(format) && atEachLevel(format)),
      'repo/a/b/a.ts': 'old\n',
      'home/seen/.keep': '',
      'home/.claude.json': { mcpServers },
      'home/.codex/config.toml': `[mcp_servers.my-db]\ncommand = "node"\nargs = ${JSON.stringify(server.args)}\nrequired = true\ndefault_tools_approval_mode = "approve"`,
      ...CODEX_ASKS,
      ...settings(format, groups, more[format]),
    },
    steps: [
      ['shell', shell('echo hi; sleep 0.2')],
      ['failure', shell('cat missing')],
      ...(['claude', 'codex'].includes(format) ? [['permission', shell('touch x'), { asks: true }]] : []),
      ...[...(isCodex ? [] : [read('a.ts')]), ...fileTools('a.ts'), query].map((tool) => [tool.kind, tool]),
    ],
    witnesses: true,
  };
}

/** By event and call: each member and variable, with its value if that is the same in every run, or else its type. */
function witnessed(root) {
  const folder = path.join(root, 'home', 'seen');
  const seen = {};
  for (const name of fs.readdirSync(folder).filter((each) => each !== '.keep')) {
    const [line, ...variables] = fs
      .readFileSync(path.join(folder, name), 'utf8')
      .replaceAll(root, '')
      .trim()
      .split('\n');
    const { hook_event_name: event, tool_name: tool = '', tool_input: input, ...rest } = JSON.parse(line);
    // Qwen also announces each tool's result as an empty prompt.
    if (event === 'UserPromptSubmit' && rest.prompt === '') continue;
    const key = [event, tool, /^\w[\w ]*|\w+(?= File:)|$/.exec(input?.command ?? '')[0]].join(' ').trim();
    const facts = [
      ...Object.entries(input ?? {}).map(
        ([member, value]) => `tool_input.${member}=${JSON.stringify(value)}`,
      ),
      ...typesOf(rest),
      ...variables
        .filter((each) => !NOT_THE_AGENTS.test(each.split('=')[0]))
        .map(
          (each) =>
            `$${/^\w+=(?:[01]|\/repo.*)$/.test(each) && !each.includes('PID') ? each : each.split('=')[0]}`,
        ),
    ];
    seen[key] = facts.map(String).sort().join(' | ');
  }
  return Object.fromEntries(Object.entries(seen).sort(([a], [b]) => a.localeCompare(b)));
}

function typesOf(object, prefix = '') {
  return Object.entries(object).flatMap(([key, value]) => {
    if (Array.isArray(value)) return `${prefix}${key}:array`;
    // A diff, which only the agent's own tool can make.
    if (key === 'returnDisplay') return `${prefix}${key}`;
    return value && typeof value === 'object'
      ? typesOf(value, `${prefix}${key}.`)
      : `${prefix}${key}:${value === null ? null : typeof value}`;
  });
}

module.exports = { witnessed, witnessing };
