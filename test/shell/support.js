const { spawnSync } = require('node:child_process');
const { createShell } = require('spawn-in-job/shell');
const { scratchFolder } = require('../support/scratch');

const opened = [];
afterEach(() => Promise.all(opened.splice(0).map((shell) => shell.close())));

/** A shell in a new folder, closed after the test. */
function openShell(options) {
  opened.push(createShell({ cwd: scratchFolder(), ...options }));
  return opened.at(-1);
}

const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;
/** A line that runs `source` in Node. */
const node = (source) => `${quote(process.execPath)} -e ${quote(source)}`;
/** It ends by itself within a minute. */
const SERVER = node(
  'http.createServer((_, r) => r.end("hello")).listen(0, "127.0.0.1", () => console.log("up")); setTimeout(process.exit, 55000)',
);
/** Longer than any step takes under load. */
const PATIENT = { waitMs: 40_000 };

/** As macOS has. The guide lists what differs there. */
const OLD_BASH = /version 3\./.test(spawnSync('bash', ['--version']).stdout);

module.exports = { OLD_BASH, PATIENT, SERVER, node, openShell, quote };
