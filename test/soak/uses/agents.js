// Uses of hook files and ACP terminals. The runner and the handlers last as long as the thread, so what they keep shows.
const assert = require('node:assert/strict');
const path = require('node:path');
const { ProcessRegistry, createTerminalHandlers } = require('spawn-in-job/acp');
const { HookRunner, loadHooks } = require('spawn-in-job/hooks');
const { waitUntil } = require('../../support/processes');
const { ERRAND, LINE_BYTES, lines, provenWith, sameText, steps } = require('./tools');

const runner = new HookRunner();
const processRegistry = new ProcessRegistry();
const handlers = [false, true].map((pty) =>
  createTerminalHandlers({ processRegistry, pty, job: { lingerMs: 0 } }),
);
const files = [{ file: path.join(__dirname, 'hooks.json'), format: 'claude' }];

/** The hook that matches prints its input, so the input is the answer. */
async function dispatch({ roll, size, options: { env } }) {
  const set = await loadHooks({ projectDir: __dirname, formats: [], files });
  assert.deepEqual(set.problems, []);
  const call = { cwd: '/', leftovers: 'stop', sessionEnv: { ...env, ERRAND, SIZE: String(size) } };
  if (roll.oneIn(4)) {
    const start = await runner.dispatch(set, {
      ...call,
      event: 'SessionStart',
      input: { source: 'startup' },
    });
    return assert.deepEqual(start.env, { FROM_HOOK: String(size) });
  }
  const reason = `${lines(size)}no`;
  const input = { tool_name: 'Bash', decision: 'block', reason };
  const verdict = await runner.dispatch(set, { ...call, event: 'PreToolUse', input });
  assert.deepEqual([verdict.decision, verdict.results.length], ['deny', 2]);
  sameText(verdict.results[0].output.reason, reason);
  for (const { report } of verdict.results) provenWith(report, { exitCode: 0 });
}

async function acpTerminal({ roll, size, options: { env } }) {
  const onPty = roll.oneIn(3);
  const terminals = handlers[Number(onPty)];
  const [count, stays] = [Math.min(size, 7000), roll.oneIn(2)];
  const sessionId = env.SHAPES_WITNESS;
  const { terminalId } = await terminals.createTerminal({
    sessionId,
    command: ERRAND,
    args: steps('daemon', 'print', count, ...(stays ? ['stay'] : [])),
    env: Object.entries(env).map(([name, value]) => ({ name, value })),
    outputByteLimit: 1000 * LINE_BYTES,
  });
  const id = { sessionId, terminalId };
  if (stays) {
    await waitUntil(async () => (await terminals.terminalOutput(id)).output.endsWith('ready\n'));
    await terminals.killTerminal(id);
  }
  const exit = await terminals.waitForTerminalExit(id);
  assert.deepEqual(exit, stays ? { exitCode: null, signal: 'SIGTERM' } : { exitCode: 0, signal: null });
  const all = Buffer.from(lines(count) + (stays ? 'ready\n' : ''));
  const tail = all.subarray(-1000 * LINE_BYTES).toString();
  sameText((await terminals.terminalOutput(id)).output, tail.replace(/^\ufffd/, ''));
  await (roll.oneIn(2) ? terminals.releaseTerminal(id) : terminals.releaseSession(sessionId));
}

module.exports = { dispatch, acpTerminal };
