// The suites that run under Wine. Within them, each test that is POSIX by nature skips itself.
const base = require('../../jest.config');

module.exports = {
  ...base,
  rootDir: '../..',
  roots: ['<rootDir>/test'],
  testMatch: ['**/test/{windows,conformance,hooks,acp,mcp}/**/*.test.js'],
  maxWorkers: 2,
};
