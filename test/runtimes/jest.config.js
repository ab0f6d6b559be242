const base = require('../../jest.config');

module.exports = {
  ...base,
  rootDir: '../..',
  roots: ['<rootDir>/test/runtimes'],
  testPathIgnorePatterns: [],
  globalSetup: '<rootDir>/test/runtimes/set-up.js',
  globalTeardown: '<rootDir>/test/package/support/tear-down.js',
  // Installs and compilers take their time.
  testTimeout: 600_000,
};
