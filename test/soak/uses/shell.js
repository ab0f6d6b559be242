// A use of the shell. It lasts as long as the thread, so what it keeps of its tasks shows.
const assert = require('node:assert/strict');
const { createShell } = require('spawn-in-job/shell');
const { ERRAND, lines, sameText } = require('./tools');

const shell = createShell({ maxOutput: 1e6, job: { graceMs: 20 } });

async function shellTask({ roll, size, options: { env } }) {
  const [count, stays, pty] = [Math.min(size, 7000), roll.oneIn(2), roll.oneIn(3)];
  const line = `SHAPES_WITNESS='${env.SHAPES_WITNESS}' '${ERRAND}' daemon print ${count}${stays ? ' stay' : ''}`;
  let reply = await shell.run(line, { pty, interactive: roll.oneIn(2), waitMs: roll.below(10) });
  let text = reply.output;
  while (reply.state !== 'exited' && !text.endsWith('ready\n')) {
    reply = await shell.read(reply.id, { waitMs: 1 + roll.below(50) });
    text += reply.output;
  }
  sameText(text, lines(count) + (stays ? 'ready\n' : ''));
  if (!stays) assert.deepEqual([reply.exitCode, reply.background.length > 0], [0, true]);
  const { state, background } = await shell.stop(reply.id);
  assert.deepEqual([state, background], ['exited', []]);
}

module.exports = { shellTask };
