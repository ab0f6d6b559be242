const base = require('../../jest.config');

module.exports = {
  ...base,
  rootDir: '../..',
  roots: ['<rootDir>/test/sessions'],
  testPathIgnorePatterns: ['/node_modules/'],
};
