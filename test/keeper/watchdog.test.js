// The host's deadline for a keeper. A keeper cannot be made late to the millisecond, so the watchdog stands alone.
const { Watchdog } = require('../../dist/backends/keeper/watchdog');
const { JobState } = require('../../dist/backends/state');
const { toPlan } = require('../../dist/job/options');
const { HUGE_MS } = require('../support/platform');

const EXIT = { type: 'root-exit', exit: { exitCode: 0, signalCode: null } };

/** `onWake` is called at the first wake. Resolves with whether the keeper is given up before one that has more time. */
function givesUp(options, { heard = [], onWake = () => {} }) {
  const plan = toPlan({ graceMs: 0, confirmMs: 0, lingerMs: 0, ...options });
  return new Promise((resolve) => {
    let wakes = 0;
    const conclude = (result) => {
      for (const each of [watchdog, later]) each.cancel();
      resolve(result);
    };
    const state = new JobState();
    const watchdog = new Watchdog(plan, state, {
      wake: () => wakes++ === 0 && onWake(watchdog),
      giveUp: () => conclude(true),
    });
    const later = new Watchdog(toPlan({ timeoutMs: 200, graceMs: 100, confirmMs: 100 }), new JobState(), {
      wake() {},
      giveUp: () => conclude(false),
    });
    for (const event of heard) {
      watchdog.heard(event);
      state.hear(event);
    }
  });
}

test.concurrent.each([
  ['nothing', { type: 'output-closed' }, true],
  ['a new timeout', { type: 'set-timeout', timeoutMs: HUGE_MS }, false],
  ['no timeout any more', { type: 'set-timeout', timeoutMs: 0 }, false],
  ['a long grace', { type: 'stop', graceMs: HUGE_MS }, false],
])('a keeper that is late for its timeout, and finds %s when it wakes', async (_, order, expected) => {
  expect(await givesUp({ timeoutMs: 1 }, { onWake: (watchdog) => watchdog.ordered(order) })).toBe(expected);
});

test.concurrent.each([
  ['stop', true],
  ['kill', true],
  ['wait', false],
])("a keeper that falls silent after the root's exit, with leftovers: %s", async (leftovers, expected) => {
  expect(await givesUp({ leftovers }, { heard: [EXIT] })).toBe(expected);
});

test.concurrent('the timeout of a job that keeps its background work lapses', async () => {
  expect(await givesUp({ timeoutMs: 1, leftovers: 'keep' }, { heard: [EXIT, { type: 'drained' }] })).toBe(
    false,
  );
});
