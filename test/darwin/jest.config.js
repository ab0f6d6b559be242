const base = require('../../jest.config');

module.exports = {
  ...base,
  rootDir: '../..',
  roots: ['darwin', 'child-process', 'conformance', 'durable', 'native', 'pty', 'shell'].map(
    (name) => `<rootDir>/test/${name}`,
  ),
  // It installs copies of the package, which hold the Linux binaries.
  testPathIgnorePatterns: ['/reinstall.test.js'],
  // The fallback's only macOS code is the table, which a few of its tests cover.
  testNamePattern: '^(?!.*process-group )|process-group (terminate|members|the ports)',
  setupFiles: ['<rootDir>/test/darwin/as-darwin.js'],
};
