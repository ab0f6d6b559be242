// Run by run.sh. A real agent works through a script under its own hooks. Every event that it fired is then
// dispatched here, from the same files: the same hooks must get the same input, and the verdict must be what it did.
const fs = require('node:fs');
const path = require('node:path');
const { HookRunner, environmentPolicy, loadHooks } = require('spawn-in-job/hooks');
const { scratchFolder } = require('../support/scratch');
const { runAgent } = require('./agents');

const AGENTS = {
  gemini: {
    events: {
      start: 'SessionStart',
      prompt: 'BeforeAgent',
      before: 'BeforeTool',
      after: 'AfterTool',
      end: 'AfterAgent',
    },
    // Each as its own manual writes it.
    guard: '$GEMINI_PROJECT_DIR/guard.sh',
    timeouts: { hasty: 3000, patient: 30_000 },
    off: { hooksConfig: { disabled: ['off'] } },
  },
  qwen: {
    events: {
      start: 'SessionStart',
      prompt: 'UserPromptSubmit',
      before: 'PreToolUse',
      after: 'PostToolUse',
      end: 'Stop',
    },
    guard: '"$QWEN_PROJECT_DIR/guard.sh"',
    timeouts: { hasty: 3000, patient: 30 },
    off: { disableAllHooks: true },
  },
};

const FILES = ['plain', 'deny', 'slow', 'rewrite', 'context'];

/** The user's settings and the project's. A `witness` comes first in each event, and so sees its input unchanged. */
function settingsOf({ events, guard, timeouts }) {
  const hook = (name) => ({ type: 'command', name, command: `${guard} ${name}`, timeout: timeouts[name] });
  const group = (matcher, ...names) => ({ matcher, hooks: names.map(hook) });
  const witness = group(undefined, 'witness');
  const user = { [events.before]: [witness, group('write_file', 'guard'), group('*', 'off')] };
  const project = {
    [events.start]: [
      witness,
      group('startup', 'start'),
      group('resume', 'resume'),
      group('startup|clear', 'either'),
    ],
    [events.prompt]: [witness, group('ignored', 'prompt')],
    [events.before]: [
      witness,
      group('^write_', 'guard', 'lenient', 'hasty', 'patient'),
      group('file', 'part'),
      group('Edit|Write', 'alias'),
      group('read_file | write_file', 'spaced'),
      { ...group('glob', 'first', 'second', 'third'), sequential: true },
    ],
    [events.after]: [witness, group('', 'after')],
    [events.end]: [witness, group(undefined, 'end')],
  };
  return { user: { hooks: user }, project: { hooks: project } };
}

/** Lets the agent make `calls`, and replays what it fired. */
async function compare(format, { prompt = 'Begin.', calls = [], more }) {
  const agent = AGENTS[format];
  const [home, project] = [scratchFolder(), scratchFolder()];
  const { user, project: shared } = settingsOf(agent);
  for (const [folder, content] of [
    [home, user],
    [project, { ...shared, ...more }],
  ]) {
    fs.mkdirSync(path.join(folder, `.${format}`));
    fs.writeFileSync(path.join(folder, `.${format}`, 'settings.json'), JSON.stringify(content));
  }
  fs.copyFileSync(path.join(__dirname, 'fixtures', 'guard.sh'), path.join(project, 'guard.sh'));

  /** The lines that guards have written since the last look. */
  function takeFired() {
    const log = path.join(home, 'fired');
    const lines = fs.readFileSync(log, { encoding: 'utf8', flag: 'a+' }).split('\n').filter(Boolean);
    fs.rmSync(log);
    return lines
      .map((line) => line.split(/ (.*)/, 2))
      .map(([name, json]) => ({ name, input: JSON.parse(json) }));
  }

  const { model, said } = await runAgent(format, {
    home,
    project,
    prompt,
    calls: calls.map((call) => call(project)),
  });
  const theirs = takeFired();

  const set = await loadHooks({ projectDir: project, homeDir: home, trustProject: true });
  const runner = new HookRunner({
    environment: environmentPolicy('TEST', { constants: { HOME: home } }),
    warn() {},
  });
  const replays = [];
  for (const { input } of theirs.filter(({ name }) => name === 'witness')) {
    replays.push({
      input,
      verdict: await runner.dispatch(set, { event: input.hook_event_name, input, cwd: project }),
    });
  }
  const verdicts = (when, about = '') =>
    replays
      .filter(
        ({ input }) => input.hook_event_name === agent.events[when] && JSON.stringify(input).includes(about),
      )
      .map(({ verdict }) => verdict);
  return { project, model, said, set, verdicts, theirs, ours: takeFired() };
}

const write = (name) => (project) => ({
  name: 'write_file',
  args: { file_path: path.join(project, `${name}.txt`), content: 'original' },
});
const sorted = (fired) => fired.map((each) => JSON.stringify(each)).sort();
const names = (fired) =>
  [...new Set(fired.map(({ name }) => name))].sort((a, b) => a.localeCompare(b)).join(' ');

jest.setTimeout(300_000);

describe.each(Object.keys(AGENTS))('%s', (format) => {
  const { off } = AGENTS[format];
  const gemini = format === 'gemini';

  describe('in a session of many tool calls', () => {
    let run;
    const written = (name) => fs.existsSync(path.join(run.project, `${name}.txt`));
    const resultOf = (name) => run.model.results[FILES.indexOf(name)];
    beforeAll(async () => {
      const glob = () => ({ name: 'glob', args: { pattern: '*.sh' } });
      run = await compare(format, { calls: [...FILES.map(write), glob], more: gemini ? off : {} });
    });

    test('the same hooks fire, as often and with the same input', () => {
      expect(names(run.theirs)).toBe(
        gemini
          ? 'after end first guard hasty lenient part patient prompt second start third witness'
          : 'after alias either end first guard hasty lenient off part patient prompt second spaced start third witness',
      );
      expect(sorted(run.ours)).toEqual(sorted(run.theirs));
    });

    test.each(FILES)('the verdict on %s.txt is the same', (name) => {
      const [verdict] = run.verdicts('before', `/${name}.txt`);
      expect([verdict.decision, written(name)]).toEqual(
        ['deny', 'slow'].includes(name) ? ['deny', false] : [undefined, true],
      );
      expect(resultOf(name).match(/said-(?!after|prompt)[\w-]+/)?.[0]).toBe(verdict.reason);
    });

    test(`a rewritten input ${gemini ? 'is the same' : 'counts here, though the agent drops it'}`, () => {
      expect(run.verdicts('before', '/rewrite.txt')[0].input.content).toBe('rewritten');
      expect(fs.readFileSync(path.join(run.project, 'rewrite.txt'), 'utf8')).toBe(
        gemini ? 'rewritten' : 'original',
      );
    });

    test('a sequence passes its rewrite on, and goes on after a denial', () => {
      expect(run.theirs.find(({ name }) => name === 'third').input.tool_input).toEqual({ pattern: 'first*' });
      expect(run.verdicts('before', '*.sh')).toMatchObject([{ decision: 'deny', reason: 'said-second' }]);
      expect(run.model.results.at(-1)).toContain('said-second');
    });

    test('the same context reaches the model', () => {
      const ours = [run.verdicts('start')[0], run.verdicts('prompt')[0]].flatMap(({ context }) => context);
      expect(ours).toEqual(gemini ? ['said-start'] : ['said-start', 'said-prompt']);
      expect(run.model.requests[0].match(/said-\w+/g)).toEqual(ours);
      expect(run.verdicts('after', '/context.txt')[0].context).toEqual(['said-after']);
      expect(resultOf('context')).toContain('said-after');
    });

    test('a denied end of the turn makes it go on, once', () => {
      expect(run.verdicts('end').map(({ reason }) => reason)).toEqual(['said-go-on', undefined]);
      expect(run.model.requests).toHaveLength(FILES.length + 3);
      expect(run.model.requests.at(-1)).toContain('said-go-on');
    });
  });

  test('continue: false is a stop, and the tool does not run', async () => {
    const run = await compare(format, { calls: [write('halt')] });
    expect(sorted(run.ours)).toEqual(sorted(run.theirs));
    const [{ stop, decision }] = run.verdicts('before');
    expect([stop, decision]).toEqual([{ reason: 'said-halt' }, undefined]);
    expect(fs.existsSync(path.join(run.project, 'halt.txt'))).toBe(false);
    // Qwen refuses the one call, and tells the model.
    expect(run.model.results).toEqual(gemini ? [] : [expect.stringContaining('said-halt')]);
  });

  test('a denied prompt never reaches the model', async () => {
    const run = await compare(format, { prompt: 'Something forbidden.' });
    expect(run.verdicts('prompt')).toMatchObject([{ decision: 'deny', reason: 'said-forbidden' }]);
    expect(run.model.requests).toEqual([]);
  });

  test("a project's switch turns off the user's hooks too", async () => {
    const more = gemini ? { hooksConfig: { enabled: false } } : off;
    const run = await compare(format, { calls: [write('deny')], more });
    expect([run.theirs, run.set.hooks]).toEqual([[], []]);
    expect(fs.existsSync(path.join(run.project, 'deny.txt'))).toBe(true);
  });
});
