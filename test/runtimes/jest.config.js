const base = require('../../jest.config');

module.exports = {
  ...base,
  rootDir: '../..',
  roots: ['<rootDir>/test/runtimes'],
  testPathIgnorePatterns: [],
  // Installs and compilers take their time.
  testTimeout: 600_000,
};
