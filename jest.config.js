// Tests are plain JavaScript and load the built package, as its users do.
module.exports = {
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.js'],
  // Slow or set-up-heavy suites have scripts of their own.
  testPathIgnorePatterns: [
    '/node_modules/',
    '/test/(agents|darwin|durable|faults|gvisor|package|programs|runtimes|sessions)/',
  ],
  // The tests mostly wait for other processes. Jest takes a percentage above 100 for a count.
  maxWorkers: 2 * require('node:os').availableParallelism(),
  globalSetup: '<rootDir>/test/support/whole-run.js',
  setupFilesAfterEnv: ['<rootDir>/test/support/each-file.js'],
  transform: {},
  testTimeout: 60_000,
};
