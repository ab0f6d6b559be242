// A use: one feature, put to work as a program would. It checks its own result, and must leave nothing running.
const { CONFIRM_MS, faultsInTime } = require('./job');
const { SIZES } = require('./uses/tools');

const USES = Object.values({
  ...require('./uses/job'),
  ...require('./uses/exec'),
  ...require('./uses/drop-in'),
  ...require('./uses/agents'),
  ...require('./uses/shell'),
  ...require('./uses/durable'),
});

/** Resolves with the faults. `witness` must be this use's alone. */
function runUse(use, roll, witness) {
  const options = {
    env: { SHAPES_WITNESS: witness.env.SHAPES_WITNESS },
    confirmMs: CONFIRM_MS,
    realPipes: roll.oneIn(3),
    lingerMs: 0,
  };
  const judge = async () => {
    await use({ roll, size: roll.pick(SIZES), options, witness });
    return witness.isHeld() ? ['a member still ran'] : [];
  };
  return faultsInTime(judge().catch((error) => [error.stack]));
}

module.exports = { USES, runUse };
