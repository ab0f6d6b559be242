const { spawnSync } = require('node:child_process');
const path = require('node:path');
const { LINUX } = require('../support/platform');

/** A folder without an addon: with this in the environment, the library has no binaries. */
const NO_BINARIES = { SPAWN_IN_JOB_BINARIES: __dirname };

const TREE = path.join(__dirname, '..', 'fixtures', 'tree.js');

/** Makes a host the first process of a private pid namespace, where it adopts every orphan and reaps none. */
const UNSHARE = ['unshare', process.getuid?.() === 0 ? '-pf' : '-rpf', '--mount-proc', '--kill-child'];
const CAN_UNSHARE = LINUX && spawnSync(UNSHARE[0], [...UNSHARE.slice(1), 'true']).status === 0;

module.exports = { CAN_UNSHARE, NO_BINARIES, TREE, UNSHARE };
