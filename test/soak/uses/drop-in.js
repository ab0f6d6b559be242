// Uses of the entries that stand in for node:child_process and node-pty.
const assert = require('node:assert/strict');
const { once } = require('node:events');
const { text } = require('node:stream/consumers');
const { execFileSync, jobOf, spawn, spawnSync } = require('spawn-in-job/child_process');
const pty = require('spawn-in-job/pty');
const { ERRAND, lines, provenWith, sameText, steps } = require('./tools');

async function dropIn({ roll, size, options: { env }, witness }) {
  const child = spawn(ERRAND, steps('daemon', 'copy', 0), { env, detached: roll.oneIn(3) });
  const closed = once(child, 'close');
  if (roll.oneIn(2)) {
    child.stdin.end(lines(size));
    sameText(await text(child.stdout), lines(size));
    assert.deepEqual(await closed, [0, null]);
    assert(witness.isHeld(), 'what a root leaves at its own exit runs on');
    jobOf(child).terminate();
  } else {
    child.stdin.write('x');
    await once(child.stdout, 'data');
    child.kill();
    assert.deepEqual(await closed, [null, 'SIGTERM']);
  }
  provenWith(await jobOf(child).ended, {});
}

function dropInSync({ roll, size, options: { env } }) {
  if (roll.oneIn(2)) {
    const output = execFileSync(ERRAND, steps('copy', 0), { env, input: lines(size), encoding: 'utf8' });
    return sameText(output, lines(size));
  }
  const [cut, code] = roll.pick([
    [{ timeout: 1 + roll.below(5) }, 'ETIMEDOUT'],
    [{ maxBuffer: 1 }, 'ENOBUFS'],
  ]);
  const { error, signal } = spawnSync(ERRAND, ['daemon', 'stay'], { env, ...cut });
  assert.deepEqual([error?.code, signal], [code, 'SIGTERM']);
}

async function nodePty({ roll, size, options }) {
  const count = Math.min(size, 7000);
  const terminal = pty.spawn(ERRAND, steps('daemon', 'copy', 0, 'print', count), {
    env: options.env,
    job: { lingerMs: 0 },
  });
  let shown = '';
  terminal.onData((data) => (shown += data));
  terminal.resize(1 + roll.below(200), 1 + roll.below(100));
  terminal.write('\x04');
  const { exitCode } = await new Promise((resolve) => terminal.onExit(resolve));
  assert.equal(exitCode, 0);
  sameText(shown, lines(count).replaceAll('\n', '\r\n'));
  await terminal.job.terminate();
}

module.exports = { dropIn, dropInSync, nodePty };
