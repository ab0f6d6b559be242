const install = require('../package/support/set-up');
const { fetchAll } = require('./provision');

module.exports = function setUp() {
  // Here, since two test files would otherwise fetch one runtime at once.
  fetchAll();
  // The tests start many a Node, which would read these certificates each time.
  require('../support/whole-run')();
  install();
};
