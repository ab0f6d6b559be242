const { spawn } = require('node:child_process');
const { once } = require('node:events');
const path = require('node:path');
const { text } = require('node:stream/consumers');
const { compiled } = require('../support/compile');

const FAULTS = { 1: 'something outlived the host', 2: 'the warden could not work', 3: 'the host failed' };

/** Runs Node under warden.c. Resolves with the host's piped output, and the fault if there was one. */
async function underWarden(args, { kill = 'none', delayUs = 0, patienceMs = 20_000, env, stdout = 'pipe' }) {
  const words = [patienceMs, kill, delayUs, process.execPath, ...args].map(String);
  const warden = spawn(compiled(path.join(__dirname, 'warden.c')), words, {
    env,
    stdio: ['ignore', stdout, 'pipe'],
  });
  const [output, errors, [code, signal]] = await Promise.all([
    warden.stdout && text(warden.stdout),
    text(warden.stderr),
    once(warden, 'exit'),
  ]);
  return { output, fault: code === 0 ? undefined : `${FAULTS[code] ?? signal}\n${errors}` };
}

module.exports = { underWarden };
