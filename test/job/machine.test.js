const fc = require('fast-check');
const { initialState, step } = require('../../dist/job/machine');

const PHASES = ['running', 'stopping', 'killing', 'ended'];
const EXIT = { exitCode: 0, signalCode: null };

const plans = fc.record({
  graceMs: fc.nat(5000),
  confirmMs: fc.nat(5000),
  leftovers: fc.constantFrom('stop', 'kill', 'wait', 'release'),
});
const during = fc.oneof(
  fc.record(
    {
      type: fc.constant('stop'),
      reason: fc.constantFrom('terminate', 'timeout', 'abort'),
      graceMs: fc.nat(5000),
    },
    { requiredKeys: ['type', 'reason'] },
  ),
  fc.record({ type: fc.constant('root-exit'), exit: fc.constant(EXIT), othersRemain: fc.boolean() }),
  fc.record({ type: fc.constantFrom('kill', 'grace-over', 'confirm-over') }),
);
const last = fc.record({
  type: fc.constantFrom('gone', 'released', 'unconfirmed', 'keeper-lost'),
  because: fc.constant('a reason'),
});
const histories = fc.tuple(
  fc.array(during, { maxLength: 8 }),
  last,
  fc.array(fc.oneof(during, last), { maxLength: 4 }),
);

/** Each event with the states around it and its effects. */
function play(plan, events) {
  let state = Object.freeze(initialState(plan));
  return events.map((event) => {
    const [after, effects] = step(state, event, plan);
    const turn = { event, before: state, after, effects };
    state = Object.freeze(after);
    return turn;
  });
}

function expectAlways(check) {
  const property = fc.property(
    plans,
    histories,
    (plan, history) => void check(play(plan, history.flat()), plan),
  );
  fc.assert(property, { seed: 20, numRuns: 1500 });
}

const effectsOf = (turns) => turns.flatMap((turn) => turn.effects.map((effect) => effect.type));

test('phases only advance', () => {
  expectAlways((turns) => {
    const phases = turns.map((turn) => PHASES.indexOf(turn.after.phase));
    expect(phases).toEqual([...phases].sort((a, b) => a - b));
  });
});

test('there is one TERM at most, one KILL at most and never TERM after KILL, and the job settles once, last', () => {
  expectAlways((turns) => {
    const orders = effectsOf(turns).filter((type) => type !== 'root-exited');
    expect(orders.join(' ')).toMatch(/^(release |(stop )?(kill )?)settle$/);
    expect(effectsOf(turns).at(-1)).toBe('settle');
  });
});

test('nothing is sent once the tree was seen empty', () => {
  expectAlways((turns) => {
    const empty = turns.findIndex(({ event, effects }) => event.othersRemain === false && effects.length > 0);
    if (empty >= 0) expect(effectsOf(turns.slice(empty))).toEqual(['root-exited', 'settle']);
  });
});

test('the first cause stays the reason', () => {
  expectAlways((turns) => {
    for (const { event, before, after } of turns) {
      if (before.reason !== undefined && event.type !== 'released') expect(after.reason).toBe(before.reason);
    }
  });
});

test('only the end of a running grace escalates, and the root exiting never cuts one short', () => {
  expectAlways((turns) => {
    for (const { event, before, after } of turns) {
      if (after.escalated && !before.escalated)
        expect([before.phase, event.type]).toEqual(['stopping', 'grace-over']);
      if (before.phase === 'stopping' && event.type === 'root-exit') expect(after.phase).toBe('stopping');
    }
  });
});

test('the tree is called gone only when it says so', () => {
  expectAlways((turns) => {
    const { event, effects } = turns.find((turn) => turn.after.phase === 'ended');
    expect(effects[0].outcome === 'gone').toBe(event.type === 'gone');
  });
});

test("terminate()'s own times replace the plan's", () => {
  const plan = { graceMs: 1, confirmMs: 2, leftovers: 'stop' };
  const turns = play(plan, [
    { type: 'stop', reason: 'terminate', graceMs: 30, confirmMs: 40 },
    { type: 'grace-over' },
  ]);
  expect(turns.flatMap((turn) => turn.effects)).toEqual([
    { type: 'stop', graceMs: 30 },
    { type: 'kill', confirmMs: 40 },
  ]);
});
