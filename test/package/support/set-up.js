// Packs the checkout and installs the tarball outside it, as a user would who has no compiler and runs no scripts.
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { ROOT } = require('../../support/host');
const { install, pathWithoutCompiler, run } = require('./run');

/** What the documentation's examples and the package's types expect beside it. */
const COMPANIONS = ['@agentclientprotocol/sdk', '@modelcontextprotocol/sdk', '@types/node', 'zod'];

module.exports = function setUp() {
  const own = `${process.platform}-${process.arch}`;
  if (!fs.existsSync(path.join(ROOT, 'prebuilds', own))) throw new Error('Run `npm run prebuilds` first.');
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'spawn-in-job-packed-')));
  process.env.PACKED_FOLDER = folder;
  const { APP, TARBALL } = require('./packed');

  run('npm', ['pack', '--ignore-scripts', '--pack-destination', folder], { cwd: ROOT });
  const { packages } = require('../../../package-lock.json');
  const companions = COMPANIONS.map((name) => `${name}@${packages[`node_modules/${name}`].version}`);
  install(APP, ['--ignore-scripts', TARBALL, ...companions], { PATH: pathWithoutCompiler(folder) });
};
