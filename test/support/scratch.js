const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

const made = [];
afterAll(() => {
  for (const folder of made) fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
});

/** A new folder with a space and an accent in its name, removed after the test file. */
function scratchFolder() {
  made.push(fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'job tést-'))));
  return made.at(-1);
}

module.exports = { scratchFolder };
