// Looks at processes without the library, so that a test never takes the library's word.
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const { setTimeout: delay } = require('node:timers/promises');

const PATIENCE_MS = 20_000;

/** A Linux process as /proc shows it, or undefined. */
function statOf(pid) {
  try {
    const line = fs.readFileSync(`/proc/${pid}/stat`, 'latin1');
    const [state, ...rest] = line.slice(line.lastIndexOf(')') + 2).split(' ');
    const [ppid, pgid, sid] = rest.map(Number);
    return { state, ppid, pgid, sid, threads: Number(rest[16]), startTime: Number(rest[18]) };
  } catch {
    return undefined;
  }
}

/** Zombies do not run; a zombie leader with threads does. */
function isRunning(pid) {
  if (process.platform === 'linux') {
    const stat = statOf(pid);
    return stat !== undefined && (!'ZX'.includes(stat.state) || stat.threads > 1);
  }
  try {
    process.kill(pid, 0);
    if (process.platform === 'win32') return true;
    return !execFileSync('/bin/ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).startsWith('Z');
  } catch (error) {
    return error.code === 'EPERM';
  }
}

/** Resolves with the first truthy result of `check`. */
async function waitUntil(check, what = String(check)) {
  const deadline = Date.now() + PATIENCE_MS;
  for (let pause = 1; ; pause = Math.min(pause * 2, 50)) {
    const result = await check();
    if (result) return result;
    if (Date.now() > deadline) throw new Error(`Gave up waiting for: ${what}`);
    await delay(pause);
  }
}

/** For deaths that no report announces, such as after the host's own. */
function waitUntilGone(pids) {
  return waitUntil(() => !pids.some(isRunning), `the end of ${pids.join(', ')}`);
}

/** For a process, or a group by its negated id, that was just seen and may have ended by itself since. */
function killUnlessGone(target) {
  try {
    process.kill(target, 'SIGKILL');
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}

/** Kills a fixture that the test started and left running on purpose. */
function killFixture(pid) {
  if (isRunning(pid)) killUnlessGone(pid);
}

module.exports = { isRunning, killFixture, killUnlessGone, statOf, waitUntil, waitUntilGone };
