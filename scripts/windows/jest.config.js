// The suites that run under Wine. Within them, each test that is POSIX by nature skips itself.
const base = require('../../jest.config');

module.exports = {
  ...base,
  rootDir: '../..',
  testMatch: [
    '**/test/{windows,conformance,hooks,hook-files,acp,mcp,job,child-process,native,cli,testing,files,durable}/**/*.test.js',
    '**/test/exec/core.test.js',
  ],
  testPathIgnorePatterns: ['/node_modules/'],
  maxWorkers: 2,
};
