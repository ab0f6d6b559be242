// Inside Jest, 'exit' and signal listeners never fire and ES-only packages do not load: such tests need a host of
// their own.
const { spawn } = require('node:child_process');
const path = require('node:path');
const { watchOutput } = require('./output');

const ROOT = path.join(__dirname, '..', '..');

/**
 * Runs `main(data)` in a new Node process, where `require('spawn-in-job')` works. `main` travels as source text, so it
 * can use nothing around it. `wrapper` is a command line to put in front, and the rest are `spawn` options.
 */
function startHost(main, data, { wrapper = [], ...options } = {}) {
  const source = `(${main})(${JSON.stringify(data)})`;
  const [file, ...args] = [...wrapper, process.execPath, '-e', source];
  const child = spawn(file, args, { cwd: ROOT, timeout: 55_000, killSignal: 'SIGKILL', ...options });
  const stdout = watchOutput(child.stdout);
  const stderr = watchOutput(child.stderr);
  const on = (event) =>
    new Promise((resolve) => child.once(event, (code, signal) => resolve({ code, signal })));
  return { child, stdout, stderr, exited: on('exit'), closed: on('close') };
}

/** Runs an async `main(data)` to its end in a new Node process, and resolves with what it returned. */
async function inHost(main, data, options) {
  const printing = `async (data) => console.log('result', JSON.stringify((await (${main})(data)) ?? null))`;
  const host = startHost(printing, data, options);
  const { code, signal } = await host.closed;
  const result = host.stdout.text.match(/^result (.*)$/m);
  if (code === 0 && result) return JSON.parse(result[1]);
  throw new Error(`The host ended with ${code ?? signal}:\n${host.stdout.text}${host.stderr.text}`);
}

module.exports = { ROOT, inHost, startHost };
