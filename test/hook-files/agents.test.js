// The cases that the real agents have answered (recorded/, checked by test:agents), put to us in their place.
const { callsFor } = require('spawn-in-job/hooks');
const { inHost } = require('../support/host');
const { WINDOWS, describeIf } = require('../support/platform');
const { scratchFolder } = require('../support/scratch');
const { FORMATS, layOut, runsOf } = require('./cases');
const DIFFERENCES = require('./cases/differences');

/** In a host of its own, which has the run's home. It does what the guide tells a host to do. */
async function act({ format, name, home, project: cwd }) {
  const { execSync } = require('node:child_process');
  const hooks = require('spawn-in-job/hooks');
  const { runsOf, summary, takeTraces } = require('./test/hook-files/cases');
  const { steps, labels, endsTurn } = runsOf(format)[name];
  const set = await hooks.loadHooks({ projectDir: cwd, homeDir: home });
  const runner = new hooks.HookRunner({ warn() {} });
  // An aborted call has a result for each hook that matches, and starts none.
  const common = { cwd, sessionId: 's', signal: labels && AbortSignal.abort() };
  const at = (moment) => runner.dispatch(set, hooks.callsFor(moment, common));
  if (endsTurn) {
    const { decision, reason } = await at({ type: 'turn-end' });
    return { end: decision === 'deny' ? summary(['again'], reason) : '' };
  }
  const seen = {};
  for (const [step, tool] of steps) {
    const before = await at({ type: 'before-tool', tool });
    const told = [before.context, before.decision === 'deny' && before.reason];
    if (!labels && before.decision !== 'deny') {
      const output = execSync(before.input?.command ?? tool.command, { cwd, encoding: 'utf8' });
      const after = await at({ type: 'after-tool', tool, output });
      told.push(after.context, after.output ?? output);
    }
    const matched = before.results.flatMap(({ hook }) => /fired\/(\d+)/.exec(hook.command)?.[1] ?? []);
    seen[step] = labels ? summary(matched) : summary(takeTraces(home), JSON.stringify(told));
  }
  return seen;
}

describeIf(!WINDOWS).each(FORMATS)('%s', (format) => {
  const recorded = require(`./recorded/${format}.json`);
  const { payloads, ...runs } = runsOf(format);

  test.each(Object.keys(runs))(
    '%s: the outcome is the agent’s, but for the listed differences',
    async (name) => {
      const { labels } = runs[name];
      const place = layOut(runs[name], scratchFolder());
      const env = { PATH: process.env.PATH, HOME: place.home, SOME_API_KEY: 'made-up' };
      const ours = await inHost(act, { format, name, ...place }, { env });
      const theirs = recorded[name];
      expect(Object.keys(ours)).toEqual(Object.keys(theirs));
      const lacking = (all, some) => all.split(' ').filter((n) => n && !some.split(' ').includes(n));
      const differences = {};
      for (const step of Object.keys(ours).filter((each) => ours[each] !== theirs[each])) {
        const missed = labels && lacking(theirs[step], ours[step]).map((n) => labels[n]);
        differences[step] = labels ? missed.join(' ') || 'more hooks' : ours[step];
      }
      expect(differences).toEqual(DIFFERENCES[format]?.[name] ?? {});
    },
  );

  test('callsFor gives the events, tools and inputs that the agent gave, and no field that it lacks', () => {
    const around = ([, tool]) => [
      { type: 'before-tool', tool },
      { type: 'after-tool', tool, output: '' },
    ];
    const moments = [
      { type: 'session-start' },
      { type: 'prompt', prompt: '' },
      ...payloads.steps.flatMap(around),
      { type: 'turn-end' },
    ];
    for (const moment of moments) {
      const calls = callsFor(moment, { cwd: '/project', sessionId: 's' });
      const { hook_event_name, tool_name, tool_input, ...others } = calls.find(
        (call) => call.format === format,
      ).input;
      const same = Object.values(recorded.payloads).filter(
        (each) => each.hook_event_name === hook_event_name && each.tool_name === tool_name,
      );
      expect(same.map((each) => each.tool_input)).toContainEqual(
        tool_input && expect.objectContaining(tool_input),
      );
      expect(same[0].others.split(' ')).toEqual(expect.arrayContaining(Object.keys(others)));
    }
  });
});
