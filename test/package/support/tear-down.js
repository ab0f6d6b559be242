const fs = require('node:fs');
const { FOLDER } = require('./packed');

module.exports = function tearDown() {
  fs.rmSync(FOLDER, { recursive: true });
};
