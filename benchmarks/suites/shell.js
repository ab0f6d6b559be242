const { inHost } = require('../../test/support/host');
const { atMost, progress, summarize } = require('../measure');
const { OURS } = require('../tools');

const IDLE_MS = 3000;

async function trivialInHost(rounds) {
  const execFile = require('node:util').promisify(require('node:child_process').execFile);
  const { interleave, timed } = require('./benchmarks/measure');
  const shell = require('spawn-in-job/shell').createShell();
  const line = 'echo hello';
  const contestants = {
    'spawn-in-job': () => timed(() => shell.run(line)),
    // Given a socket as stdin, bash could otherwise read ~/.bashrc.
    execFile: () => timed(() => execFile('bash', ['--norc', '-c', line])),
  };
  return interleave('', contestants, rounds);
}

/** As many functions as nvm has, of about their size. */
async function withFunctionsInHost(rounds) {
  const fs = require('node:fs');
  const execFile = require('node:util').promisify(require('node:child_process').execFile);
  const { interleave, timed } = require('./benchmarks/measure');
  const step = (n) =>
    `  if [ -n "\${TOOL_${n}-}" ] && ! command -v "$1" >/dev/null 2>&1; then\n    printf '%s\\n' "no version $1 in \${DIR}/${n}" >&2\n    return ${n}\n  fi\n`;
  const body = Array.from({ length: 10 }, (_, n) => step(n)).join('');
  const source = Array.from({ length: 110 }, (_, n) => `tool_${n}() {\n${body}}\n`).join('');
  const folder = fs.mkdtempSync(`${require('node:os').tmpdir()}/functions-`);
  const file = `${folder}/tool.sh`;
  fs.writeFileSync(file, source);
  const shell = require('spawn-in-job/shell').createShell();
  await shell.run(`. '${file}'`);
  const contestants = {
    'spawn-in-job': () => timed(() => shell.run('echo hello')),
    execFile: () => timed(() => execFile('bash', ['--norc', '-c', '. "$0"; echo hello', file])),
  };
  return interleave('', contestants, rounds).finally(() => fs.rmSync(folder, { recursive: true }));
}

/** How long `tasks()` takes with this many in the background, in ms. */
async function listInHost(count) {
  const { summarize, timed } = require('./benchmarks/measure');
  const shell = require('spawn-in-job/shell').createShell();
  for (let started = 0; started < count; started += 10)
    await Promise.all(Array.from({ length: 10 }, () => shell.run('sleep 50 &')));
  const samples = [];
  while (samples.length < 9) samples.push(await timed(() => shell.tasks()));
  if (shell.tasks().length !== count) throw new Error('A task has ended');
  await shell.close();
  return summarize(samples).p50;
}

/** The host's peak resident memory in MB. */
async function floodInHost() {
  const shell = require('spawn-in-job/shell').createShell();
  const { omitted } = await shell.run('yes a line of a long build log | head -c 1000000000');
  if (omitted < 0.999e9) throw new Error(`Left out ${omitted} characters`);
  return (process.resourceUsage().maxRSS * 1024) / 1e6;
}

/** Of the task's keeper, and of the host's timers. The engine's own wake-ups are none of the task's doing. */
async function wakeUpsInHost(idleMs) {
  const { setTimeout: delay } = require('node:timers/promises');
  const { wakeUps } = require('./benchmarks/keeper-cost');
  let fired = 0;
  const timers = new Set();
  const init = (id, type) => type === 'Timeout' && timers.add(id);
  require('node:async_hooks')
    .createHook({ init, before: (id) => (fired += timers.has(id)) })
    .enable();
  const shell = require('spawn-in-job/shell').createShell();
  const keeper = Number((await shell.run('sleep 50 & echo $PPID')).output);
  await delay(500);
  const before = fired + wakeUps(keeper);
  await delay(idleMs);
  // One timer is this wait's.
  return fired - 1 + wakeUps(keeper) - before;
}

async function shell({ scale }) {
  progress('the shell 1/1');
  const row = await inHost(trivialInHost, scale(1000));
  const withFunctions = await inHost(withFunctionsInHost, scale(300));
  const peaks = [];
  for (let round = 0; round < scale(3); round++) peaks.push(await inHost(floodInHost));
  return {
    tables: [
      {
        title: 'A line in the shell, until its reply',
        key: 'line',
        unit: 'ms',
        rows: { 'echo hello': row, 'the same, with 150 kB of functions': withFunctions },
      },
    ],
    targets: [
      atMost('the shell, a trivial line', row[OURS].p50 / row.execFile.p50, 1, '×'),
      atMost(
        'the shell, with 150 kB of functions',
        withFunctions[OURS].p50 / withFunctions.execFile.p50,
        1.2,
        '×',
      ),
      atMost('the shell, listing 200 tasks', await inHost(listInHost, 200), 100, 'ms'),
      atMost('the shell, host memory with 1 GB of output', summarize(peaks).p50, 150, 'MB'),
      atMost('the shell, wake-ups for a kept task', await inHost(wakeUpsInHost, IDLE_MS), 0, ''),
    ],
  };
}

module.exports = { shell };
