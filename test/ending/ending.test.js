const fc = require('fast-check');
const { WINDOWS, describeIf, testIf } = require('../support/platform');
const { CASES, LIMIT_CASES, PLAN } = require('./cases');
const owners = require('./owners');

const PHASES = ['running', 'lingering', 'kept', 'interrupted', 'stopping', 'emptying', 'killing', 'ended'];

// The native copy is compiled for the test, with a POSIX compiler.
for (const owner of ['hosted', 'native']) {
  describeIf(owner === 'hosted' || !WINDOWS)(`the ${owner} ending`, () => {
    test.each(owner === 'native' ? [...CASES, ...LIMIT_CASES] : CASES)(
      '%s',
      (_, differences, reason, ...turns) => {
        const events = turns.map(([at, event]) => ({ at, ...event }));
        const [seen] = owners[owner]([{ plan: { ...PLAN, ...differences }, events }]);
        const said = seen.map(({ effects, due }, index) =>
          [effects.join(' '), due].slice(0, turns[index].length - 2),
        );
        expect(said).toEqual(turns.map((turn) => turn.slice(2)));
        expect(seen.at(-1).reason).toBe(reason);
      },
    );
  });
}

const span = fc.constantFrom(0, 1, 30, 100, 250, 1000);
const leftovers = fc.constantFrom('stop', 'kill', 'wait', 'keep', 'release');
const plans = fc.record({
  timeoutMs: span,
  graceMs: span,
  confirmMs: span,
  lingerMs: span,
  helperMs: fc.constantFrom(0, 100, 1000, 60_000),
  leftovers,
  onHostExit: fc.constantFrom('stop', 'kill', 'continue'),
  stopOrder: fc.constantFrom('all', 'parents-first'),
  standsIn: fc.boolean(),
  interruptMs: span,
  canAsk: fc.boolean(),
  holdsHost: fc.boolean(),
  cores: fc.constantFrom(1, 3),
});
const limits = fc.record({
  memoryBytes: fc.constantFrom(0, 0, 1e8),
  processes: fc.constantFrom(0, 0, 40),
  cpuMs: fc.constantFrom(0, 0, 500),
});
const of = (type, fields, weight = 1) => ({
  type,
  weight,
  arbitrary: fc.record({ type: fc.constant(type), ...fields }),
});
const maybe = fc.option(span, { nil: undefined });
const used = { memoryBytes: fc.nat(11e7), processes: fc.nat(44), cpuMs: fc.nat(550) };
const samples = [
  of('sampled', { ...used, costMs: fc.nat(9) }, 4),
  of('refused', { ...used, limit: fc.constantFrom(...Object.keys(used)) }),
];
const events = [
  of('stop-later', { timeoutMs: span }),
  of('shut-down', { graceMs: span, confirmMs: span }),
  of('stop', { reason: fc.constantFrom('terminate', 'abort'), graceMs: maybe, confirmMs: maybe }, 2),
  of('kill', { reason: fc.constant('kill') }),
  of('root-exit', { othersRemain: fc.constantFrom(true, true, true, false) }, 5),
  of('host-gone', { interrupted: fc.boolean() }, 2),
  of(
    'looked',
    {
      activity: fc.constantFrom('busy', 'idle', 'stalled', 'unseen'),
      readers: fc.constantFrom(false, false, true),
      helpers: fc.constantFrom('none', 'settling', 'working', 'resting', 'stalled', 'unseen'),
    },
    12,
  ),
  of('output-closed', {}),
  of('set-timeout', { timeoutMs: span }),
  of('amend', { graceMs: span, leftovers }),
  of('clock', {}, 10),
];
const pauses = fc.constantFrom(0, 0, 1, 10, 20, 50, 100, 1000, 5000);
function randomRuns(somePlans, someEvents) {
  const turns = fc.array(
    fc.tuple(pauses, fc.oneof(...someEvents.map(({ weight, arbitrary }) => ({ weight, arbitrary })))),
    { maxLength: 16, size: 'max' },
  );
  return fc
    .sample(fc.tuple(somePlans, turns, fc.nat(24)), { seed: 20, numRuns: 4000 })
    .map(([plan, all, goneAfter]) => {
      let at = 0;
      all.splice(goneAfter, 0, [0, { type: 'gone' }]);
      return { plan, events: all.map(([pause, event]) => ({ ...event, at: (at += pause) })) };
    });
}
const SHARED = randomRuns(plans, events);
const limitedPlans = fc.tuple(plans, limits).map(([plan, most]) => ({ ...plan, ...most }));
const LIMITED = WINDOWS ? [] : randomRuns(limitedPlans, [...events, ...samples]);
const RUNS = [...SHARED, ...LIMITED];
const PLAYED = [...owners.hosted(SHARED), ...(WINDOWS ? [] : owners.native(LIMITED))];
const effectsOf = (turns) => turns.flatMap((turn) => turn.effects);

/** Fails with the shortest random run of which `holds` is false. */
function expectAlways(holds) {
  const broken = RUNS.map((run, index) => ({ ...run, turns: PLAYED[index], index })).filter(
    (run) => !holds(run),
  );
  expect(broken.sort((a, b) => a.events.length - b.events.length)[0]).toBeUndefined();
}

describe('over random events', () => {
  test('every phase is reached', () => {
    expect(new Set(PLAYED.flat().map(({ phase }) => phase))).toEqual(new Set(PHASES));
  });

  testIf(!WINDOWS)('both copies do the same', () => {
    const native = owners.native(RUNS);
    expectAlways(({ turns, index }) => JSON.stringify(turns) === JSON.stringify(native[index]));
  });

  test('phases only advance', () => {
    const rank = (turn) => PHASES.indexOf(turn?.phase);
    expectAlways(({ turns }) => turns.every((turn, index) => rank(turn) >= rank(turns[index - 1])));
  });

  test('the ending is told once, members are asked before they are killed, and the job ends once, last', () => {
    const lingering = '((look|list-leftovers|ask-writers|(tell-escalation )?kill-writers) )*';
    const drained = '(tell-unfinished )?tell-drained (look )*';
    const begun =
      'tell-(stop|kill) (list-leftovers )?(ask-all |(ask-orphans )*(ask-rest )?)((tell-escalation )?kill )?';
    const shape = new RegExp(`^${lingering}(${drained})?(release|(${begun})?(give-up )?finish)$`);
    expectAlways(({ turns }) => shape.test(effectsOf(turns).join(' ').replaceAll('sample ', '')));
  });

  test('nothing is sent once the tree was seen empty', () => {
    expectAlways(({ events, turns }) => {
      const exit = events.findIndex(({ type }) => type === 'root-exit');
      const after = events[exit]?.othersRemain === false ? effectsOf(turns.slice(exit)) : [];
      return after.every((effect) => effect === 'give-up' || effect === 'finish');
    });
  });

  test('a limited tree that can still grow always has a sample ahead, and no other tree has', () => {
    expectAlways(({ plan, events, turns }) => {
      const limited = plan.memoryBytes + plan.processes + plan.cpuMs > 0;
      if (!limited) return !effectsOf(turns).includes('sample');
      const answered = (index) => events[index].type === 'sampled' && PHASES.indexOf(turns[index].phase) < 5;
      return turns.every(({ due }, index) => !answered(index) || due <= events[index].at + 500);
    });
  });

  test('a job whose helper was at work when it was stopped never has the reason exit', () => {
    expectAlways(({ events, turns }) => {
      const told = turns.findIndex(({ effects }) =>
        effects.some((effect) => /^tell-(stop|kill)$/.test(effect)),
      );
      const wasLooking = (index) =>
        events[index].type === 'looked' && turns[index - 1]?.phase === 'lingering';
      const last = events.findLast((_, index) => index <= told && wasLooking(index));
      const isOver =
        effectsOf(turns.slice(0, told)).includes('tell-drained') || events[told]?.type === 'gone';
      if (isOver) return true;
      return last?.helpers !== 'working' || turns[told].reason !== 'exit';
    });
  });

  test("under keep and release, nothing but an order, a limit or the host's end signals what the root left", () => {
    const unprompted = ['root-exit', 'looked', 'clock', 'output-closed', 'gone'];
    const runs = randomRuns(
      plans,
      events.filter(({ type }) => unprompted.includes(type)),
    )
      .filter(({ plan }) => plan.leftovers === 'keep' || plan.leftovers === 'release')
      .map(({ plan, events }) => ({
        plan,
        events: [{ type: 'root-exit', othersRemain: true, at: 0 }, ...events],
      }));
    expect(new Set(owners.hosted(runs).flatMap(effectsOf))).toEqual(
      new Set(['look', 'tell-unfinished', 'tell-drained', 'release', 'finish']),
    );
  });

  test('the first cause stays the reason', () => {
    expectAlways(({ turns }) => {
      const told = turns.findIndex(({ effects }) =>
        effects.some((effect) => /^tell-(stop|kill)$/.test(effect)),
      );
      return turns.every(
        ({ reason }, index) => reason === (told < 0 || index < told ? 'exit' : turns[told].reason),
      );
    });
  });

  test('a clock does nothing before it is due, and is never left due', () => {
    expectAlways(({ events, turns }) =>
      turns.every(({ effects, due }, index) => {
        if (index === 0 || events[index].type !== 'clock') return true;
        const before = turns[index - 1].due;
        return events[index].at < before ? effects.length === 0 && due === before : due >= events[index].at;
      }),
    );
  });

  test('only the clock escalates a stop, and the tree is called gone only when it says so', () => {
    const causes = { 'tell-escalation': 'clock', finish: 'gone' };
    expectAlways(({ events, turns }) =>
      turns.every(
        ({ effects }, index) =>
          effects.includes('kill-writers') ||
          effects.every((each) => (causes[each] ?? events[index].type) === events[index].type),
      ),
    );
  });
});
