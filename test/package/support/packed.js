// Where set-up.js has put things.
const fs = require('node:fs');
const path = require('node:path');
const { name, version } = require('../../../package.json');

const FOLDER = process.env.PACKED_FOLDER;
const TARBALL = path.join(FOLDER, `${name}-${version}.tgz`);
/** A project with the tarball installed. Tests may add files to it, and change none. */
const APP = path.join(FOLDER, 'my ápp');
const INSTALLED = path.join(APP, 'node_modules', name);

/** A new folder, from which the package cannot be found. */
function newFolder() {
  return fs.mkdtempSync(path.join(FOLDER, 'case-'));
}

module.exports = { APP, FOLDER, INSTALLED, TARBALL, newFolder };
