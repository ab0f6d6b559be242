const base = require('../../jest.config');

module.exports = {
  ...base,
  rootDir: '../..',
  roots: ['<rootDir>/test/package'],
  testPathIgnorePatterns: [],
  globalSetup: '<rootDir>/test/package/support/set-up.js',
  globalTeardown: '<rootDir>/test/package/support/tear-down.js',
  // Installs and compilers take their time.
  testTimeout: 600_000,
};
