// The cases that the real agents have answered (recorded/, checked by test:agents), put to us in their place.
const { inHost } = require('../support/host');
const { WINDOWS, describeIf } = require('../support/platform');
const { scratchFolder } = require('../support/scratch');
const { FORMATS, layOut, runsOf } = require('./cases');
const DIFFERENCES = require('./cases/differences');

/** In a host of its own, which has the run's home. It does what the guide tells a host to do. */
async function act({ format, name, root, home, project: cwd }) {
  const { spawnSync } = require('node:child_process');
  const hooks = require('spawn-in-job/hooks');
  const { runsOf, summary, takeTraces } = require('./test/hook-files/cases');
  const { labels, endsTurn, witnesses, ...run } = runsOf(format)[name];
  const steps = JSON.parse(JSON.stringify(run.steps).replaceAll('<root>', root));
  const set = await hooks.loadHooks({ projectDir: cwd, homeDir: home, trustProject: true });
  const runner = new hooks.HookRunner({ warn() {} });
  // An aborted call has a result for each hook that matches, and starts none.
  const common = { cwd, sessionId: 's', signal: labels && AbortSignal.abort() };
  const at = (moment) => runner.dispatch(set, hooks.callsFor(moment, common));
  if (endsTurn) {
    const { decision, reason } = await at({ type: 'turn-end' });
    return { end: decision === 'deny' ? summary(['again'], reason) : '' };
  }
  const seen = {};
  for (const [step, asked, { asks } = run] of steps) {
    let verdict = await at({ type: 'before-tool', tool: { ...asked, extra: {} } });
    let tool = { ...asked, extra: {}, ...verdict.input };
    const told = [verdict.context];
    const matched = verdict.results.flatMap(({ hook }) => /fired\/(\d+)/.exec(hook.command)?.[1] ?? []);
    if (asks && !['allow', 'deny'].includes(verdict.decision)) {
      verdict = await at({ type: 'permission', tool });
      tool = { ...tool, ...verdict.input };
    }
    if (verdict.decision === 'deny') told.push(verdict.reason);
    else if (!labels && (!asks || verdict.decision === 'allow')) {
      const ran = tool.command
        ? spawnSync(tool.command, { cwd, shell: true, encoding: 'utf8' })
        : { stdout: 'done' };
      const error = ran.status ? ran.stderr : undefined;
      const after = await at({ type: 'after-tool', tool, output: ran.stdout, error });
      told.push(after.context, after.output ?? ran.stdout);
    }
    seen[step] = labels ? summary(matched) : summary(takeTraces(home), JSON.stringify(told));
  }
  if (!witnesses) return seen;
  // Without a terminal, Qwen does not announce its end.
  const types = ['session-start', 'prompt', 'turn-end', ...(format === 'qwen' ? [] : ['session-end'])];
  for (const type of types) await at({ type, prompt: 'Begin.' });
  return { ...require('./test/hook-files/cases/witness').witnessed(root), shell: seen.shell };
}

const lacking = (all, some, separator) =>
  all.split(separator).filter((each) => each && !some.split(separator).includes(each));

describeIf(!WINDOWS).each(FORMATS)('%s', (format) => {
  const recorded = require(`./recorded/${format}.json`);
  const { payloads, ...runs } = runsOf(format);

  async function compare(name, run) {
    const { root, home, project } = layOut(run, scratchFolder());
    const env = { PATH: process.env.PATH, HOME: home, SOME_API_KEY: 'made-up' };
    const ours = await inHost(act, { format, name, root, home, project }, { env });
    expect(Object.keys(ours)).toEqual(Object.keys(recorded[name]));
    return Object.entries(ours).map(([step, outcome]) => [step, outcome, recorded[name][step]]);
  }

  test.each(Object.keys(runs))(
    '%s: the outcome is the agent’s, but for the listed differences',
    async (name) => {
      const { labels } = runs[name];
      const differences = {};
      for (const [step, ours, theirs] of await compare(name, runs[name])) {
        if (ours === theirs) continue;
        const missed = labels && lacking(theirs, ours, ' ').map((n) => labels[n]);
        differences[step] = labels ? missed.join(' ') || 'more hooks' : ours;
      }
      expect(differences).toEqual(DIFFERENCES[format]?.[name] ?? {});
    },
  );

  test('at each moment a hook gets the agent’s payload and variables, but for the listed differences', async () => {
    const pairs = await compare('payloads', payloads);
    const only = (a, b) =>
      [...new Set(pairs.flatMap((pair) => lacking(pair[a], pair[b], ' | ')))].map(String).sort().join(' ');
    const listed = DIFFERENCES[format].payloads ?? { theirs: '' };
    expect({ ours: only(1, 2), theirs: only(2, 1) }).toEqual({
      ours: listed.ours ?? '',
      theirs: listed.theirs.split(/\s+/).join(' '),
    });
  });
});
