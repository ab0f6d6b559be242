const path = require('node:path');
const { UNSHARE, needsPidNamespace } = require('../support/namespaces');

/** A folder without an addon: with this in the environment, the library has no binaries. */
const NO_BINARIES = { SPAWN_IN_JOB_BINARIES: 'none' };

const TREE = path.join(__dirname, '..', 'fixtures', 'tree.js');

const CAN_UNSHARE = needsPidNamespace();

module.exports = { CAN_UNSHARE, NO_BINARIES, TREE, UNSHARE };
