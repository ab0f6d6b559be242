const fs = require('node:fs');
const path = require('node:path');
const { APP, newFolder } = require('./packed');
const { run } = require('./run');

const COMMAND = path.join(APP, 'node_modules', '.bin', 'spawn-in-job');

/** Runs `spawn-in-job embed` as a shell would with `>`, and returns the module's path. */
function embed(...args) {
  const file = path.join(newFolder(), 'binaries.cjs');
  fs.writeFileSync(file, run(COMMAND, ['embed', ...args], { maxBuffer: Infinity }).stdout);
  return file;
}

module.exports = { COMMAND, embed };
