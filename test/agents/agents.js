// How each real agent is started against the scripted model, and what it calls its tools.
const fs = require('node:fs');
const path = require('node:path');
const { execInJob } = require('spawn-in-job');
const { layOut, summary, takeTraces } = require('../hook-files/cases');
const { witnessed } = require('../hook-files/cases/witness');
const { startModel } = require('./model');
const { CLAUDE, CODEX, GEMINI, QWEN, QWEN_NODE } = require('./offline');

const QUIET = {
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
  tools: { shell: { enableInteractiveShell: false } },
};

const named = (shell, read, write, edit, more) => (tool, format) =>
  ({
    shell: { name: shell, args: { command: tool.command } },
    read: { name: read, args: { file_path: tool.path } },
    write: { name: write, args: { file_path: tool.path, content: tool.content } },
    edit: {
      name: edit,
      args: { file_path: tool.path, old_string: tool.oldText, new_string: tool.newText, ...more },
    },
    mcp: { name: tool.as?.[format] ?? `mcp__${tool.server}__${tool.name}`, args: tool.input },
    other: { name: tool.name, args: tool.input },
  })[tool.kind];

const AGENTS = {
  claude: {
    argv: (prompt, _, asks) => [
      CLAUDE,
      '-p',
      prompt,
      '--permission-mode=default',
      ...(asks ? [] : ['--allowedTools=Bash,Read,Write,Edit']),
    ],
    env: (url) => ({
      ANTHROPIC_API_KEY: 'offline',
      ANTHROPIC_BASE_URL: url,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    }),
    call: named('Bash', 'Read', 'Write', 'Edit'),
  },
  codex: {
    argv: (prompt, url) => [
      CODEX,
      ...'exec --skip-git-repo-check --dangerously-bypass-hook-trust --sandbox danger-full-access'.split(' '),
      '--model=gpt-5.5',
      '--config=approval_policy="on-request"',
      '--config=model_provider="scripted"',
      `--config=model_providers.scripted={name="scripted",base_url="${url}"}`,
      prompt,
    ],
    env: () => ({}),
    call({ kind, command, path: file, content, oldText, newText, server, name, input }) {
      if (kind === 'mcp') return { namespace: `mcp__${server.replace('-', '_')}`, name, args: input };
      if (kind === 'shell') return { name: 'exec_command', args: { cmd: command, login: false } };
      const change =
        kind === 'write'
          ? `Add File: ${file}\n+${content}`
          : `Update File: ${file}\n@@\n-${oldText}\n+${newText}`;
      return { name: 'apply_patch', args: `*** Begin Patch\n*** ${change}\n*** End Patch\n` };
    },
  },
  gemini: {
    // After thirty turns it would ask the model whether they are a loop.
    settings: {
      ...QUIET,
      model: { disableLoopDetection: true },
      security: { folderTrust: { enabled: false }, auth: { selectedType: 'gemini-api-key' } },
    },
    argv: (prompt) => [GEMINI, '--model', 'gemini-2.5-flash', '--yolo', '--prompt', prompt],
    env: (url) => ({
      GEMINI_API_KEY: 'offline',
      GOOGLE_GEMINI_BASE_URL: url,
      GEMINI_CLI_NO_RELAUNCH: 'true',
    }),
    call: named('run_shell_command', 'read_file', 'write_file', 'replace', { instruction: '' }),
  },
  qwen: {
    settings: { ...QUIET, security: { auth: { selectedType: 'openai' } } },
    argv: (prompt) => [QWEN_NODE, QWEN, '--yolo', '--prompt', prompt],
    env: (url) => ({ OPENAI_API_KEY: 'offline', OPENAI_BASE_URL: url, OPENAI_MODEL: 'scripted' }),
    call: named('run_shell_command', 'read_file', 'write_file', 'edit'),
  },
};

/** Lets the agent work until its end, and gives the model and all that the agent printed. */
async function runAgent(format, { home, project, prompt = 'Begin.', calls, onTurn, asks, args: more = [] }) {
  const agent = AGENTS[format];
  if (agent.settings) {
    const file = path.join(home, `.${format}`, 'settings.json');
    const own = JSON.parse(fs.readFileSync(file, 'utf8'));
    const security = { ...agent.settings.security, ...own.security };
    fs.writeFileSync(file, `// A comment\n${JSON.stringify({ ...agent.settings, ...own, security })}`);
  }
  const model = await startModel(calls, onTurn);
  const [file, ...args] = [...agent.argv(prompt, model.url, asks), ...more];
  const env = { PATH: process.env.PATH, HOME: home, SOME_API_KEY: 'made-up', ...agent.env(model.url) };
  const options = { cwd: project, env, timeoutMs: 240_000, reject: false };
  const { reason, stdout, stderr } = await execInJob(file, args, options).finally(model.close);
  const said = `${stdout}\n${stderr}`;
  if (reason !== 'exit') throw new Error(`The agent's end was ${reason}:\n${said}`);
  return { model, said };
}

/** What the agent does in one of the runs of test/hook-files/cases, by step. */
async function observe(format, run, root) {
  const { home, project, steps } = layOut(run, root);
  const placed = (tool) => (tool.path ? { ...tool, path: path.resolve(project, tool.path) } : tool);
  const calls = steps.map(([, tool]) => AGENTS[format].call(placed(tool), format));
  const turns = [];
  const onTurn = (news) => turns.push(summary(takeTraces(home), news));
  const { said } = await runAgent(format, { home, project, calls, onTurn, asks: run.asks });
  if (turns.length <= calls.length)
    throw new Error(`The agent gave up after ${turns.length} turns:\n${said}`);
  if (run.endsTurn) return { end: turns.length > 1 ? summary(['again', turns[1]]) : '' };
  const outcomes = Object.fromEntries(steps.map(([name], index) => [name, turns[index + 1]]));
  return run.witnesses ? { ...witnessed(root), shell: outcomes.shell } : outcomes;
}

module.exports = { observe, runAgent };
