// The example agent is killed while its dev server and its build run. It comes back for both, and is killed for good.
const assert = require('node:assert/strict');
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { setTimeout: delay } = require('node:timers/promises');
const { watchOutput } = require('../support/output');
const { dice } = require('./draw');
const { underWarden } = require('./warden');

const AGENT = path.join(__dirname, '../../examples/agent/agent.mjs');
/** Longer than a restart takes on a starved machine. */
const LEASE_MS = 10_000;
const LANES = 3;

function startAgent(cwd) {
  const flags = ['--durable', path.join(cwd, 'tasks'), '--lease', String(LEASE_MS)];
  const child = spawn(process.execPath, [AGENT, ...flags], { cwd, stdio: ['pipe', 'pipe', 'inherit'] });
  const screen = watchOutput(child.stdout);
  return {
    ask: (request, answer) => (child.stdin.write(`${request}\n`), screen.match(answer)),
    kill: () => (child.kill('SIGKILL'), once(child, 'close')),
  };
}

async function restartOnce({ cwd, buildMs, killMs, status }) {
  const first = startAgent(cwd);
  const [, port] = await first.ask('dev', /listening on port (\d+)/);
  await first.ask(
    `echo compiling$((1 + 1)); until [ -e go ]; do sleep 0.05; done; echo linked$((2 + 2)); exit ${status}`,
    /compiling2/,
  );
  await delay(killMs);
  await first.kill();
  const built = delay(buildMs).then(() => fs.writeFileSync(path.join(cwd, 'go'), ''));

  const second = startAgent(cwd);
  await second.ask(`fetch ${port}`, /It works/);
  await built;
  await second.ask('wait 2', new RegExp(`compiling2\\nlinked4\\n\\[Task 2 exited with ${status}\\]`));
  await second.kill();
  assert.equal(await (await fetch(`http://127.0.0.1:${port}/`)).text(), 'It works');
}

/** Resolves with whether each agent found its work, and nothing ran on after the lease. */
async function restartAgents({ seed, restarts }) {
  let [next, faults] = [0, 0];
  const lane = async () => {
    while (next < restarts && faults === 0) {
      const { below } = dice(seed, 'restart', next++);
      const cwd = fs.mkdtempSync(path.join(os.tmpdir(), 'soak-agent-'));
      const order = JSON.stringify({ cwd, buildMs: below(1500), killMs: below(50), status: below(4) });
      const { fault } = await underWarden([__filename, order], { patienceMs: 2 * LEASE_MS });
      fs.rmSync(cwd, { recursive: true });
      if (fault) console.log(`FAULT ${++faults} in a restart: ${fault}\n  ${order}`);
    }
  };
  await Promise.all(Array.from({ length: LANES }, lane));
  console.log(`restarted ${next} agents`);
  return faults === 0;
}

if (require.main === module) {
  setTimeout(() => assert.fail('the agent gave no answer in a minute'), 60_000).unref();
  void restartOnce(JSON.parse(process.argv[2]));
}

module.exports = { restartAgents };
