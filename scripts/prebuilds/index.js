// Fills prebuilds/ with zig: npm run prebuilds [-- FOLDER...], where a folder is such as linux-x64.
const { execFileSync, spawnSync } = require('node:child_process');
const path = require('node:path');
const { buildPosix } = require('./posix');

const FOLDERS = ['linux', 'darwin', 'win32'].flatMap((platform) => [`${platform}-x64`, `${platform}-arm64`]);

function refuse(message) {
  console.error(`prebuilds: ${message}`);
  process.exit(2);
}

const asked = process.argv.slice(2);
const unknown = asked.find((folder) => !FOLDERS.includes(folder));
if (unknown !== undefined) refuse(`'${unknown}' is not one of ${FOLDERS.join(', ')}`);
if (spawnSync('zig', ['version']).status !== 0) refuse('zig 0.15 is not on PATH; see docs/contributing.md');

async function buildAll(folders) {
  for (const folder of folders) {
    const began = performance.now();
    const [platform, arch] = folder.split('-');
    if (platform === 'win32') {
      const script = path.join(__dirname, '..', 'windows', 'build.js');
      execFileSync(process.execPath, [script, arch], { stdio: 'inherit' });
    } else {
      await buildPosix(platform, arch);
    }
    console.log(`prebuilds/${folder} (${Math.round((performance.now() - began) / 1000)} s)`);
  }
}

buildAll(asked.length > 0 ? asked : FOLDERS).catch((error) => refuse(error.message));
