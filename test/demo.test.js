const { execFile } = require('node:child_process');
const path = require('node:path');
const { promisify } = require('node:util');
const { ROOT } = require('./support/host');
const { LINUX, testIf } = require('./support/platform');
const { waitUntilGone } = require('./support/processes');

testIf(LINUX)('the demo shows what each way leaves running, and cleans up after both', async () => {
  const { stdout } = await promisify(execFile)(process.execPath, [path.join(ROOT, 'examples', 'demo.js')]);
  expect(stdout).toMatch(
    /child\.kill\(\).* 3 of 4 left running[^]*terminate\(\): clean-up proven.* 0 of 4 left running/,
  );
  await waitUntilGone([...stdout.matchAll(/ {2}(\d+) {2}/g)].map((match) => Number(match[1])));
});
