const { spawn } = require('node:child_process');
const { once } = require('node:events');
const path = require('node:path');
const { workplace } = require('../hooks/support');
const { watchOutput } = require('../support/output');

const fixture = (name) => path.join(__dirname, 'fixtures', name);
const quote = (word) => `'${word.replaceAll("'", `'\\''`)}'`;

const opened = [];
afterEach(() => Promise.all(opened.splice(0).map((close) => close())));

/** Runs `command` as the session's leader on a real pseudo-terminal, as node-pty or sshd does. */
function inTerminal(command, env) {
  const place = workplace();
  const options = { cwd: place.cwd, env: { ...process.env, TERM: 'dumb', ...env } };
  const driver = spawn('python3', [fixture('terminal.py'), ...command], options);
  const gone = once(driver, 'exit');
  const status = watchOutput(driver.stderr);
  driver.stdin.on('error', () => {});
  opened.push(() => {
    place.write('go');
    driver.stdin.end();
    return gone;
  });
  return {
    ...place,
    screen: watchOutput(driver.stdout),
    type: (keys) => driver.stdin.write(keys),
    close: () => driver.stdin.end(),
    /** The leader's exit code, or minus the signal that killed it. */
    ended: async () => Number((await status.match(/ended (-?\d+)/))[1]),
  };
}

/** Types `command` into an interactive shell, with job control, on such a terminal. */
function inShell(command) {
  const terminal = inTerminal(['bash', '--norc', '--noediting', '-i'], {
    HISTFILE: '/dev/null',
  });
  terminal.type(`ulimit -c 0; ${command.map(quote).join(' ')}\n`);
  return {
    ...terminal,
    /** Waits for the shell to have the terminal again, and asks it for the last status. */
    async status() {
      terminal.type('echo "status=$?"\n');
      return Number((await terminal.screen.match(/status=(\d+)/))[1]);
    },
  };
}

module.exports = { fixture, inShell, inTerminal };
