// The runs that the real agents make (test/agents/record.test.js), and that we make in their place (agents.test.js).
const fs = require('node:fs');
const path = require('node:path');
const answers = require('./answers');
const granting = require('./granting');
const loading = require('./loading');
const matching = require('./matching');
const { fileTools, group, guarded, mark, read, server, settings, shell } = require('./parts');
const { witnessing } = require('./witness');

const FORMATS = ['claude', 'codex', 'gemini', 'qwen'];
const QUICK = ['claude', 'codex'];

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
  return {
    files: { ...guarded(format, cases, MORE[format]), 'project/output': 'said-output' },
    steps: cases.map(([when, name], n) => [
      `${when}: ${name}`,
      shell(`: case-${n}; ${mark('ran')}${when === 'after' ? PRINTS : (answers.shown[name] ?? '')}`),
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
const AGENT = {
  kind: 'other',
  name: 'Agent',
  input: { description: 'x', prompt: 'x', subagent_type: 'Explore' },
};
const FETCH = { kind: 'other', name: 'WebFetch', input: { url: 'https://example.test/a', prompt: 'x' } };

const QUERY = { kind: 'mcp', server: 'db', name: 'query', input: {} };

function withServer(run) {
  const mcpServers = { db: server };
  return { ...run, files: { ...run.files, 'home/.claude.json': { mcpServers } } };
}

function ending(format, code) {
  const once = `grep -q '"stop_hook_active": *true' || { ${code}; }`;
  return { files: settings(format, { end: [group(once)] }), steps: [], endsTurn: true };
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
    }),
    ...granting[format],
    ...loading[format],
  };
}

/** Writes a run's files under `root`, and gives its steps with their paths filled in. */
function layOut({ files, steps = [], cwd = 'project' }, root) {
  const [home, project] = ['home', cwd].map((name) => path.join(root, name));
  for (const folder of [path.join(home, 'fired'), project]) fs.mkdirSync(folder, { recursive: true });
  for (const [name, content] of Object.entries(files)) {
    const file = path.join(root, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    if (content.target) fs.symlinkSync(content.target, file);
    else
      fs.writeFileSync(
        file,
        (typeof content === 'string' ? content : JSON.stringify(content)).replaceAll('<root>', root),
      );
  }
  return { root, home, project, steps: JSON.parse(JSON.stringify(steps).replaceAll('<root>', root)) };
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
